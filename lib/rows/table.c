/* Creating a table, and its two sides. */
#include "rows/table.h"

#include "core/options.h"

#include <fieldmark/memory.h>

static const char *const side_names[] = {"host", "device"}, *const space_names[] = {
                                                                "FM_SPACE_HOST", "FM_SPACE_DEVICE"};

fm_status fmi_table_worker(fm_context *ctx, fm_space space, fm_context **worker) {
  return fmi_context_for(ctx, &(fm_view){.space = space, .device = ctx->device}, worker);
}

fm_status fmi_table_array(const fm_rows *rows, int side, fm_type type, fm_field **array) {
  fm_field_options options = {.size = sizeof options, .space = fmi_space_of(side)};
  return fm_field_create(rows->ctx, &(fm_entry){.name = "array", .type = type}, 1, &options, array);
}

fm_status fmi_array_size(fm_field *array, int64_t count) {
  FM_TRY(fm_field_reserve(array, count));
  array->count = count;
  return FM_OK;
}

static void clear_side(fmi_table_side *side) {
  fm_field_destroy(side->values);
  fm_field_destroy(side->starts);
  fm_field_destroy(side->widths);
  *side = (fmi_table_side){0};
}

static fm_status add_arrays(fm_rows *rows, int side) {
  fmi_table_side *s = &rows->side[side];
  FM_TRY(fmi_table_array(rows, side, rows->type, &s->values));
  if (rows->options.storage == FM_STORAGE_PADDED)
    return fmi_table_array(rows, side, FM_I32, &s->widths);
  if (rows->options.storage == FM_STORAGE_FIXED) return FM_OK;
  FM_TRY(fmi_table_array(rows, side, FM_I64, &s->starts));
  return fm_field_resize(s->starts, 1);
}

static fm_status init(fm_rows *rows, const fm_rows_options *options) {
  const char *who = "fm_rows_create";
  fm_rows_options *o = &rows->options;
  FM_TRY(fmi_options_read(who, options, o, sizeof *o));
  FM_TRY(fmi_context_resolve(who, rows->ctx, &o->space));
  FM_REQUIRE(fm_type_is_valid(rows->type), "%s: type %d is not an fm_type", who, (int)rows->type);
  FM_REQUIRE((unsigned)o->storage <= FM_STORAGE_PADDED, "%s: storage %d is not an fm_storage", who,
             (int)o->storage);
  FM_REQUIRE(o->width >= 0, "%s: width is %d; it must not be negative", who, o->width);
  FM_REQUIRE(!o->row_alignment ||
                 (o->storage == FM_STORAGE_PADDED && fmi_is_power_of_two(o->row_alignment) &&
                  o->row_alignment <= FM_ALIGNMENT),
             "%s: row_alignment is %d; a padded table takes a power of two up to %d", who,
             o->row_alignment, FM_ALIGNMENT);
  o->size = sizeof *o;
  if (o->storage == FM_STORAGE_CSR) o->width = 0;
  rows->pitch = fmi_round_up(o->width, fmi_max(o->row_alignment / fm_type_size(rows->type), 1));
  fmi_table_changed(rows, fmi_side_of(o->space), true);
  return add_arrays(rows, fmi_side_of(o->space));
}

fm_status fm_rows_create(fm_context *ctx, fm_type type, const fm_rows_options *options,
                         fm_rows **rows) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(rows, "fm_rows_create: rows is NULL");
  fm_rows *made = fmi_calloc(1, sizeof *made);
  if (!made) return FM_ERROR_MEMORY;
  *made = (fm_rows){.ctx = ctx, .type = type};
  fm_status status = init(made, options);
  if (status == FM_OK)
    *rows = made;
  else
    fm_rows_destroy(made);
  return status;
}

void fm_rows_destroy(fm_rows *rows) {
  if (!rows) return;
  for (int side = 0; side < 2; side++) clear_side(&rows->side[side]);
  fm_field_destroy(rows->room);
  free(rows);
}

fm_status fm_rows_swap(fm_rows *a, fm_rows *b) {
  FM_REQUIRE(a && b, "fm_rows_swap: %s is NULL", a ? "b" : "a");
  FM_REQUIRE(a->ctx == b->ctx, "fm_rows_swap: the tables belong to different contexts");
  fm_rows kept = *a;
  *a = *b;
  *b = kept;
  return FM_OK;
}

