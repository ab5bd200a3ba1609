#include "report/advice.h"

#include "report/particle_step.h"
#include "report/remarks.h"
#include "results/context.h"
#include "results/units.h"

#include <string.h>

/* A column for each of these, and for the other choices if they vary. */
enum { ALWAYS_SHOWN = 3, MOST_CHOICES = 8 };

static bool varies(const fmb_problem *problem, const char *axis) {
  fmb_texts values = {0};
  fmb_problem_values(problem, axis, NULL, &values);
  const bool has_several = values.count > 1;
  fmb_texts_clear(&values);
  return has_several;
}

/* Fills `shown` with the axes that get a column, and adds the problem's name with the others. */
static void choose_columns(const fmb_problem *problem, const char **shown, fmb_texts *names) {
  char *name = fmb_format("%s", problem->name);
  for (int k = 0; fmb_decomposition_axes[k]; k++) {
    const char *axis = fmb_decomposition_axes[k];
    char *value = fmb_name_value((*problem->contests->cases)->name, axis);
    if (value && (k < ALWAYS_SHOWN || varies(problem, axis))) {
      *shown++ = axis;
    } else if (value) {
      char *longer = fmb_format("%s/%s:%s", name, axis, value);
      free(name);
      name = longer;
    }
    free(value);
  }
  *shown = NULL;
  fmb_texts_add(names, "%s", name);
  free(name);
}

static void add_heads(fmb_advice_table *table, const char *const *shown) {
  fmb_texts_add(&table->cells, "ranks");
  for (; *shown; shown++) fmb_texts_add(&table->cells, "%s", *shown);
  fmb_texts_add(&table->cells, "time");
  fmb_texts_add(&table->cells, "efficiency");
  for (int phase = 0; phase < FMB_PHASES; phase++)
    fmb_texts_add(&table->cells, "%s", fmb_phase_names[phase]);
  fmb_texts_add(&table->cells, "remarks");
  table->columns = table->cells.count;
}

static void add_share(fmb_texts *cells, bool is_known, double share) {
  if (is_known)
    fmb_texts_add(cells, "%.0f%%", 100 * share);
  else
    fmb_texts_add(cells, "-");
}

static void add_winner(fmb_texts *cells, const fmb_problem *problem, const fmb_contest *contest,
                       const char *const *shown) {
  const fmb_stored_case *winner = *contest->cases;
  for (; *shown; shown++) {
    char *value = fmb_name_value(winner->name, *shown);
    if (contest->ranks == 1 && strcmp(*shown, "transport") == 0)
      fmb_texts_add(cells, "any");
    else
      fmb_texts_add(cells, "%s", value ? value : "-");
    free(value);
  }
  fmb_texts_add(cells, "%s", fmb_time_text(winner->seconds).text);
  if (contest == problem->baseline && problem->count > 1)
    fmb_texts_add(cells, "baseline");
  else
    add_share(cells, contest->efficiency > 0, contest->efficiency);
  double all_phases = 0;
  for (int phase = 0; phase < FMB_PHASES; phase++) all_phases += winner->phase[phase];
  for (int phase = 0; phase < FMB_PHASES; phase++)
    add_share(cells, all_phases > 0, all_phases > 0 ? winner->phase[phase] / all_phases : 0);
}

static void add_row(fmb_advice_table *table, const fmb_problem *problem, const fmb_contest *contest,
                    const char *const *shown) {
  const int last = table->cells.count + table->columns - 1;
  fmb_texts_add(&table->cells, "%d", contest->ranks);
  if (contest->entrants) add_winner(&table->cells, problem, contest, shown);
  while (table->cells.count < last) fmb_texts_add(&table->cells, "-");
  char *remarks = fmb_contest_remarks(contest, shown);
  fmb_texts_add(&table->cells, "%s", remarks);
  free(remarks);
}

static void note_baseline(fmb_texts *notes, const fmb_problem *problem) {
  int winners = 0, efficiencies = 0;
  for (int k = 0; k < problem->count; k++) {
    winners += problem->contests[k].entrants > 0;
    efficiencies += problem->contests[k].efficiency > 0;
  }
  if (!winners) return;
  const int ranks = problem->baseline->ranks;
  if (ranks > 1 && efficiencies)
    fmb_texts_add(notes, "There is no time on one rank, so efficiency is against %d ranks.", ranks);
  if (ranks > 1 && problem->count == 1)
    fmb_texts_add(notes, "Efficiency needs a baseline: add --set ranks=1,%d.", ranks);
  if (efficiencies < winners - 1)
    fmb_texts_add(notes, "There is no efficiency where the useful bytes %s.",
                  problem->is_weak ? "do not grow with the ranks" : "are not the baseline's");
}

