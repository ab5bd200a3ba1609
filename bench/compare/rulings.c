#include "compare/rulings.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_RUNS = 1000, LEAST_RUNS = 5 };

/* An estimate of the runs that are needed allows for an interval that is this much wider. */
#define ALLOWANCE 1.25

const char *const fmb_ruling_names[FMB_RULINGS] = {"failed",       "missing", "different", "slower",
                                                   "inconclusive", "waived",  "faster",    "new",
                                                   "not slower",   "same"};

/* The cases share the chance of a false alarm, since any one of them raises it. They need not share
 * that of a miss, since an all-clear takes all of them (an intersection-union test). */
fmb_risks fmb_risks_for(int cases) {
  return (fmb_risks){.alarm = FMB_ALPHA / fmax(cases, 1), .miss = FMB_ALPHA};
}

bool fmb_judged_is_timed(const fmb_judged *judged) {
  return judged->seconds[0] > 0 && judged->seconds[1] > 0;
}

void fmb_judged_note(fmb_judged *judged, char *note) {
  free(judged->note);
  judged->note = note;
}

static void start_anew(fmb_judged *j, bool is_in_both) {
  fmb_judged_note(j, NULL);
  *j = (fmb_judged){.name = j->name, .rule = j->rule, .is_in_both = is_in_both, .relative = NAN};
}

/* Past the threshold, the interval has to leave out 0; short of it, the threshold. */
int fmb_runs_needed(const fmb_judged *judged, fmb_risks risks) {
  const double change = log1p(judged->test.change), threshold = log1p(judged->rule.threshold);
  const bool is_past = change > threshold;
  const double room = is_past ? change : threshold - change;
  const double risk = is_past ? risks.alarm / 2 : risks.miss;
  int runs = judged->observations[1] + 1 < LEAST_RUNS ? LEAST_RUNS : judged->observations[1] + 1;
  for (; runs <= MOST_RUNS; runs += 1 + runs / 8)
    if (ALLOWANCE * fmb_test_reach(&judged->test, runs, risk) < room) return runs;
  return 0;
}

static fmb_ruling ruling_of(const fmb_test *test, double threshold, fmb_risks risks) {
  const bool is_significant = !test->has_interval || test->p < risks.alarm;
  if (is_significant && test->change > threshold) return FMB_SLOWER;
  if (is_significant && test->change < -threshold) return FMB_FASTER;
  if (!test->has_interval) return FMB_SAME;
  if (test->high >= threshold) return FMB_INCONCLUSIVE;
  return test->low > -threshold ? FMB_SAME : FMB_NOT_SLOWER;
}

void fmb_judge_by_test(fmb_judged *judged, fmb_test test, fmb_risks risks) {
  judged->test = test;
  judged->ruling = ruling_of(&test, judged->rule.threshold, risks);
}

/* A process is one observation. Only where each side is a lone process do its repetitions count. */
static fmb_sample sample_of(const fmb_timing *timing, bool by_runs) {
  if (!timing) return (fmb_sample){0};
  if (!by_runs) return timing->repetitions;
  return fmb_sample_trimmed(timing->medians, timing->runs.count);
}

static void judge_times(fmb_judged *j, const fmb_timing *old, const fmb_timing *new,
                        const fmb_sample *samples, fmb_risks risks) {
  j->passes_in_both = true;
  fmb_judge_by_test(j, fmb_test_change(samples[0], samples[1], risks), risks);
  if (old->ceiling.count && new->ceiling.count)
    j->relative = expm1(log1p(j->test.change) + new->ceiling.mean - old->ceiling.mean);
  if (old->useful_bytes != new->useful_bytes)
    j->note = fmb_format("its useful bytes were %.0f and are %.0f, so it may be another problem",
                         old->useful_bytes, new->useful_bytes);
  else if (old->verdict == FMV_FAIL)
    j->note = fmb_format("it failed in an old run");
  else if (!j->test.has_interval)
    j->note = fmb_format("by the threshold alone: too few samples for a test");
}

static char *note_on_new(fmv_verdict before) {
  return fmb_format("it %s before", before == FMV_FAIL ? "failed" : "was skipped");
}

