/* Rebalancing. Each box is halved where that shares its active blocks among its ranks most evenly,
 * and the blocks move through the host. */
#include "sparse/points.h"

#include <string.h>

/* A cut is looked for among this many planes, which bounds each reduction. */
enum { MOST_PLANES = 4096 };

typedef struct place {
  int64_t at[FM_MAX_GRID_DIMS];
} place;

typedef struct bisection {
  const fm_sparse *grid;
  fm_box *boxes; /* in blocks */
  int *owners, count;
  int64_t (*blocks)[MOST_PLANES];
} bisection;

/* Collective. Cuts `box` down to all ranks' places in it. */
static fm_status bound(const bisection *b, const place *places, int64_t count, fm_box *box) {
  FMI_EACH_AXIS(axis) {
    int64_t low = INT64_MIN, high = 0;
    for (int64_t k = 0; k < count; k++) {
      low = fmi_max(low, -places[k].at[axis]);
      high = fmi_max(high, places[k].at[axis] + 1);
    }
    FM_TRY(fmi_comm_max(b->grid->comm, &low));
    FM_TRY(fmi_comm_max(b->grid->comm, &high));
    box->begin[axis] = high ? -low : 0;
    box->end[axis] = high;
  }
  return FM_OK;
}

/* The longest axis has the least surface to cut, so another must be better by a hundredth to win.
 */
static fm_status choose_cut(const bisection *b, const place *places, int64_t count, double share,
                            int *best_axis, int64_t *best) {
  fm_box box;
  int64_t step[FM_MAX_GRID_DIMS], longest = 0, total = 0;
  FM_TRY(bound(b, places, count, &box));
  memset(b->blocks, 0, FM_MAX_GRID_DIMS * sizeof *b->blocks);
  FMI_EACH_AXIS(axis) {
    step[axis] = fmi_max(fmi_ceil_div(box.end[axis] - box.begin[axis], MOST_PLANES), 1);
    longest = fmi_max(longest, box.end[axis] - box.begin[axis]);
    for (int64_t k = 0; k < count; k++)
      b->blocks[axis][(places[k].at[axis] - box.begin[axis]) / step[axis]]++;
  }
  FM_TRY(fmi_comm_sum(b->grid->comm, *b->blocks, FM_MAX_GRID_DIMS * MOST_PLANES));
  for (int plane = 0; plane < MOST_PLANES; plane++) total += b->blocks[0][plane];
  double least = INFINITY;
  FMI_EACH_AXIS(axis)
  for (int64_t plane = 0, below = 0, cut;
       (cut = box.begin[axis] + (plane + 1) * step[axis]) < box.end[axis]; plane++) {
    below += b->blocks[axis][plane];
    double error = fabs((double)below / (double)total - share) +
                   (box.end[axis] - box.begin[axis] < longest ? 0.01 : 0);
    if (error >= least) continue;
    least = error;
    *best_axis = axis;
    *best = cut;
  }
  return FM_OK;
}

static fm_status bisect(bisection *b, fm_box box, int first_rank, int ranks, place *places,
                        int64_t count) {
  int axis = -1, low_ranks = ranks / 2;
  int64_t cut = 0, below = 0;
  if (ranks > 1) FM_TRY(choose_cut(b, places, count, (double)low_ranks / ranks, &axis, &cut));
  if (axis < 0) {
    b->boxes[b->count] = box;
    b->owners[b->count++] = first_rank;
    return FM_OK;
  }
  for (int64_t k = 0; k < count; k++) {
    place kept = places[k];
    if (kept.at[axis] >= cut) continue;
    places[k] = places[below];
    places[below++] = kept;
  }
  fm_box low = box, high = box;
  low.end[axis] = high.begin[axis] = cut;
  FM_TRY(bisect(b, low, first_rank, low_ranks, places, below));
  return bisect(b, high, first_rank + low_ranks, ranks - low_ranks, places + below, count - below);
}

static fm_status cut_anew(const fm_sparse *g, const fmi_points *blocks, fm_status status,
                          fm_decomposition **made) {
  const fm_sparse_view *view = &g->store.view;
  const int ranks = fm_comm_size(g->comm);
  bisection b = {g, fmi_calloc((size_t)ranks, sizeof(fm_box)),
                 fmi_calloc((size_t)ranks, sizeof(int)), 0,
                 fmi_calloc(FM_MAX_GRID_DIMS, sizeof *b.blocks)};
  place *places = fmi_calloc((size_t)blocks->count, sizeof *places);
  bool has_memory = b.boxes && b.owners && b.blocks && places;
  fm_decomposition_options options = {0};
  fm_box whole = g->decomposition->whole;
  for (int64_t k = 0; places && k < blocks->count; k++)
    fmi_sparse_index(view, *fmi_point(blocks, k), places[k].at);
  for (int axis = 0; axis < view->ndim; axis++) {
    for (int64_t k = 0; places && k < blocks->count; k++) places[k].at[axis] >>= view->shift[2];
    whole.end[axis] = fmi_ceil_div(whole.end[axis], INT64_C(1) << view->shift[2]);
    options.ghost[axis] = g->decomposition->ghost[axis];
    options.periodic[axis] = g->decomposition->periodic[axis];
  }
  status = fmi_comm_agree(g->comm, status != FM_OK || has_memory ? status : FM_ERROR_MEMORY);
  if (status == FM_OK && has_memory && !fmi_box_is_empty(whole))
    status = bisect(&b, whole, 0, ranks, places, blocks->count);
  if (status == FM_OK)
    status = fmi_sparse_cut(view, ranks, options, b.boxes, b.owners, b.count, made);
  free(b.boxes);
  free(b.owners);
  free(b.blocks);
  free(places);
  return status;
}

