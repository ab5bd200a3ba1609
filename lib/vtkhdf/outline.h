/* The outline of an HDF5 file: its attributes, and where its contiguous data sets lie. HDF5 itself
 * handles only that, on one rank, so a serial build of it is enough. Messages give the cause. */
#ifndef FMI_VTKHDF_OUTLINE_H
#define FMI_VTKHDF_OUTLINE_H

#include "core/list.h"

#include <fieldmark/view.h>

#include <stdio.h>

/* As an attribute's type: a string of up to `count` characters. */
#define FMI_TEXT ((fm_type)0)

typedef struct fmi_attribute {
  const char *group, *name;
  fm_type type;
  int count;
  void *values;
} fmi_attribute;

typedef struct fmi_data_set {
  char *path;
  fm_view shape;   /* only its type and extents count */
  int64_t columns; /* of the matrices whose components are its last axis; otherwise 1 */
  int64_t start;   /* the offset of its first byte, or FMI_ABSENT */
} fmi_data_set;

enum { FMI_ABSENT = -1 };

typedef struct fmi_outline {
  FMI_LIST(fmi_attribute) attributes;
  FMI_LIST(fmi_data_set) sets;
} fmi_outline;

/* Writes the outline to an empty file, gives that its whole length, and sets each `start`. */
fm_status fmi_outline_write(FILE *file, fmi_outline *outline);

/* Fills in the attributes' values, and all but the path of each data set. A data set may be absent,
 * but one that is not wholly within the file's `bytes` is refused. */
fm_status fmi_outline_read(const char *path, int64_t bytes, fmi_outline *outline);

#endif
