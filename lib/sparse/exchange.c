/* Exchanges of the values of a sparse grid's ghosts. Those that stay on their rank pass through a
 * box of their own. */
#include "exchange/exchange.h"

#include "core/hash.h"
#include "exchange/lists.h"
#include "exchange/options.h"
#include "sparse/ghosts.h"

enum { SENT, RECEIVED };

typedef struct cargo {
  const fm_sparse *grid;
  uint64_t version;
  int entry_count;
  fm_view entries[FM_MAX_SLOTS];
  int64_t cell_bytes, count[2];
  fmi_cell_mail mail[2];
  fmi_uploads memory;
} cargo;

static fm_status list_links(cargo *c, const int *entries, const fmi_cell_list *sent,
                            const fmi_cell_list *received, fmi_links *links) {
  const fm_field *field = c->grid->store.field;
  for (int k = 0; k < c->entry_count; k++) {
    c->entries[k] = field->views[entries[k]];
    c->cell_bytes += fmi_entry_bytes(&field->layout.entry[entries[k]]);
  }
  for (int rank = 0; rank < fm_comm_size(c->grid->comm); rank++)
    if (rank != fm_comm_rank(c->grid->comm) && (sent->of_rank[rank] || received->of_rank[rank]))
      FM_TRY(FMI_APPEND(links,
                        (&(fmi_link){.rank = rank,
                                     .send_bytes = sent->of_rank[rank] * c->cell_bytes,
                                     .receive_bytes = received->of_rank[rank] * c->cell_bytes})));
  return FM_OK;
}

static fm_status address_mail(cargo *c, const fm_exchange *e, int which, const fmi_cell_list *list,
                              char *own_box) {
  FMI_LIST(fmi_cell_parcel) parcels = {0};
  fm_status status = FM_OK;
  for (int rank = 0; status == FM_OK && rank < fm_comm_size(c->grid->comm);
       c->count[which] += list->of_rank[rank++]) {
    fmi_cell_parcel parcel = {.first = c->count[which], .count = list->of_rank[rank]};
    fmi_links_boxes(&e->links, rank, which == RECEIVED, own_box, parcel.box);
    if (parcel.count) status = FMI_APPEND(&parcels, &parcel);
  }
  c->mail[which].parcel_count = parcels.count;
  if (status == FM_OK)
    status = fmi_uploads_add(e->ctx, &c->memory, parcels.at,
                             parcels.count * (int64_t)sizeof *parcels.at, &c->mail[which].parcels);
  free(parcels.at);
  return status;
}

static fm_status load(cargo *c, const fm_exchange *e, fm_op op, const fmi_cell_list *sent,
                      const fmi_cell_list *received) {
  fmi_cell_mail *in = &c->mail[RECEIVED];
  char *own_box;
  FM_TRY(fmi_uploads_add(e->ctx, &c->memory, NULL,
                         sent->of_rank[fm_comm_rank(c->grid->comm)] * c->cell_bytes, &own_box));
  FM_TRY(address_mail(c, e, SENT, sent, own_box));
  FM_TRY(address_mail(c, e, RECEIVED, received, own_box));
  FM_TRY(fmi_uploads_add(e->ctx, &c->memory, sent->elements.at,
                         c->count[SENT] * (int64_t)sizeof(int64_t), &c->mail[SENT].elements));
  in->op = op ? op : FM_OP_REPLACE;
  if (!op)
    return fmi_uploads_add(e->ctx, &c->memory, received->elements.at,
                           c->count[RECEIVED] * (int64_t)sizeof(int64_t), &in->elements);
  fmi_fan_in fan;
  FM_TRY(fmi_fan_in_plan(e->ctx, &c->memory, (int64_t *)received->elements.at, c->count[RECEIVED],
                         &fan, NULL));
  c->count[RECEIVED] = fan.count;
  in->elements = fan.targets;
  in->first_source = fan.first_source;
  in->source = fan.source;
  return FM_OK;
}

