/* Reductions over all ranks. Each rank reduces its own cells, and then all reduce the same list of
 * those totals, so that all get the same bits. */
#include "view/reduce.h"

#include "core/context.h"
#include "core/hash.h"
#include "exchange/comm.h"
#include "grid/grid.h"
#include "view/view.h"

#include <string.h>

typedef struct reduction {
  fmi_grid_entry a, b;
  fm_box box;
  fm_op op;
  int64_t results;
  fm_view *views;    /* of `a` on each patch, and then of `b` */
  fm_scalar *totals; /* this rank's, then all ranks', then the overall ones */
} reduction;

static fm_view view_of(fmi_grid_entry o, const fm_grid_cursor *at, int64_t component) {
  fm_view view = fmi_grid_view(o.grid, at->patch, &o.grid->field->views[o.entry], at->cells);
  return component < 0 ? view : fmi_view_component(view, component);
}

/* Makes one view of each run of like views at one distance, which saves a launch for each. */
static int stack(fm_view *views, int count) {
  int kept = 0;
  for (int k = 0; k < count; k++) {
    fm_view next = views[k], *last = &views[kept ? kept - 1 : 0];
    int axis = next.ndim++;
    int64_t distance = (char *)next.data - (char *)last->data;
    next.extent[axis] = 1;
    bool is_alike = kept && next.tile.first == last->tile.first &&
                    !memcmp(next.extent, last->extent, (size_t)axis * sizeof distance) &&
                    !memcmp(next.stride, last->stride, (size_t)axis * sizeof distance);
    if (is_alike && last->extent[axis] == 1) last->stride[axis] = distance;
    if (is_alike && distance == last->extent[axis] * last->stride[axis])
      last->extent[axis]++;
    else
      views[kept++] = next;
  }
  return kept;
}

static fm_view on_host(void *data, fm_type type, int64_t count, int64_t stride) {
  return (fm_view){.data = data,
                   .type = type,
                   .space = FM_SPACE_HOST,
                   .ndim = 1,
                   .extent = {count},
                   .stride = {stride * (int64_t)sizeof(fm_scalar)}};
}

static fm_status reduce_own(const char *who, reduction *r, const fm_view *result) {
  const fmi_geometry *g = r->a.grid->geometry;
  const fm_entry *entry = fm_field_entry_info(r->a.grid->field, r->a.entry);
  FM_TRY(fmi_context_ready(who, g->ctx));
  FM_TRY(fmi_view_check_writable(who, "result", result));
  FM_REQUIRE(r->op >= FM_OP_SUM && r->op <= FM_OP_MAX, "%s: op %d is not a sum, minimum or maximum",
             who, (int)r->op);
  r->results = fm_view_count(result);
  FM_REQUIRE(r->results == 1 || r->results == (int64_t)entry->rows * entry->columns,
             "%s: result is %s; it must have one element, or the entry's %d", who,
             fmi_view_text(result).text, entry->rows * entry->columns);
  r->views = fmi_calloc(2 * (size_t)g->patches.count, sizeof *r->views);
  r->totals = fmi_calloc((size_t)(r->results * (fm_comm_size(g->comm) + 2)), sizeof *r->totals);
  if (!r->views || !r->totals) return FM_ERROR_MEMORY;
  fm_view *others = r->b.grid ? r->views + g->patches.count : NULL;
  for (int64_t k = 0; k < r->results; k++) {
    int count = 0;
    for (fm_grid_cursor at = {.box = r->box}; fm_grid_next(r->a.grid, &at); count++) {
      r->views[count] = view_of(r->a, &at, r->results > 1 ? k : -1);
      if (others) others[count] = view_of(r->b, &at, r->results > 1 ? k : -1);
    }
    if (!others) count = stack(r->views, count);
    fm_view total = on_host(&r->totals[k], fm_sum_type(entry->type), 1, 1);
    FM_TRY(fmi_reduce(g->ctx, &total, entry->type, r->views, others, count, r->op, NULL));
  }
  return FM_OK;
}

static fm_status reduce_ranks(const reduction *r, const fm_view *result) {
  const fmi_geometry *g = r->a.grid->geometry;
  fm_type type = fm_sum_type(fm_field_entry_info(r->a.grid->field, r->a.entry)->type);
  fm_scalar *all = r->totals + r->results, *overall = all + r->results * fm_comm_size(g->comm);
  FM_TRY(fmi_comm_gather(g->comm, r->totals, all, (int)r->results * (int)sizeof *all));
  fm_view from = on_host(overall, type, r->results, 1);
  fm_context *host;
  FM_TRY(fmi_context_for(g->ctx, &from, &host));
  for (int64_t k = 0; k < r->results; k++)
    FM_TRY(fm_reduce(host, on_host(&overall[k], type, 1, 1),
                     on_host(&all[k], type, fm_comm_size(g->comm), r->results), r->op));
  FM_TRY(fm_view_reshape(from, result->ndim, result->extent, &from));
  FM_TRY(fm_convert(g->ctx, *result, from));
  return fm_context_sync(g->ctx);
}

static fm_status reduce(const char *who, const fm_view *result, reduction r, const fm_box *box,
                        fm_status status) {
  const fmi_geometry *g = r.a.grid->geometry;
  r.box = box ? fmi_box_of(*box, g->info.ndim) : g->decomposition->whole;
  if (status == FM_OK) status = reduce_own(who, &r, result);
  int64_t facts[] = {r.results, r.op, r.a.entry, r.b.entry};
  status = fmi_comm_require_same(who, g->comm, status,
                                 fmi_hash(fmi_hash(0, facts, sizeof facts), &r.box, sizeof r.box));
  if (status == FM_OK) status = fmi_comm_agree(g->comm, reduce_ranks(&r, result));
  free(r.views);
  free(r.totals);
  return status;
}

fm_status fm_grid_reduce(fm_view result, const fm_grid *grid, int entry, const fm_box *box,
                         fm_op op) {
  FM_REQUIRE(grid, "fm_grid_reduce: grid is NULL");
  return reduce(__func__, &result, (reduction){.a = {grid, entry}, .op = op}, box,
                fmi_grid_check_entry(__func__, grid, entry));
}

fm_status fm_grid_dot(fm_view result, const fm_grid *a, int a_entry, const fm_grid *b, int b_entry,
                      const fm_box *box) {
  FM_REQUIRE(a, "fm_grid_dot: a is NULL");
  return reduce(__func__, &result,
                (reduction){.a = {a, a_entry}, .b = {b, b_entry}, .op = FM_OP_SUM}, box,
                fmi_grid_check_pair(__func__, a, a_entry, b, b_entry));
}