static void add_table(fmb_advice *advice, const fmb_problem *problem) {
  fmb_advice_table *table = FMB_GROW(advice->tables, advice->count);
  const char *shown[MOST_CHOICES];
  choose_columns(problem, shown, &advice->problems);
  add_heads(table, shown);
  for (int k = 0; k < problem->count; k++) add_row(table, problem, &problem->contests[k], shown);
  note_baseline(&table->notes, problem);
  fmb_problem_omissions(problem, shown, &table->notes);
}

/* Whether the sweep holds one problem of scaling=weak with several splits. */
static bool has_weak_splits(const fmb_sweep *sweep) {
  json_t *seen = fmb_must(json_object());
  bool has_several = false;
  for (int k = 0; k < sweep->count; k++) {
    char *rest = fmb_name_without(sweep->problems[k].name, "split");
    has_several |= json_object_get(seen, rest) != NULL;
    json_object_set_new_nocheck(seen, rest, json_true());
    free(rest);
  }
  json_decref(seen);
  return has_several;
}

static void add_notes(fmb_texts *notes, const fmb_stored *stored, const fmb_sweep *sweep) {
  fmb_texts_add(notes, "Efficiency is a rank's speed against that in the baseline. The four phases "
                       "are shares of a run without overlap.");
  if (has_weak_splits(sweep))
    fmb_texts_add(notes, "Under scaling=weak each split grows another domain, so splits are not "
                         "compared. They are under scaling=cubic.");
  const char *forced = fmb_text_of(stored->context, FMB_TRANSPORT_OVERRIDE);
  if (*forced) fmb_texts_add(notes, "FIELDMARK_TRANSPORT made the transport auto mean %s.", forced);
  if (*fmb_text_of(stored->root, "unfinished"))
    fmb_texts_add(notes, "The run ended early, so its later cases are missing.");
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    if (c->verdict != FMV_PASS && !fmb_is_case(c)) fmb_texts_add(notes, "Left out: %s", c->reason);
}

static void add_tables(fmb_advice *advice, const fmb_stored *stored) {
  fmb_sweep sweep = fmb_sweep_of_decompositions(stored);
  for (const fmb_problem *p = sweep.problems; p < sweep.problems + sweep.count; p++)
    if (p->cases > 1 || p->contests->ranks > 1) add_table(advice, p);
  advice->naming = fmb_naming_of(advice->problems.at, advice->problems.count);
  if (advice->count) add_notes(&advice->notes, stored, &sweep);
  fmb_sweep_clear(&sweep);
}

static void add_layouts(fmb_advice *advice, const fmb_stored *stored, const char *axis) {
  fmb_sweep sweep = fmb_sweep_of_axis(stored, axis);
  fmb_naming naming = FMB_NAMING_OF(sweep.problems, sweep.count, name);
  for (const fmb_problem *p = sweep.problems; p < sweep.problems + sweep.count; p++) {
    const fmb_contest *contest = p->contests;
    if (contest->count < 2) continue;
    *FMB_GROW(advice->layouts, advice->layout_count) = (fmb_best_layout){
        .name = fmb_format("%s", p->name),
        .short_name = fmb_format("%s", fmb_naming_short(&naming, p->name)),
        .axis = axis,
        .winner =
            contest->entrants ? fmb_name_value((*contest->cases)->name, axis) : fmb_format("none"),
        .remarks = fmb_contest_remarks(contest, (const char *[]){axis, NULL})};
  }
  fmb_naming_clear(&naming);
  fmb_sweep_clear(&sweep);
}

fmb_advice fmb_advice_of(const fmb_stored *stored) {
  fmb_advice advice = {0};
  if (!stored->is_timed) return advice;
  add_tables(&advice, stored);
  add_layouts(&advice, stored, "layout");
  fmb_stored steps = fmb_particle_steps(stored);
  add_layouts(&advice, &steps, "layout");
  fmb_stored_clear(&steps);
  add_layouts(&advice, stored, "storage");
  return advice;
}

void fmb_advice_clear(fmb_advice *advice) {
  for (int k = 0; k < advice->count; k++) {
    fmb_texts_clear(&advice->tables[k].cells);
    fmb_texts_clear(&advice->tables[k].notes);
  }
  free(advice->tables);
  fmb_texts_clear(&advice->notes);
  fmb_texts_clear(&advice->problems);
  fmb_naming_clear(&advice->naming);
  for (int k = 0; k < advice->layout_count; k++) {
    free(advice->layouts[k].name);
    free(advice->layouts[k].short_name);
    free(advice->layouts[k].winner);
    free(advice->layouts[k].remarks);
  }
  free(advice->layouts);
}
