#include "compare/comparison.h"

#include <fieldmark/main.h>

#include <math.h>
#include <string.h>

enum { MOST_RUNS = 1000, LEAST_RUNS = 5, LEAST_PAIRS = 8 };

const char *const fmb_ruling_names[FMB_RULINGS] = {"failed", "missing", "slower", "inconclusive",
                                                   "faster", "new",     "same"};

bool fmb_judged_is_timed(const fmb_judged *judged) {
  return judged->seconds[0] > 0 && judged->seconds[1] > 0;
}

void fmb_judged_note(fmb_judged *judged, char *note) {
  free(judged->note);
  judged->note = note;
}

/* Past the threshold, the interval has to leave out 0; short of it, the threshold. */
int fmb_runs_needed(const fmb_test *test, double threshold, double alpha) {
  const double size = fabs(log1p(test->change)),
               room = fabs(test->change) > threshold ? size : log1p(threshold) - size;
  for (int runs = LEAST_RUNS; runs <= MOST_RUNS; runs += 1 + runs / 8)
    if (1.25 * fmb_test_reach(test, runs, alpha) < room) return runs;
  return 0;
}

static void judge_times(fmb_judged *j, double threshold, double alpha) {
  const fmb_test *t = &j->test;
  const bool is_past = fabs(t->change) > threshold && (!t->has_interval || t->p < alpha),
             is_within = !t->has_interval || (t->low > -threshold && t->high < threshold);
  j->ruling = is_past     ? (t->change > 0 ? FMB_SLOWER : FMB_FASTER)
              : is_within ? FMB_SAME
                          : FMB_INCONCLUSIVE;
  if (!t->has_interval) j->note = fmb_format("by the threshold alone: too few samples for a test");
  if (j->ruling != FMB_INCONCLUSIVE) return;
  int runs = fmb_runs_needed(t, threshold, alpha);
  if (runs && runs <= j->observations[0] && runs <= j->observations[1])
    runs = 2 * j->observations[1];
  j->note = runs ? fmb_format("run both sides with bench --runs %d, or use ab", runs)
                 : fmb_format("too noisy to settle: run both sides on a quieter machine, or with "
                              "another --threshold");
}

/* A lone run has only its repetitions to go by. */
static void judge_pair(fmb_judged *j, const fmb_timing *old, const fmb_timing *new, int new_runs,
                       double threshold, double alpha) {
  fmb_judged_note(j, NULL);
  *j = (fmb_judged){.name = j->name, .relative = NAN, .is_in_both = old && new};
  const fmb_timing *sides[] = {old, new};
  const bool by_runs = (old && old->runs.count > 1) || (new &&new->runs.count > 1);
  fmb_sample samples[2] = {{0}};
  for (int k = 0; k < 2; k++) {
    /* The old runs that were right are a baseline even if another was wrong. */
    if (sides[k] && (sides[k]->verdict != FMV_FAIL || k == 0))
      samples[k] = by_runs ? fmb_sample_trimmed(sides[k]->medians, sides[k]->runs.count)
                           : sides[k]->repetitions;
    j->seconds[k] = fmb_sample_value(samples[k]);
    j->observations[k] = samples[k].count + samples[k].trimmed;
  }
  if (new &&new->verdict == FMV_FAIL) {
    j->ruling = FMB_FAILED;
    j->note = fmb_format("%s", new->reason);
  } else if (!new || new->runs.count < new_runs) {
    j->ruling = FMB_MISSING;
    j->seconds[1] = 0;
    if (new)
      j->note = new->reason
                    ? fmb_format("skipped: %s", new->reason)
                    : fmb_format("only %d of the %d new runs have it", new->runs.count, new_runs);
  } else if (!samples[0].count) {
    j->ruling = FMB_NEW;
    if (old)
      j->note = fmb_format("it %s before", old->verdict == FMV_FAIL ? "failed" : "was skipped");
  } else {
    j->test = fmb_test_change(samples[0], samples[1], alpha);
    if (old->ceiling.count && new->ceiling.count)
      j->relative = expm1(log1p(j->test.change) + new->ceiling.mean - old->ceiling.mean);
    judge_times(j, threshold, alpha);
    if (old->useful_bytes != new->useful_bytes && !j->note)
      j->note = fmb_format("its useful bytes were %.0f and are %.0f, so it may be another problem",
                           old->useful_bytes, new->useful_bytes);
    if (old->verdict == FMV_FAIL && !j->note) j->note = fmb_format("it failed in an old run");
  }
}

