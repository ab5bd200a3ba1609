/* Repeats verified kernels over most of the free memory. Every run has new inputs, and is checked.
 */
#include "cli/session.h"

#include "cli/labels.h"
#include "compare/statistics.h"
#include "engine/host_memory.h"
#include "machine/nvml.h"
#include "results/text.h"
#include "timing/stopwatch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { RUNS_A_ROUND = 3, MOST_PIECE = 256 << 20 };

typedef struct record {
  double *seconds; /* of the right runs */
  int count, wrong;
} record;

/* What a rank has seen of its GPU. */
typedef struct watch {
  fmb_gpu_health first, last;
  int64_t hottest, throttled, samples;
} watch;

typedef struct soak {
  record *records, *current; /* by case */
  uint64_t runs;
  watch own, *all; /* the second by rank */
  double seconds;
  int64_t bytes;
} soak;

static fm_status free_bytes(const fmb_machine *machine, double *bytes) {
  size_t on_gpu = 0;
  int sharers = 0;
  if (machine->has_gpu) FM_TRY(fmb_gpu_free_bytes(&on_gpu));
  for (int rank = 0; rank < machine->world.all.size; rank++)
    sharers += strcmp(machine->seats[rank].gpu, machine->gpu.uuid) == 0;
  *bytes = machine->has_gpu ? (double)on_gpu / sharers
                            : fmv_host_memory_available(INFINITY) / machine->world.node_size;
  return FM_OK;
}

/* A relay's two arrays take two pieces, and on the host its checks take three more. */
static fm_status choose(fmb_session *session, soak *s) {
  const fmb_machine *machine = &session->machine;
  const bool on_gpu = machine->has_gpu;
  double bytes = 0;
  FM_TRY(fmv_team_agree(&machine->world.all, free_bytes(machine, &bytes)));
  bytes = -fmv_team_max(&machine->world.all, -bytes, NULL) *
          (session->options.memory > 0 ? session->options.memory
           : on_gpu                    ? 90
                                       : 60) /
          100;
  const int64_t piece = (int64_t)fmin(MOST_PIECE, bytes / 32) / 8 * 8 + 8;
  s->bytes = (int64_t)bytes;
  char *text = fmb_format("machine.relay bytes=%" PRId64 " piece=%" PRId64
                          " laps=%d\nmachine.flops type=f32,f64 rounds=%s\n"
                          "field.copy from=aos to=soa n=%" PRId64 "\nstream.triad n=%" PRId64 "\n",
                          s->bytes - 2 * piece + 32, piece, on_gpu ? 16 : 1,
                          on_gpu ? "256Ki" : "8Ki", piece / 76 + 1, piece / 8);
  fmb_suite suite = {0};
  int count;
  const fm_checked_kernel *catalogue = fm_catalogue(&count);
  fm_status status = fmb_suite_parse("the soak", text, true, &suite);
  for (int line = 0; line < suite.count; line++)
    for (int k = 0; status == FM_OK && k < count; k++)
      if (strcmp(catalogue[k].kernel->name, suite.lines[line].pattern) == 0)
        status = fmb_expand(
            &(fmb_request){.machine = machine, .kernel = &catalogue[k], .line = &suite.lines[line]},
            &session->selection);
  fmb_suite_clear(&suite);
  free(text);
  return status;
}

static void look(const fmb_machine *machine, watch *w) {
  w->last = machine->has_gpu ? fmb_nvml_health(&machine->gpu) : (fmb_gpu_health){-1, -1, -1};
  if (w->samples++ == 0) w->first = w->last;
  if (w->samples == 1 || w->last.celsius > w->hottest) w->hottest = w->last.celsius;
  w->throttled += machine->has_gpu && fmb_nvml_is_throttled(&machine->gpu);
}

static fm_status run_once(fmb_session *session, fmb_stopwatch *stopwatch, soak *s,
                          fmv_outcome *outcome) {
  double seconds;
  FM_TRY(
      fmv_trial_prepare(stopwatch->trial, (uint64_t)session->options.seed + s->runs++, FMV_PLAIN));
  FM_TRY(fmb_stopwatch_time(stopwatch, &seconds));
  look(&session->machine, &s->own);
  seconds = fmv_team_max(stopwatch->trial->team, seconds, NULL);
  FM_TRY(fmv_trial_check(stopwatch->trial, NULL, outcome));
  if (outcome->verdict == FMV_PASS) *FMB_GROW(s->current->seconds, s->current->count) = seconds;
  return FM_OK;
}

static void work(fmb_session *session, fmv_trial *trial, fmb_result *result, void *user) {
  fmb_stopwatch stopwatch;
  fm_status status = fmv_team_agree(
      trial->team, fmb_stopwatch_open(&stopwatch, &session->machine, trial, result->shares_gpu));
  for (int k = 0; status == FM_OK && result->outcome.verdict == FMV_PASS && k < RUNS_A_ROUND; k++)
    status = run_once(session, &stopwatch, user, &result->outcome);
  if (status != FM_OK) result->outcome = fmv_outcome_of(status);
  fmb_stopwatch_close(&stopwatch);
}

/* The median time of the last third of the runs over that of the first, less 1. */
static double drift_of(const record *r) {
  const int third = r->count / 3;
  if (third < RUNS_A_ROUND) return NAN;
  double *copy = memcpy(fmb_must(calloc((size_t)r->count, sizeof *copy)), r->seconds,
                        (size_t)r->count * sizeof *copy);
  const double drift = fmb_median(copy + r->count - third, third) / fmb_median(copy, third) - 1;
  free(copy);
  return drift;
}

