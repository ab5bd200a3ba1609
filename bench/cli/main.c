#include "cli/session.h"

#include "alloc.h"
#include "describe/case.h"
#include "report/report.h"

#include <string.h>

static fm_status check_list(const fm_checked_kernel *list, int count) {
  FM_REQUIRE(list && count > 0, "the program has no kernels");
  for (int k = 0; k < count; k++) {
    FM_TRY(fmk_kernel_check(list[k].kernel));
    FM_REQUIRE(list[k].reference, "kernel %s has no reference", list[k].kernel->name);
    for (int other = 0; other < k; other++)
      FM_REQUIRE(strcmp(list[other].kernel->name, list[k].kernel->name) != 0,
                 "two kernels are named %s", list[k].kernel->name);
  }
  return FM_OK;
}

static fm_status run_command(fmb_session *session) {
  const fmb_options *options = &session->options;
  if (options->help || options->version) {
    if (session->speaks && options->help) fmb_options_help(options, stdout);
    if (session->speaks && options->version) printf("fieldmark %s\n", fm_version());
    return FM_OK;
  }
  FM_TRY(check_list(session->list, session->count));
  if (options->command == FMB_LIST) return session->speaks ? fmb_list(session) : FM_OK;
  if (options->command == FMB_REPORT)
    return session->speaks ? fmb_report(options->operands.at, options->operands.count, options->out)
                           : FM_OK;
  fmb_machine_open(&session->machine, (int)options->device, !options->no_guards);
  return (options->command == FMB_INFO     ? fmb_info
          : options->command == FMB_VERIFY ? fmb_verify
          : options->command == FMB_BENCH  ? fmb_bench
                                           : fmb_run)(session);
}

static void clear(fmb_session *session) {
  for (int k = 0; k < session->results.count; k++) {
    free((char *)session->results.at[k].name);
    free(session->results.at[k].rows);
  }
  free(session->results.at);
  json_decref(session->results.context);
  fmb_selection_clear(&session->selection);
  fmb_machine_close(&session->machine);
  fmb_options_clear(&session->options);
}

int fm_main(int argc, char **argv, const fm_checked_kernel *list, int count) {
  fmb_session session = {.list = list, .count = count};
  fmv_world *world = &session.machine.world;
  fmv_world_open(world);
  session.speaks = world->all.rank == 0;
  fm_status status = fmb_options_parse(argc, argv, &session.options);
  if (status == FM_OK) status = run_command(&session);
  if (status == FM_OK && (fflush(stdout) != 0 || ferror(stdout)))
    status = FM_FAIL(FM_ERROR_IO, "cannot write to standard output");
  if (status != FM_OK && session.speaks) fprintf(stderr, "fieldmark: %s\n", fm_error_message());
  status = fmv_team_agree(&world->all, status);
  clear(&session);
  fmv_world_close(world);
  if (status == FM_OK) return session.has_finding ? FM_EXIT_FINDING : FM_EXIT_OK;
  return status == FM_ERROR_ARGUMENT || status == FM_ERROR_FORMAT ? FM_EXIT_USAGE
                                                                  : FM_EXIT_CANNOT_RUN;
}
