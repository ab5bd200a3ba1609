/* Holds each measurement against the limit for its case and its kind. */
#include "hardware/stages.h"

#include <string.h>

/* The limits that fit a case, by their numbers. */
typedef struct fitting {
  int *at, count;
} fitting;

typedef struct holding {
  const fmb_limits *limits;
  fitting *by_case;
  bool *is_used;             /* by limit: whether it is for any measurement */
  const fmb_figure **passed; /* by limit: a figure that has none, and that it just misses */
} holding;

static bool is_stricter(const fmb_limit *a, const fmb_limit *b) {
  if (a->traits.count != b->traits.count) return a->traits.count > b->traits.count;
  return fmb_shortfall(a->unit, b->value, a->value) > 0;
}

/* A line without traits always binds. Of the others, that which names the most traits does, and
 * among such lines the strictest. */
static double limit_for(holding *h, const fmb_figure *figure, int case_number) {
  const fitting *lines = &h->by_case[case_number];
  const fmb_limit *general = NULL, *specific = NULL;
  for (int k = 0; k < lines->count; k++) {
    const fmb_limit *limit = &h->limits->at[lines->at[k]];
    if (!fmb_limit_is_for(limit, figure->kind)) continue;
    h->is_used[lines->at[k]] = true;
    const fmb_limit **chosen = limit->traits.count ? &specific : &general;
    if (!*chosen || is_stricter(limit, *chosen)) *chosen = limit;
  }
  if (!general || !specific) return general ? general->value : specific ? specific->value : 0;
  return fmb_shortfall(figure->unit, specific->value, general->value) > 0 ? general->value
                                                                          : specific->value;
}

/* A line just misses a figure if it fits the case but not the kind, or the kernel and the kind but
 * not the case. */
static void find_near_misses(holding *h, const fmb_figure *figure) {
  const fitting *lines = &h->by_case[figure->at->case_number];
  for (int k = 0; k < lines->count; k++) h->passed[lines->at[k]] = figure;
  for (int k = 0; k < h->limits->count; k++) {
    const fmb_limit *limit = &h->limits->at[k];
    if (limit->traits.count && fmb_limit_names_kernel(limit, figure->name) &&
        fmb_limit_is_for(limit, figure->kind))
      h->passed[k] = figure;
  }
}

/* `known` has the limit for each case that has been looked up, and is negative for the others. */
static fm_status hold_figure(holding *h, const fmb_survey *survey, fmb_figure *figure,
                             double *known) {
  for (fmb_measurement *m = figure->at; m < figure->at + figure->count; m++)
    known[m->case_number] = -1;
  for (fmb_measurement *m = figure->at; m < figure->at + figure->count; m++) {
    if (known[m->case_number] < 0) {
      FM_TRY(fmb_limits_check_unit(h->limits, survey->cases[m->case_number], figure->unit));
      known[m->case_number] = limit_for(h, figure, m->case_number);
    }
    m->limit = known[m->case_number];
    if (m->limit == 0) continue;
    figure->has_limit = m->part->is_judged = true;
    if (fmb_shortfall(figure->unit, m->median, m->limit) > 0) fmb_measurement_mark(m, FMB_LIMIT);
  }
  if (!figure->has_limit && !figure->doubt) find_near_misses(h, figure);
  return FM_OK;
}

static bool names_model(const fmb_limit *limit, const char *model) {
  fmb_texts words = fmb_trait_words(model);
  bool names = false;
  for (int k = 0; words.count && k < limit->traits.count; k++)
    names |= strcasecmp(limit->traits.at[k], *words.at) == 0;
  fmb_texts_clear(&words);
  return names;
}

/* The kind of a skipped case is unknown but for the model. So a line for certain hardware counts if
 * it names that model, and the case's limits have found no other use. */
static bool has_limit(const holding *h, const fmb_skip *skip) {
  const fitting *lines = &h->by_case[skip->case_number];
  const char *model = *skip->part->model ? skip->part->model : skip->part->cpu;
  bool is_for_model = false, is_used = false;
  for (int k = 0; k < lines->count; k++) {
    const fmb_limit *limit = &h->limits->at[lines->at[k]];
    if (fmb_limit_is_for(limit, model)) return true;
    is_for_model |= names_model(limit, model);
    is_used |= h->is_used[lines->at[k]];
  }
  return is_for_model && !is_used;
}

static void check_skips(const holding *h, const fmb_survey *survey) {
  for (int number = 0; number < survey->skip_count; number++) {
    const fmb_skip *skip = &survey->skips[number];
    if (!has_limit(h, skip)) continue;
    char *name = fmb_name_for_people(survey->cases[skip->case_number]);
    fmb_part_add_fault(skip->part,
                       fmb_format("%s has a limit, and was skipped: %s", name, skip->reason));
    free(name);
  }
}

/* A file may have lines for hardware or cases that are not here. But one that just misses a figure
 * without a limit may be mistyped. */
static void check_use(const holding *h, fmb_hardware_verdict *verdict) {
  const fmb_limits *limits = h->limits;
  int used = 0, doubted = 0, first = 0, first_unused = 0;
  bool fits_a_case = false;
  for (int k = limits->count - 1; k >= 0; k--) {
    used += h->is_used[k];
    fits_a_case |= !limits->at[k].traits.count; /* or it would have been refused */
    if (!h->is_used[k]) first_unused = k;
    if (h->is_used[k] || !h->passed[k]) continue;
    doubted++;
    first = k;
  }
  if (doubted)
    fmb_texts_add(&verdict->undecided,
                  "%d line(s) of %s are for no part here, and may be mistyped. Line %d just misses "
                  "%s, which has no "
                  "limit and ran on: %s.",
                  doubted, limits->path, limits->at[first].line->number,
                  fmb_naming_short(&verdict->naming, h->passed[first]->name),
                  h->passed[first]->kind);
  else if (!used && !fits_a_case)
    fmb_texts_add(&verdict->undecided, "No line of %s is for anything that was measured.",
                  limits->path);
  else if (used < limits->count)
    fmb_texts_add(
        &verdict->gaps,
        "%d of the %d limits are for cases or parts that were not measured, from line %d on.",
        limits->count - used, limits->count, limits->at[first_unused].line->number);
}

fm_status fmb_hold_against_limits(fmb_survey *survey, const fmb_limits *limits,
                                  fmb_hardware_verdict *verdict) {
  if (!limits->count) return FM_OK;
  const size_t cases = (size_t)survey->case_count + 1;
  holding h = {limits, fmb_must(calloc(cases, sizeof *h.by_case)),
               fmb_must(calloc((size_t)limits->count, sizeof *h.is_used)),
               fmb_must(calloc((size_t)limits->count, sizeof(fmb_figure *)))};
  for (int c = 0; c < survey->case_count; c++)
    for (int k = 0; k < limits->count; k++)
      if (fmb_limit_fits(limits, &limits->at[k], survey->cases[c]))
        *FMB_GROW(h.by_case[c].at, h.by_case[c].count) = k;
  double *known = fmb_must(calloc(cases, sizeof *known));
  fm_status status = FM_OK;
  FMB_EACH_FIGURE(figure, survey) {
    if (status == FM_OK) status = hold_figure(&h, survey, figure, known);
  }
  check_skips(&h, survey);
  check_use(&h, verdict);
  for (int c = 0; c < survey->case_count; c++) free(h.by_case[c].at);
  free(h.by_case);
  free(h.is_used);
  free(h.passed);
  free(known);
  return status;
}