void fmb_judge(fmb_judged *judged, const fmb_side *old, const fmb_side *new, double threshold,
               double alpha) {
  const fmb_timing *was = fmb_side_find(old, judged->name), *is = fmb_side_find(new, judged->name);
  judge_pair(judged, was, is, new->runs, threshold, alpha);
  if (!was || !is || !fmb_judged_is_timed(judged) || was->runs.count != is->runs.count ||
      is->runs.count < LEAST_PAIRS)
    return;
  judged->test = fmb_test_pairs(was->medians, is->medians, is->runs.count, alpha);
  fmb_judged_note(judged, NULL);
  judge_times(judged, threshold, alpha);
}

/* What is left of a name without Google Benchmark's count of iterations, and with all the launched
 * ranks spelled alike. */
static char *loose_name(const fmb_side *side, const char *name) {
  char *rest = fmb_name_without(name, "iterations"), *ranks = fmb_name_value(name, "ranks");
  if (ranks && strtod(ranks, NULL) == fmb_number_of(side->context, "ranks")) {
    char *shorter = fmb_name_without(rest, "ranks");
    free(rest);
    rest = shorter;
  }
  free(ranks);
  return rest;
}

typedef struct pair {
  const fmb_timing *old, *new;
} pair;

/* Cases without a namesake are matched loosely. */
static pair *pair_up(const fmb_side *old, const fmb_side *new, int *count) {
  pair *pairs = NULL;
  json_t *lonely = fmb_must(json_object());
  for (const fmb_timing *c = old->cases; c < old->cases + old->count; c++) {
    char *name = loose_name(old, c->name);
    const fmb_timing *namesake = fmb_side_find(new, c->name);
    if (!namesake) json_object_set_new(lonely, name, json_integer(*count));
    *FMB_GROW(pairs, *count) = (pair){c, namesake};
    free(name);
  }
  for (const fmb_timing *c = new->cases; c < new->cases + new->count; c++) {
    if (fmb_side_find(old, c->name)) continue;
    char *name = loose_name(new, c->name);
    const json_t *position = json_object_get(lonely, name);
    (position && pairs ? &pairs[json_integer_value(position)] : FMB_GROW(pairs, *count))->new = c;
    json_object_del(lonely, name);
    free(name);
  }
  json_decref(lonely);
  return pairs;
}

static bool never_ran(const fmb_timing *c) {
  return !c || (c->verdict == FMV_SKIP && !c->runs.count);
}

static void describe_sides(fmb_comparison *c, const fmb_side *old, const fmb_side *new) {
  for (const struct fmb_fact *fact = fmb_facts; fact->key; fact++) {
    if (!fmb_fact_differs(old->context, new->context, fact->key)) continue;
    char *was = fmb_fact_text(old->context, fact->key),
         *is = fmb_fact_text(new->context, fact->key);
    fmb_texts_add(&c->differences, "The %s differs: %s, and now %s.", fact->label, was, is);
    free(was);
    free(is);
  }
  for (int k = 0; k < 2; k++)
    if ((k ? new : old)->varies)
      fmb_texts_add(&c->notes, "The %s runs differ among themselves in their %s.",
                    k ? "new" : "old", (k ? new : old)->varies);
  for (int k = 0; k < 2; k++) {
    const fmb_texts *passed_over = &(k ? new : old)->passed_over;
    for (int file = 0; file < passed_over->count; file++) {
      fmb_texts_add(&c->notes, "%s", passed_over->at[file]);
      fmb_texts_add(&c->passed_over, "%s", passed_over->at[file]);
    }
  }
  c->has_lost_run = new->has_lost_run;
  if (c->has_lost_run)
    fmb_texts_add(&c->notes,
                  "A new run is damaged and may have held a failure, so there is no all-clear.");
  if (old->runs == 1 && new->runs == 1)
    fmb_texts_add(&c->notes, "Each side is one process, whose repetitions vary less than processes "
                             "do. For a gate, compare folders from bench --runs, or use ab.");
}

