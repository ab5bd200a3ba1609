/* Rebalancing. Blocks that change their rank travel whole, and a new store is built from those that
 * arrive and those that stay. */
#include "grid/box_search.h"
#include "sparse/bisection.h"
#include "sparse/delivery.h"

#include <fieldmark/sort.h>

#define WHO "fm_sparse_rebalance"

typedef struct rebalance {
  fm_sparse *grid;
  fm_decomposition *decomposition;
  fm_box_node *owners;
  fmi_move_job job;
  fm_field *staying, *leaving, *pieces;
  fmi_store next;
  fmi_uploads work;
} rebalance;

static fm_status launch(const rebalance *r, const fm_element_kernel *kernel, int64_t count,
                        const fm_view *views, int view_count) {
  return fm_launch(r->grid->ctx, kernel, count, views, view_count, &r->job, sizeof r->job);
}

/* With the pieces' keys and masks as the slots. */
static fm_status launch_on_labels(const rebalance *r, const fm_element_kernel *kernel,
                                  int64_t count) {
  return launch(r, kernel, count, r->pieces->views, FMI_PIECE_VALUES);
}

/* For each cell of some blocks, one entry after another. */
static fm_status launch_on_values(const rebalance *r, const fm_element_kernel *kernel,
                                  int64_t blocks) {
  const fm_field *old = r->grid->store.field, *next = r->next.field ? r->next.field : old;
  for (int k = 0; k < fmi_sparse_entries(r->grid); k++) {
    const fm_view views[] = {r->pieces->views[FMI_PIECE_VALUES + k], old->views[k], next->views[k]};
    FM_TRY(launch(r, kernel, blocks << r->job.old.bits, views, 3));
  }
  return FM_OK;
}

static fm_status place_blocks(rebalance *r, fmi_place **places) {
  const fm_sparse *g = r->grid;
  FM_TRY(fmi_sparse_ready(WHO, g));
  FM_REQUIRE(!g->buffer.batches.count, WHO ": inserts are buffered; call fm_sparse_flush first");
  const int64_t blocks = g->store.view.slots;
  FM_TRY(fmi_uploads_add(g->ctx, &r->work, NULL, blocks * (int64_t)sizeof **places, places));
  const fmi_cut_job job = {.view = g->store.view, .places = *places};
  r->job.places = *places;
  return fm_launch(g->ctx, &fmi_place_block, blocks, NULL, 0, &job, sizeof job);
}

static fm_status list_staying_and_leaving(rebalance *r) {
  const fm_sparse *g = r->grid;
  const int64_t blocks = g->store.view.slots;
  fm_view stays, leaves;
  FM_TRY(fmi_owner_search_build(g->ctx, r->decomposition, &r->owners));
  FM_TRY(fmi_work_list(g->ctx, &r->work, FM_U8, blocks, &stays));
  FM_TRY(fmi_work_list(g->ctx, &r->work, FM_U8, blocks, &leaves));
  r->job.owners = r->owners;
  r->job.stays = stays.data;
  r->job.leaves = leaves.data;
  FM_TRY(launch(r, &fmi_judge_block, blocks, NULL, 0));
  FM_TRY(fmi_points_choose(g, stays, false, &r->staying));
  FM_TRY(fmi_points_choose(g, leaves, false, &r->leaving));
  r->job.staying = fmi_points_ids(r->staying);
  r->job.staying_count = r->staying->count;
  r->job.leaving = fmi_points_ids(r->leaving);
  return FM_OK;
}

static int32_t choose_piece_bits(const fm_sparse *g) {
  const fmi_layout *layout = &g->store.field->layout;
  int32_t bits = g->store.view.bits;
  for (const fm_entry *entry = layout->entry; entry < layout->entry + layout->count; entry++)
    while ((int64_t)entry->rows * entry->columns << bits > FMI_MOST_COMPONENTS) bits--;
  return bits;
}

static fm_status create_pieces(rebalance *r, int64_t count) {
  const fmi_layout *layout = &r->grid->store.field->layout;
  fm_entry entries[FMI_PIECE_VALUES + FM_MAX_SLOTS] = {
      [FMI_PIECE_KEY] = {.type = FM_I64},
      [FMI_PIECE_MASK] = {.type = FM_U32, .rows = r->job.old.words}};
  for (int k = 0; k < layout->count; k++) {
    const fm_entry *entry = &layout->entry[k];
    entries[FMI_PIECE_VALUES + k] =
        (fm_entry){.type = entry->type, .rows = entry->rows * entry->columns << r->job.piece_bits};
  }
  return fmi_work_field(r->grid->ctx, entries, FMI_PIECE_VALUES + layout->count, FM_LAYOUT_AOS,
                        count, &r->pieces);
}

