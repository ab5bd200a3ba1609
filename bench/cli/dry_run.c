/* Shows the selection without running it, and with --assume-ranks what each case asks of a rank. */
#include "cli/session.h"

#include "alloc.h"
#include "describe/case.h"
#include "engine/room.h"
#include "results/units.h"

#include <inttypes.h>

#define COLUMNS "%10s %11s %8s %10s %15s %12s  %s\n"

/* Zero is shown as a dash. */
static fmb_quantity count_text(int64_t count) {
  fmb_quantity quantity = {"-"};
  if (count) snprintf(quantity.text, sizeof quantity.text, "%" PRId64, count);
  return quantity;
}

static fmb_quantity bytes_text(double bytes) {
  return bytes > 0 ? fmb_bytes_text(bytes) : count_text(0);
}

static fm_status print_needs(const fmb_item *item, fm_problem *problem) {
  fm_survey survey = {.end_rank = fmb_item_ranks(item), .counts_messages = true};
  FM_TRY(fmk_case_describe(&item->c, problem));
  FM_TRY(fmk_case_survey(&item->c, &survey));
  const fmv_needs needs = fmv_room_needs(&item->c, problem, survey.share);
  printf(COLUMNS, bytes_text(needs.device).text, bytes_text(needs.host).text,
         count_text(survey.patches).text, count_text(survey.neighbours).text,
         bytes_text(survey.largest_message_bytes).text, bytes_text(survey.message_bytes).text,
         item->name);
  return FM_OK;
}

static fm_status print_all_needs(const fmb_selection *selection) {
  fm_problem *problem = fmb_must(malloc(sizeof *problem));
  fm_status status = FM_OK;
  puts("The most for any one rank, as estimated. Messages are those of one exchange.");
  printf(COLUMNS, "GPU memory", "Host memory", "Patches", "Neighbours", "Largest message",
         "All messages", "Case");
  for (int k = 0; status == FM_OK && k < selection->count; k++) {
    status = print_needs(&selection->items[k], problem);
    if (status != FM_OK) fm_error_set("%s: %s", selection->items[k].name, fm_error_message());
  }
  free(problem);
  return status;
}

fm_status fmb_session_dry_run(fmb_session *session) {
  const fmb_selection *selection = &session->selection;
  session->has_finding |= session->options.strict && selection->left_out_count > 0;
  if (!session->speaks) return FM_OK;
  if (session->options.assumed_ranks) FM_TRY(print_all_needs(selection));
  for (int k = 0; !session->options.assumed_ranks && k < selection->count; k++)
    puts(selection->items[k].name);
  for (int k = 0; k < selection->left_out_count; k++)
    fprintf(stderr, "fieldmark: %s\n", selection->left_out[k].reason);
  return FM_OK;
}
