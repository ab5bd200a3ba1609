/* Prefix sums. The back ends scan packed arrays of one type, so other lists are converted first. */
#include "sort/sort.h"

#include "copy/overlap.h"

#include <fieldmark/copy.h>

static fm_status check(const char *who, fm_context *ctx, fm_view *dst, fm_view *src,
                       fm_scan_kind kind) {
  FM_TRY(fmi_context_ready(who, ctx));
  FM_REQUIRE((unsigned)kind <= FM_SCAN_INCLUSIVE, "%s: kind %d is not an fm_scan_kind", who,
             (int)kind);
  FM_TRY(fmi_list_check_output(who, "dst", ctx, dst));
  FM_TRY(fmi_list_check(who, "src", ctx, src));
  FM_REQUIRE(fm_type_size(fm_compute_type(dst->type)) >= 4,
             "%s: dst is %s; an integer type must have 32 or 64 bits", who,
             fmi_view_text(dst).text);
  const int64_t surplus = dst->extent[0] - src->extent[0];
  FM_REQUIRE(surplus == 0 || (surplus == 1 && kind == FM_SCAN_EXCLUSIVE),
             "%s: the counts differ: dst has %" PRId64 ", src has %" PRId64
             "; only an exclusive scan's dst may have one more",
             who, dst->extent[0], src->extent[0]);
  return FM_OK;
}

/* `src` has `count` scalars of dst's type. Both are packed, and either start together or are apart.
 */
static fm_status scan_packed(fm_context *ctx, const fm_view *dst, const void *src, int64_t count,
                             fm_scan_kind kind) {
  const bool has_total = dst->extent[0] > count, is_in_place = dst->data == src;
  fmi_scan_job job = {.dst = dst->data,
                      .src = src,
                      .count = dst->extent[0],
                      .type = dst->type,
                      .is_inclusive = kind == FM_SCAN_INCLUSIVE,
                      .ends_with_total = has_total && is_in_place};
  if (!has_total || is_in_place) return ctx->ops->sorting->scan(ctx, &job);

  /* An exclusive scan with its total is a zero, and then the inclusive scan. */
  job.dst = fmi_element_at(dst, 1);
  job.count--;
  job.is_inclusive = true;
  if (job.count) FM_TRY(ctx->ops->sorting->scan(ctx, &job));
  return fm_fill_bytes(ctx, fmi_view_slice(*dst, 0, 0, 1), 0);
}

static fm_status scan_in_copy(fm_context *ctx, const fm_view *dst, const fm_view *src,
                              fm_scan_kind kind) {
  fm_view sums;
  fm_status status = fmi_list_create(ctx, fm_compute_type(dst->type), dst->extent[0], &sums);
  if (status == FM_OK) status = fm_convert(ctx, fmi_view_slice(sums, 0, 0, src->extent[0]), *src);
  if (status == FM_OK) status = scan_packed(ctx, &sums, sums.data, src->extent[0], kind);
  if (status == FM_OK) status = fm_convert(ctx, *dst, sums);
  fm_free(ctx, FM_SPACE_DEFAULT, sums.data);
  return status;
}

fm_status fm_scan(fm_context *ctx, fm_view dst, fm_view src, fm_scan_kind kind) {
  FM_TRY(check(__func__, ctx, &dst, &src, kind));
  if (dst.extent[0] == 0) return FM_OK;
  if (fm_type_is_half(dst.type)) return scan_in_copy(ctx, &dst, &src, kind);
  const bool are_alike = dst.type == src.type && fm_view_is_packed(dst) && fm_view_is_packed(src);
  bool overlaps = false;
  if (are_alike && dst.data != src.data) FM_TRY(fmi_overlap_views(__func__, &dst, &src, &overlaps));
  if (are_alike && !overlaps) return scan_packed(ctx, &dst, src.data, src.extent[0], kind);
  return scan_in_copy(ctx, &dst, &src, kind);
}
