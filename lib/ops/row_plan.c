/* Cuts a table into spans, and runs products and reductions over them. */
#include <fieldmark/row_plan.h>

#include "copy/overlap.h"
#include "core/context.h"
#include "rows/spans.h"
#include "rows/table.h"
#include "view/view.h"

#include <fieldmark/memory.h>

#include <string.h>

#define WHO "fm_row_plan_create"

struct fm_row_plan {
  fm_context *ctx;
  fmi_span_job all;
  int32_t inner; /* the first spans, which read no ghost */
  bool has_columns;
};

typedef FMI_LIST(fmi_row_span) span_list;

typedef struct analysis {
  const fmi_span_job *job;
  fm_rows_view shape, columns; /* copies on the host; the first has no values */
  span_list spans[2];          /* by whether they read ghosts */
  FMI_LIST(fmi_wide_row) wide;
  int64_t pieces;
} analysis;

static fm_status copy_to_host(fm_context *ctx, const void *from, int64_t bytes, void *pointer) {
  void *copy = from ? fmi_calloc((size_t)bytes, 1) : NULL;
  memcpy(pointer, &copy, sizeof copy);
  if (!from) return FM_OK;
  return copy ? fmi_copy_now(ctx, copy, from, bytes) : FM_ERROR_MEMORY;
}

static fm_status read_table(fm_context *ctx, const fm_rows_view *from, bool with_values,
                            fm_rows_view *copy) {
  const int64_t starts = from->count + !from->widths;
  *copy = (fm_rows_view){.count = from->count, .pitch = from->pitch, .width = from->width};
  FM_TRY(copy_to_host(ctx, from->starts, starts * (int64_t)sizeof *from->starts, &copy->starts));
  FM_TRY(
      copy_to_host(ctx, from->widths, from->count * (int64_t)sizeof *from->widths, &copy->widths));
  return copy_to_host(ctx, with_values ? from->values : NULL,
                      from->scalars * (int64_t)sizeof(int32_t), &copy->values);
}

static void clear_table(fm_rows_view *copy) {
  free((void *)copy->starts);
  free((void *)copy->widths);
  free(copy->values);
}

static fm_status check_row(const analysis *a, int64_t row) {
  const int32_t width = fm_row_width(a->shape, row);
  FM_REQUIRE(fm_row_width(a->columns, row) == width &&
                 (width == 0 || fm_row_start(a->columns, row) == fm_row_start(a->shape, row)),
             WHO ": row %" PRId64 " of columns is not laid out as that of values", row);
  for (int32_t j = 0; j < width; j++) {
    const int32_t column = FM_ROW(const int32_t, a->columns, row)[j];
    FM_REQUIRE((uint32_t)column < a->job->all_columns,
               WHO ": row %" PRId64 " has the column %d, outside [0, %u)", row, column,
               a->job->all_columns);
  }
  return FM_OK;
}

static bool reads_ghosts(const analysis *a, int64_t row, int64_t begin, int64_t end) {
  bool reads = false;
  for (int64_t j = begin; a->job->all_columns > a->job->own_columns && j < end; j++)
    reads |= FM_ROW(const uint32_t, a->columns, row)[j] >= a->job->own_columns;
  return reads;
}

static int64_t room_from(int64_t first) {
  return FMI_SPAN_SCALARS - first % FMI_SPAN_GRAIN;
}

static fm_status add_wide_row(analysis *a, int64_t row) {
  const int64_t start = fm_row_start(a->shape, row), width = fm_row_width(a->shape, row);
  fmi_wide_row wide = {(int32_t)row, (int32_t)a->pieces, 0};
  for (int64_t j = 0, count; j < width; j += count, wide.pieces++) {
    count = fmi_min(room_from(start + j), width - j);
    const fmi_row_span piece = {start + j, (int32_t)a->pieces++, 0, (int16_t)count};
    span_list *list = &a->spans[reads_ghosts(a, row, j, j + count)];
    FM_TRY(FMI_APPEND(list, &piece));
  }
  return FMI_APPEND(&a->wide, &wide);
}

