/* A table of rows of one scalar type, each of a width up to 2^31 - 1.
 *
 * On a CUDA context it has a host side and a device side, and knows which are current. Nothing
 * moves between them but by fm_rows_transfer. A call that changes the table works on the device if
 * that side is current, and otherwise on the host, and leaves the other side stale. Calls that
 * change rows or widths may block, make all views invalid, and on failure change nothing. */
#ifndef FIELDMARK_ROWS_H
#define FIELDMARK_ROWS_H

#include <fieldmark/rows_view.h>

typedef struct fm_rows fm_rows;

typedef enum fm_storage {
  FM_STORAGE_CSR = 0,   /* rows back to back, with 64-bit starts */
  FM_STORAGE_FIXED = 1, /* one width */
  FM_STORAGE_PADDED = 2 /* room for `width` in each row, and a width for each */
} fm_storage;

typedef struct fm_rows_options {
  size_t size;
  fm_storage storage;
  int width;         /* fixed or padded */
  int row_alignment; /* padded: a power of two of bytes, up to FM_ALIGNMENT */
  fm_space space;    /* the side that starts current */
} fm_rows_options;

#define FM_ROWS_OPTIONS FM_SIZED(fm_rows_options)

/* Creates a table of no rows. `options` may be NULL. */
FM_API fm_status fm_rows_create(fm_context *ctx, fm_type type, const fm_rows_options *options,
                                fm_rows **rows);

/* A copy of the side that a change would work on. That of an open table is compressed. */
FM_API fm_status fm_rows_clone(const fm_rows *rows, fm_rows **clone);

/* Frees as fm_free does. NULL is allowed. */
FM_API void fm_rows_destroy(fm_rows *rows);

/* Exchanges everything that two tables of one context hold. Views follow the data. */
FM_API fm_status fm_rows_swap(fm_rows *a, fm_rows *b);

FM_API int64_t fm_rows_count(const fm_rows *rows);
FM_API fm_storage fm_rows_storage(const fm_rows *rows);

/* A view of a side that is current. One to write through makes the other side stale, so ask for it
 * again after each transfer. */
FM_API fm_status fm_rows_view_in(const fm_rows *rows, fm_space space, fm_rows_view *view);
FM_API fm_status fm_rows_view_out(fm_rows *rows, fm_space space, fm_rows_view *view);

/* Makes a side current, by a copy if it is not. That blocks, and makes that side's views invalid.
 */
FM_API fm_status fm_rows_transfer(fm_rows *rows, fm_space space);
FM_API bool fm_rows_is_current(const fm_rows *rows, fm_space space);

/* Keeps the first rows. New ones are zeros of the fixed width, or else empty. Memory grows as a
 * field's does. */
FM_API fm_status fm_rows_resize(fm_rows *rows, int64_t count);

/* For a padded or an open table. Keeps the row's first scalars, and zeroes new ones. */
FM_API fm_status fm_rows_resize_row(fm_rows *rows, int64_t row, int64_t width);

/* Gives the table one row for each of `widths`, a list of any integer type in any space, in one
 * pass. It keeps and zeroes as the two calls above do. */
FM_API fm_status fm_rows_set_widths(fm_rows *rows, fm_view widths);

/* Opens a CSR table, whose host side is current, for fm_rows_resize_row. Growing a row then takes
 * time for that row alone. Until it is compressed, it has no device side and no flat view. */
FM_API fm_status fm_rows_open(fm_rows *rows);
FM_API fm_status fm_rows_compress(fm_rows *rows);

/* Changes the storage. A width of 0 stands for the widest row's, and `space` is ignored. Refused if
 * a row does not fit. */
FM_API fm_status fm_rows_convert(fm_rows *rows, const fm_rows_options *options);

/* Replaces the rows of `dst`, which keeps its storage, by those of a view of its type. The work is
 * done, and the result current, where `src` is. */
FM_API fm_status fm_rows_copy(fm_rows *dst, fm_rows_view src);

#endif
