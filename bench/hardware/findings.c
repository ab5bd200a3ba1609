/* Gathers what each cause is to blame for, and says it in one line. */
#include "hardware/stages.h"

#include <string.h>

enum { MOST_FAULTS_A_LINE = 3 };

static double wanted_of(const fmb_figure *figure, const fmb_measurement *m) {
  if (m->short_of == FMB_LIMIT) return m->limit;
  return m->short_of == FMB_REFERENCE ? figure->reference : figure->baseline;
}

/* The measurements come figure by figure. */
static void add_measurement(fmb_finding *finding, const fmb_figure *figure,
                            const fmb_measurement *m) {
  fmb_slowness *s = finding->slow_count ? &finding->slow[finding->slow_count - 1] : NULL;
  if (!s || s->figure != figure) s = FMB_GROW(finding->slow, finding->slow_count);
  const double wanted = wanted_of(figure, m),
               shortfall = fmb_shortfall(figure->unit, m->median, wanted);
  if (!s->count || shortfall > s->shortfall)
    *s = (fmb_slowness){figure, m, wanted, shortfall, s->count};
  s->count++;
}

static bool is_joint(const fmb_slowness *s) {
  return s->worst->part->kind == FMB_NODE || s->worst->part->kind == FMB_GROUP;
}

/* Work that many parts share says the least about any one of them, so it comes last. */
static int worst_first(const void *left, const void *right) {
  const fmb_slowness *a = left, *b = right;
  if (is_joint(a) != is_joint(b)) return is_joint(a) ? 1 : -1;
  if (a->shortfall != b->shortfall) return a->shortfall < b->shortfall ? 1 : -1;
  return (a->figure > b->figure) - (a->figure < b->figure);
}

static int by_name(const void *left, const void *right) {
  return strverscmp(((const fmb_finding *)left)->part->name,
                    ((const fmb_finding *)right)->part->name);
}

static void write_slowness(FILE *out, const fmb_hardware_verdict *verdict,
                           const fmb_finding *finding) {
  static const char *const bases[] = {[FMB_PEERS] = "its best peers'",
                                      [FMB_REFERENCE] = "the reference's",
                                      [FMB_LIMIT] = "the expected"};
  const fmb_slowness *s = finding->slow;
  const fmb_unit unit = s->figure->unit;
  if (finding->slow_links > 1) fprintf(out, "%d links are slow; at worst ", finding->slow_links);
  fprintf(out, "%s is %.1f%% short of %s %s in %s", fmb_value_text(unit, s->worst->median).text,
          100 * s->shortfall, bases[s->worst->short_of], fmb_value_text(unit, s->wanted).text,
          fmb_naming_short(&verdict->naming, s->figure->name));
  if (finding->slow_links == 1 && s->worst->part->kind == FMB_LINK &&
      s->worst->part != finding->part)
    fprintf(out, ", on %s", s->worst->part->name);
  if (verdict->survey->files.count > 1)
    fprintf(out, " (%s)", verdict->survey->files.at[s->worst->file]);
  if (finding->slow_count > 1)
    fprintf(out, ", and it is slow in %d more figure(s)", finding->slow_count - 1);
}

static char *line_of(const fmb_hardware_verdict *verdict, const fmb_finding *finding) {
  char *line;
  size_t length;
  FILE *out = fmb_must(open_memstream(&line, &length));
  const int faults = finding->faults.count;
  fprintf(out, "%s: ", finding->part->name);
  for (int k = 0; k < faults && k < MOST_FAULTS_A_LINE; k++)
    fprintf(out, "%s%s", k ? "; " : "", finding->faults.at[k]);
  if (faults > MOST_FAULTS_A_LINE) fprintf(out, "; %d more fault(s)", faults - MOST_FAULTS_A_LINE);
  if (faults && finding->slow_count) fputs("; ", out);
  if (finding->slow_count) write_slowness(out, verdict, finding);
  fclose(out);
  return line;
}

static void add_part(fmb_finding *finding, const fmb_part *part) {
  for (int k = 0; k < part->faults.count; k++)
    if (part == finding->part)
      fmb_texts_add(&finding->faults, "%s", part->faults.at[k]);
    else
      fmb_texts_add(&finding->faults, "%s (%s)", part->faults.at[k],
                    *part->uuid ? part->uuid : part->name);
}

/* A slow link between two bad parts counts for both. */
static void count_link(fmb_hardware_verdict *verdict, const int *finding_of, const fmb_part *link) {
  fmb_finding *first = &verdict->findings[finding_of[link->cause->number]];
  first->slow_links++;
  for (int side = 0; side < 2; side++) {
    const fmb_part *end = link->ends[side], *port = fmb_is_network_link(link) ? end->port : NULL;
    const fmb_part *cause = port && port->cause ? port->cause : end->cause;
    const bool is_slow_node = end->node->cause && end->node->is_slow_throughout;
    if (!cause && is_slow_node) cause = end->node->cause;
    if (cause && cause != link->cause) verdict->findings[finding_of[cause->number]].slow_links++;
  }
}

void fmb_gather_findings(fmb_hardware_verdict *verdict) {
  const fmb_survey *survey = verdict->survey;
  FMB_EACH_PART(part, survey) {
    if (part->cause == part) FMB_GROW(verdict->findings, verdict->count)->part = part;
  }
  if (!verdict->count) return;
  qsort(verdict->findings, (size_t)verdict->count, sizeof *verdict->findings, by_name);
  int *finding_of = fmb_must(calloc((size_t)survey->part_count, sizeof *finding_of));
  for (int k = 0; k < verdict->count; k++) finding_of[verdict->findings[k].part->number] = k;
  FMB_EACH_PART(part, survey) {
    if (!part->cause) continue;
    add_part(&verdict->findings[finding_of[part->cause->number]], part);
    if (part->kind == FMB_LINK && part->is_slow) count_link(verdict, finding_of, part);
  }
  FMB_EACH_FIGURE(figure, survey) {
    for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++)
      if (m->short_of)
        add_measurement(&verdict->findings[finding_of[m->part->cause->number]], figure, m);
  }
  for (fmb_finding *f = verdict->findings; f < verdict->findings + verdict->count; f++) {
    if (f->slow_count) qsort(f->slow, (size_t)f->slow_count, sizeof *f->slow, worst_first);
    f->line = line_of(verdict, f);
  }
  free(finding_of);
}
