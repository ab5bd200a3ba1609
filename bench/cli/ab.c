/* Judges two builds. Each is checked once; all cases are screened; and those that the screen leaves
 * open are tested on new runs alone, since the runs that chose them would bias the test. */
#include "cli/fresh.h"
#include "cli/outputs.h"
#include "cli/verdict.h"
#include "engine/launcher.h"
#include "results/file.h"
#include "results/runs.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SCREENING_RUNS = 5, FIRST_LOOK = 4 };
enum { SCREEN, CONFIRM, STAGES };

typedef struct contest {
  fmb_session *session;
  const char *folder;
  fmb_stored checked[2];
  fmb_comparison comparison;
  double *alpha; /* by case: its chance of a false change at each look, or 0 once it is settled */
  int open;
  fmb_side sides[2]; /* of the stage under way */
} contest;

static const char *const side_names[] = {"old", "new"}, *const stages[] = {"screen", "confirm"};

static char *checked_path(const char *folder, int side) {
  return fmb_format("%s/%s-checked.json", folder, side_names[side]);
}

static char *stage_path(const char *folder, int side, int stage) {
  return fmb_format("%s/%s-%s", folder, side_names[side], stages[stage]);
}

static fm_status run_side(contest *c, int side, const char *out, const char *again,
                          fmb_stored *result) {
  const fmb_options *options = &c->session->options;
  char repetitions[32];
  snprintf(repetitions, sizeof repetitions, "--repetitions=%d", (int)options->repetitions);
  const fmb_fresh fresh = {
      .program = options->operands.at[side],
      .out = out,
      .first_pattern = 2,
      .more = (const char *[]){"--no-ceiling", repetitions, again ? "--again" : NULL, again, NULL},
      .is_quiet = true};
  bool has_finding = false;
  FM_TRY(fmb_fresh_run(options, fresh, &has_finding));
  c->session->has_finding |= has_finding && side == 1;
  if (fmb_stored_load(out, result) == FM_OK) return FM_OK;
  return FM_FAIL(FM_ERROR_IO, "%s left no result: %s", fresh.program, fm_error_message());
}

static fm_status check(contest *c) {
  fputs("Checking both builds against the reference\n", stderr);
  for (int side = 0; side < 2; side++) {
    char *path = checked_path(c->folder, side);
    fm_status status = run_side(c, side, path, NULL, &c->checked[side]);
    free(path);
    FM_TRY(status);
    fmb_side_add(&c->sides[side], &c->checked[side]);
  }
  c->comparison = fmb_compare(&c->sides[0], &c->sides[1], &c->session->criteria);
  fmb_texts_clear(&c->comparison.notes);
  c->alpha = fmb_must(calloc((size_t)c->comparison.count + 1, sizeof *c->alpha));
  for (int k = 0; k < c->comparison.count; k++)
    c->open += fmb_judged_is_timed(&c->comparison.at[k]);
  for (int k = 0; k < c->comparison.count; k++)
    if (fmb_judged_is_timed(&c->comparison.at[k])) c->alpha[k] = FMB_ALPHA / c->open;
  return FM_OK;
}

/* The part of a side's checked result that holds the open cases. */
static fm_status write_open_cases(const contest *c, int side, const char *path) {
  json_t *names = json_object(), *rows = json_array(), *row;
  size_t k;
  for (int j = 0; j < c->comparison.count; j++)
    if (c->alpha[j] > 0) json_object_set_new(names, c->comparison.at[j].name, json_true());
  json_array_foreach(json_object_get(c->checked[side].root, "benchmarks"), k, row) {
    if (json_object_get(names, fmb_text_of(row, "name"))) json_array_append(rows, row);
  }
  json_t *file = json_pack("{sO?so}", "context", c->checked[side].context, "benchmarks", rows);
  fm_status status = fmb_file_write(path, fmb_write_json, file);
  json_decref(file);
  json_decref(names);
  return status;
}