static int64_t rise(int64_t first, int64_t last) {
  return first < 0 || last < 0 ? -1 : last - first;
}

static json_t *count_json(int64_t count) {
  return count < 0 ? json_null() : json_integer(count);
}

static json_t *summary_json(const fmb_session *session, const soak *s) {
  const fmb_machine *machine = &session->machine;
  json_t *cases = json_array(), *gpus = json_array();
  for (int k = 0; k < session->selection.count; k++) {
    const record *r = &s->records[k];
    json_array_append_new(cases,
                          json_pack("{sssisiso}", "name", session->selection.items[k].name, "right",
                                    r->count, "wrong", r->wrong, "drift",
                                    isnan(drift_of(r)) ? json_null() : json_real(drift_of(r))));
  }
  for (int rank = 0; rank < machine->world.all.size; rank++) {
    const watch *w = &s->all[rank];
    if (fmb_machine_leads_gpu(machine, (fmb_crew){.ranks = machine->world.all.size}, rank))
      json_array_append_new(
          gpus,
          json_pack("{sosssososos:f}", "host", fmb_json_text(machine->seats[rank].host), "gpu_uuid",
                    machine->seats[rank].gpu, "corrected_errors",
                    count_json(rise(w->first.corrected, w->last.corrected)), "uncorrected_errors",
                    count_json(rise(w->first.uncorrected, w->last.uncorrected)), "hottest_celsius",
                    count_json(w->hottest), "throttled_share",
                    (double)w->throttled / (double)w->samples));
  }
  return json_pack("{s{sfsIsoso}}", "soak", "seconds", s->seconds, "bytes", (json_int_t)s->bytes,
                   "cases", cases, "gpus", gpus);
}

static void print_count(const char *label, int64_t count) {
  printf(count < 0 ? ", %s unknown" : ", %s %" PRId64, label, count);
}

static void print_summary(const fmb_session *session, const soak *s) {
  const fmb_machine *machine = &session->machine;
  printf("Soaked %.1f GB on each rank for %.0f s\n%8s %8s %8s  case\n", (double)s->bytes / 1e9,
         s->seconds, "right", "wrong", "drift");
  for (int k = 0; k < session->selection.count; k++) {
    const record *r = &s->records[k];
    printf("%8d %8d ", r->count, r->wrong);
    printf(isnan(drift_of(r)) ? "       -" : "%+7.1f%%", 100 * drift_of(r));
    printf("  %s\n", session->selection.items[k].name);
  }
  for (int rank = 0; rank < machine->world.all.size; rank++) {
    const watch *w = &s->all[rank];
    if (!fmb_machine_leads_gpu(machine, (fmb_crew){.ranks = machine->world.all.size}, rank))
      continue;
    printf("%s %s: throttled in %" PRId64 " of %" PRId64 " looks", machine->seats[rank].host,
           machine->seats[rank].gpu, w->throttled, w->samples);
    print_count("degrees C at most", w->hottest);
    print_count("corrected ECC errors", rise(w->first.corrected, w->last.corrected));
    print_count("uncorrected", rise(w->first.uncorrected, w->last.uncorrected));
    putchar('\n');
  }
}

/* The results get each case's first round, and its first wrong one. */
static fm_status take_turn(fmb_session *session, soak *s, int k, bool is_first) {
  const fmb_item *item = &session->selection.items[k];
  fmb_result result;
  s->current = &s->records[k];
  FM_TRY(fmb_session_try(session, item, NULL, work, s, &result));
  if ((result.outcome.verdict == FMV_FAIL && !s->current->wrong++) || is_first)
    fmb_session_keep(session, item, &result);
  if (result.outcome.verdict == FMV_SKIP && k == 0 && !s->current->wrong)
    return FM_FAIL(FM_ERROR_MEMORY, "cannot soak that much memory: %s; give a lower --memory",
                   result.outcome.reason);
  fmv_team_gather(&session->machine.world.all, &s->own, s->all, sizeof s->own);
  return FM_OK;
}

static fm_status run(fmb_session *session, soak *s) {
  const fmv_team *all = &session->machine.world.all;
  FM_TRY(fmb_labels_check(&session->options));
  FM_TRY(choose(session, s));
  session->selection_digest = fmb_selection_digest(&session->selection);
  FM_TRY(fmb_session_begin(session));
  s->records = fmb_must(calloc((size_t)session->selection.count, sizeof *s->records));
  s->all = fmb_must(calloc((size_t)all->size, sizeof *s->all));
  look(&session->machine, &s->own);
  const double start = fmb_now();
  for (int turn = 0, count = session->selection.count;
       turn < count || s->seconds < 60 * session->options.minutes; turn++) {
    FM_TRY(take_turn(session, s, turn % count, turn < count));
    s->seconds = fmv_team_max(all, fmb_now() - start, NULL);
    json_decref(session->results.more);
    session->results.more = summary_json(session, s);
  }
  for (int rank = 0; rank < all->size; rank++)
    session->has_finding |= rise(s->all[rank].first.uncorrected, s->all[rank].last.uncorrected) > 0;
  if (session->speaks) print_summary(session, s);
  return fmb_session_end(session);
}

fm_status fmb_soak(fmb_session *session) {
  soak s = {0};
  fm_status status = run(session, &s);
  for (int k = 0; s.records && k < session->selection.count; k++) free(s.records[k].seconds);
  free(s.records);
  free(s.all);
  return status;
}
