/* The steps of a router's run. */
#include "exchange/router.h"

#include "core/hash.h"
#include "exchange/kernels.h"
#include "exchange/lists.h"
#include "sort/sort.h"

#include <string.h>

static fm_status sort_keys(fm_router *r, fm_view ranks, const fmi_rank_sort *sort) {
  fm_context *ctx = r->ctx;
  const int64_t keys = r->ranks + 2;
  const fm_view key_list = fmi_list_at(ctx, sort->keys, FM_I32, sort->count);
  const fm_view order = fmi_list_at(ctx, sort->order, FM_I64, sort->count);
  fm_sort_options options = FM_SORT_OPTIONS;
  options.key_bits = fmi_log2(keys);
  FM_TRY(fm_launch(ctx, &fmi_key_rank, sort->count, &ranks, 1, sort, sizeof *sort));
  FM_TRY(fm_sort(ctx, &key_list, &order, key_list, &options));
  FM_TRY(fm_launch(ctx, &fmi_find_rank_start, keys, NULL, 0, sort, sizeof *sort));
  return fmi_copy_now(ctx, r->starts, r->device_starts, (keys + 1) * (int64_t)sizeof *r->starts);
}

fm_status fmi_router_sort(fm_router *router, fm_view ranks, fmi_rank_order *order) {
  fm_router *r = router;
  const int64_t count = ranks.extent[0];
  *order = (fmi_rank_order){.stray = -1};
  memset(r->sent, 0, (size_t)r->ranks * sizeof *r->sent);
  if (count == 0) return FM_OK;
  FM_TRY(fm_alloc(r->ctx, FM_SPACE_DEFAULT, count * (int64_t)sizeof *order->items,
                  (void **)&order->items));
  fmi_rank_sort sort = {
      .order = order->items, .count = count, .starts = r->device_starts, .ranks = r->ranks};
  FM_TRY(
      fm_alloc(r->ctx, FM_SPACE_DEFAULT, count * (int64_t)sizeof *sort.keys, (void **)&sort.keys));
  const fm_status status = sort_keys(r, ranks, &sort);
  fm_free(r->ctx, FM_SPACE_DEFAULT, sort.keys);
  FM_TRY(status);
  const int64_t *rank_starts = r->starts + 1;
  for (int rank = 0; rank < r->ranks; rank++)
    r->sent[rank] = rank_starts[rank + 1] - rank_starts[rank];
  order->dropped = rank_starts[0];
  order->stray = rank_starts[r->ranks + 1];
  return FM_OK;
}

/* Of what a message depends on, which the layout is not. */
static uint64_t hash_entries(const fmi_layout *layout) {
  uint64_t hash = 0;
  for (const fm_entry *entry = layout->entry; entry < layout->entry + layout->count; entry++) {
    const int facts[] = {(int)entry->type, entry->rows, entry->columns};
    hash = fmi_hash(hash, facts, sizeof facts);
  }
  return hash;
}

fm_status fmi_router_announce(const char *who, fm_router *router, fm_status status,
                              const fmi_layout *layout) {
  fm_router *r = router;
  const uint64_t hash = status == FM_OK ? hash_entries(layout) : 0;
  FM_TRY(fmi_agreed(status, fmi_comm_require_same(who, r->comm, status, hash)));
  FM_TRY(fmi_comm_trade(r->comm, r->sent, r->received));
  r->record_bytes = fmi_record_bytes(layout);
  r->departures = r->arrivals = 0;
  for (int rank = 0; rank < r->ranks; rank++) {
    r->departures += r->sent[rank];
    r->arrivals += r->received[rank];
  }
  return fmi_router_fit(who, r);
}

typedef struct delivery {
  fm_router *router;
  const fmi_record_end *to, *from;
  char *own_box; /* for what this rank sends to itself */
  fmi_record_end outboxes, inboxes;
} delivery;

/* Lists the messages of one direction that are not empty, from the table's `first` parcel on. */
static fmi_record_end list_parcels(const delivery *d, int side, bool sends, int first) {
  const fm_router *r = d->router;
  const int64_t *counts = sends ? r->sent : r->received;
  fmi_record_end boxes = {.parcels = r->device_parcels + first};
  int64_t items = 0;
  for (int rank = 0; rank < r->ranks; rank++) {
    if (counts[rank] == 0) continue;
    char *box[FMI_SIDES];
    fmi_links_boxes(&r->exchange->links, rank, !sends, d->own_box, box);
    r->parcels[first + boxes.parcel_count++] = (fmi_record_parcel){items, box[side]};
    items += counts[rank];
  }
  return boxes;
}

static fm_status pack(void *load, int side) {
  delivery *d = load;
  const fm_router *r = d->router;
  d->outboxes = list_parcels(d, side, true, 0);
  d->inboxes = list_parcels(d, side, false, d->outboxes.parcel_count);
  const size_t parcels = (size_t)d->outboxes.parcel_count + (size_t)d->inboxes.parcel_count;
  if (parcels == 0) return FM_OK;
  FM_TRY(
      r->ctx->ops->put_bytes(r->ctx, r->device_parcels, r->parcels, parcels * sizeof *r->parcels));
  return fmi_move_records(&d->outboxes, d->from, r->departures);
}

static fm_status unpack(void *load, int side) {
  (void)side;
  const delivery *d = load;
  return fmi_move_records(d->to, &d->inboxes, d->router->arrivals);
}

/* The exchange has its cargo only for the run. */
static fm_status run(delivery *d) {
  static const fmi_cargo cargo = {.pack = pack, .unpack = unpack};
  fm_exchange *exchange = d->router->exchange;
  exchange->cargo = &cargo;
  exchange->load = d;
  const fm_status status = fm_exchange_run(exchange);
  exchange->cargo = NULL;
  return status == FM_OK ? fm_context_sync(exchange->ctx) : status;
}

fm_status fmi_router_deliver(fm_router *router, fm_status status, const fmi_record_end *to,
                             const fmi_record_end *from) {
  fm_router *r = router;
  delivery d = {.router = r, .to = to, .from = from};
  const int64_t own_bytes = r->sent[r->rank] * r->record_bytes;
  if (status == FM_OK) status = fm_alloc(r->ctx, FM_SPACE_DEFAULT, own_bytes, (void **)&d.own_box);
  status = fmi_agreed(status, fmi_comm_agree(r->comm, status));
  if (status == FM_OK) status = fmi_comm_agree(r->comm, run(&d));
  fm_free(r->ctx, FM_SPACE_DEFAULT, d.own_box);
  return status;
}
