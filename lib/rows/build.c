/* Changes of all rows at once. Each builds a new table beside the old, so a failure changes
 * nothing. */
#include "core/options.h"
#include "rows/kernels.h"
#include "rows/table.h"
#include "sort/sort.h"
#include "view/view.h"

#include <fieldmark/memory.h>

/* The new widths, as i64 where the table will be. A zero comes before them, so that a scan in place
 * turns them into starts. */
typedef struct draft {
  const char *who;
  fm_context *worker;
  fm_field *numbers;
  fm_view widths;
} draft;

static fm_status list_widths(draft *d, fm_context *ctx, fm_space space, const fm_view *given,
                             const fm_rows_view *src) {
  int64_t count = given ? given->extent[0] : src->count;
  FM_TRY(fmi_table_worker(ctx, space, &d->worker));
  FM_TRY(fmi_table_array(&(fm_rows){.ctx = ctx}, fmi_side_of(space), FM_I64, &d->numbers));
  FM_TRY(fmi_array_size(d->numbers, count + 1));
  fm_view all = fmi_view_index(fmi_view_index(*d->numbers->views, 2, 0), 1, 0);
  FM_TRY(fm_fill_bytes(d->worker, fmi_view_slice(all, 0, 0, 1), 0));
  d->widths = fmi_view_slice(all, 0, 1, count + 1);
  if (given) {
    FM_TRY(fm_convert(ctx, d->widths, *given));
    return d->worker == ctx ? FM_OK : fm_context_sync(ctx);
  }
  fmi_row_query query = {.rows = *src, .numbers = d->widths.data};
  return fm_launch(d->worker, &fmi_list_widths, count, NULL, 0, &query, sizeof query);
}

/* A width below 0 in the options stands for the widest row's. */
static fm_status check_widths(const draft *d, fm_rows_options *options) {
  int64_t least = 0, most = 0;
  for (int k = 0; k < 2 && *d->widths.extent; k++) {
    fm_view result = {.data = k ? &most : &least, .type = FM_I64, .space = FM_SPACE_HOST};
    FM_TRY(fm_reduce(d->worker, result, d->widths, k ? FM_OP_MAX : FM_OP_MIN));
  }
  int64_t limit =
      options->storage == FM_STORAGE_CSR || options->width < 0 ? INT32_MAX : options->width;
  FM_REQUIRE(least >= 0, "%s: a row has the width %" PRId64 "; it must not be negative", d->who,
             least);
  FM_REQUIRE(most <= limit, "%s: a row has the width %" PRId64 ", above the maximum of %" PRId64,
             d->who, most, limit);
  FM_REQUIRE(most <= INT64_MAX / fmi_max(*d->widths.extent, 1),
             "%s: the rows may hold more than 2^63 scalars", d->who);
  if (options->width < 0) options->width = (int)most;
  FM_REQUIRE(options->storage != FM_STORAGE_FIXED || !*d->widths.extent || least == options->width,
             "%s: a row has the width %" PRId64 ", but the fixed width is %d", d->who, least,
             options->width);
  return FM_OK;
}

static fm_status fill_in(draft *d, fm_rows *rows, const fm_rows_view *src) {
  int side = fmi_table_side_in_use(rows);
  fmi_table_side *s = &rows->side[side];
  int64_t scalars = 0, *numbers = fm_field_data(d->numbers);
  rows->count = *d->widths.extent;
  if (__builtin_mul_overflow(rows->count, rows->pitch, &scalars)) scalars = INT64_MAX;
  if (s->starts) {
    FM_TRY(fmi_running_totals(d->worker, numbers, rows->count + 1));
    FM_TRY(fmi_copy_now(d->worker, &scalars, numbers + rows->count, sizeof scalars));
    FM_TRY(fm_field_swap(s->starts, d->numbers));
  } else if (s->widths) {
    FM_TRY(fmi_array_size(s->widths, rows->count));
    FM_TRY(fm_convert(d->worker, fmi_view_index(fmi_view_index(*s->widths->views, 2, 0), 1, 0),
                      d->widths));
  }
  FM_TRY(fmi_array_size(s->values, scalars));
  fm_rows_view dst = fmi_table_view(rows, side);
  return d->worker->ops->copy_rows(d->worker, &dst, src ? src : &(fm_rows_view){0});
}

