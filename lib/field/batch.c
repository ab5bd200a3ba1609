/* Operations on all entries of a field, each as one batch of the copy engine. */
#include "field/field.h"

#include "copy/plan.h"
#include "core/context.h"
#include "field/gather.h"
#include "view/view.h"

static fm_copy_options padding_of(const fm_field *dst) {
  fm_copy_options options = FM_COPY_OPTIONS;
  options.padding = dst->buffer.data;
  options.padding_bytes = dst->buffer.extent[0];
  return options;
}

static fm_view entry_of(const fm_field *field, int k) {
  return fmi_field_range(field, k, 0, field->count);
}

static fm_copy_pair *room_for_pairs(const fm_field *field) {
  return fmi_calloc((size_t)field->layout.count + 1, sizeof(fm_copy_pair));
}

fm_status fmi_field_copy(const char *who, fm_context *ctx, fm_field *dst, const fm_field *src,
                         int64_t count) {
  fm_copy_pair *pairs = room_for_pairs(dst);
  if (!pairs) return FM_ERROR_MEMORY;
  /* Whole tiles of equal layouts go as bytes. */
  int64_t lanes = fmi_layout_lanes(&dst->layout),
          tiles = fmi_layout_same_tiles(&dst->layout, &src->layout) ? count / lanes : 0;
  int used = 0;
  if (tiles)
    pairs[used++] = (fm_copy_pair){fmi_field_tiles(dst, 0, tiles), fmi_field_tiles(src, 0, tiles)};
  for (int k = 0; k < dst->layout.count; k++)
    pairs[used++] = (fm_copy_pair){fmi_field_range(dst, k, tiles * lanes, count),
                                   fmi_field_range(src, k, tiles * lanes, count)};
  fm_copy_options options = tiles ? (fm_copy_options)FM_COPY_OPTIONS : padding_of(dst);
  options.convert = 1;
  fm_status status = fmi_copy(who, ctx, pairs, used, &options);
  free(pairs);
  return status;
}

fm_status fmi_field_check_entries(const char *who, const fm_field *dst, const fm_field *src,
                                  bool convert) {
  FM_REQUIRE(dst && src, "%s: %s is NULL", who, dst ? "src" : "dst");
  FM_REQUIRE(dst->layout.count == src->layout.count,
             "%s: the entries differ: dst has %d, src has %d", who, dst->layout.count,
             src->layout.count);
  for (int k = 0; k < dst->layout.count; k++) {
    const fm_entry *to = &dst->layout.entry[k], *from = &src->layout.entry[k];
    FM_REQUIRE(to->rows == from->rows && to->columns == from->columns &&
                   (convert || to->type == from->type),
               "%s: entry %d differs: dst's '%s' is %dx%d %s, src's '%s' is %dx%d %s", who, k,
               to->name, to->rows, to->columns, fm_type_name(to->type), from->name, from->rows,
               from->columns, fm_type_name(from->type));
  }
  return FM_OK;
}

/* Picks the context that does the work, and waits for the other. */
static fm_status enter(const fm_field *dst, const fm_field *src, fm_context **ctx) {
  bool on_src = dst->ctx->backend == FM_BACKEND_HOST && src->ctx->backend != FM_BACKEND_HOST;
  *ctx = on_src ? src->ctx : dst->ctx;
  return dst->ctx == src->ctx ? FM_OK : fm_context_sync(on_src ? dst->ctx : src->ctx);
}

static fm_status leave(const fm_field *dst, const fm_field *src, fm_context *ctx,
                       fm_status status) {
  return status == FM_OK && dst->ctx != src->ctx ? fm_context_sync(ctx) : status;
}

static fm_status copy(const char *who, fm_field *dst, const fm_field *src, bool convert) {
  fm_context *ctx;
  FM_TRY(fmi_field_check_entries(who, dst, src, convert));
  FM_REQUIRE(dst->count == src->count,
             "%s: the counts differ: dst has %" PRId64 ", src has %" PRId64, who, dst->count,
             src->count);
  FM_TRY(enter(dst, src, &ctx));
  return leave(dst, src, ctx, fmi_field_copy(who, ctx, dst, src, dst->count));
}

fm_status fm_field_copy(fm_field *dst, const fm_field *src) {
  return copy(__func__, dst, src, false);
}

fm_status fm_field_convert(fm_field *dst, const fm_field *src) {
  return copy(__func__, dst, src, true);
}

static fm_status repack(const char *who, const fm_field *field, const fm_view *views, bool packs) {
  FM_REQUIRE(field && views, "%s: %s is NULL", who, (field != NULL) == packs ? "dst" : "src");
  fm_copy_pair *pairs = room_for_pairs(field);
  if (!pairs) return FM_ERROR_MEMORY;
  for (int k = 0; k < field->layout.count; k++)
    pairs[k] = packs ? (fm_copy_pair){views[k], entry_of(field, k)}
                     : (fm_copy_pair){entry_of(field, k), views[k]};
  fm_copy_options options = padding_of(field);
  fm_status status = fmi_copy(who, field->ctx, pairs, field->layout.count, packs ? NULL : &options);
  free(pairs);
  return status;
}

fm_status fm_field_pack(const fm_view *dst, const fm_field *src) {
  return repack(__func__, src, dst, true);
}

fm_status fm_field_unpack(fm_field *dst, const fm_view *src) {
  return repack(__func__, dst, src, false);
}

fm_status fm_field_fill(fm_field *dst, const void *const *values) {
  FM_REQUIRE(dst && values, "fm_field_fill: %s is NULL", dst ? "values" : "dst");
  const void *elements[FM_MAX_ENTRIES];
  fm_view *views = fmi_calloc((size_t)dst->layout.count, sizeof *views);
  if (!views) return FM_ERROR_MEMORY;
  int used = 0;
  for (int k = 0; k < dst->layout.count; k++) {
    if (!values[k]) continue;
    elements[used] = values[k];
    views[used++] = entry_of(dst, k);
  }
  fm_copy_options options = padding_of(dst);
  fm_status status = fmi_fill_elements(__func__, dst->ctx, views, elements, used,
                                       used == dst->layout.count ? &options : NULL);
  free(views);
  return status;
}

static fm_status move_indexed(const char *who, fm_field *dst, const fm_field *src,
                              const fm_view *index, bool scatters) {
  fm_context *ctx;
  FM_TRY(fmi_field_check_entries(who, dst, src, false));
  FM_REQUIRE(dst != src, "%s: dst and src are one field; use a second one, and then fm_field_swap",
             who);
  FM_TRY(enter(dst, src, &ctx));
  const fmi_field_move move = {.dst = dst, .src = src, .index = *index, .scatters = scatters};
  return leave(dst, src, ctx, fmi_field_move_indexed(who, ctx, &move));
}

fm_status fm_field_gather(fm_field *dst, const fm_field *src, fm_view index) {
  return move_indexed(__func__, dst, src, &index, false);
}

fm_status fm_field_scatter(fm_field *dst, const fm_field *src, fm_view index) {
  return move_indexed(__func__, dst, src, &index, true);
}
