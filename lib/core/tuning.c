#include "core/tuning.h"

#include "core/arithmetic.h"

const fmi_tuning fmi_host_tuning = {
    .runs_blocks_in_turn = true,
    .buffer_goal = 128 << 10, /* in L2, for longer runs */
    .buffer_most = 280 << 10,
    .records_goal = (128 << 10) / 3, /* in L1 */
    .short_chunk_goal = 235 << 10,
    .span_gap = 64,
    .buffer_line = 64,
    .long_read_from = 32 << 20,
    .search_bytes = INT64_MAX,
    .reduce_blocks = 512,
    .least_bricks = 64,
    .wide_march = 64,
    .fused_march = 128,
    .large_bytes = 6 << 20,
};

/* What differs between generations of GPUs. */
typedef struct generation {
  int first_major; /* of the compute capability */
  int32_t cached_bricks, thin_march, box_march;
} generation;

/* The newest first. Hopper's figures are tuned on an H200. Those of the older ones are not
 * measured: they are Hopper's, with a band for a smaller cache. */
static const generation generations[] = {
    {.first_major = 9, .cached_bricks = 256, .thin_march = 8, .box_march = 16},
    {.first_major = 0, .cached_bricks = 64, .thin_march = 8, .box_march = 16},
};

fmi_tuning fmi_gpu_tuning(int major, int processors, int shared_bytes) {
  const generation *own = generations;
  while (own->first_major > major) own++;
  return (fmi_tuning){.warp_threads = 32,
                      .reads_partial_sectors = true,
                      .has_costly_launches = true,
                      .has_shared_cache = true,
                      .buffer_goal = 40 << 10,
                      .buffer_most = (int32_t)fmi_min(shared_bytes, 110 << 10),
                      .records_goal = 56 << 10,
                      .short_chunk_goal = 74 << 10,
                      .long_read_from = INT64_MAX,
                      .search_bytes = 32 << 20,
                      .reduce_blocks = 32 * processors,
                      .polled_blocks = 20 * processors,
                      .records_from = 32 << 20,
                      .cached_bytes = 16 << 20,
                      .shared_most = shared_bytes,
                      .processors = processors,
                      .least_bricks = 2 * processors,
                      .cached_bricks = own->cached_bricks,
                      .direct_width = 64,
                      .record_width = 16,
                      .record_depth = 4,
                      .direct_planes = 6,
                      .looped_rows = 32,
                      .thin_march = own->thin_march,
                      .box_march = own->box_march,
                      .tall_march = 12,
                      .half_march = 24,
                      .wide_march = 256,
                      .fused_march = 256,
                      .prefetch_bytes = 3 << 20,
                      .large_bytes = 128 << 20};
}