/* Old, new, new, old, and so on, so that a drift falls on both alike. */
static fm_status run_until(contest *c, int stage, int runs) {
  char *again = fmb_format("%s/open.json", c->folder);
  fm_status status = FM_OK;
  fprintf(stderr, "Timing %d case(s) to %s them: up to %d runs of each build\n", c->open,
          stages[stage], runs);
  for (int turn = 2 * c->sides[0].runs; status == FM_OK && turn < 2 * runs; turn++) {
    const int side = (turn + 1) / 2 % 2;
    char *folder = stage_path(c->folder, side, stage), *path = fmb_run_path(folder, turn / 2);
    fmb_stored result = {0};
    status = turn < 2 ? fmb_directory_make(folder) : FM_OK;
    if (status == FM_OK) status = write_open_cases(c, side, again);
    if (status == FM_OK) status = run_side(c, side, path, again, &result);
    if (status == FM_OK) fmb_side_add(&c->sides[side], &result);
    fmb_stored_clear(&result);
    free(path);
    free(folder);
  }
  remove(again);
  free(again);
  return status;
}

/* Whether all the runs allowed could still show the case to be the same, or to have changed. */
static bool may_settle(const contest *c, const fmb_test *test, double alpha) {
  const double size = fabs(log1p(test->change)), threshold = log1p(c->comparison.threshold),
               reach = fmb_test_reach(test, (int)c->session->options.most_runs, alpha);
  return fmax(size - test->error, 0) + reach < threshold ||
         size + 2 * test->error > fmax(threshold, reach);
}

/* A screen settles no change. Nor does the first look, unless the screen saw it too or no more
 * runs are allowed: so few runs can all fall into one of a case's two speeds. */
static void judge_open(contest *c, bool is_screen, bool is_last) {
  for (int k = 0; k < c->comparison.count; k++) {
    fmb_judged *j = &c->comparison.at[k];
    const double alpha = c->alpha[k];
    if (alpha == 0) continue;
    const fmb_test before = j->test;
    fmb_judge(j, &c->sides[0], &c->sides[1], c->comparison.threshold, alpha);
    const bool is_early = c->sides[1].runs <= FIRST_LOOK &&
                          (before.p > FMB_ALPHA || before.change * j->test.change <= 0);
    const bool is_open =
        fmb_judged_is_timed(j) && j->ruling != FMB_SAME &&
        (is_screen ||
         (!is_last && (j->ruling == FMB_INCONCLUSIVE ? may_settle(c, &j->test, alpha) : is_early)));
    if (is_open) continue;
    c->open--;
    c->alpha[k] = 0;
    if (j->ruling != FMB_INCONCLUSIVE) continue;
    const int runs = fmb_runs_needed(&j->test, c->comparison.threshold, alpha),
              most = (int)c->session->options.most_runs;
    if (runs)
      fmb_judged_note(j,
                      fmb_format("run ab again with --max-runs %d", runs > most ? runs : 2 * most));
  }
}

static void start_stage(contest *c) {
  for (int side = 0; side < 2; side++) fmb_side_clear(&c->sides[side]);
}

static bool is_suspect(const contest *c, int k) {
  return fabs(c->comparison.at[k].test.change) > c->comparison.threshold;
}

/* The cases that the screen found past the threshold share half of the chance of a false change,
 * and the rest the other half. That is fair, because the screen's runs are not used again. */
static void share_alpha(contest *c, double alpha) {
  int counts[2] = {0, 0};
  for (int k = 0; k < c->comparison.count; k++) counts[is_suspect(c, k)] += c->alpha[k] > 0;
  for (int k = 0; k < c->comparison.count; k++)
    if (c->alpha[k] > 0)
      c->alpha[k] = alpha / (counts[0] && counts[1] ? 2 : 1) / counts[is_suspect(c, k)];
}

