/* NumPy's .npy files. All three calls block. NumPy has no bf16, so that is stored as ml_dtypes and
 * JAX store it: as two raw bytes, '<V2'. */
#ifndef FIELDMARK_NPY_H
#define FIELDMARK_NPY_H

#include <fieldmark/buffer.h>

typedef struct fm_npy_options {
  size_t size;
  int version; /* 1, 2 or 3; 1 by default */
  int big_endian;
  int fortran_order;
  int as_complex; /* stores a last axis of two f32 or f64 as one complex number */
} fm_npy_options;

#define FM_NPY_OPTIONS FM_SIZED(fm_npy_options)

/* Reads a file of version 1 to 3, in either byte order and in C or Fortran order, into a new buffer
 * that the caller destroys. Booleans are read as u8, and complex numbers as a further last axis of
 * two reals. `options` may be NULL. */
FM_API fm_status fm_npy_load(fm_context *ctx, const char *path, const fm_buffer_options *options,
                             fm_buffer **buffer);

/* Reads such a file into a view of its shape and type. */
FM_API fm_status fm_npy_read(fm_context *ctx, const char *path, fm_view dst);

/* Writes any view. The file is replaced only once it is complete. `options` may be NULL. */
FM_API fm_status fm_npy_write(fm_context *ctx, const char *path, fm_view src,
                              const fm_npy_options *options);

#endif
