#include "particles/ghost_cells.h"

#include "sort/sort.h"

typedef struct region {
  int rank;   /* of the other end, which may be this one */
  int64_t to; /* the number of the patch with the ghosts */
  fm_box ghosts;
  fmi_ghost_box own;
} region;

typedef struct walk {
  const fmi_geometry *geometry;
  bool sends;
  int patch;
  FMI_LIST(region) regions;
} walk;

static fm_status add_region(void *user, const fm_ghost_region *r) {
  walk *w = user;
  const fmi_geometry *g = w->geometry;
  const fm_box box = w->sends ? r->source : r->ghosts;
  region added = {w->sends ? r->to.rank : r->from.rank, r->to.number, r->ghosts,
                  .own.element = fmi_geometry_element(g, w->patch, box)};
  FMI_EACH_AXIS(axis) {
    const int64_t periods = (r->ghosts.begin[axis] - r->source.begin[axis]) / g->info.shape[axis];
    added.own.pitch[axis] = g->places[w->patch].pitch[axis];
    added.own.extent[axis] = box.end[axis] - box.begin[axis];
    added.own.shift[axis] = (double)periods * (g->high[axis] - g->info.low[axis]);
  }
  return FMI_APPEND(&w->regions, &added);
}

/* No two regions of a patch begin at the same ghost. */
static int in_message_order(const void *left, const void *right) {
  const region *a = left, *b = right;
  int order = a->rank != b->rank ? fmi_compare(a->rank, b->rank) : fmi_compare(a->to, b->to);
  for (int axis = 0; order == 0 && axis < FM_MAX_GRID_DIMS; axis++)
    order = fmi_compare(a->ghosts.begin[axis], b->ghosts.begin[axis]);
  return order;
}

static fm_status list_regions(walk *w) {
  const fmi_geometry *g = w->geometry;
  for (w->patch = 0; w->patch < g->patches.count; w->patch++)
    FM_TRY((w->sends ? fm_decomposition_each_outgoing : fm_decomposition_each_incoming)(
        g->decomposition, g->patches.at[w->patch].number, FM_GHOST_ALL, add_region, w));
  if (w->regions.count)
    qsort(w->regions.at, (size_t)w->regions.count, sizeof(region), in_message_order);
  return FM_OK;
}

static fm_status number_cells(const walk *w, fmi_ghost_list *list) {
  const int ranks = fm_comm_size(w->geometry->comm);
  list->box_count = w->regions.count;
  list->rank_starts = fmi_calloc((size_t)ranks + 1, sizeof *list->rank_starts);
  if (!list->rank_starts) return FM_ERROR_MEMORY;
  fmi_ghost_box *boxes = fmi_calloc((size_t)list->box_count, sizeof *boxes);
  if (!boxes) return FM_ERROR_MEMORY;
  for (int k = 0; k < list->box_count; k++) {
    const region *r = &w->regions.at[k];
    boxes[k] = r->own;
    boxes[k].first = list->cells;
    list->cells += fmi_box_cells(r->ghosts);
    list->rank_starts[r->rank + 1] += fmi_box_cells(r->ghosts);
  }
  for (int rank = 0; rank < ranks; rank++) list->rank_starts[rank + 1] += list->rank_starts[rank];
  const fm_status status = fmi_upload(
      w->geometry->ctx, boxes, list->box_count * (int64_t)sizeof *boxes, (void **)&list->boxes);
  free(boxes);
  return status;
}

static fm_status init_list(const fmi_geometry *g, bool sends, fmi_ghost_list *list) {
  static const fm_entry count = {.name = "count", .type = FM_I32};
  walk w = {.geometry = g, .sends = sends};
  fm_status status = list_regions(&w);
  if (status == FM_OK) status = number_cells(&w, list);
  free(w.regions.at);
  FM_TRY(status);
  FM_TRY(fm_field_create(g->ctx, &count, 1, fmi_grid_layout(NULL), &list->counts));
  FM_TRY(fm_field_resize(list->counts, list->cells));
  return fmi_list_create(g->ctx, FM_I64, list->cells + 1, &list->firsts);
}

static fm_status init(const fmi_geometry *g, fmi_ghost_cells *c) {
  const int64_t bounds = fm_comm_size(g->comm) + 1;
  FM_TRY(init_list(g, true, &c->sent));
  FM_TRY(init_list(g, false, &c->received));
  c->host_rank_firsts = fmi_calloc((size_t)bounds, sizeof *c->host_rank_firsts);
  if (!c->host_rank_firsts) return FM_ERROR_MEMORY;
  FM_TRY(fmi_list_create(g->ctx, FM_I64, bounds, &c->rank_firsts));
  FM_TRY(fmi_list_create(g->ctx, FM_I64, bounds, &c->rank_starts));
  return fmi_copy_now(g->ctx, c->rank_starts.data, c->sent.rank_starts,
                      fmi_view_bytes(&c->rank_starts));
}

fm_status fmi_ghost_cells_create(const fmi_geometry *g, fmi_ghost_cells **cells) {
  fmi_ghost_cells *made = fmi_calloc(1, sizeof *made);
  const fm_status status = made ? init(g, made) : FM_ERROR_MEMORY;
  if (status == FM_OK)
    *cells = made;
  else
    fmi_ghost_cells_destroy(g->ctx, made);
  return status;
}

static void clear_list(fm_context *ctx, fmi_ghost_list *list) {
  fm_free(ctx, FM_SPACE_DEFAULT, list->boxes);
  fm_free(ctx, FM_SPACE_DEFAULT, list->firsts.data);
  fm_field_destroy(list->counts);
  free(list->rank_starts);
}

void fmi_ghost_cells_destroy(fm_context *ctx, fmi_ghost_cells *cells) {
  if (!cells) return;
  clear_list(ctx, &cells->sent);
  clear_list(ctx, &cells->received);
  fm_free(ctx, FM_SPACE_DEFAULT, cells->rank_starts.data);
  fm_free(ctx, FM_SPACE_DEFAULT, cells->rank_firsts.data);
  fm_free(ctx, FM_SPACE_DEFAULT, cells->ranges);
  free(cells->host_rank_firsts);
  free(cells);
}
