#include "compare/comparison.h"

#include "compare/notes.h"
#include "compare/pairing.h"

#include <fieldmark/main.h>

#include <math.h>
#include <string.h>

static fmb_judged *add_case(fmb_comparison *c, const char *name) {
  fmb_judged *judged = FMB_GROW(c->at, c->count);
  judged->name = fmb_format("%s", name);
  judged->rule = fmb_criteria_rule(c->criteria, name);
  return judged;
}

static const fmb_timing *timing_at(const fmb_side *side, int position) {
  return position < 0 ? NULL : &side->cases[position];
}

static bool never_ran(const fmb_timing *timing) {
  return !timing || (timing->verdict == FMV_SKIP && !timing->runs.count);
}

static fmb_risks risks_of(const fmb_side *old, const fmb_side *new, const fmb_pair *pairs,
                          int count) {
  int tests = 0;
  for (int k = 0; k < count; k++)
    tests += !never_ran(timing_at(old, pairs[k].old)) && !never_ran(timing_at(new, pairs[k].new));
  return fmb_risks_for(tests);
}

/* A measurement does not differ from itself, however noisy it is. */
static void judge_as_itself(fmb_judged *judged) {
  judged->is_one_measurement = true;
  judged->ruling = FMB_SAME;
  judged->test = (fmb_test){0};
  fmb_judged_note(judged, NULL);
}

/* If only one side has results of a kind, no case of that kind counts but a new failure. */
static bool is_left_out(bool both_have_the_kind, bool fails) {
  return !both_have_the_kind && !fails;
}

/* Where the old side has a gap too, its files are different suites, and the new ones may be so. */
static fmb_risks add_timings(fmb_comparison *c, const fmb_side *old, const fmb_side *new,
                             int *skipped) {
  int count;
  fmb_pair *pairs = fmb_pair_timings(old, new, c->criteria, &count);
  const fmb_risks risks = risks_of(old, new, pairs, count);
  json_t *old_gaps = fmb_coverage_gaps(&old->coverage),
         *new_gaps = fmb_coverage_gaps(&new->coverage);
  for (const fmb_pair *pair = pairs; pair < pairs + count; pair++) {
    const fmb_timing *was = timing_at(old, pair->old), *is = timing_at(new, pair->new);
    if (is_left_out(old->runs && new->runs, is && is->verdict == FMV_FAIL)) continue;
    if (never_ran(was) && never_ran(is)) {
      ++*skipped;
      continue;
    }
    const bool lacks_a_run =
        was && json_object_get(new_gaps, pair->name) && !json_object_get(old_gaps, was->name);
    fmb_judged *judged = add_case(c, pair->name);
    fmb_judge_timings(judged, was, is, lacks_a_run, risks);
    if (fmb_judged_is_timed(judged) && fmb_timings_are_one(was, is)) judge_as_itself(judged);
  }
  json_decref(old_gaps);
  json_decref(new_gaps);
  free(pairs);
  return risks;
}

static void add_checks(fmb_comparison *c, const fmb_checks *old, const fmb_checks *new,
                       int *skipped) {
  int count;
  fmb_pair *pairs = fmb_pair_checks(old, new, c->criteria, &count);
  for (const fmb_pair *pair = pairs; pair < pairs + count; pair++) {
    const fmb_check *was = pair->old < 0 ? NULL : &old->cases[pair->old];
    const fmb_check *is = pair->new < 0 ? NULL : &new->cases[pair->new];
    if (is_left_out(old->count && new->count, is && is->verdict == FMV_FAIL)) continue;
    if ((!was || was->verdict == FMV_SKIP) && (!is || is->verdict == FMV_SKIP))
      ++*skipped;
    else
      fmb_judge_checks(add_case(c, pair->name), was, is);
  }
  free(pairs);
}

static fmb_risks add_cases(fmb_comparison *c, const fmb_side *old, const fmb_side *new) {
  int skipped = 0;
  const fmb_risks risks = add_timings(c, old, new, &skipped);
  add_checks(c, &old->checks, &new->checks, &skipped);
  fmb_note_on_sides(c, old, new);
  if (skipped)
    fmb_texts_add(&c->notes, "%d skipped case(s) ran on neither side, and are left out.", skipped);
  return risks;
}

fmb_comparison fmb_compare_first_runs(const fmb_side *old, const fmb_side *new,
                                      const fmb_criteria *criteria) {
  fmb_comparison c = {.criteria = criteria, .origin = new->origin, .is_interleaved = true};
  add_cases(&c, old, new);
  return c;
}

fmb_comparison fmb_compare(const fmb_side *old, const fmb_side *new, const fmb_criteria *criteria) {
  fmb_comparison c = {.criteria = criteria, .origin = new->origin};
  const fmb_risks risks = add_cases(&c, old, new);
  fmb_note_on_stored_runs(&c, old, new, risks);
  for (int k = 0; k < c.count; k++) fmb_judged_waive(&c.at[k]);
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
  fmb_texts_clear(&comparison->doubts);
}

bool fmb_comparison_has(const fmb_comparison *comparison, const char *pattern,
                        const fmb_line *settings) {
  for (int k = 0; k < comparison->count; k++)
    if (fmb_name_fits(comparison->at[k].name, pattern, settings)) return true;
  return false;
}

static int worst_first(const void *left, const void *right) {
  const fmb_judged *a = left, *b = right;
  if (a->ruling != b->ruling) return (int)a->ruling - (int)b->ruling;
  if (a->is_verification != b->is_verification) return a->is_verification - b->is_verification;
  const double gap = fabs(b->test.change) - fabs(a->test.change);
  if (gap != 0 && a->ruling < FMB_NOT_SLOWER) return gap > 0 ? 1 : -1;
  return strverscmp(a->name, b->name);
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
 * one of them either, unless it was asked for. A waiver lets a case in whose baseline is wrong. */
static bool has_compared(const fmb_comparison *comparison) {
  const fmb_criteria *criteria = comparison->criteria;
  const bool is_asked_for = criteria->patterns.count || criteria->settings.setting_count;
  for (int k = 0; k < comparison->count; k++) {
    const fmb_judged *j = &comparison->at[k];
    if (j->passes_in_both || j->ruling == FMB_FAILED) return true;
    if (j->ruling == FMB_MISSING && (j->is_in_both || is_asked_for)) return true;
    if (j->ruling == FMB_NEW && j->is_in_both && j->rule.waiver) return true;
  }
  return false;
}

int fmb_comparison_exit_code(const fmb_comparison *comparison) {
  if (!has_compared(comparison)) return FM_EXIT_USAGE;
  for (fmb_ruling ruling = 0; ruling <= FMB_SLOWER; ruling++)
    if (fmb_comparison_count(comparison, ruling)) return FM_EXIT_FINDING;
  const bool is_open =
      comparison->doubts.count || fmb_comparison_count(comparison, FMB_INCONCLUSIVE);
  return is_open ? FM_EXIT_UNDECIDED : FM_EXIT_OK;
}
