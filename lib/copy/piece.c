#include "copy/piece.h"

#include "view/view.h"

#include <string.h>

/* A piece whose sides may still have tiles; `tile.axis` counts in the piece's axes. */
typedef struct draft {
  fmi_piece piece;
  fm_tile tile[2];
} draft;

enum { DST, SRC };

static int64_t *stride_of(draft *d, int side, int axis) {
  return side == DST ? &d->piece.axis[axis].dst : &d->piece.axis[axis].src;
}

static void move_origin(draft *d, int side, int64_t bytes) {
  if (side == DST)
    d->piece.dst += bytes;
  else if (d->piece.src)
    d->piece.src += bytes;
}

static void order_axes(fmi_piece *piece) {
  int kept = 0;
  for (int k = 0; k < piece->ndim; k++) {
    fmi_axis axis = piece->axis[k];
    if (axis.extent == 1) continue;
    if (axis.dst < 0) {
      piece->dst += (axis.extent - 1) * axis.dst;
      if (piece->src) piece->src += (axis.extent - 1) * axis.src;
      axis = (fmi_axis){axis.extent, -axis.dst, -axis.src};
    }
    if (!piece->src) axis.src = axis.dst;
    int at = kept++;
    for (; at > 0 && piece->axis[at - 1].dst > axis.dst; at--)
      piece->axis[at] = piece->axis[at - 1];
    piece->axis[at] = axis;
  }
  piece->ndim = kept;
}

static void merge_axes(fmi_piece *piece) {
  int kept = 0;
  for (int k = 0; k < piece->ndim; k++) {
    fmi_axis *inner = &piece->axis[kept ? kept - 1 : 0], outer = piece->axis[k];
    if (kept && outer.dst == inner->dst * inner->extent && outer.src == inner->src * inner->extent)
      inner->extent *= outer.extent;
    else
      piece->axis[kept++] = outer;
  }
  piece->ndim = kept;
}

static bool has_run_axis(const fmi_piece *piece) {
  return piece->ndim > 0 && !fmi_unit_converts(piece->unit) &&
         piece->axis[0].dst == piece->unit.dst_size && piece->axis[0].src == piece->unit.src_size;
}

int64_t fmi_piece_run(const fmi_piece *piece) {
  return piece->unit.dst_size * (has_run_axis(piece) ? piece->axis[0].extent : 1);
}

bool fmi_piece_is_contiguous(const fmi_piece *piece) {
  return !fmi_unit_converts(piece->unit) && piece->ndim == has_run_axis(piece);
}

void fmi_piece_narrow(fmi_piece *piece, int width) {
  int64_t run = fmi_piece_run(piece);
  int had = has_run_axis(piece), has = run > width;
  memmove(&piece->axis[has], &piece->axis[had], (size_t)(piece->ndim - had) * sizeof(fmi_axis));
  piece->ndim += has - had;
  if (has) piece->axis[0] = (fmi_axis){run / width, width, width};
  piece->unit.dst_size = piece->unit.src_size = width;
}

static fm_status finish(fmi_pieces *pieces, fmi_piece piece) {
  order_axes(&piece);
  merge_axes(&piece);
  if (!fmi_unit_converts(piece.unit)) {
    int64_t bits = fmi_address(piece.dst) | fmi_address(piece.src) | fmi_piece_run(&piece);
    for (int k = has_run_axis(&piece); k < piece.ndim; k++)
      bits |= piece.axis[k].dst | piece.axis[k].src;
    fmi_piece_narrow(&piece, fmi_alignment(bits, FMI_VECTOR));
  }
  return FMI_APPEND(pieces, &piece);
}

static draft slice(draft d, int axis, int64_t begin, int64_t count) {
  for (int side = DST; side <= SRC; side++) {
    if (d.tile[side].lanes && d.tile[side].axis == axis)
      d.tile[side].first += begin * d.tile[side].step;
    else
      move_origin(&d, side, begin * *stride_of(&d, side, axis));
  }
  d.piece.axis[axis].extent = count;
  return d;
}

