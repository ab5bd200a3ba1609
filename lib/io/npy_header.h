/* The header of a .npy file: a magic string, a version, a length, and a Python dictionary. */
#ifndef FMI_NPY_HEADER_H
#define FMI_NPY_HEADER_H

#include <fieldmark/view.h>

#include <stdio.h>

typedef struct fmi_npy_header {
  int version;
  bool big_endian, fortran_order;
  bool is_complex; /* the last axis, which the file's shape lacks, has each number's two parts */
  fm_type type;
  int ndim;
  int64_t extent[FM_MAX_DIMS];
} fmi_npy_header;

/* Leaves the file at its data. Messages give the cause, and the caller adds the path. */
fm_status fmi_npy_header_read(FILE *file, fmi_npy_header *header);

/* Sets the type and the shape to those of an array that is to be written. */
fm_status fmi_npy_header_describe(const fm_view *array, bool as_complex, fmi_npy_header *header);

/* False if writing fails. */
bool fmi_npy_header_write(FILE *file, const fmi_npy_header *header);

#endif
