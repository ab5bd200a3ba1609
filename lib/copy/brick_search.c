/* Chooses a brick's shape. For a large copy on a GPU, it tries a few dozen lengths of run and sizes
 * of buffer against a cost model. The L2 cache is the limit there, so the model counts the lines,
 * sectors and runs that all bricks ask it for, and ignores the rearrangement. */
#include "copy/brick_shape.h"

#include <math.h>

/* The weights of the model, in arbitrary units. They are fitted to the times of a hundred
 * permutations on an H200. */
static const struct {
  double line_read, run_read;
  double line_written, sector_written, run_written;
  double run_with_partial_sectors; /* in place of run_written */
  double large_buffers;            /* a factor, for the loss of occupancy */
} cost = {.line_read = 17,
          .run_read = 17,
          .line_written = 13,
          .sector_written = 1.5,
          .run_written = 24,
          .run_with_partial_sectors = 64,
          .large_buffers = 1.08};

/* The sizes of both buffers together that are tried, as multiples of the tuning's goal. Each is
 * named for the blocks that then fit in the shared memory of an H200's multiprocessor. */
enum { FIVE_BLOCKS, SIX_BLOCKS, FOUR_BLOCKS, BUFFER_SIZES };
static const double buffer_factor[BUFFER_SIZES] = {
    [FIVE_BLOCKS] = 1.1, [SIX_BLOCKS] = 0.9, [FOUR_BLOCKS] = 1.375};

/* The lengths of the destination's runs that are tried, in bytes. */
static const int dst_runs[] = {128, 192, 256, 384, 512, 768, 1024};

typedef struct search {
  const fmi_tuning *tuning;
  fmi_brick best;
  double least_cost;
} search;

static int64_t buffer_size(const fmi_tuning *tuning, int size) {
  return fmi_min((int64_t)(tuning->buffer_goal * buffer_factor[size]), tuning->buffer_most);
}

/* How many aligned ranges of `bytes` a side of a brick touches, on average. */
static double touched(const fmi_brick_layout *side, int bytes) {
  return (double)(side->runs * (side->run + fmi_most_lead(side->start_bits, bytes))) / bytes;
}

static double cost_of(const fmi_brick *brick, const fmi_tuning *tuning) {
  const fmi_brick_layout *src = &brick->src, *dst = &brick->dst;
  const bool writes_partial_sectors = fmi_runs_are_unaligned(dst, FMI_SECTOR) && !brick->overlap;
  const double per_run = writes_partial_sectors ? cost.run_with_partial_sectors : cost.run_written;
  const double reads =
      cost.line_read * touched(src, FMI_GPU_LINE) + cost.run_read * (double)src->runs;
  const double writes = cost.line_written * touched(dst, FMI_GPU_LINE) +
                        cost.sector_written * touched(dst, FMI_SECTOR) +
                        per_run * (double)dst->runs;
  double total = reads + writes;
  for (int k = 0; k < brick->piece->ndim; k++) total *= (double)fmi_bricks_along(brick, k);
  const bool has_large_buffers = fmi_brick_buffer_bytes(brick) > buffer_size(tuning, FIVE_BLOCKS);
  return has_large_buffers ? cost.large_buffers * total : total;
}

static void keep_if_cheaper(search *s, const fmi_brick *brick) {
  const double own_cost = cost_of(brick, s->tuning);
  if (own_cost >= s->least_cost) return;
  s->least_cost = own_cost;
  s->best = *brick;
}

/* Tries a shape without overlap, and then with it if that could save partial sectors. */
static void try_shape(search *s, int64_t dst_run, int size) {
  const int64_t most_bytes = buffer_size(s->tuning, size);
  fmi_brick brick = s->best;
  fmi_brick_shape(&brick, dst_run, false, most_bytes);
  keep_if_cheaper(s, &brick);
  if (!s->tuning->reads_partial_sectors || !fmi_runs_are_unaligned(&brick.dst, FMI_SECTOR)) return;
  fmi_brick_shape(&brick, dst_run, true, most_bytes);
  keep_if_cheaper(s, &brick);
}

/* A length of run that makes a brick about square. */
static int64_t usual_dst_run(int unit_bytes) {
  if (unit_bytes == 1) return FMI_LONG_RUN / 2;
  return unit_bytes < 8 ? FMI_LONG_RUN : 2 * FMI_LONG_RUN;
}

void fmi_brick_choose(fmi_brick *brick, const fmi_tuning *tuning) {
  const int64_t bytes = fmi_piece_bytes(brick->piece);
  if (bytes >= tuning->long_read_from) {
    const int64_t dst_run = brick->dst.unit_bytes < FMI_WORD ? FMI_LONG_RUN : 2 * FMI_LONG_RUN;
    fmi_brick_shape(brick, dst_run, false, tuning->buffer_most);
    return;
  }
  search s = {.tuning = tuning, .best = *brick, .least_cost = INFINITY};
  try_shape(&s, usual_dst_run(brick->dst.unit_bytes), FIVE_BLOCKS);
  if (bytes >= tuning->search_bytes)
    for (int size = 0; size < BUFFER_SIZES; size++)
      for (size_t k = 0; k < sizeof dst_runs / sizeof *dst_runs; k++)
        try_shape(&s, dst_runs[k], size);
  *brick = s.best;
}
