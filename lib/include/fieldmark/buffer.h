/* A buffer owns the memory of one N-dimensional array, in C order, with optionally pitched rows. */
#ifndef FIELDMARK_BUFFER_H
#define FIELDMARK_BUFFER_H

#include <fieldmark/view.h>

typedef struct fm_buffer fm_buffer;

typedef struct fm_buffer_options {
  size_t size;
  fm_space space;
  int row_alignment; /* each row starts on a multiple of this power of two, up to FM_ALIGNMENT */
} fm_buffer_options;

#define FM_BUFFER_OPTIONS FM_SIZED(fm_buffer_options)

/* The contents start undefined. `options` may be NULL, for a packed buffer. */
FM_API fm_status fm_buffer_create(fm_context *ctx, fm_type type, int ndim, const int64_t *extent,
                                  const fm_buffer_options *options, fm_buffer **buffer);

/* Frees as fm_free does. NULL is allowed. */
FM_API void fm_buffer_destroy(fm_buffer *buffer);

/* Valid until the buffer is destroyed. */
FM_API fm_view fm_buffer_view(const fm_buffer *buffer);

#endif