/* The old runs that were right are a baseline even if another was wrong. */
void fmb_judge_timings(fmb_judged *judged, const fmb_timing *old, const fmb_timing *new,
                       bool lacks_a_run, fmb_risks risks) {
  start_anew(judged, old != NULL && new != NULL);
  const bool by_runs = (old != NULL && old->runs.count > 1) || (new != NULL &&new->runs.count > 1);
  const bool is_whole = new != NULL &&new->verdict == FMV_PASS && !lacks_a_run;
  const fmb_sample samples[2] = {sample_of(old, by_runs),
                                 sample_of(is_whole ? new : NULL, by_runs)};
  for (int k = 0; k < 2; k++) {
    judged->seconds[k] = fmb_sample_value(samples[k]);
    judged->observations[k] = samples[k].count + samples[k].trimmed;
  }
  if (new == NULL) {
    judged->ruling = FMB_MISSING;
  } else if (new->verdict == FMV_FAIL) {
    judged->ruling = FMB_FAILED;
    judged->note = fmb_format("%s", new->reason);
  } else if (!is_whole) {
    judged->ruling = FMB_MISSING;
    judged->note = new->verdict == FMV_SKIP
                       ? fmb_format("skipped: %s", new->reason)
                       : fmb_format("only %d of the new runs have it", new->runs.count);
  } else if (old == NULL || !samples[0].count) {
    judged->ruling = FMB_NEW;
    if (old != NULL) judged->note = note_on_new(old->verdict);
  } else {
    judge_times(judged, old, new, samples, risks);
  }
}

/* Each new checksum must be among the old ones of its seed. */
static void judge_checksums(fmb_judged *j, const fmb_check *old, const fmb_check *new) {
  j->passes_in_both = true;
  j->ruling = FMB_INCONCLUSIVE;
  for (int n = 0; n < new->checksum_count; n++) {
    const fmb_seeded_checksum *is = &new->checksums[n], *was = NULL;
    for (int k = 0; k < old->checksum_count && (!was || was->checksum != is->checksum); k++)
      if (old->checksums[k].seed == is->seed) was = &old->checksums[k];
    if (!was) continue;
    j->ruling = was->checksum == is->checksum ? FMB_SAME : FMB_DIFFERS;
    if (j->ruling == FMB_SAME) continue;
    j->note = fmb_format("both pass, but the checksum was %016" PRIx64 " and is %016" PRIx64,
                         was->checksum, is->checksum);
    return;
  }
  if (j->ruling == FMB_SAME) return;
  if (old->checksum_count && new->checksum_count)
    j->note = fmb_format("both pass, but on other inputs: verify again with --seed %.0f",
                         old->checksums->seed);
  else
    j->note = fmb_format("both pass, but a checksum is lacking");
}

void fmb_judge_checks(fmb_judged *judged, const fmb_check *old, const fmb_check *new) {
  start_anew(judged, old != NULL && new != NULL);
  judged->is_verification = true;
  if (new == NULL) {
    judged->ruling = FMB_MISSING;
  } else if (new->verdict == FMV_FAIL) {
    judged->ruling = FMB_FAILED;
    judged->note = fmb_format("%s", new->reason);
  } else if (new->verdict == FMV_SKIP) {
    judged->ruling = FMB_MISSING;
    judged->note = fmb_format("skipped: %s", new->reason);
  } else if (old == NULL || old->verdict != FMV_PASS) {
    judged->ruling = FMB_NEW;
    if (old != NULL) judged->note = note_on_new(old->verdict);
  } else {
    judge_checksums(judged, old, new);
  }
}

void fmb_judged_waive(fmb_judged *judged) {
  const fmb_ruling ruling = judged->ruling;
  if (!judged->rule.waiver || ruling == FMB_FAILED || ruling > FMB_INCONCLUSIVE) return;
  judged->ruling = FMB_WAIVED;
  fmb_judged_note(judged,
                  fmb_format("%s; waived: %s", fmb_ruling_names[ruling], judged->rule.waiver));
}
