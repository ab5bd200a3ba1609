#include <fieldmark/gather.h>

#include "copy/overlap.h"
#include "copy/plan.h"
#include "core/context.h"
#include "view/view.h"

static fm_status check_side(const char *who, const char *name, const fm_context *ctx,
                            const fm_view *view) {
  FM_TRY(fmi_view_check(who, name, view));
  FM_TRY(fmi_context_require_reach(who, name, ctx, view));
  FM_REQUIRE(view->ndim > 0, "%s: %s has no dimensions, and so no axis of elements", who, name);
  FM_REQUIRE(!view->tile.lanes || view->tile.axis == 0,
             "%s: %s tiles axis %d; only axis 0 may be tiled", who, name, view->tile.axis);
  return FM_OK;
}

static fm_status check_pair(const char *who, const fm_context *ctx, const fm_copy_pair *pair,
                            const fm_view *index, bool scatters) {
  const fm_view *dst = &pair->dst, *src = &pair->src, *listed = scatters ? src : dst;
  FM_TRY(fmi_view_check_writable(who, "dst", dst));
  FM_TRY(check_side(who, "dst", ctx, dst));
  FM_TRY(check_side(who, "src", ctx, src));
  fm_view alike = *dst;
  alike.extent[0] = src->extent[0];
  FM_REQUIRE(dst->type == src->type && fmi_view_same_shape(&alike, src),
             "%s: the elements differ: dst is %s, src is %s", who, fmi_view_text(dst).text,
             fmi_view_text(src).text);
  FM_REQUIRE(listed->extent[0] == index->extent[0],
             "%s: the counts differ: index has %" PRId64 ", %s has %" PRId64, who, index->extent[0],
             scatters ? "src" : "dst", listed->extent[0]);
  FM_REQUIRE(fm_view_count(listed) / fmi_max(listed->extent[0], 1) < INT32_MAX / 8,
             "%s: an element of %s has 2^28 scalars or more", who, fmi_view_text(dst).text);
  for (int k = 0; k < 2; k++) {
    bool overlaps;
    FM_TRY(fmi_overlap_views(who, dst, k ? index : src, &overlaps));
    FM_REQUIRE(!overlaps, "%s: dst overlaps %s; use separate memory", who, k ? "index" : "src");
  }
  return FM_OK;
}

/* One element of a view, at the address that its first axis adds to. */
static fm_view element_of(fm_view view) {
  view.tile = (fm_tile){0};
  return fmi_view_index(view, 0, 0);
}

static fm_status move(fm_context *ctx, const fm_copy_pair *pair, const fm_view *index,
                      bool scatters) {
  fm_view dst = pair->dst, src = pair->src;
  if (fm_view_count(scatters ? &src : &dst) == 0) return FM_OK;
  /* With nothing to pick from, every index is out of range and no address is used. */
  if (!dst.data) dst.data = src.data;
  if (!src.data) src.data = dst.data;
  fm_view to = element_of(dst), from = element_of(src);
  fmi_pieces pieces = {0};
  FM_TRY(fmi_pieces_add(&pieces, &to, &from, 0));
  fmi_piece piece = *pieces.at;
  free(pieces.at);
  int64_t bits = dst.stride[0] | src.stride[0] | dst.tile.stride | src.tile.stride;
  fmi_piece_narrow(&piece, fmi_alignment(bits, piece.unit.dst_size));
  dst.data = piece.dst;
  src.data = (void *)piece.src;
  dst.ndim = src.ndim = 1;

  fmi_indexed job = {.listed = scatters ? src : dst,
                     .picked = scatters ? dst : src,
                     .index = *index,
                     .scatters = scatters,
                     .width = piece.unit.dst_size,
                     .units = (uint32_t)fmi_piece_units(&piece),
                     .ndim = piece.ndim};
  for (int k = 0; k < piece.ndim; k++) {
    const fmi_axis *axis = &piece.axis[k];
    job.axis[k] = (fmi_walk_axis){axis->dst, axis->src, fmi_divisor_of(axis->extent)};
    job.inner_first |= fmi_abs(scatters ? axis->dst : axis->src) < fmi_abs(job.picked.stride[0]);
  }
  return ctx->ops->gather(ctx, &job);
}

fm_status fmi_check_indexed(const char *who, fm_context *ctx, const fm_copy_pair *pairs, int count,
                            const fm_view *index, bool scatters) {
  FM_TRY(fmi_context_ready(who, ctx));
  FM_TRY(check_side(who, "index", ctx, index));
  FM_TRY(fmi_view_check_aligned(who, "index", index));
  FM_REQUIRE(index->ndim == 1 && !fm_type_is_float(index->type) && fm_type_size(index->type) >= 4,
             "%s: index is %s; it must be a list of 32- or 64-bit integers", who,
             fmi_view_text(index).text);
  for (int k = 0; k < count; k++) FM_TRY(check_pair(who, ctx, &pairs[k], index, scatters));
  return FM_OK;
}

fm_status fmi_move_indexed(fm_context *ctx, const fm_copy_pair *pairs, int count,
                           const fm_view *index, bool scatters) {
  for (int k = 0; k < count; k++) FM_TRY(move(ctx, &pairs[k], index, scatters));
  return FM_OK;
}

fm_status fm_gather(fm_context *ctx, fm_view dst, fm_view src, fm_view index) {
  const fm_copy_pair pair = {dst, src};
  FM_TRY(fmi_check_indexed(__func__, ctx, &pair, 1, &index, false));
  return move(ctx, &pair, &index, false);
}

fm_status fm_scatter(fm_context *ctx, fm_view dst, fm_view src, fm_view index) {
  const fm_copy_pair pair = {dst, src};
  FM_TRY(fmi_check_indexed(__func__, ctx, &pair, 1, &index, true));
  return move(ctx, &pair, &index, true);
}