/* A span ends before a row that does not follow the last, or that does not fit. */
static fm_status cut(analysis *a) {
  for (int64_t row = 0; row < a->shape.count;) {
    fmi_row_span span = {.first = fm_row_start(a->shape, row), .row = (int32_t)row};
    bool is_outer = false;
    for (; row < a->shape.count && span.rows < FMI_SPAN_ROWS; row++, span.rows++) {
      const int64_t width = fm_row_width(a->shape, row);
      const int64_t start = fm_row_start(a->shape, row) - span.first;
      if (start < span.scalars || start + width > room_from(span.first)) break;
      span.scalars = (int16_t)(start + width);
      is_outer |= reads_ghosts(a, row, 0, width);
    }
    FM_TRY(span.rows ? FMI_APPEND(&a->spans[is_outer], &span) : add_wide_row(a, row++));
  }
  return FM_OK;
}

static fm_status upload(fm_context *ctx, const void *list, int64_t bytes, const void *pointer) {
  void **copy = (void **)pointer;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, bytes, copy));
  return fmi_copy_now(ctx, *copy, list, bytes);
}

static fm_status analyse(fm_row_plan *plan, const fm_rows_view *columns, analysis *a) {
  fm_context *ctx = plan->ctx;
  fmi_span_job *job = &plan->all;
  FM_TRY(read_table(ctx, &job->values, false, &a->shape));
  if (columns) FM_TRY(read_table(ctx, columns, true, &a->columns));
  for (int64_t row = 0; columns && row < columns->count; row++) FM_TRY(check_row(a, row));
  FM_TRY(cut(a));
  plan->inner = a->spans[0].count;
  for (int k = 0; k < a->spans[1].count; k++) FM_TRY(FMI_APPEND(a->spans, &a->spans[1].at[k]));
  job->span_count = a->spans->count;
  job->wide_count = a->wide.count;
  FM_TRY(upload(ctx, a->spans->at, job->span_count * (int64_t)sizeof *job->spans, &job->spans));
  FM_TRY(upload(ctx, a->wide.at, job->wide_count * (int64_t)sizeof *job->wide, &job->wide));
  const int piece_bytes = fm_type_size(fm_compute_type(job->values.type));
  return fm_alloc(ctx, FM_SPACE_DEFAULT, a->pieces * piece_bytes, &job->pieces);
}

static fm_status check_table(fm_context *ctx, const char *name, const fm_rows_view *table) {
  FM_TRY(fmi_rows_view_check(WHO, table));
  FM_REQUIRE(table->count <= INT32_MAX, WHO ": %s has %" PRId64 " rows; the limit is 2^31 - 1",
             name, table->count);
  return fmi_context_require_reach(WHO, name, ctx,
                                   &(fm_view){.space = table->space, .device = table->device});
}

static fm_status check_columns(fm_context *ctx, const fm_rows_view *columns, int64_t rows,
                               int64_t own, int64_t ghosts) {
  FM_TRY(check_table(ctx, "columns", columns));
  FM_REQUIRE(columns->type == FM_I32 && columns->count == rows,
             WHO ": columns has %" PRId64 " rows of %s; it needs the values' %" PRId64 ", of i32",
             columns->count, fm_type_name(columns->type), rows);
  FM_REQUIRE(own >= 0 && ghosts >= 0 && ghosts <= INT32_MAX - own,
             WHO ": %" PRId64 " own and %" PRId64
                 " ghost columns; together they can be 0 to 2^31 - 1",
             own, ghosts);
  return FM_OK;
}

fm_status fm_row_plan_create(fm_context *ctx, fm_rows_view values, const fm_rows_view *columns,
                             int64_t own_columns, int64_t ghost_columns, fm_row_plan **plan) {
  FM_TRY(fmi_context_ready(WHO, ctx));
  FM_REQUIRE(plan, WHO ": plan is NULL");
  FM_TRY(check_table(ctx, "values", &values));
  FM_REQUIRE(fm_type_is_float(values.type), WHO ": values is %s; it takes floats",
             fm_type_name(values.type));
  if (columns) FM_TRY(check_columns(ctx, columns, values.count, own_columns, ghost_columns));
  fm_row_plan *made = fmi_calloc(1, sizeof *made);
  if (!made) return FM_ERROR_MEMORY;
  *made = (fm_row_plan){.ctx = ctx, .all.values = values, .has_columns = columns != NULL};
  if (columns) {
    made->all.columns = columns->values;
    made->all.own_columns = (uint32_t)own_columns;
    made->all.all_columns = (uint32_t)(own_columns + ghost_columns);
  }
  analysis a = {.job = &made->all};
  const fm_status status = analyse(made, columns, &a);
  clear_table(&a.shape);
  clear_table(&a.columns);
  free(a.spans[0].at);
  free(a.spans[1].at);
  free(a.wide.at);
  if (status == FM_OK)
    *plan = made;
  else
    fm_row_plan_destroy(made);
  return status;
}

