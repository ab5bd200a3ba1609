/* The copy engine: moves and fills the elements of views.
 *
 * On a CUDA context, views may be in any space. Work that stays on its device is only queued. So
 * may be a copy between the device and pinned memory: call fm_context_sync before using that
 * memory. Anything else blocks until it is done: work on unpinned host memory or another device,
 * and a fill or copy that stays within pinned memory.
 *
 * Sources may overlap destinations: the result is that of reading every source first. A destination
 * that is read-only, or that names a byte twice, is refused. */
#ifndef FIELDMARK_COPY_H
#define FIELDMARK_COPY_H

#include <fieldmark/view.h>

typedef struct fm_copy_pair {
  fm_view dst;
  fm_view src;
} fm_copy_pair;

typedef struct fm_copy_options {
  size_t size;
  /* Bytes in this range that no destination covers may be overwritten with anything. That lets
   * records with gaps be written whole. It must hold no source. */
  void *padding;
  int64_t padding_bytes;
  /* Whether the two types of a pair may differ; see fm_convert. */
  int convert;
  int reserved;
} fm_copy_options;

#define FM_COPY_OPTIONS FM_SIZED(fm_copy_options)

/* Copies bit for bit between views of one shape and type, at any alignment. */
FM_API fm_status fm_copy(fm_context *ctx, fm_view dst, fm_view src);

/* Copies between views of one shape and any types. Integers wrap to a narrower integer. Floats go
 * to an integer by truncation, saturating, with NaN as 0. Anything goes to the nearest float. */
FM_API fm_status fm_convert(fm_context *ctx, fm_view dst, fm_view src);

/* Copies all pairs as one operation. Pairs that interleave in memory, like the entries of a record,
 * take one pass over it, and small pairs share one launch. `options` may be NULL. */
FM_API fm_status fm_copy_batch(fm_context *ctx, const fm_copy_pair *pairs, int count,
                               const fm_copy_options *options);

/* Sets every scalar to `*value`, a host value of the view's type that is read before returning. */
FM_API fm_status fm_fill(fm_context *ctx, fm_view dst, const void *value);

/* Sets every byte of every element to `byte`. */
FM_API fm_status fm_fill_bytes(fm_context *ctx, fm_view dst, uint8_t byte);

/* Sets dst[i] to `element` for every i of the first axis. `element` is host memory, packed in
 * C order of the other axes, and is read before returning. */
FM_API fm_status fm_fill_element(fm_context *ctx, fm_view dst, const void *element);

/* A batch that is checked and planned once. It keeps the views' addresses, not their values. */
typedef struct fm_copy_plan fm_copy_plan;

FM_API fm_status fm_copy_plan_create(fm_context *ctx, const fm_copy_pair *pairs, int count,
                                     const fm_copy_options *options, fm_copy_plan **plan);

/* Allocates nothing, unless the plan blocks. */
FM_API fm_status fm_copy_plan_run(fm_copy_plan *plan);

/* Its runs may still be queued. NULL is allowed. */
FM_API void fm_copy_plan_destroy(fm_copy_plan *plan);

/* What a plan does, for people: the strategy and access width in bytes of each part, with "; "
 * between launches, as in "records:4; strided:4 rows:16". The words may change between releases.
 * The text lives as long as the plan. */
FM_API const char *fm_copy_plan_summary(fm_copy_plan *plan);

#endif
