/* What the planners know of the hardware: one table for the host, and one for each generation of
 * GPUs. A planner asks for the property that it cares about, never for the kind of machine. */
#ifndef FMI_TUNING_H
#define FMI_TUNING_H

#include <fieldmark/api.h>

typedef struct fmi_tuning {
  /* Threads that step together. Their accesses should coalesce, and avoid bank conflicts. The host
   * has none, and gives each thread long runs. */
  int32_t warp_threads;
  bool reads_partial_sectors; /* writing part of a sector first reads it */
  bool has_costly_launches;   /* small work is better done in one launch than in the best way */
  bool has_shared_cache;      /* blocks that run together should work near each other */
  bool runs_blocks_in_turn;   /* a thread takes one block after another, and prefetches the next */

  /* The copy engine. A block works in two buffers, in shared memory or in a host core's cache. */
  int32_t buffer_goal;      /* the bytes that both should have together, for a brick */
  int32_t buffer_most;      /* and the most that they may ever have */
  int32_t records_goal;     /* the most that they should have for a long chunk of records */
  int32_t short_chunk_goal; /* and for a short one */
  int32_t span_gap;         /* between spans in a buffer, so that they use different cache sets */
  int32_t buffer_line;      /* the bytes of a cache line if buffers are in a cache, or else 0 */
  int64_t long_read_from;   /* a copy this large reads in long runs, whatever else that costs */
  int64_t search_bytes;     /* a copy this large repays the 20 us of a search for the best brick */
  int32_t reduce_blocks;    /* how many partial results a large reduction is cut into */
  int32_t polled_blocks;    /* the same where the host combines the partial results of a GPU */

  /* Gathers and scatters of fields, on a GPU. */
  int64_t records_from; /* a field this large outgrows the cache, and may go through records */
  int64_t cached_bytes; /* of a field that a gather has read and still finds in the cache */

  /* Launches. */
  int32_t shared_most; /* bytes of shared memory that a block can have */
  int32_t processors;
  int32_t least_bricks;  /* that keep all processors busy */
  int32_t cached_bricks; /* whose planes stay in the cache until the next layer wants them */

  /* The blocks of a direct frame on a dense grid. */
  int32_t direct_width;  /* the most threads along x, if the kernel reads other rows */
  int32_t record_width;  /* the most threads along x, if those rows hold large records */
  int32_t record_depth;  /* the threads along z with such records, or if threads loop over rows */
  int32_t direct_planes; /* that a plain block takes in turn, to find their neighbours cached */
  int32_t looped_rows;   /* the most rows for a thread that loops over them */

  /* The planes in a march's brick. */
  int32_t thin_march;  /* for a star with a reach of 1 */
  int32_t box_march;   /* for a reach of 1 with corners */
  int32_t tall_march;  /* for corners, if a thread's many rows share its start-up */
  int32_t half_march;  /* for a reach of 1 on halves, whose instructions are the limit */
  int32_t wide_march;  /* the most for a longer reach */
  int32_t fused_march; /* the most for several steps */

  int32_t prefetch_bytes; /* read between the prefetch of a sparse block's table and its use */
  int64_t large_bytes;    /* a launch that reads this much gains nothing from the cache */
} fmi_tuning;

extern const fmi_tuning fmi_host_tuning;

/* For a GPU of that compute capability, with its count of processors and its shared memory. */
fmi_tuning fmi_gpu_tuning(int major, int processors, int shared_bytes);

#endif