static fm_status mail(cargo *c, int which, int side) {
  FM_REQUIRE(c->version == c->grid->version,
             "a sparse grid's cells have changed since its exchange was planned; plan it again");
  c->mail[which].side = side;
  return fm_launch(c->grid->ctx, &fmi_mail_cell, c->count[which], c->entries, c->entry_count,
                   &c->mail[which], sizeof *c->mail);
}

static fm_status pack(void *held, int side) {
  return mail(held, SENT, side);
}
static fm_status unpack(void *held, int side) {
  return mail(held, RECEIVED, side);
}

static void destroy(void *held) {
  cargo *c = held;
  if (c) fmi_uploads_clear(c->grid->ctx, &c->memory);
  free(c);
}

/* A get has no op. */
static fm_status plan(const char *who, fm_sparse *g, fm_op op, const fm_exchange_options *options,
                      fm_status status, fm_exchange **exchange) {
  static const fmi_cargo calls = {pack, NULL, unpack, destroy};
  fm_exchange_options chosen = {0};
  fmi_cell_list lists[2] = {0}, *sent = &lists[op ? FMI_GHOSTS : FMI_LENT],
                *received = &lists[op ? FMI_LENT : FMI_GHOSTS];
  fmi_links links = {0};
  fm_exchange *made = NULL;
  int entries[FM_MAX_SLOTS] = {0}, count = 0;
  if (status == FM_OK)
    status = exchange ? fmi_sparse_ready(who, g)
                      : FM_FAIL(FM_ERROR_ARGUMENT, "%s: exchange is NULL", who);
  if (status == FM_OK)
    status =
        fmi_exchange_options_read(who, options, &g->store.field->layout, &chosen, entries, &count);
  if (status == FM_OK && chosen.boundaries)
    status =
        FM_FAIL(FM_ERROR_ARGUMENT, "%s: a sparse grid has no boundaries but its background", who);
  FM_TRY(fmi_comm_require_same(
      who, g->comm, status,
      fmi_hash(op << 1 | chosen.reach, entries, (size_t)count * sizeof *entries)));
  cargo *c = fmi_calloc(1, sizeof *c);
  if (c) *c = (cargo){.grid = g, .entry_count = count};
  status = fmi_sparse_find_ghosts(g, chosen.reach, c ? FM_OK : FM_ERROR_MEMORY, lists);
  if (status == FM_OK && c) status = list_links(c, entries, sent, received, &links);
  status = fmi_exchange_create(who, g->ctx, g->comm, chosen.transport, status, links, &made);
  if (status == FM_OK && c) {
    c->version = g->version;
    made->cargo = &calls;
    made->load = c;
    status = fmi_exchange_finish(g->comm, load(c, made, op, sent, received), made, exchange);
  } else {
    destroy(c);
  }
  fmi_cell_lists_clear(lists);
  return status;
}

fm_status fm_sparse_plan_get(fm_sparse *grid, const fm_exchange_options *options,
                             fm_exchange **exchange) {
  FM_REQUIRE(grid, "fm_sparse_plan_get: grid is NULL");
  return plan(__func__, grid, 0, options, FM_OK, exchange);
}

fm_status fm_sparse_plan_put(fm_sparse *grid, fm_op op, const fm_exchange_options *options,
                             fm_exchange **exchange) {
  FM_REQUIRE(grid, "fm_sparse_plan_put: grid is NULL");
  return plan(__func__, grid, op, options, fmi_check_put_op(__func__, op), exchange);
}

fm_status fm_sparse_ghost_get(fm_sparse *grid, const fm_exchange_options *options) {
  fm_exchange *get = NULL;
  FM_REQUIRE(grid, "fm_sparse_ghost_get: grid is NULL");
  FM_TRY(plan(__func__, grid, 0, options, FM_OK, &get));
  fm_status status = fm_exchange_run(get);
  fm_exchange_destroy(get);
  return status;
}