static fm_status pack_leaving(rebalance *r, fm_view *ranks) {
  const int64_t pieces = r->leaving->count << (r->job.old.bits - r->job.piece_bits);
  FM_TRY(create_pieces(r, pieces));
  FM_TRY(fmi_work_list(r->grid->ctx, &r->work, FM_I32, pieces, ranks));
  r->job.piece_ranks = ranks->data;
  FM_TRY(launch_on_labels(r, &fmi_label_piece, pieces));
  return launch_on_values(r, &fmi_pack_cell, r->leaving->count);
}

/* Gives the next store its keys, and each of its blocks a source. */
static fm_status sort_sources(rebalance *r, int64_t blocks) {
  fm_context *ctx = r->grid->ctx;
  const fm_sort_options options = {.size = sizeof options, .key_bits = r->grid->key_bits};
  fm_view keys, sorted, sources;
  FM_TRY(fmi_work_list(ctx, &r->work, FM_I64, blocks, &keys));
  FM_TRY(fmi_work_list(ctx, &r->work, FM_I64, blocks, &sources));
  FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, (int64_t *)r->next.view.keys + 1, FM_I64, 1, &blocks,
                      NULL, &sorted));
  r->job.source_keys = keys.data;
  r->job.sources = sources.data;
  FM_TRY(launch_on_labels(r, &fmi_list_source_key, blocks));
  return fm_sort(ctx, &sorted, &sources, keys, &options);
}

static fm_status build_store(rebalance *r) {
  const int64_t arrived = r->pieces->count >> (r->job.old.bits - r->job.piece_bits);
  const int64_t blocks = r->staying->count + arrived;
  FM_TRY(fmi_store_create(r->grid, blocks + 1, &r->next));
  r->job.next = r->next.view;
  FM_TRY(sort_sources(r, blocks));
  FM_TRY(launch_on_labels(r, &fmi_move_mask, (blocks + 1) * r->job.old.words));
  FM_TRY(launch_on_values(r, &fmi_move_cell, blocks + 1));
  return fm_context_sync(r->grid->ctx);
}

/* Leaves the old store, patches and search in place of the new. */
static fm_status commit(rebalance *r) {
  fm_sparse *g = r->grid;
  FM_TRY(fmi_store_adopt(g, &r->next));
  fm_decomposition *decomposition = g->decomposition;
  fm_box_node *owners = g->owners;
  g->decomposition = r->decomposition;
  g->owners = r->owners;
  r->decomposition = decomposition;
  r->owners = owners;
  return FM_OK;
}

static void clear(rebalance *r) {
  fm_context *ctx = r->grid->ctx;
  fmi_uploads_clear(ctx, &r->work);
  fmi_store_clear(r->grid, &r->next);
  fm_field_destroy(r->staying);
  fm_field_destroy(r->leaving);
  fm_field_destroy(r->pieces);
  fm_free(ctx, FM_SPACE_DEFAULT, r->owners);
  fm_decomposition_destroy(r->decomposition);
}

fm_status fm_sparse_rebalance(fm_sparse *grid) {
  FM_REQUIRE(grid, WHO ": grid is NULL");
  rebalance r = {.grid = grid,
                 .job = {.old = grid->store.view,
                         .rank = fm_comm_rank(grid->comm),
                         .piece_bits = choose_piece_bits(grid)}};
  fmi_place *places = NULL;
  fm_view ranks = {0};
  fm_status status = place_blocks(&r, &places);
  status = fmi_sparse_bisect(grid, status, places, &r.decomposition);
  if (status == FM_OK) status = list_staying_and_leaving(&r);
  if (status == FM_OK) status = pack_leaving(&r, &ranks);
  status = fmi_agreed(status, fmi_sparse_send_once(WHO, grid, status, ranks, &r.pieces));
  if (status == FM_OK) status = fmi_comm_agree(grid->comm, build_store(&r));
  if (status == FM_OK) status = commit(&r);
  clear(&r);
  return status;
}
