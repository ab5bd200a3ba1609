/* From a mask, and to and from a dense grid. The active cells travel as lists of points. */
#include "grid/box_search.h"
#include "grid/grid.h"
#include "sparse/delivery.h"
#include "view/view.h"

#include <string.h>

/* One call's work. It starts zeroed but for the first two members. */
typedef struct conversion {
  const fm_sparse *grid;
  const fm_grid *dense;
  fmi_dense_job job;
  int64_t cells; /* in the job's boxes */
  fm_field *points;
  fmi_uploads work;
} conversion;

static void clear_work(conversion *c) {
  fmi_uploads_clear(c->grid->ctx, &c->work);
  fm_free(c->grid->ctx, FM_SPACE_DEFAULT, (void *)c->job.search);
}

static fm_status launch(const conversion *c, const fm_element_kernel *kernel, int64_t count,
                        const fm_view *views, int view_count) {
  return fm_launch(c->grid->ctx, kernel, count, views, view_count, &c->job, sizeof c->job);
}

/* For each own cell of the dense grid, with one entry of both grids. */
static fm_status launch_on_entry(const conversion *c, const fm_element_kernel *kernel, int entry) {
  const fm_view views[] = {c->dense->field->views[entry], c->grid->store.field->views[entry]};
  return launch(c, kernel, c->cells, views, 2);
}

static fm_status set_boxes(conversion *c, const fmi_dense_box *boxes, int count) {
  c->job.view = c->grid->store.view;
  c->job.box_count = count;
  return fmi_uploads_add(c->grid->ctx, &c->work, boxes, count * (int64_t)sizeof *boxes,
                         &c->job.boxes);
}

static fm_status check_mask(const char *who, const fm_sparse *g, const int64_t *origin,
                            const fm_view *mask) {
  FM_REQUIRE(mask->ndim == g->store.view.ndim, "%s: mask is %s, but the grid has %d dimensions",
             who, fmi_view_text(mask).text, g->store.view.ndim);
  for (int axis = 0; axis < mask->ndim; axis++) {
    const int64_t first = origin ? origin[axis] : 0;
    FM_REQUIRE(first >= 0 && mask->extent[axis] <= g->decomposition->whole.end[axis] - first,
               "%s: %" PRId64 " cells from %" PRId64 " do not lie in the grid on axis %d", who,
               mask->extent[axis], first, axis);
  }
  return FM_OK;
}

/* The mask's cells as one list where the context computes. */
static fm_status flatten(conversion *c, fm_view mask, fm_view *flags) {
  fm_context *ctx = c->grid->ctx;
  const int64_t count = fm_view_count(&mask);
  const bool is_at_hand = mask.space == fm_context_space(ctx) && fmi_context_reaches(ctx, &mask);
  if (!is_at_hand || mask.tile.lanes || !fm_view_is_packed(mask) || !fmi_view_is_aligned(&mask))
    FM_TRY(fmi_work_copy(ctx, &c->work, &mask));
  return fm_view_wrap(ctx, FM_SPACE_DEFAULT, mask.data, mask.type, 1, &count, NULL, flags);
}

static fm_status read_mask(const char *who, conversion *c, const int64_t *origin, fm_view mask) {
  FM_TRY(fmi_sparse_ready(who, c->grid));
  FM_TRY(fmi_view_check(who, "mask", &mask));
  if (fm_view_count(&mask) == 0) return fmi_points_create(c->grid, 0, false, &c->points);
  FM_TRY(check_mask(who, c->grid, origin, &mask));
  fmi_dense_box box = {.extent = {1, 1, 1}};
  for (int axis = 0; axis < mask.ndim; axis++) {
    box.begin[axis] = origin ? origin[axis] : 0;
    box.extent[axis] = mask.extent[axis];
  }
  fm_view flags;
  FM_TRY(set_boxes(c, &box, 1));
  FM_TRY(flatten(c, mask, &flags));
  FM_TRY(fmi_points_choose(c->grid, flags, false, &c->points));
  c->job.ids = fmi_points_ids(c->points);
  return launch(c, &fmi_identify_dense_cell, c->points->count, NULL, 0);
}

fm_status fm_sparse_insert_mask(fm_sparse *grid, const int64_t *origin, fm_view mask) {
  FM_REQUIRE(grid, "fm_sparse_insert_mask: grid is NULL");
  conversion c = {.grid = grid};
  fm_status status = read_mask(__func__, &c, origin, mask);
  clear_work(&c);
  status = fmi_points_route(__func__, grid, status, &c.points);
  return fmi_points_buffer(grid, status, c.points);
}

static fm_status check_grids(const char *who, const fm_sparse *g, const fm_grid *dense) {
  FM_TRY(fmi_sparse_ready(who, g));
  FM_REQUIRE(dense, "%s: dense is NULL", who);
  const fmi_geometry *d = dense->geometry;
  FM_REQUIRE(d->ctx == g->ctx && d->comm == g->comm && d->info.ndim == g->store.view.ndim &&
                 !memcmp(&d->decomposition->whole, &g->decomposition->whole, sizeof(fm_box)),
             "%s: the grids differ in their context, ranks or shape", who);
  return fmi_layout_check_same_entries(who, &dense->field->layout, &g->store.field->layout);
}

