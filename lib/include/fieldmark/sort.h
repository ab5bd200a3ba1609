/* Scans, stable sorts and compaction, on either back end. Lists are one-dimensional views, or have
 * extents of 1 beyond the first as a field's scalar entry does. They have any stride or tile, and
 * are in memory that the context computes on. Work is queued, unless a call says that it blocks. */
#ifndef FIELDMARK_SORT_H
#define FIELDMARK_SORT_H

#include <fieldmark/field.h>

typedef enum fm_scan_kind {
  FM_SCAN_EXCLUSIVE = 0, /* dst[i] = src[0] + ... + src[i - 1] */
  FM_SCAN_INCLUSIVE = 1  /* dst[i] = src[0] + ... + src[i] */
} fm_scan_kind;

/* Prefix sums in the type of `dst`: a float, or an integer of 32 or 64 bits, which wraps. Sums for
 * halves are taken in f32, and each is rounded once. `src` is converted as
 * by fm_convert, and may be `dst` itself. For an exclusive scan, `dst` may be one longer than
 * `src`, and then ends with the total. */
FM_API fm_status fm_scan(fm_context *ctx, fm_view dst, fm_view src, fm_scan_kind kind);

typedef struct fm_sort_options {
  size_t size;
  int key_bits; /* a promise that integer keys lie in [0, 2^key_bits), which is faster; 0 for any */
  int reserved;
} fm_sort_options;

#define FM_SORT_OPTIONS FM_SIZED(fm_sort_options)

/* A stable sort of keys of any type, in ascending order. Among floats, -0 equals 0 and NaNs come
 * last. `sorted` gets the keys, and may be `keys` itself. `order`, of 32- or 64-bit integers, gets
 * the index that each had. Either may be NULL, as may `options`. */
FM_API fm_status fm_sort(fm_context *ctx, const fm_view *sorted, const fm_view *order, fm_view keys,
                         const fm_sort_options *options);

/* Blocks. Counts the flags that are not zero, and writes their indices in ascending order to the
 * start of `indices`, of 32- or 64-bit integers. If they do not fit, it writes as many as do.
 * `indices` may be NULL. */
FM_API fm_status fm_nonzero(fm_context *ctx, const fm_view *indices, fm_view flags, int64_t *count);

/* Both take a field in any layout, and a list as long as it, which may be one of its entries. Views
 * of the field become invalid. On failure it is as it was. */

/* Puts the elements in the stable order of their keys. */
FM_API fm_status fm_field_sort(fm_field *field, fm_view keys, const fm_sort_options *options);

/* Blocks. Keeps, in their order, the elements whose flag is not zero. */
FM_API fm_status fm_field_compact(fm_field *field, fm_view flags);

#endif
