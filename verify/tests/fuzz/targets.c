#include "fuzz/targets.h"

#include "fuzz/scratch.h"

const struct fuzz_target fuzz_targets[] = {
    {"values", .parse = fuzz_values},
    {"suite", .parse = fuzz_suite},
    {"selection", .parse = fuzz_selection},
    {"options", .parse = fuzz_options},
    {"thresholds", .parse = fuzz_thresholds},
    {"limits", .parse = fuzz_limits},
    {"nodes", .parse = fuzz_nodes},
    {"results", .parse = fuzz_results, .is_json = true},
    {"hardware", .parse = fuzz_hardware, .is_json = true},
    {"history", .parse = fuzz_history, .is_json = true},
    {"report", .parse = fuzz_report, .is_json = true},
    {"ab_verdict", .parse = fuzz_ab_verdict, .is_json = true},
    {"resume", .parse = fuzz_resume, .is_json = true},
    {"npy", .parse = fuzz_npy},
    {"matrix_market", .parse = fuzz_matrix_market},
    {"npy_checkpoint", .parse = fuzz_npy_checkpoint},
    {"vtkhdf", .parse = fuzz_vtkhdf, .is_json = true, .needs_hdf5 = true},
    {"series", .parse = fuzz_series, .is_json = true, .needs_hdf5 = true},
    {0}};

bool fuzz_run(const struct fuzz_target *target, const char *text, size_t size) {
  fuzz_scratch scratch = fuzz_scratch_enter();
  const bool is_accepted = target->parse(text, size);
  fuzz_scratch_leave(&scratch);
  return is_accepted;
}
