#include "report/headlines.h"

#include "hardware/output.h"

#include <math.h>

const char *const fmb_headline_titles[] = {"Memory", "Arithmetic", "Host link", "Within the node",
                                           "Network"};

bool fmb_headline_suits(fmb_headline headline, const fmb_figure *figure) {
  const fmb_part *part = figure->at->part;
  const bool is_bandwidth = figure->unit == FMB_BYTES_A_SECOND;
  switch (headline) {
  case FMB_MEMORY: return is_bandwidth && fmb_name_is(figure->name, "machine.bandwidth/");
  case FMB_ARITHMETIC: return figure->unit == FMB_FLOPS_A_SECOND;
  case FMB_HOST_LINK: return is_bandwidth && fmb_name_is(figure->name, "machine.link/");
  case FMB_LINKS_WITHIN: return part->kind == FMB_LINK && part->node;
  default: return fmb_is_network_link(part);
  }
}

/* The largest array is the one in memory. Copies between GPUs show their links best. Elsewhere a
 * bandwidth beats a latency, and the fastest case is taken. */
static double merit_of(fmb_headline headline, const fmb_figure *figure) {
  if (headline == FMB_MEMORY) return fmb_name_count(figure->name, "bytes");
  if (figure->unit == FMB_SECONDS) return 0;
  return fmb_name_is(figure->name, "machine.peer/") ? INFINITY : fmb_figure_spread(figure).median;
}

/* A case that only a few nodes ran would leave its column empty. */
const fmb_figure *fmb_headline_figure(const fmb_survey *survey, fmb_headline headline) {
  enum { RARITY = 8 };
  int most = 0;
  FMB_EACH_FIGURE(figure, survey) {
    if (fmb_headline_suits(headline, figure) && figure->count > most) most = figure->count;
  }
  const fmb_figure *best = NULL;
  double best_merit = -1;
  FMB_EACH_FIGURE(figure, survey) {
    if (!fmb_headline_suits(headline, figure) || RARITY * figure->count < most) continue;
    const double merit = merit_of(headline, figure);
    if (merit <= best_merit) continue;
    best = figure;
    best_merit = merit;
  }
  return best;
}