/* Folds an axis of whole periods into one period and a new, plain axis that counts them. */
static draft fold(draft d, int axis, int64_t period) {
  int outer = d.piece.ndim++;
  d.piece.axis[outer].extent = d.piece.axis[axis].extent / period;
  d.piece.axis[axis].extent = period;
  for (int side = DST; side <= SRC; side++) {
    const fm_tile *tile = &d.tile[side];
    *stride_of(&d, side, outer) = tile->lanes && tile->axis == axis
                                      ? period * tile->step / tile->lanes * tile->stride
                                      : period * *stride_of(&d, side, axis);
  }
  return d;
}

/* After this many indices a tiled axis is back at the same lane. */
static int64_t period_of(const fm_tile *tile) {
  return tile->lanes ? tile->lanes / fmi_min(tile->step & -tile->step, tile->lanes) : 0;
}

/* How many indices from 0 on lie in one tile. */
static int64_t left_in_tile(const fm_tile *tile) {
  int64_t lane = tile->first % tile->lanes;
  return (tile->step > 0 ? (tile->lanes - 1 - lane) / tile->step : lane / -tile->step) + 1;
}

/* Drops the tile of a side whose axis stays within one. */
static draft flatten(draft d, int side) {
  fm_tile tile = d.tile[side];
  int64_t *stride = stride_of(&d, side, tile.axis);
  move_origin(&d, side, tile.first / tile.lanes * tile.stride + tile.first % tile.lanes * *stride);
  *stride = d.piece.axis[tile.axis].extent > 1 ? *stride * tile.step : 0;
  d.tile[side].lanes = 0;
  return d;
}

/* Resolves the tile with the longer period first, since the other's period divides it: a head up to
 * the first tile boundary, whole periods, and a tail. */
static fm_status resolve(fmi_pieces *pieces, draft d) {
  int side = period_of(&d.tile[SRC]) > period_of(&d.tile[DST]) ? SRC : DST;
  if (!d.tile[side].lanes) return finish(pieces, d.piece);
  int axis = d.tile[side].axis;
  int64_t period = period_of(&d.tile[side]), extent = d.piece.axis[axis].extent;
  if (extent >= 2 * period) {
    int64_t head = left_in_tile(&d.tile[side]) % period, body = (extent - head) / period * period;
    if (head) FM_TRY(resolve(pieces, slice(d, axis, 0, head)));
    if (head + body < extent)
      FM_TRY(resolve(pieces, slice(d, axis, head + body, extent - head - body)));
    d = fold(slice(d, axis, head, body), axis, period);
    extent = period;
  }
  for (int64_t begin = 0, count; begin < extent; begin += count) {
    draft rest = slice(d, axis, begin, extent - begin);
    count = fmi_min(left_in_tile(&rest.tile[side]), extent - begin);
    FM_TRY(resolve(pieces, flatten(slice(rest, axis, 0, count), side)));
  }
  return FM_OK;
}

fm_status fmi_pieces_add(fmi_pieces *pieces, const fm_view *dst, const fm_view *src,
                         uint64_t pattern) {
  if (fm_view_count(dst) == 0) return FM_OK;
  fm_view to = fmi_view_simplify(*dst),
          from = src ? fmi_view_simplify(*src) : (fm_view){.type = dst->type};
  draft d = {
      .piece = {.dst = to.data,
                .src = from.data,
                .pattern = pattern,
                .ndim = to.ndim,
                .unit = {to.type, from.type, fm_type_size(to.type), fm_type_size(from.type)}},
      .tile = {to.tile, from.tile}};
  for (int k = 0; k < to.ndim; k++)
    d.piece.axis[k] = (fmi_axis){to.extent[k], to.stride[k], from.stride[k]};
  return resolve(pieces, d);
}

int64_t fmi_piece_units(const fmi_piece *piece) {
  int64_t units = 1;
  for (int k = 0; k < piece->ndim; k++) units *= piece->axis[k].extent;
  return units;
}

void fmi_piece_bounds(const fmi_piece *piece, bool source, const char **begin, const char **end) {
  *begin = source ? piece->src : piece->dst;
  *end = *begin + (source ? piece->unit.src_size : piece->unit.dst_size);
  for (int k = 0; k < piece->ndim; k++) {
    int64_t reach =
        (piece->axis[k].extent - 1) * (source ? piece->axis[k].src : piece->axis[k].dst);
    *(reach < 0 ? begin : end) += reach;
  }
}