fm_status fmi_table_build(const char *who, fm_context *ctx, fm_type type, fm_rows_options options,
                          const fm_view *widths, const fm_rows_view *src, fm_rows **rows) {
  draft d = {.who = who};
  fm_rows *made = NULL;
  FM_TRY(fmi_context_ready(who, ctx));
  if (src) options.space = fmi_space_of(fmi_side_of(src->space));
  fm_status status = list_widths(&d, ctx, options.space, widths, src);
  if (status == FM_OK && (widths || options.storage != FM_STORAGE_CSR))
    status = check_widths(&d, &options);
  if (status == FM_OK) status = fm_rows_create(ctx, type, &options, &made);
  if (status == FM_OK) status = fill_in(&d, made, src);
  fm_field_destroy(d.numbers);
  if (status == FM_OK)
    *rows = made;
  else
    fm_rows_destroy(made);
  return status;
}

static fm_status rebuild(const char *who, fm_rows *rows, fm_rows_options options,
                         const fm_view *widths, const fm_rows_view *src) {
  fm_rows_view own = fmi_table_view(rows, fmi_table_side_in_use(rows));
  fm_rows *made = NULL;
  fm_status status =
      fmi_table_build(who, rows->ctx, rows->type, options, widths, src ? src : &own, &made);
  return fmi_table_replace(rows, made, status);
}

fm_status fm_rows_clone(const fm_rows *rows, fm_rows **clone) {
  FM_REQUIRE(rows && clone, "fm_rows_clone: %s is NULL", rows ? "clone" : "rows");
  fm_rows_view own = fmi_table_view(rows, fmi_table_side_in_use(rows));
  return fmi_table_build(__func__, rows->ctx, rows->type, rows->options, NULL, &own, clone);
}

fm_status fm_rows_set_widths(fm_rows *rows, fm_view widths) {
  FM_REQUIRE(rows, "fm_rows_set_widths: rows is NULL");
  FM_TRY(fmi_view_check(__func__, "widths", &widths));
  FM_REQUIRE(widths.ndim == 1 && !fm_type_is_float(widths.type),
             "fm_rows_set_widths: widths is %s; it must be a list of integers",
             fmi_view_text(&widths).text);
  return rebuild(__func__, rows, rows->options, &widths, NULL);
}

fm_status fm_rows_compress(fm_rows *rows) {
  FM_REQUIRE(rows, "fm_rows_compress: rows is NULL");
  return rows->room ? rebuild(__func__, rows, rows->options, NULL, NULL) : FM_OK;
}

fm_status fm_rows_convert(fm_rows *rows, const fm_rows_options *options) {
  fm_rows_options chosen;
  FM_REQUIRE(rows, "fm_rows_convert: rows is NULL");
  FM_TRY(fmi_options_read(__func__, options, &chosen, sizeof chosen));
  FM_REQUIRE(chosen.width >= 0, "fm_rows_convert: width is %d; it must not be negative",
             chosen.width);
  chosen.size = sizeof chosen;
  if (!chosen.width && chosen.storage != FM_STORAGE_CSR) chosen.width = -1;
  return rebuild(__func__, rows, chosen, NULL, NULL);
}

fm_status fm_rows_copy(fm_rows *dst, fm_rows_view src) {
  FM_REQUIRE(dst, "fm_rows_copy: dst is NULL");
  FM_TRY(fmi_rows_view_check(__func__, &src));
  FM_REQUIRE(dst->type == src.type, "fm_rows_copy: dst is %s, but src is %s",
             fm_type_name(dst->type), fm_type_name(src.type));
  if (src.space == FM_SPACE_PINNED) FM_TRY(fm_context_sync(dst->ctx));
  if (src.space == FM_SPACE_DEVICE)
    FM_TRY(fmi_context_require_reach(__func__, "src", dst->ctx,
                                     &(fm_view){.space = src.space, .device = src.device}));
  return rebuild(__func__, dst, dst->options, NULL, &src);
}
