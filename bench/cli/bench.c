#include "cli/bench.h"

#include "cli/labels.h"
#include "cli/progress.h"
#include "cli/resume.h"
#include "cli/table.h"
#include "engine/hash.h"
#include "hardware/hardware.h"
#include "results/context.h"
#include "results/stored.h"

#include <string.h>

enum { DEFAULT_TOLERANCE = 5 }; /* percent */

typedef struct bench {
  fmb_session *session;
  double *ceiling[FM_BACKEND_CUDA + 1]; /* what each rank adds to it */
  fmb_expectations expected;
} bench;

void fmb_time_case(fmb_session *session, fmv_trial *trial, fmb_result *result, void *trust) {
  const fmb_options *options = &session->options;
  fmb_method method = {.seed = (uint64_t)options->seed,
                       .repetitions = (int)options->repetitions,
                       .seconds = options->milliseconds / 1e3};
  if (trust) method.trust = *(const fmv_trust *)trust;
  fmb_measure(&session->machine, trial, method, result);
}

/* One case's share of a run. */
typedef struct job {
  fmv_trust trust;
  double ceiling;
} job;

static void time_job(fmb_session *session, fmv_trial *trial, fmb_result *result, void *user) {
  job *j = user;
  result->ceiling = j->ceiling;
  fmb_time_case(session, trial, result, &j->trust);
}

/* Whether it has just been measured for the ceiling: as one of the results from `first` to `end`.
 */
static bool has_result(const fmb_session *session, int first, int end, const char *name) {
  for (int k = first; k < end; k++)
    if (strcmp(session->results.at[k].name, name) == 0) return true;
  return false;
}

static fm_status measure_ceilings(bench *b) {
  fmb_session *session = b->session;
  for (int k = 0; k < session->selection.count; k++) {
    fm_backend backend = fmb_item_backend(&session->selection.items[k]);
    if (b->ceiling[backend]) continue;
    b->ceiling[backend] = fmb_must(calloc((size_t)session->machine.world.all.size, sizeof(double)));
    if (!session->options.no_ceiling)
      FM_TRY(fmb_measure_ceiling(session, backend, b->ceiling[backend]));
  }
  return FM_OK;
}

static fm_status measure_all(bench *b) {
  fmb_session *session = b->session;
  const fmb_selection *selection = &session->selection;
  const int restored = session->results.count;
  if (session->speaks) fmb_table_head(selection);
  FM_TRY(measure_ceilings(b));
  const int ceilings_end = session->results.count;
  for (int k = 0; k < restored; k++) fmb_table_row(&session->results.at[k]);
  fmb_resume_drop_held(session);
  for (int k = 0; k < selection->count; k++) {
    const fmb_item *item = &selection->items[k];
    if (session->speaks) fmb_progress_show(k, selection->count, item->name);
    if (has_result(session, restored, ceilings_end, item->name)) continue;
    fmb_result result;
    const fm_backend backend = fmb_item_backend(item);
    job j = {item->trust,
             fmb_ceiling_of(&session->machine, backend, b->ceiling[backend], fmb_item_crew(item))};
    FM_TRY(fmb_session_try(session, item, NULL, time_job, &j, &result));
    fmb_session_keep(session, item, &result);
    if (session->speaks) fmb_table_row(&result);
  }
  return FM_OK;
}

/* Cuts the selection down to the cases that passed in an earlier run. */
static fm_status keep_passed(bench *b, const fmb_stored *earlier) {
  fmb_selection *selection = &b->session->selection;
  FM_REQUIRE(earlier->is_ours && earlier->is_timed, "%s is not from fieldmark bench",
             earlier->path);
  json_t *positions = fmb_must(json_object());
  int kept = 0;
  for (int k = 0; k < earlier->count; k++)
    if (earlier->cases[k].verdict == FMV_PASS)
      json_object_set_new(positions, earlier->cases[k].name, json_integer(k));
  for (int k = 0; k < selection->count; k++) {
    const json_t *position = json_object_get(positions, selection->items[k].name);
    if (!position) continue;
    selection->items[k].trust = earlier->cases[json_integer_value(position)].checksums;
    selection->items[kept++] = selection->items[k];
  }
  json_decref(positions);
  FM_REQUIRE(kept, "no selected case passed in %s", earlier->path);
  if (b->session->speaks && kept < selection->count)
    fprintf(b->session->options.dry_run ? stderr : stdout,
            "--again leaves out the %d selected case(s) that have no pass in %s\n",
            selection->count - kept, earlier->path);
  selection->count = kept;
  return FM_OK;
}