static fm_status list_patches(conversion *c) {
  const fmi_geometry *d = c->dense->geometry;
  fmi_dense_box *boxes = fmi_calloc((size_t)d->patches.count, sizeof *boxes);
  if (!boxes) return FM_ERROR_MEMORY;
  for (int k = 0; k < d->patches.count; k++) {
    const fm_box owned = d->patches.at[k].owned;
    boxes[k].first_number = c->cells;
    boxes[k].first_element = fmi_geometry_element(d, k, owned);
    FMI_EACH_AXIS(axis) {
      boxes[k].begin[axis] = owned.begin[axis];
      boxes[k].extent[axis] = owned.end[axis] - owned.begin[axis];
      boxes[k].pitch[axis] = d->places[k].pitch[axis];
    }
    c->cells += fmi_box_cells(owned);
  }
  const fm_status status = set_boxes(c, boxes, d->patches.count);
  free(boxes);
  return status;
}

static fm_status build_search(conversion *c) {
  const fmi_geometry *d = c->dense->geometry;
  fm_box_node *leaves = fmi_calloc((size_t)d->patches.count, sizeof *leaves);
  if (!leaves) return FM_ERROR_MEMORY;
  for (int k = 0; k < d->patches.count; k++) leaves[k] = fmi_box_leaf(d->patches.at[k].owned, k);
  const fm_status status =
      fmi_box_search_build(d->ctx, leaves, d->patches.count, (fm_box_node **)&c->job.search);
  free(leaves);
  return status;
}

/* It allocates nothing. */
static fm_status write_patches(conversion *c) {
  const int64_t count = c->points->count;
  c->job.ids = fmi_points_ids(c->points);
  FM_TRY(launch(c, &fmi_locate_dense_cell, count, NULL, 0));
  for (int k = 0; k < fmi_sparse_entries(c->grid); k++) {
    const fm_view views[] = {c->dense->field->views[k], fmi_points_values(c->points, k)};
    FM_TRY(launch_on_entry(c, &fmi_blank_dense_cell, k));
    FM_TRY(launch(c, &fmi_write_dense_cell, count, views, 2));
  }
  return fm_context_sync(c->grid->ctx);
}

fm_status fm_sparse_to_grid(fm_grid *dense, const fm_sparse *grid) {
  FM_REQUIRE(grid, "fm_sparse_to_grid: grid is NULL");
  FM_TRY(fmi_comm_agree(grid->comm, check_grids(__func__, grid, dense)));
  conversion c = {.grid = grid, .dense = dense};
  fm_status status = list_patches(&c);
  if (status == FM_OK) status = build_search(&c);
  if (status == FM_OK) status = fmi_points_export(grid, &c.points);
  const fm_decomposition *owners = dense->geometry->decomposition;
  status = fmi_agreed(status, fmi_points_route_once(__func__, grid, owners, status, &c.points));
  if (status == FM_OK) status = fmi_comm_agree(grid->comm, write_patches(&c));
  fm_field_destroy(c.points);
  clear_work(&c);
  return status;
}

static fm_status flag_cells(conversion *c, int mask, fm_view *flags) {
  FM_TRY(fmi_work_list(c->grid->ctx, &c->work, FM_U8, c->cells, flags));
  c->job.flags = flags->data;
  c->job.compares = mask < 0;
  c->job.is_first = true;
  for (int k = 0; k < fmi_sparse_entries(c->grid); k++) {
    if (mask >= 0 && k != mask) continue;
    FM_TRY(launch_on_entry(c, &fmi_flag_dense_cell, k));
    c->job.is_first = false;
  }
  return FM_OK;
}

static fm_status read_patches(const char *who, conversion *c, int mask) {
  const fm_entry *info = fm_field_entry_info(c->grid->store.field, mask);
  FM_REQUIRE(mask == -1 || (info && info->rows * info->columns == 1),
             "%s: mask is %d; it must be a scalar entry, or -1", who, mask);
  FM_TRY(check_grids(who, c->grid, c->dense));
  fm_view flags, elements;
  FM_TRY(list_patches(c));
  FM_TRY(flag_cells(c, mask, &flags));
  FM_TRY(fmi_points_choose(c->grid, flags, true, &c->points));
  FM_TRY(fmi_work_list(c->grid->ctx, &c->work, FM_I64, c->points->count, &elements));
  c->job.ids = fmi_points_ids(c->points);
  c->job.elements = elements.data;
  FM_TRY(launch(c, &fmi_identify_dense_cell, c->points->count, NULL, 0));
  return fmi_points_gather(c->points, c->dense->field, elements);
}

fm_status fm_sparse_from_grid(fm_sparse *grid, const fm_grid *dense, int mask) {
  FM_REQUIRE(grid, "fm_sparse_from_grid: grid is NULL");
  conversion c = {.grid = grid, .dense = dense};
  fm_status status = read_patches(__func__, &c, mask);
  clear_work(&c);
  status = fmi_points_route_once(__func__, grid, grid->decomposition, status, &c.points);
  return fmi_points_buffer(grid, status, c.points);
}