/* The runs double between looks, and the looks have equal shares of that chance. */
static fm_status hold(contest *c) {
  const fmb_options *options = &c->session->options;
  const int most = (int)options->most_runs;
  FM_TRY(check(c));
  start_stage(c);
  if (!c->open) return FM_OK;
  FM_TRY(run_until(c, SCREEN, options->runs ? (int)options->runs : SCREENING_RUNS));
  judge_open(c, true, false);
  start_stage(c);
  share_alpha(c, FMB_ALPHA / (1 + fmax(ceil(log2((double)most / FIRST_LOOK)), 0)));
  for (int runs = FIRST_LOOK; c->open; runs *= 2) {
    FM_TRY(run_until(c, CONFIRM, runs < most ? runs : most));
    judge_open(c, false, runs >= most);
  }
  return FM_OK;
}

/* Replaces what an earlier comparison left in the folder of --out. */
static fm_status keep_side(const contest *c, int side, const char *out) {
  char *from = checked_path(c->folder, side), *to = checked_path(out, side), *text = NULL;
  fm_status status = fmb_file_read(from, FMB_MOST_RESULT_BYTES, &text);
  if (status == FM_OK) status = fmb_file_write(to, fmb_write_text, text);
  free(text);
  for (int stage = 0; status == FM_OK && stage < STAGES; stage++) {
    free(from);
    free(to);
    from = stage_path(c->folder, side, stage);
    to = stage_path(out, side, stage);
    status = fmb_runs_replace(to, from);
    rmdir(to); /* if it is left empty */
  }
  free(from);
  free(to);
  return status;
}

static fm_status check_outputs(const fmb_session *session) {
  const char *out = session->options.out;
  fmb_texts kept = {0};
  if (out) FM_TRY(fmb_directory_make(out));
  for (int side = 0; out && side < 2; side++) {
    char *path = checked_path(out, side);
    fmb_texts_add(&kept, "%s", path);
    free(path);
  }
  const fm_status status = fmb_outputs_check(session, &kept);
  fmb_texts_clear(&kept);
  return status;
}

/* Ranks on other nodes share the working directory, but not /tmp. */
static fm_status make_scratch(const fmb_options *options, char **scratch) {
  const char *temporary = getenv("TMPDIR");
  if (options->out) {
    *scratch = fmb_runs_draft(options->out);
    fmb_scratch_remove(*scratch);
    return fmb_directory_make(*scratch);
  }
  if (!temporary || !*temporary) temporary = "/tmp";
  *scratch = fmb_format("%s/fieldmark-ab-XXXXXX", options->launcher ? "." : temporary);
  if (mkdtemp(*scratch)) return FM_OK;
  return FM_FAIL(FM_ERROR_IO, "cannot make %s: %s; give --out DIR", *scratch, strerror(errno));
}

fm_status fmb_ab(fmb_session *session) {
  const fmb_options *options = &session->options;
  FM_REQUIRE(options->operands.count >= 2, "ab takes two programs, the old and the new");
  FM_REQUIRE(fmv_launched_rank() < 0,
             "ab starts the ranks itself: run it alone, with --launcher 'mpirun -np N'");
  FM_TRY(check_outputs(session));
  char *scratch;
  fm_status status = make_scratch(options, &scratch);
  const bool has_scratch = status == FM_OK;
  contest c = {.session = session, .folder = scratch};
  if (status == FM_OK) status = hold(&c);
  if (status == FM_OK && session->has_finding &&
      fmb_comparison_exit_code(&c.comparison) != FM_EXIT_FINDING)
    fmb_texts_add(&c.comparison.notes,
                  "A process of the new build crashed, or under --strict skipped a case.");
  fm_status kept = FM_OK;
  for (int side = 0; status == FM_OK && kept == FM_OK && options->out && side < 2; side++)
    kept = keep_side(&c, side, options->out);
  if (has_scratch && kept == FM_OK) fmb_scratch_remove(scratch);
  if (status == FM_OK) status = fmb_verdict_give(session, &c.comparison);
  if (status == FM_OK) status = kept;
  start_stage(&c);
  for (int side = 0; side < 2; side++) fmb_stored_clear(&c.checked[side]);
  fmb_comparison_clear(&c.comparison);
  free(c.alpha);
  free(scratch);
  return status;
}
