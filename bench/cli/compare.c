#include "cli/verdict.h"

#include "cli/outputs.h"
#include "results/file.h"

fm_status fmb_verdict_give(fmb_session *session, fmb_comparison *comparison) {
  const fmb_options *options = &session->options;
  fmb_comparison_sort(comparison);
  session->has_finding |= fmb_comparison_exit_code(comparison) == FM_EXIT_FINDING;
  session->is_undecided = fmb_comparison_exit_code(comparison) == FM_EXIT_UNDECIDED;
  (options->json ? fmb_write_comparison_json : fmb_write_comparison_table)(stdout, comparison);
  FM_TRY(fmb_file_write(options->markdown, fmb_write_comparison_markdown, comparison));
  FM_TRY(fmb_file_write(options->junit, fmb_write_comparison_junit, comparison));
  fflush(stdout);
  FM_REQUIRE(session->has_finding || fmb_comparison_exit_code(comparison) != FM_EXIT_USAGE,
             "nothing could be compared: no case has a time on both sides");
  return FM_OK;
}

fm_status fmb_compare_files(fmb_session *session) {
  const fmb_options *options = &session->options;
  FM_REQUIRE(options->operands.count == 2,
             "compare takes OLD and NEW, each a result file or a folder of them");
  fmb_side sides[2] = {{0}};
  fm_status status = fmb_outputs_check(session, NULL);
  for (int k = 0; status == FM_OK && k < 2; k++)
    status = fmb_side_load(&sides[k], options->operands.at[k]);
  if (status == FM_OK) {
    fmb_comparison comparison = fmb_compare(&sides[0], &sides[1], &session->criteria);
    status = fmb_verdict_give(session, &comparison);
    fmb_comparison_clear(&comparison);
  }
  for (int k = 0; k < 2; k++) fmb_side_clear(&sides[k]);
  return status;
}
