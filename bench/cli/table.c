#include "cli/table.h"

#include "cli/progress.h"
#include "results/units.h"

#include <stdio.h>

/* Names are long and uneven, so they come last. */
#define COLUMNS "%10s %7s %8s %8s  %s"

void fmb_table_head(void) {
  printf(COLUMNS "\n", "time", "spread", "GB/s", "ceiling", "case");
}

void fmb_table_row(const fmb_result *result, int ranks) {
  if (result->outcome.verdict != FMV_PASS) return;
  char spread[24] = "-", share[24] = "-";
  if (result->repetitions > 1) snprintf(spread, sizeof spread, "%.1f%%", 100 * result->spread);
  if (result->ceiling > 0) snprintf(share, sizeof share, "%.1f%%", 100 * fmb_result_share(result));
  fmb_progress_hide();
  printf(COLUMNS "%s%s%s", fmb_time_text(result->median).text, spread,
         fmb_speed_text(fmb_result_speed(result)).text, share, result->name,
         result->fits_in_cache ? " [fits in cache]" : "", result->throttled ? " [throttled]" : "",
         result->shares_gpu ? " [ranks share a GPU]" : "");
  if (ranks > 1) printf(" [slowest: rank %d]", result->slowest_rank);
  putchar('\n');
  fflush(stdout);
}
