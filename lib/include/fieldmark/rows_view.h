/* A view of a table whose rows may differ in width. It owns nothing: pass it by value to host or
 * device code, where the same accessors work. */
#ifndef FIELDMARK_ROWS_VIEW_H
#define FIELDMARK_ROWS_VIEW_H

#include <fieldmark/detail/slot.h>
#include <fieldmark/view.h>

/* Row i starts at values[starts[i]], or without starts at values[i * pitch]. Its width is
 * widths[i]; without those, starts[i + 1] - starts[i]; and without either, `width`. */
typedef struct fm_rows_view {
  void *values;
  const int64_t *starts;
  const int32_t *widths;
  int64_t count;   /* of rows */
  int64_t scalars; /* that `values` spans */
  int64_t pitch;
  int32_t width; /* without starts: that of every row, or the most that one may have */
  fm_type type;
  fm_space space;
  int32_t device, read_only, reserved;
  const fm_fault_line *faults; /* for the library, within a checked kernel */
} fm_rows_view;

FM_INLINE int64_t fm_row_start(fm_rows_view rows, int64_t i) {
  return rows.starts ? rows.starts[i] : i * rows.pitch;
}

FM_INLINE int32_t fm_row_width(fm_rows_view rows, int64_t i) {
  return rows.widths   ? rows.widths[i]
         : rows.starts ? (int32_t)(rows.starts[i + 1] - rows.starts[i])
                       : rows.width;
}

/* The same view of a packed table whose rows all have this width. Given a constant, the accessors
 * then compile to plain arithmetic. Unchecked. */
FM_INLINE fm_rows_view fm_rows_of_width(fm_rows_view rows, int32_t width) {
  rows.starts = NULL;
  rows.widths = NULL;
  rows.pitch = rows.width = width;
  return rows;
}

/* A row's first scalar as a pointer to T, which may be const. Unchecked. */
#define FM_ROW(T, rows, i)                                                                         \
  ((T *)(rows).values + fm_row_start(rows, i)) /* NOLINT(bugprone-macro-parentheses) */

/* The scalar at a row and a column, to read or to write. In a row kernel, FM_CHECKED checks them.
 */
#define FM_ROW_IN(T, rows, i, j) (*(const T *)fm_row_at(rows, i, j, sizeof(T), false))
#define FM_ROW_OUT(T, rows, i, j) (*(T *)fm_row_at(rows, i, j, sizeof(T), true))

FM_INLINE void *fm_row_at(fm_rows_view rows, int64_t i, int64_t j, size_t size, bool writes) {
#ifdef FM_CHECKED
#define FM_REFUSE(bad, kind, value, limit)                                                         \
  if (rows.faults && (bad))                                                                        \
  return fm_fault_raise(*rows.faults, kind, FM_FAULT_IN_TABLE, value, limit)
  FM_REFUSE(i < 0 || i >= rows.count, FM_FAULT_ROW, i, rows.count);
  FM_REFUSE(j < 0 || j >= fm_row_width(rows, i), FM_FAULT_COLUMN, j, fm_row_width(rows, i));
  FM_REFUSE((int)size != fm_type_size(rows.type), FM_FAULT_SIZE, (int)size,
            fm_type_size(rows.type));
  FM_REFUSE(writes && rows.read_only, FM_FAULT_READ_ONLY, 0, 0);
#undef FM_REFUSE
#else
  (void)writes;
#endif
  return (char *)rows.values + (fm_row_start(rows, i) + j) * (int64_t)size;
}

/* A view of the caller's own arrays, which are in one space and are not copied. It blocks, to check
 * that every row lies within `values`.
 *
 *   values          starts           widths
 *   (count, width)  NULL             NULL       fixed width, at any pitch
 *   (count, most)   NULL             i32 count  padded
 *   (scalars)       i64 count + 1    NULL       CSR, from 0 to all the scalars
 *   (scalars)       i64 count        i32 count  rows anywhere */
FM_API fm_status fm_rows_wrap(fm_context *ctx, fm_view values, const fm_view *starts,
                              const fm_view *widths, fm_rows_view *rows);

/* All scalars as an fm_view: (count, width) for a fixed width, and (scalars) for CSR. Refused if
 * there may be gaps between the rows. */
FM_API fm_status fm_rows_flat(fm_rows_view rows, fm_view *view);

#endif
