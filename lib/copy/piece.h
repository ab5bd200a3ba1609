/* A piece is a box of a copy with plain strides on both sides: what is left of a pair of views once
 * their tiles are resolved, unit axes dropped, and the rest ordered by destination and merged. */
#ifndef FMI_PIECE_H
#define FMI_PIECE_H

#include "copy/step.h"
#include "core/list.h"

#include <fieldmark/copy.h>

typedef struct fmi_axis {
  int64_t extent, dst, src;
} fmi_axis;

typedef struct fmi_piece {
  char *dst;
  const char *src; /* NULL for a fill with `pattern` */
  uint64_t pattern;
  fmi_unit unit; /* as wide as the alignment allows, up to a vector */
  int ndim;
  fmi_axis axis[FMI_MAX_AXES]; /* destination strides are not negative, and grow */
} fmi_piece;

typedef FMI_LIST(fmi_piece) fmi_pieces;

/* Appends the pieces of a pair of one shape. Without `src`, they fill `dst` with `pattern`. */
fm_status fmi_pieces_add(fmi_pieces *pieces, const fm_view *dst, const fm_view *src,
                         uint64_t pattern);

/* The pattern that repeats a scalar of `size` bytes. */
uint64_t fmi_pattern_of(const void *value, int size);

/* Re-expresses a raw piece in units of `width` bytes, which must divide its own. */
void fmi_piece_narrow(fmi_piece *piece, int width);

/* The bytes that are contiguous on both sides, from any unit at index 0 of axis 0. */
int64_t fmi_piece_run(const fmi_piece *piece);

bool fmi_piece_is_contiguous(const fmi_piece *piece);

int64_t fmi_piece_units(const fmi_piece *piece);

/* The half-open range of addresses that one side spans. */
void fmi_piece_bounds(const fmi_piece *piece, bool source, const char **begin, const char **end);

#endif
