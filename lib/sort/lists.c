/* Making and checking the lists that scans and sorts take. */
#include "sort/sort.h"

#include "copy/overlap.h"

fm_status fmi_list_create(fm_context *ctx, fm_type type, int64_t count, fm_view *list) {
  *list = fmi_list_at(ctx, NULL, type, count);
  return fm_alloc(ctx, FM_SPACE_DEFAULT, fmi_view_bytes(list), &list->data);
}

fm_status fmi_list_check(const char *who, const char *name, const fm_context *ctx, fm_view *list) {
  FM_TRY(fmi_view_check(who, name, list));
  FM_TRY(fmi_context_require_reach(who, name, ctx, list));
  FM_TRY(fmi_view_check_aligned(who, name, list));
  FM_REQUIRE(fmi_view_squeeze(*list, 1).ndim == 1,
             "%s: %s is %s; it must be a list, with extents of 1 beyond the first", who, name,
             fmi_view_text(list).text);
  *list = fmi_view_squeeze(fmi_view_simplify(*list), 1);
  return FM_OK;
}

fm_status fmi_list_check_output(const char *who, const char *name, const fm_context *ctx,
                                fm_view *list) {
  FM_TRY(fmi_view_check_writable(who, name, list));
  FM_TRY(fmi_list_check(who, name, ctx, list));
  bool overlaps; /* asking this refuses a list that names a byte twice */
  return fm_view_is_packed(*list) ? FM_OK : fmi_overlap_views(who, list, list, &overlaps);
}

fm_status fmi_list_check_indices(const char *who, const char *name, const fm_context *ctx,
                                 fm_view *list, int64_t bound) {
  FM_TRY(fmi_list_check_output(who, name, ctx, list));
  FM_REQUIRE(!fm_type_is_float(list->type) && fm_type_size(list->type) >= 4,
             "%s: %s is %s; it must be a list of 32- or 64-bit integers", who, name,
             fmi_view_text(list).text);
  const int64_t most = list->type == FM_I32 ? INT32_MAX : UINT32_MAX;
  FM_REQUIRE(fm_type_size(list->type) == 8 || bound - 1 <= most,
             "%s: %s is of %s, which cannot hold the index %" PRId64 "; use i64", who, name,
             fm_type_name(list->type), bound - 1);
  return FM_OK;
}