/* A block travels as the id of its first cell, its mask, and each entry's values. */
static int64_t move_block(const fm_sparse *g, const fmi_mirror *m, int64_t block, char *item,
                          bool reads) {
  int64_t at = sizeof(int64_t);
  for (int k = -1; k < fmi_sparse_entries(g); k++) {
    int64_t bytes = k < 0 ? g->store.view.words * (int64_t)sizeof(uint32_t)
                          : fmi_entry_bytes(&g->store.field->layout.entry[k]) << g->store.view.bits;
    char *kept = item ? (k < 0 ? (char *)m->view.own : m->values[k]) + block * bytes : NULL;
    if (item) memcpy(reads ? item + at : kept, reads ? kept : item + at, (size_t)bytes);
    at += fmi_round_up(bytes, sizeof(int64_t));
  }
  return at;
}

static fm_status list_blocks(const fm_sparse *g, fmi_points *blocks) {
  fmi_mirror m;
  FM_TRY(fmi_sparse_ready("fm_sparse_rebalance", g));
  FM_REQUIRE(!g->buffer.batches.count,
             "fm_sparse_rebalance: inserts are buffered; call fm_sparse_flush first");
  fm_status status = fmi_mirror_read(g, true, &m);
  for (int64_t block = 1; status == FM_OK && block < m.view.slots; block++) {
    uint32_t any = 0;
    for (int word = 0; word < m.view.words; word++) any |= m.view.own[block * m.view.words + word];
    int64_t *item = any ? fmi_points_add(blocks, NULL) : NULL;
    if (any && !item) status = FM_ERROR_MEMORY;
    if (item) *item = m.view.keys[block] << m.view.bits;
    if (item) move_block(g, &m, block, (char *)item, true);
  }
  fmi_mirror_clear(&m);
  return status;
}

/* Slot 0, and what were ghosts within a block, get the background. */
static fm_status store_blocks(const fm_sparse *g, fmi_points *blocks, fmi_store *store) {
  fmi_mirror m = {0};
  fm_status status = fmi_points_sort(blocks);
  if (status == FM_OK) status = fmi_store_create(g, blocks->count + 1, store);
  if (status == FM_OK) status = fmi_mirror_create(g, blocks->count + 1, true, &m);
  for (int64_t block = 0; status == FM_OK && block <= blocks->count; block++) {
    ((int64_t *)m.view.keys)[block] = block ? *fmi_point(blocks, block - 1) >> m.view.bits : -1;
    if (block) move_block(g, &m, block, (char *)fmi_point(blocks, block - 1), false);
    memcpy((uint32_t *)m.view.present + block * m.view.words, m.view.own + block * m.view.words,
           (size_t)m.view.words * sizeof(uint32_t));
    for (int k = 0; k < fmi_sparse_entries(g); k++) {
      int64_t bytes = fmi_entry_bytes(&g->store.field->layout.entry[k]);
      for (int64_t element = block << m.view.bits; element < (block + 1) << m.view.bits; element++)
        if (!fm_sparse_mask_has(&m.view, m.view.own, element))
          memcpy(m.values[k] + element * bytes, g->background + g->entry_offset[k], (size_t)bytes);
    }
  }
  if (status == FM_OK) status = fmi_mirror_write(g, &m, store);
  fmi_mirror_clear(&m);
  return status;
}

fm_status fm_sparse_rebalance(fm_sparse *grid) {
  FM_REQUIRE(grid, "fm_sparse_rebalance: grid is NULL");
  fmi_points blocks = {.bytes = move_block(grid, NULL, 0, NULL, true)};
  fm_decomposition *made = NULL;
  fmi_store store = {0};
  fm_status status = list_blocks(grid, &blocks);
  status = cut_anew(grid, &blocks, status, &made);
  status = fmi_points_route(grid, made, status, &blocks);
  if (status == FM_OK) status = fmi_comm_agree(grid->comm, store_blocks(grid, &blocks, &store));
  if (status == FM_OK) status = fmi_store_adopt(grid, &store);
  fm_decomposition_destroy(status == FM_OK ? grid->decomposition : made);
  if (status == FM_OK) grid->decomposition = made;
  fmi_store_clear(grid, &store);
  free(blocks.at);
  return status;
}
