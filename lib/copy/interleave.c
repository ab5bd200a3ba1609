/* Pairs up pieces whose short runs take turns in memory, such as the two ends of a patch's rows.
 * Moved together, they open each page of memory once, and not twice. */
#include "copy/strategy.h"

#include <string.h>

static int first_outer_axis(const fmi_piece *piece) {
  return fmi_piece_run(piece) > piece->unit.dst_size;
}

/* A side's stride from one run to the next; 0 if the piece has no such runs. Rows are left
 * alone, since their wide loads could stray between two allocations. */
static int64_t pitch_of(const fmi_piece *piece, bool source) {
  int axis = first_outer_axis(piece);
  if (axis >= piece->ndim || piece->ndim == FMI_MAX_AXES || !piece->src ||
      fmi_piece_run(piece) > FMI_SECTOR ||
      fmi_piece_run(piece) >= FMI_LEAST_ROW * (int64_t)piece->unit.dst_size)
    return 0;
  return source ? piece->axis[axis].src : piece->axis[axis].dst;
}

static bool goes_by_source(const fmi_piece *piece) {
  return pitch_of(piece, true) > pitch_of(piece, false);
}

static int64_t address_of(const fmi_piece *piece) {
  return fmi_address(goes_by_source(piece) ? piece->src : piece->dst);
}

static int by_shape(const fmi_piece *a, const fmi_piece *b) {
  int order = a->ndim != b->ndim ? a->ndim - b->ndim : memcmp(&a->unit, &b->unit, sizeof a->unit);
  return order ? order : memcmp(a->axis, b->axis, (size_t)a->ndim * sizeof *a->axis);
}

static int by_shape_and_address(const void *a, const void *b) {
  return by_shape(a, b) ? by_shape(a, b) : fmi_compare(address_of(a), address_of(b));
}

void fmi_pieces_interleave(fmi_pieces *pieces) {
  if (pieces->count)
    qsort(pieces->at, (size_t)pieces->count, sizeof *pieces->at, by_shape_and_address);
  int kept = 0;
  for (int k = 0; k < pieces->count; k++) {
    fmi_piece piece = pieces->at[k];
    const fmi_piece *next = &pieces->at[k + 1];
    if (k + 1 < pieces->count && by_shape(&piece, next) == 0 &&
        address_of(next) - address_of(&piece) < pitch_of(&piece, goes_by_source(&piece))) {
      int at = first_outer_axis(&piece);
      memmove(&piece.axis[at + 1], &piece.axis[at],
              (size_t)(piece.ndim++ - at) * sizeof *piece.axis);
      piece.axis[at] = (fmi_axis){2, fmi_address(next->dst) - fmi_address(piece.dst),
                                  fmi_address(next->src) - fmi_address(piece.src)};
      k++;
    }
    pieces->at[kept++] = piece;
  }
  pieces->count = kept;
}