void fm_row_plan_destroy(fm_row_plan *plan) {
  if (!plan) return;
  fm_free(plan->ctx, FM_SPACE_DEFAULT, (void *)plan->all.spans);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, (void *)plan->all.wide);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, plan->all.pieces);
  free(plan);
}

static fm_status check_vector(const char *who, const fm_row_plan *plan, const char *name,
                              const fm_view *vector, int64_t count) {
  const fm_type type = plan->all.values.type;
  FM_TRY(fmi_view_check(who, name, vector));
  FM_TRY(fmi_view_check_aligned(who, name, vector));
  FM_REQUIRE(vector->type == type && fm_view_count(vector) == count && fm_view_is_packed(*vector),
             "%s: %s is %s; it must be %" PRId64 " packed scalars of %s", who, name,
             fmi_view_text(vector).text, count, fm_type_name(type));
  return fmi_context_require_reach(who, name, plan->ctx, vector);
}

static fm_status check_result(const char *who, const fm_row_plan *plan, const fm_view *y) {
  FM_REQUIRE(plan, "%s: plan is NULL", who);
  FM_TRY(fmi_context_ready(who, plan->ctx));
  FM_TRY(fmi_view_check_writable(who, "y", y));
  return check_vector(who, plan, "y", y, plan->all.values.count);
}

static fm_status check_factor(const fm_row_plan *plan, const char *name, const fm_view *x,
                              int64_t count, const fm_view *y) {
  const char *who = "fm_rows_multiply";
  bool overlaps = false;
  FM_TRY(check_vector(who, plan, name, x, count));
  if (count && fm_view_count(y)) FM_TRY(fmi_overlap_views(who, y, x, &overlaps));
  FM_REQUIRE(!overlaps, "%s: y overlaps %s", who, name);
  return FM_OK;
}

fm_status fm_rows_multiply(fm_row_plan *plan, fm_view y, fm_view x, const fm_view *ghosts,
                           fm_exchange *pull) {
  FM_TRY(check_result(__func__, plan, &y));
  FM_REQUIRE(plan->has_columns, "fm_rows_multiply: the plan was made without columns");
  fmi_span_job inner = plan->all;
  const int64_t ghost_count = inner.all_columns - inner.own_columns;
  FM_TRY(check_factor(plan, "x", &x, inner.own_columns, &y));
  FM_REQUIRE(ghosts || ghost_count == 0, "fm_rows_multiply: ghosts is NULL");
  if (ghosts) FM_TRY(check_factor(plan, "ghosts", ghosts, ghost_count, &y));
  inner.op = FM_OP_SUM;
  inner.y = fm_view_at(&y, NULL);
  inner.x = fm_view_at(&x, NULL);
  inner.ghosts = ghosts ? fm_view_at(ghosts, NULL) : NULL;
  fmi_span_job outer = inner;
  inner.span_count = plan->inner;
  inner.wide_count = 0;
  outer.span_count -= plan->inner;
  if (outer.span_count) outer.spans += plan->inner;
  outer.reads_ghosts = true;
  if (pull) FM_TRY(fm_exchange_begin(pull));
  FM_TRY(plan->ctx->ops->reduce_rows(plan->ctx, &inner));
  if (pull) FM_TRY(fm_exchange_end(pull));
  return plan->ctx->ops->reduce_rows(plan->ctx, &outer);
}

fm_status fm_rows_reduce(fm_row_plan *plan, fm_view y, fm_op op) {
  FM_TRY(check_result(__func__, plan, &y));
  FM_REQUIRE(op >= FM_OP_SUM && op <= FM_OP_MAX,
             "fm_rows_reduce: op %d is not a sum, minimum or maximum", (int)op);
  fmi_span_job job = plan->all;
  job.columns = NULL;
  job.op = op;
  job.y = fm_view_at(&y, NULL);
  return plan->ctx->ops->reduce_rows(plan->ctx, &job);
}
