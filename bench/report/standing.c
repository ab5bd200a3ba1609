#include "report/standing.h"

#include "compare/points.h"

#include <string.h>

/* A right result of the same commit and night is only a repeated run, and mends nothing. */
static bool supersedes(const fmb_point *later, const fmb_point *earlier) {
  return strcmp(later->commit, earlier->commit) != 0 ||
         (earlier->time && later->time - earlier->time >= FMB_LONGEST_PAUSE);
}

static bool has_passed_since(const fmb_input *input, const fmb_track *track) {
  const fmb_point *points = input->series->points;
  for (int k = track->count - 1; k >= 0 && track->at[k].point > input->point; k--) {
    const fmb_reading *reading = &track->at[k];
    if (reading->verdict == FMV_PASS && supersedes(&points[reading->point], &points[input->point]))
      return true;
  }
  return false;
}

static bool has_ever_run(const fmb_track *track) {
  for (int k = 0; k < track->count; k++)
    if (track->at[k].verdict != FMV_SKIP) return true;
  return false;
}

/* The new side of a pair is the latest run, whatever its date. What ab's old build got wrong is for
 * the comparison with the new build to judge. */
fmb_standing fmb_standing_of(const fmb_input *input, const fmb_stored_case *c,
                             const fmb_criteria *criteria) {
  const fmb_track *track = input->series ? fmb_series_track(input->series, c->name) : NULL;
  if (track && input->origin != FMB_FIELDMARK && !has_ever_run(track)) return FMB_NEVER_RAN;
  if (input->is_of_old_build)
    return c->verdict == FMV_FAIL ? FMB_OLD_BUILD_FAILED : FMB_OLD_BUILD_SKIPPED;
  const bool is_superseded =
      track && input->side != 1 &&
      (has_passed_since(input, track) ||
       fmb_track_removal(input->series, track, fmb_criteria_rule(criteria, c->name)));
  if (c->verdict == FMV_FAIL) return is_superseded ? FMB_ONCE_FAILED : FMB_STILL_FAILED;
  return is_superseded ? FMB_ONCE_SKIPPED : FMB_STILL_SKIPPED;
}

static bool is_only_shard(const fmb_inputs *inputs, const fmb_input *input) {
  for (const fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++)
    if (run->shards && (run->count > 1 || run->inputs->shard != input->shard)) return false;
  return true;
}

bool fmb_lack_of_shards_is_open(const fmb_inputs *inputs, const fmb_run *run) {
  for (const fmb_input *input = run->inputs; input < run->inputs + run->count; input++) {
    const fmb_series *series = input->series;
    if (inputs->given.is_pair || !series || series->count == 1) return true;
    if (input->point == series->count - 1 && !is_only_shard(inputs, input)) return true;
  }
  return false;
}
