#include "copy/strategy.h"

/* Decoding an item costs about as much as this many trips. */
enum { DECODE_COST = 6, MOST_ROUNDS = 8 };

typedef struct choice {
  int axis;
  int64_t groups, cost;
} choice;

/* Weighs the instructions of all warps together against the time of the busiest thread. */
static int64_t cost_of(int64_t items, int64_t trips, int warp_threads) {
  int64_t warps = fmi_ceil_div(items, warp_threads), rounds = fmi_ceil_div(items, FMI_THREADS);
  return (warps + rounds * (FMI_THREADS / warp_threads)) * (DECODE_COST + trips);
}

static choice choose_for_warps(const fmi_axis *axis, int ndim, int kept, int warp_threads) {
  int64_t volume = 1, inside = 1;
  for (int k = 0; k < ndim; k++) volume *= axis[k].extent;
  choice best = {0, axis[0].extent, cost_of(volume, 1, warp_threads)};
  for (int k = 0; k < ndim; inside *= axis[k++].extent) {
    int64_t extent = axis[k].extent, others = volume / extent, granule = fmi_ceil_div(kept, inside);
    for (int64_t rounds = 0; rounds <= MOST_ROUNDS; rounds++) {
      int64_t groups =
          fmi_min(fmi_max(rounds * FMI_THREADS / others / granule, 1) * granule, extent);
      int64_t cost = cost_of(others * groups, fmi_ceil_div(extent, groups), warp_threads);
      if (cost <= best.cost) best = (choice){k, groups, cost};
    }
  }
  return best;
}

/* A lone thread runs along the first axis of some length. */
static choice choose_for_one(const fmi_axis *axis, int ndim) {
  choice best = {0, 1, 0};
  for (int k = 1; k < ndim && axis[best.axis].extent < FMI_TRIPS; k++)
    if (axis[k].extent > axis[best.axis].extent) best.axis = k;
  return best;
}

static void write_sweep(const fmi_axis *axis, int ndim, choice loop, fmi_sweep *sweep) {
  const fmi_axis *along = &axis[loop.axis];
  *sweep = (fmi_sweep){.ndim = ndim,
                       .loop_axis = loop.axis,
                       .items = 1,
                       .trips = (uint32_t)(along->extent / loop.groups),
                       .longer = (uint32_t)(along->extent % loop.groups),
                       .more = 1,
                       .near_step = (int32_t)(loop.groups * along->src),
                       .far_step = loop.groups * along->dst};
  for (int k = 0; k < ndim; k++) {
    sweep->axis[k].far = axis[k].dst;
    sweep->axis[k].near = (int32_t)axis[k].src;
    sweep->axis[k].extent = fmi_divisor_of(k == loop.axis ? loop.groups : axis[k].extent);
    sweep->items *= sweep->axis[k].extent.value;
  }
}

int64_t fmi_sweep_plan(const fmi_tuning *tuning, const fmi_axis *axis, int ndim, int kept,
                       fmi_sweep *sweep) {
  choice loop = tuning->warp_threads ? choose_for_warps(axis, ndim, kept, tuning->warp_threads)
                                     : choose_for_one(axis, ndim);
  write_sweep(axis, ndim, loop, sweep);
  return loop.groups;
}

void fmi_sweep_plan_in_stretches(const fmi_axis *axis, int ndim, int granule, fmi_sweep *sweep) {
  const fmi_axis *along = &axis[ndim - 1];
  int64_t others = 1, stretch = along->extent;
  for (int k = 0; k < ndim - 1; k++) others *= axis[k].extent;
  choice best = {ndim - 1, 1, INT64_MAX};
  for (int64_t rounds = 0; rounds <= MOST_ROUNDS; rounds++) {
    const int64_t wanted = fmi_max(rounds * FMI_THREADS / others, 1),
                  length = fmi_round_up(fmi_ceil_div(along->extent, wanted), granule),
                  groups = fmi_ceil_div(along->extent, length),
                  cost = cost_of(others * groups, length / 3, FMI_WARP);
    if (cost >= best.cost) continue;
    best = (choice){ndim - 1, groups, cost};
    stretch = length;
  }
  write_sweep(axis, ndim, best, sweep);
  sweep->longer = (uint32_t)(best.groups - 1);
  sweep->trips = (uint32_t)(along->extent - sweep->longer * stretch);
  sweep->more = (uint32_t)stretch - sweep->trips;
  sweep->near_step = (int32_t)along->src;
  sweep->far_step = along->dst;
  sweep->axis[ndim - 1].near *= (int32_t)stretch;
  sweep->axis[ndim - 1].far *= stretch;
}
