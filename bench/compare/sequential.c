#include "compare/sequential.h"

#include <math.h>

#define GROWTH 1.4

/* Many a case has two speeds, by where its memory lies. Fewer runs than these may by chance give
 * each side one of them, so they show a change only when no more can be made. */
enum { RUNS_TO_SHOW_A_CHANGE = 8 };

/* An even number, so that each side goes first equally often. */
static int look_after(int runs, int most_runs) {
  const int next = 2 * (int)ceil(GROWTH * runs / 2);
  return next < most_runs ? next : most_runs;
}

fmb_sequential fmb_sequential_start(fmb_comparison *comparison, int first_look, int most_runs) {
  fmb_sequential test = {.comparison = comparison,
                         .is_open = fmb_must(calloc((size_t)comparison->count + 1, sizeof(bool))),
                         .next_look = first_look < most_runs ? first_look : most_runs,
                         .most_runs = most_runs,
                         .looks_left = 1};
  for (int k = 0; k < comparison->count; k++) {
    test.is_open[k] = fmb_judged_is_timed(&comparison->at[k]);
    test.open += test.is_open[k];
  }
  for (int runs = test.next_look; runs < most_runs; runs = look_after(runs, most_runs))
    test.looks_left++;
  test.of_a_look = fmb_risks_for(test.open);
  test.of_a_look.alarm /= test.looks_left;
  test.of_a_look.miss /= test.looks_left;
  return test;
}

void fmb_sequential_clear(fmb_sequential *test) {
  free(test->is_open);
}

static void leave_unjudged(fmb_judged *judged) {
  judged->ruling = FMB_INCONCLUSIVE;
  judged->test.has_interval = false;
  fmb_judged_note(judged, fmb_format("too few runs were made to judge it"));
}

/* An old process may end before it comes to a case, which leaves that case with fewer old runs. */
static void judge(fmb_judged *judged, const fmb_side *old, const fmb_side *new, fmb_risks risks) {
  const fmb_timing *was = fmb_side_find(old, judged->name), *is = fmb_side_find(new, judged->name);
  if (!new->runs) {
    leave_unjudged(judged);
    return;
  }
  fmb_judge_timings(judged, was, is, is && is->runs.count < new->runs, risks);
  if (judged->ruling == FMB_FAILED || judged->ruling == FMB_MISSING || !is) return;
  if (new->runs < 2 || !was)
    leave_unjudged(judged);
  else if (was->runs.count == is->runs.count)
    fmb_judge_by_test(judged, fmb_test_pairs(was->medians, is->medians, new->runs, risks), risks);
}

/* A case that passes and may be faster goes on until that can be shown. A waived one needs no more
 * runs than give a fair figure. */
static bool needs_more_runs(const fmb_judged *judged, int runs) {
  if (judged->ruling == FMB_INCONCLUSIVE)
    return !judged->rule.waiver || runs < RUNS_TO_SHOW_A_CHANGE;
  const bool seems_changed = fabs(judged->test.change) > judged->rule.threshold;
  return seems_changed && runs < RUNS_TO_SHOW_A_CHANGE;
}

static void advise(fmb_judged *judged, fmb_risks risks) {
  const int runs = fmb_runs_needed(judged, risks);
  fmb_judged_note(judged, runs ? fmb_format("about %d runs would settle it", runs)
                               : fmb_format("too noisy, or too near its threshold, to settle"));
}

void fmb_sequential_look(fmb_sequential *test, const fmb_side *old, const fmb_side *new) {
  const int runs = new->runs;
  const bool is_last = runs < test->next_look || test->looks_left == 1;
  const int shares = is_last ? test->looks_left : 1;
  const fmb_risks risks = {shares * test->of_a_look.alarm, shares * test->of_a_look.miss};
  for (int k = 0; k < test->comparison->count; k++) {
    fmb_judged *judged = &test->comparison->at[k];
    if (!test->is_open[k]) continue;
    judge(judged, old, new, risks);
    if (!is_last && needs_more_runs(judged, runs)) continue;
    if (judged->ruling == FMB_INCONCLUSIVE && judged->test.has_interval)
      advise(judged, test->of_a_look);
    test->is_open[k] = false;
    test->open--;
  }
  test->looks_left -= shares;
  test->next_look = look_after(runs, test->most_runs);
}
