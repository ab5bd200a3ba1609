#include "grid/moves.h"

#include "core/hash.h"
#include "exchange/options.h"

typedef struct walk {
  fmi_moves *moves;
  fmi_errand errand;
  const fm_patch *own;
  bool own_is_dst;
} walk;

/* A move within the rank is met from both ends, and kept from one. */
static fm_status add_move(const walk *w, const fm_patch *to, fm_box to_box, const fm_patch *from,
                          fm_box from_box) {
  if (!w->own_is_dst && to->rank == from->rank) return FM_OK;
  fmi_move_list *list = w->own_is_dst ? &w->moves->received : &w->moves->sent;
  fmi_move move = {(w->own_is_dst ? from : to)->rank,
                   list->count,
                   to->number,
                   from->number,
                   to_box,
                   from_box,
                   to->owned,
                   0};
  return FMI_APPEND(list, &move);
}

static fm_status add_region(void *user, const fm_ghost_region *r) {
  const walk *w = user;
  if (w->errand == FMI_PUT) return add_move(w, &r->from, r->source, &r->to, r->ghosts);
  const fmi_ghost_needs *needs = w->moves->needs;
  const fm_box ghosts =
      needs ? fmi_box_meet(r->ghosts, fmi_box_grow(r->to.owned, needs->depth)) : r->ghosts;
  if (fmi_box_is_empty(ghosts)) return FM_OK;
  int64_t shift[FM_MAX_GRID_DIMS];
  FMI_EACH_AXIS(axis) shift[axis] = r->source.begin[axis] - r->ghosts.begin[axis];
  return add_move(w, &r->to, ghosts, &r->from, fmi_box_move(ghosts, shift, 1));
}

static fm_status add_common_cells(void *user, const fm_patch *other) {
  const walk *w = user;
  fm_box cells = fmi_box_meet(w->own->owned, other->owned);
  return add_move(w, w->own_is_dst ? w->own : other, cells, w->own_is_dst ? other : w->own, cells);
}

static int in_message_order(const void *left, const void *right) {
  const fmi_move *a = left, *b = right;
  return a->rank != b->rank   ? fmi_compare(a->rank, b->rank)
         : a->to != b->to     ? fmi_compare(a->to, b->to)
         : a->from != b->from ? fmi_compare(a->from, b->from)
                              : fmi_compare(a->serial, b->serial);
}

static fm_status list_moves(fmi_moves *m, fmi_errand errand, bool own_is_dst) {
  const fmi_geometry *own = (own_is_dst ? m->dst : m->src)->geometry,
                     *other = (own_is_dst ? m->src : m->dst)->geometry;
  for (int k = 0; k < own->patches.count; k++) {
    walk w = {m, errand, &own->patches.at[k], own_is_dst};
    if (errand == FMI_REMAP)
      FM_TRY(fm_decomposition_each_in(other->decomposition, w.own->owned, add_common_cells, &w));
    else
      FM_TRY((own_is_dst == (errand == FMI_GET) ? fm_decomposition_each_incoming
                                                : fm_decomposition_each_outgoing)(
          own->decomposition, w.own->number, m->options.reach, add_region, &w));
  }
  fmi_move_list *list = own_is_dst ? &m->received : &m->sent;
  if (list->count) qsort(list->at, (size_t)list->count, sizeof *list->at, in_message_order);
  return FM_OK;
}

bool fmi_move_is_local(const fmi_moves *moves, const fmi_move *move) {
  return move->rank == fm_comm_rank(moves->dst->geometry->comm);
}

/* A pulled component is needed where the patch's cells, moved by its offset, meet the ghosts. Along
 * an axis without a depth, the frame wraps the offset. */
bool fmi_move_carries(const fmi_moves *moves, const fmi_move *move, int k, int component) {
  const int(*pulls)[3] = moves->needs ? moves->needs->pulls[moves->entry[k]] : NULL;
  if (!pulls) return true;
  const int ndim = moves->dst->geometry->info.ndim;
  int64_t offset[FM_MAX_GRID_DIMS] = {0};
  for (int axis = 0; axis < ndim; axis++)
    if (moves->needs->depth[axis] > 0) offset[axis] = pulls[component][axis + 3 - ndim];
  return !fmi_box_is_empty(fmi_box_meet(move->to_box, fmi_box_move(move->to_owned, offset, 1)));
}

int64_t fmi_move_cell_bytes(const fmi_moves *moves, const fmi_move *move) {
  int64_t bytes = 0;
  for (int k = 0; k < moves->entry_count; k++) {
    const fm_entry *entry = &moves->dst->field->layout.entry[moves->entry[k]];
    bytes += fmi_entry_bytes(entry);
    for (int c = 0; moves->needs && c < entry->rows * entry->columns; c++)
      if (!fmi_move_carries(moves, move, k, c)) bytes -= fm_type_size(entry->type);
  }
  return bytes;
}

/* Merges the two lists by rank. */
static fm_status list_links(fmi_moves *m, fmi_links *links) {
  for (int sent = 0, received = 0; sent < m->sent.count || received < m->received.count;) {
    bool sends = received == m->received.count ||
                 (sent < m->sent.count && m->sent.at[sent].rank < m->received.at[received].rank);
    fmi_move *move = sends ? &m->sent.at[sent++] : &m->received.at[received++];
    if (fmi_move_is_local(m, move)) continue;
    if (!links->count || links->at[links->count - 1].rank != move->rank)
      FM_TRY(FMI_APPEND(links, &(fmi_link){.rank = move->rank}));
    fmi_link *link = &links->at[links->count - 1];
    int64_t *bytes = sends ? &link->send_bytes : &link->receive_bytes;
    move->offset = fmi_round_up(*bytes, FMI_SECTOR);
    *bytes = move->offset + fmi_box_cells(move->to_box) * fmi_move_cell_bytes(m, move);
  }
  return FM_OK;
}

static fm_status prepare(const char *who, fmi_moves *m, fmi_errand errand,
                         const fm_exchange_options *options, fmi_links *links) {
  FM_TRY(fmi_context_ready(who, m->dst->geometry->ctx));
  const fmi_layout *layout = &m->dst->field->layout;
  FM_TRY(fmi_exchange_options_read(who, options, layout, &m->options, m->entry, &m->entry_count));
  FM_REQUIRE(errand == FMI_GET || !m->options.boundaries, "%s: only a ghost get takes boundaries",
             who);
  for (int own_is_dst = 0; m->entry_count && own_is_dst < 2; own_is_dst++)
    FM_TRY(list_moves(m, errand, own_is_dst));
  return list_links(m, links);
}

fm_status fmi_moves_plan(const char *who, fmi_moves *moves, fmi_errand errand,
                         const fm_exchange_options *options, fm_status status,
                         fm_exchange **exchange) {
  const fmi_geometry *g = moves->dst->geometry;
  fmi_links links = {0};
  if (status == FM_OK) status = prepare(who, moves, errand, options, &links);
  uint64_t hash = fmi_hash(8 * moves->op + 2 * errand + moves->options.reach, moves->entry,
                           (size_t)moves->entry_count * sizeof *moves->entry);
  status = fmi_comm_require_same(who, g->comm, status, hash);
  return fmi_exchange_create(who, g->ctx, g->comm, moves->options.transport, status, links,
                             exchange);
}

void fmi_moves_clear(fmi_moves *moves) {
  free(moves->sent.at);
  free(moves->received.at);
}