static fm_status choose(bench *b) {
  fmb_session *session = b->session;
  const fmb_options *options = &session->options;
  const bool is_bare = !options->operands.count && !options->settings.count && !options->suite;
  FM_TRY(fmb_select(session, is_bare && fmb_pattern_check(session, "stream.copy") == FM_OK
                                 ? "quick"
                                 : options->suite));
  fm_status status = FM_OK;
  if (options->again) {
    fmb_stored earlier;
    status = fmb_stored_load(options->again, &earlier);
    if (status == FM_OK) status = keep_passed(b, &earlier);
    fmb_stored_clear(&earlier);
  }
  if (status == FM_OK && options->expect && session->speaks)
    status = fmb_expectations_load(options->expect, &session->selection, &b->expected);
  if (status == FM_OK && options->reference && session->speaks)
    status = fmb_reference_check(options->reference);
  return fmv_team_agree(&session->machine.world.all, status);
}

/* In percent; 0 if the hardware is not judged. */
static double tolerance_of(const fmb_options *options) {
  const bool is_hardware_suite = options->suite && strcasecmp(options->suite, "hardware") == 0;
  if (options->tolerance > 0) return options->tolerance;
  return options->expect || options->reference || is_hardware_suite ? DEFAULT_TOLERANCE : 0;
}

static uint64_t trust_digest(const fmb_selection *selection) {
  uint64_t sum = 0;
  for (const fmb_item *item = selection->items; item < selection->items + selection->count; item++)
    sum += fmv_hash_bytes(item->name, strlen(item->name), item->trust.checksum[0]);
  return sum;
}

static uint64_t limits_digest(const fmb_expectations *expected) {
  uint64_t sum = 0;
  for (int k = 0; k < expected->count; k++) {
    const fmb_expectation *e = &expected->at[k];
    sum += fmv_hash_bytes(e->name, strlen(e->name), fmv_hash_bytes(&e->limit, sizeof e->limit, 0));
  }
  return sum;
}

/* An option that names a file has a digest of what was taken from it. */
static json_t *options_json(const bench *b) {
  const fmb_options *options = &b->session->options;
  json_t *json = json_pack("{sIsf}", "repetitions", (json_int_t)options->repetitions,
                           "repetition-ms", options->milliseconds);
  if (options->no_ceiling) json_object_set_new(json, "no-ceiling", json_true());
  if (options->again)
    json_object_set_new(json, "again", fmb_json_digest(trust_digest(&b->session->selection)));
  if (options->expect)
    json_object_set_new(json, "expect", fmb_json_digest(limits_digest(&b->expected)));
  if (tolerance_of(options) > 0)
    json_object_set_new(json, "tolerance", json_real(tolerance_of(options)));
  return json;
}

static void judge_hardware(bench *b) {
  fmb_session *session = b->session;
  const fmb_options *options = &session->options;
  if (tolerance_of(options) == 0) return;
  json_t *hardware = fmb_hardware_judge(&session->machine, &session->results, &b->expected,
                                        tolerance_of(options) / 100);
  fmb_hardware_add_norms(hardware, session->results.context, options->reference);
  fmb_hardware_print(hardware);
  session->has_finding |= json_array_size(json_object_get(hardware, "findings")) > 0;
  fmb_results_add_member(&session->results, "hardware", hardware);
}

static fm_status run(bench *b) {
  fmb_session *session = b->session;
  FM_TRY(fmb_labels_check(&session->options));
  FM_TRY(choose(b));
  FM_TRY(fmb_session_begin_sweep(session, options_json(b)));
  if (session->options.dry_run) return fmb_session_dry_run(session);
  FM_TRY(measure_all(b));
  fmb_progress_hide();
  if (session->speaks) fmb_table_best(session->results.at, session->results.count);
  if (session->speaks) judge_hardware(b);
  return fmb_session_end(session);
}

fm_status fmb_bench(fmb_session *session) {
  bench b = {.session = session};
  fm_status status = run(&b);
  for (int backend = FM_BACKEND_HOST; backend <= FM_BACKEND_CUDA; backend++)
    free(b.ceiling[backend]);
  fmb_expectations_clear(&b.expected);
  json_decref(session->results.restored);
  return status;
}
