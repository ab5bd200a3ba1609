/* The host back end's own functions. */
#ifndef FMI_HOST_H
#define FMI_HOST_H

#include "copy/brick_table.h"
#include "copy/indexed.h"
#include "copy/record_table.h"
#include "copy/step.h"
#include "core/backend.h"
#include "reduce/job.h"

#include <string.h>

/* Less work than this stays on the calling thread. */
#define FMI_PARALLEL_BYTES (128 << 10)

/* A step that writes more than this would only push other data out of the cache, so it bypasses
 * the cache, which also saves reading the lines that it overwrites. */
#define FMI_STREAM_BYTES (6 << 20)

/* Moves `count` units, each a stride after the last. */
void fmi_host_move(fmi_unit unit, char *dst, int64_t dst_stride, const char *src,
                   int64_t src_stride, int64_t count);

enum {
  FMI_LINE = 64,  /* the bytes of a cache line */
  FMI_INTO_L2 = 2 /* the locality of a __builtin_prefetch that leaves the L1 cache alone */
};

/* The source's rows and the destination's columns are contiguous, and a pitch apart. */
typedef struct fmi_matrix {
  char *dst;
  const char *src;
  int64_t dst_pitch, src_pitch, rows, columns;
} fmi_matrix;

/* Does nothing and returns false unless vectors suit the matrix. */
bool fmi_host_transpose(int width, fmi_matrix m);

/* Like memcpy. If `streams`, it uses non-temporal stores, which bypass the cache. A thread that has
 * used those must end with fmi_host_fence. */
void fmi_host_write(char *dst, const char *src, int64_t bytes, bool streams);
void fmi_host_fence(void);

/* A queue of lines that wait to be copied from memory into a buffer, as offsets from `dst` and
 * `src`. Each load prefetches the line FMI_FETCH_LINES later, so that many spare entries follow
 * `end`. */
enum { FMI_FETCH_LINES = 64 };
typedef struct fmi_loads {
  char *dst;
  const char *src;
  const fmi_offsets *next, *end;
} fmi_loads;

/* Copies the next line of the queue. Ordinary stores wait behind non-temporal ones, so this makes
 * two wide stores where memcpy would make four. */
FM_INLINE void fmi_host_load_next(fmi_loads *loads) {
  typedef char half_line __attribute__((vector_size(FMI_LINE / 2), aligned(1), may_alias));
  __builtin_prefetch(loads->src + loads->next[FMI_FETCH_LINES].src, 0, FMI_INTO_L2);
  const half_line *from = (const half_line *)(loads->src + loads->next->src);
  half_line *to = (half_line *)(loads->dst + loads->next->dst);
  const half_line low = from[0], high = from[1];
  to[0] = low;
  to[1] = high;
  loads->next++;
}

/* These copy with non-temporal stores. A core can read from memory while those drain. So with each
 * line that they store, they prefetch a line from `ahead`, or load one of the queue. */
void fmi_host_write_and_fetch(char *dst, const char *src, int64_t bytes, const char *ahead);
void fmi_host_write_and_load(char *dst, const char *src, int64_t bytes, fmi_loads *loads);

/* Moves a brick from its source's buffer to its destination's. */
void fmi_host_rearrange_brick(const fmi_bricks *bricks, char *dst_buffer, const char *src_buffer);

/* Calls `work` on each thread, with a range of the blocks and zeroed space that starts on a line.
 * `bytes` is what all of them move. */
typedef void fmi_host_work(const void *job, char *space, uint32_t begin, uint32_t end);
fm_status fmi_host_share(int64_t bytes, uint32_t blocks, int64_t space_bytes, fmi_host_work *work,
                         const void *job);

/* A part as rows along its axis 0, cut into segments that threads can share. */
typedef struct fmi_segments {
  fmi_part part; /* with whole extents, and no loop */
  int64_t length, segment, per_row, count;
} fmi_segments;

/* Segments hold up to `most` units. */
fmi_segments fmi_host_segments(const fmi_part *part, int64_t most);

/* Gives the offsets of segment k's first unit, and returns how many units it has. */
int64_t fmi_host_segment(const fmi_segments *all, int64_t k, fmi_offsets *at);

void fmi_host_direct(const fmi_step *step);
fm_status fmi_host_bricks(const fmi_step *step);
fm_status fmi_host_records(const fmi_step *step);
fm_status fmi_host_gather(fm_context *ctx, const fmi_indexed *job);
fm_status fmi_host_reduce(fm_context *ctx, const fmi_reduction *job);
fm_status fmi_host_launch(fm_context *ctx, const fmi_call *call);
fm_status fmi_host_reduce_rows(fm_context *ctx, const struct fmi_span_job *job);
fm_status fmi_host_scan(fm_context *ctx, const struct fmi_scan_job *job);
fm_status fmi_host_sort(fm_context *ctx, const struct fmi_sort_job *job);
fm_status fmi_host_count_flags(fm_context *ctx, const struct fmi_flag_job *job);
fm_status fmi_host_list_flags(fm_context *ctx, const struct fmi_flag_job *job);
fm_status fmi_host_bin(fm_context *ctx, const struct fmi_bin_job *job);

extern const fmi_transit fmi_host_transit;

#endif
