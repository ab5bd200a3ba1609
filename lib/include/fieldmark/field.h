/* A field is a set of named entries that share one count and one buffer. docs/fields.md gives the
 * address of every scalar in each layout. A field's work is queued on its context; for a field in
 * host or pinned memory it blocks. */
#ifndef FIELDMARK_FIELD_H
#define FIELDMARK_FIELD_H

#include <fieldmark/view.h>

#define FM_MAX_ENTRIES 256

typedef struct fm_field fm_field;

typedef enum fm_layout { FM_LAYOUT_AOS = 0, FM_LAYOUT_SOA = 1, FM_LAYOUT_AOSOA = 2 } fm_layout;

/* A scalar, a vector (rows) or a matrix (rows and columns). Zero rows or columns mean one. */
typedef struct fm_entry {
  const char *name;
  fm_type type;
  int rows;
  int columns;
  int row_major; /* whether components are stored row by row instead of column by column */
} fm_entry;

typedef struct fm_field_options {
  size_t size;
  fm_layout layout;
  int lanes; /* AoSoA: a power of two up to 2^20; 32 by default */
  /* Bounds on each entry's alignment: powers of two up to FM_ALIGNMENT. An entry is never aligned
   * to less than its scalar. */
  int min_alignment;
  int max_alignment;
  fm_space space;
  int reserved;
} fm_field_options;

#define FM_FIELD_OPTIONS FM_SIZED(fm_field_options)

/* Creates an empty field. `entries` and their names are copied. `options` may be NULL. */
FM_API fm_status fm_field_create(fm_context *ctx, const fm_entry *entries, int entry_count,
                                 const fm_field_options *options, fm_field **field);

/* Creates a field of `count` elements over the caller's memory, such as an array of structs, which
 * must outlive it. The field can be resized within that count, and never moves. */
FM_API fm_status fm_field_wrap(fm_context *ctx, const fm_entry *entries, int entry_count,
                               const fm_field_options *options, void *data, int64_t count,
                               fm_field **field);

/* Frees as fm_free does. NULL is allowed. */
FM_API void fm_field_destroy(fm_field *field);

FM_API fm_context *fm_field_context(const fm_field *field);
FM_API int64_t fm_field_count(const fm_field *field);
FM_API int64_t fm_field_capacity(const fm_field *field);

/* The buffer and its size, which follows the capacity. */
FM_API void *fm_field_data(const fm_field *field);
FM_API int64_t fm_field_bytes(const fm_field *field);

FM_API int fm_field_entry_count(const fm_field *field);

/* The entry's declaration, which lives as long as the field; NULL if `index` is out of range. */
FM_API const fm_entry *fm_field_entry_info(const fm_field *field, int index);

/* An entry as a view of shape (count, rows, columns), by name or by position. Views stay valid
 * until the capacity changes or the field is destroyed; they keep the count they were made with. */
FM_API fm_status fm_field_entry(const fm_field *field, const char *name, fm_view *view);
FM_API fm_status fm_field_entry_at(const fm_field *field, int index, fm_view *view);

/* Keeps the common prefix and zeroes every new element. Nothing moves within the capacity; past
 * it, the capacity grows by at least half if memory allows. On failure the field is as it was. */
FM_API fm_status fm_field_resize(fm_field *field, int64_t count);

/* Raises the capacity to at least `capacity`. */
FM_API fm_status fm_field_reserve(fm_field *field, int64_t capacity);

/* Lowers the capacity to the count, rounded up to a whole tile. */
FM_API fm_status fm_field_shrink_to_fit(fm_field *field);

/* Exchanges everything that two fields of one context hold. Views follow the data. */
FM_API fm_status fm_field_swap(fm_field *a, fm_field *b);

/* The calls below match entries by position and may overwrite the padding of dst's records. They
 * queue and block as the copy engine does, on dst's context, or on src's if only that one is on a
 * GPU. If the contexts differ, they first wait for the other and return when the work is done. */

/* Copies all entries in one pass, across any layouts and spaces. Counts, shapes and types match. */
FM_API fm_status fm_field_copy(fm_field *dst, const fm_field *src);

/* As fm_field_copy, and entries of different types are converted as by fm_convert. */
FM_API fm_status fm_field_convert(fm_field *dst, const fm_field *src);

/* Sets every element, in one pass. values[e] is host memory that holds one element of entry e in
 * C order, or NULL to leave that entry alone. The values are read before returning. */
FM_API fm_status fm_field_fill(fm_field *dst, const void *const *values);

/* Copies all entries to or from one view each, of shape (count, rows, columns), in one pass. */
FM_API fm_status fm_field_pack(const fm_view *dst, const fm_field *src);
FM_API fm_status fm_field_unpack(fm_field *dst, const fm_view *src);

/* fm_gather and fm_scatter on all entries of two different fields. sort.h sorts and compacts a
 * field in place. */
FM_API fm_status fm_field_gather(fm_field *dst, const fm_field *src, fm_view index);
FM_API fm_status fm_field_scatter(fm_field *dst, const fm_field *src, fm_view index);

#endif