fm_status fmi_table_replace(fm_rows *rows, fm_rows *made, fm_status status) {
  if (status == FM_OK) fm_rows_swap(rows, made);
  fm_rows_destroy(made);
  return status;
}

int64_t fm_rows_count(const fm_rows *rows) {
  return rows->count;
}
fm_storage fm_rows_storage(const fm_rows *rows) {
  return rows->options.storage;
}

void fmi_table_changed(fm_rows *rows, int side, bool reshaped) {
  static _Atomic uint64_t versions;
  rows->side[side].is_current = true;
  rows->side[!side].is_current = false;
  if (reshaped) rows->version = ++versions;
}

fm_rows_view fmi_table_view(const fm_rows *rows, int side) {
  const fmi_table_side *s = &rows->side[side];
  return (fm_rows_view){.values = fm_field_data(s->values),
                        .starts = s->starts ? fm_field_data(s->starts) : NULL,
                        .widths = s->widths ? fm_field_data(s->widths) : NULL,
                        .count = rows->count,
                        .scalars = s->values->count,
                        .pitch = rows->pitch,
                        .width = rows->options.width,
                        .type = rows->type,
                        .space = fmi_space_of(side),
                        .device = rows->ctx->device};
}

static fm_status find_side(const char *who, const fm_rows *rows, fm_space space, int *side) {
  FM_REQUIRE(rows, "%s: rows is NULL", who);
  FM_TRY(fmi_context_resolve(who, rows->ctx, &space));
  *side = fmi_side_of(space);
  FM_REQUIRE(
      !rows->room || *side == FMI_HOST_SIDE,
      "%s: an open table has no device side; call fm_rows_compress, and then fm_rows_transfer",
      who);
  return FM_OK;
}

static fm_status view_of(const char *who, const fm_rows *rows, fm_space space, fm_rows_view *view) {
  int side;
  FM_TRY(find_side(who, rows, space, &side));
  FM_REQUIRE(view, "%s: view is NULL", who);
  FM_REQUIRE(rows->side[side].is_current, "%s: the %s side is %s; call fm_rows_transfer(rows, %s)",
             who, side_names[side], rows->side[side].values ? "stale" : "absent",
             space_names[side]);
  *view = fmi_table_view(rows, side);
  return FM_OK;
}

fm_status fm_rows_view_in(const fm_rows *rows, fm_space space, fm_rows_view *view) {
  FM_TRY(view_of(__func__, rows, space, view));
  view->read_only = 1;
  return FM_OK;
}

fm_status fm_rows_view_out(fm_rows *rows, fm_space space, fm_rows_view *view) {
  FM_TRY(view_of(__func__, rows, space, view));
  fmi_table_changed(rows, fmi_side_of(view->space), false);
  return FM_OK;
}

bool fm_rows_is_current(const fm_rows *rows, fm_space space) {
  return rows->side[fmi_side_of(space == FM_SPACE_DEFAULT ? fm_context_space(rows->ctx) : space)]
      .is_current;
}

static fm_status copy_array(fm_context *ctx, fm_field *dst, const fm_field *src) {
  if (!src) return FM_OK;
  FM_TRY(fmi_array_size(dst, src->count));
  return fm_copy_bytes(ctx, fm_field_data(dst), fm_field_data(src),
                       src->count * fm_type_size(src->views->type));
}

/* A side whose size is unchanged keeps its addresses, so exchanges stay valid. */
fm_status fm_rows_transfer(fm_rows *rows, fm_space space) {
  int side;
  FM_TRY(find_side(__func__, rows, space, &side));
  fmi_table_side *to = &rows->side[side], *from = &rows->side[!side];
  const bool may_be_stale = side == FMI_HOST_SIDE && rows->is_written_by_graph && from->is_current;
  if (to->is_current && !may_be_stale) return FM_OK;
  fm_status status = to->values ? FM_OK : add_arrays(rows, side);
  if (status != FM_OK) clear_side(to);
  FM_TRY(status);
  FM_TRY(copy_array(rows->ctx, to->values, from->values));
  FM_TRY(copy_array(rows->ctx, to->starts, from->starts));
  FM_TRY(copy_array(rows->ctx, to->widths, from->widths));
  FM_TRY(fm_context_sync(rows->ctx));
  to->is_current = true;
  return FM_OK;
}