fmb_comparison fmb_compare(const fmb_side *old, const fmb_side *new, const fmb_criteria *criteria) {
  const double threshold = criteria->threshold;
  fmb_comparison c = {.criteria = criteria, .threshold = threshold};
  int count = 0, tests = 0;
  pair *pairs = pair_up(old, new, &count);
  describe_sides(&c, old, new);
  for (int k = 0; k < count; k++)
    tests += pairs[k].old && pairs[k].new && !pairs[k].old->reason && !pairs[k].new->reason;
  for (int k = 0; k < count; k++) {
    if (never_ran(pairs[k].old) && never_ran(pairs[k].new)) continue;
    fmb_judged *judged = FMB_GROW(c.at, c.count);
    judged->name = fmb_format("%s", (pairs[k].new ? pairs[k].new : pairs[k].old)->name);
    judge_pair(judged, pairs[k].old, pairs[k].new, new->runs, threshold,
               FMB_ALPHA / fmax(tests, 1));
  }
  if (c.count < count)
    fmb_texts_add(&c.notes, "%d skipped case(s) ran on neither side, and are left out.",
                  count - c.count);
  free(pairs);
  return c;
}

void fmb_comparison_clear(fmb_comparison *comparison) {
  for (int k = 0; k < comparison->count; k++) {
    free(comparison->at[k].name);
    free(comparison->at[k].note);
  }
  free(comparison->at);
  fmb_texts_clear(&comparison->differences);
  fmb_texts_clear(&comparison->notes);
  fmb_texts_clear(&comparison->passed_over);
}

static int worst_first(const void *left, const void *right) {
  const fmb_judged *a = left, *b = right;
  if (a->ruling != b->ruling) return (int)a->ruling - (int)b->ruling;
  const double gap = a->ruling == FMB_SAME ? 0 : fabs(b->test.change) - fabs(a->test.change);
  return gap != 0 ? (gap > 0) - (gap < 0) : strverscmp(a->name, b->name);
}

void fmb_comparison_sort(fmb_comparison *comparison) {
  if (comparison->count)
    qsort(comparison->at, (size_t)comparison->count, sizeof *comparison->at, worst_first);
}

int fmb_comparison_count(const fmb_comparison *comparison, fmb_ruling ruling) {
  int count = 0;
  for (int k = 0; k < comparison->count; k++) count += comparison->at[k].ruling == ruling;
  return count;
}

/* Sides that have no name in common are not two runs of the same cases, so nothing is missing from
 * one of them either. */
static bool has_compared(const fmb_comparison *comparison) {
  for (int k = 0; k < comparison->count; k++) {
    const fmb_judged *j = &comparison->at[k];
    if (fmb_judged_is_timed(j) || j->ruling == FMB_FAILED ||
        (j->ruling == FMB_MISSING && j->is_in_both))
      return true;
  }
  return false;
}

int fmb_comparison_exit_code(const fmb_comparison *comparison) {
  if (!has_compared(comparison)) return FM_EXIT_USAGE;
  for (fmb_ruling ruling = 0; ruling <= FMB_SLOWER; ruling++)
    if (fmb_comparison_count(comparison, ruling)) return FM_EXIT_FINDING;
  const bool is_open =
      comparison->has_lost_run || fmb_comparison_count(comparison, FMB_INCONCLUSIVE);
  return is_open ? FM_EXIT_UNDECIDED : FM_EXIT_OK;
}
