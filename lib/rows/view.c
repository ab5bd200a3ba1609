/* Views of rows, and launches over them. */
#include "view/view.h"

#include "rows/kernels.h"
#include "rows/table.h"

#include <fieldmark/memory.h>

#include <string.h>

fm_status fmi_rows_view_check(const char *who, const fm_rows_view *rows) {
  FM_REQUIRE(fm_type_is_valid(rows->type) && rows->space >= FM_SPACE_HOST &&
                 rows->space <= FM_SPACE_DEVICE && rows->count >= 0 && rows->scalars >= 0 &&
                 rows->width >= 0 && (rows->values || !rows->scalars),
             "%s: a view of rows is not sound; make it with fm_rows_view_in, fm_rows_view_out or "
             "fm_rows_wrap",
             who);
  return FM_OK;
}

static fm_status check_list(const char *name, const fm_view *list, fm_type type,
                            const fm_view *values) {
  FM_TRY(fmi_view_check("fm_rows_wrap", name, list));
  FM_TRY(fmi_view_check_aligned("fm_rows_wrap", name, list));
  FM_REQUIRE(list->type == type && list->ndim == 1 && fm_view_is_packed(*list),
             "fm_rows_wrap: %s is %s; it must be a packed list of %s", name,
             fmi_view_text(list).text, fm_type_name(type));
  FM_REQUIRE(list->space == values->space &&
                 (list->space != FM_SPACE_DEVICE || list->device == values->device),
             "fm_rows_wrap: %s and values are in different spaces", name);
  return FM_OK;
}

static fm_status describe(const fm_view *values, const fm_view *starts, const fm_view *widths,
                          fm_rows_view *rows) {
  int64_t size = fm_type_size(values->type);
  if (starts) {
    FM_TRY(check_list("values", values, values->type, values));
    FM_TRY(check_list("starts", starts, FM_I64, values));
    rows->starts = starts->data;
    rows->count = starts->extent[0] - !widths;
    rows->scalars = values->extent[0];
    FM_REQUIRE(rows->count > 0 || (rows->count == 0 && (widths || !rows->scalars)),
               "fm_rows_wrap: %" PRId64 " starts are too few for %" PRId64 " scalars",
               starts->extent[0], rows->scalars);
  } else {
    FM_REQUIRE(values->ndim == 2 && !values->tile.lanes && values->extent[1] <= INT32_MAX &&
                   (values->extent[1] <= 1 || values->stride[1] == size) &&
                   (values->extent[0] <= 1 || values->stride[0] >= values->extent[1] * size),
               "fm_rows_wrap: without starts, values must have two axes, with packed rows one "
               "after another");
    rows->count = values->extent[0];
    rows->width = (int32_t)values->extent[1];
    rows->pitch = rows->count > 1 && rows->width ? values->stride[0] / size : rows->width;
    rows->scalars = rows->count ? (rows->count - 1) * rows->pitch + rows->width : 0;
  }
  if (!widths) return FM_OK;
  FM_TRY(check_list("widths", widths, FM_I32, values));
  FM_REQUIRE(widths->extent[0] == rows->count,
             "fm_rows_wrap: %" PRId64 " widths for %" PRId64 " rows", widths->extent[0],
             rows->count);
  rows->widths = widths->data;
  return FM_OK;
}

static fm_status find_bad_row(fm_context *worker, const fm_rows_view *rows, int64_t *row) {
  fmi_row_query query = {.rows = *rows};
  fm_status status = fmi_upload(worker, row, sizeof *row, (void **)&query.numbers);
  if (status == FM_OK)
    status = fm_launch(worker, &fmi_find_bad_row, rows->count, NULL, 0, &query, sizeof query);
  if (status == FM_OK) status = fmi_copy_now(worker, row, query.numbers, sizeof *row);
  fm_free(worker, FM_SPACE_DEFAULT, query.numbers);
  return status;
}

fm_status fm_rows_wrap(fm_context *ctx, fm_view values, const fm_view *starts,
                       const fm_view *widths, fm_rows_view *rows) {
  FM_TRY(fm_context_sync(ctx));
  FM_TRY(fmi_view_check(__func__, "values", &values));
  FM_TRY(fmi_view_check_aligned(__func__, "values", &values));
  FM_REQUIRE(rows, "fm_rows_wrap: rows is NULL");
  fm_rows_view made = {.values = values.data,
                       .type = values.type,
                       .space = values.space,
                       .device = values.device,
                       .read_only = values.read_only};
  fm_context *worker;
  FM_TRY(describe(&values, starts, widths, &made));
  FM_TRY(fmi_context_for(ctx, &values, &worker));
  int64_t bad = made.count;
  FM_TRY(find_bad_row(worker, &made, &bad));
  FM_REQUIRE(bad == made.count,
             "fm_rows_wrap: row %" PRId64 " has a negative width, or does not lie within values%s",
             bad, starts && !widths ? "; starts must rise from 0 to all the scalars" : "");
  *rows = made;
  return FM_OK;
}

fm_status fm_rows_flat(fm_rows_view rows, fm_view *view) {
  FM_TRY(fmi_rows_view_check(__func__, &rows));
  FM_REQUIRE(view, "fm_rows_flat: view is NULL");
  FM_REQUIRE(!rows.widths, "fm_rows_flat: there may be gaps between the rows; call %s first",
             rows.starts ? "fm_rows_compress" : "fm_rows_convert");
  int64_t size = fm_type_size(rows.type);
  *view = (fm_view){.data = rows.values,
                    .type = rows.type,
                    .space = rows.space,
                    .device = rows.device,
                    .read_only = rows.read_only,
                    .ndim = 1,
                    .extent = {rows.scalars},
                    .stride = {size}};
  if (rows.starts) return FM_OK;
  view->ndim = 2;
  view->extent[0] = rows.count;
  view->extent[1] = rows.width;
  view->stride[0] = rows.pitch * size;
  view->stride[1] = size;
  return FM_OK;
}
