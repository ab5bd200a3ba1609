/* Decides when a router plans its exchange again, and how large the boxes are then. Both ends of a
 * link have seen the same messages, so they come to the same sizes without a word. */
#include "exchange/router.h"

enum {
  /* Boxes suit the longest message of the last one to two periods of this many runs. */
  PERIOD = 8,
  /* Added to every box, so that a few items in a new direction need no plan. */
  LEAST_ROOM = 4096,
  /* A box has half as much again as its message up to this many bytes, and then an eighth. */
  LARGE_HEADROOM = 8 << 20,
  /* A rank's boxes shrink once they are this many times too large, and by this many bytes. */
  WASTE_FACTOR = 4,
  WASTE_BYTES = 1 << 20
};

/* From the least to the most urgent. */
typedef enum verdict { KEEP, SHRINK, GROW } verdict;

static void note_traffic(fm_router *r) {
  const int64_t period = r->runs / PERIOD % 2;
  const bool is_new_period = r->runs++ % PERIOD == 0;
  for (int rank = 0; rank < r->ranks; rank++) {
    int64_t *sent = &r->traffic[rank].sent[period], *received = &r->traffic[rank].received[period];
    if (is_new_period) *sent = *received = 0;
    if (rank == r->rank) continue;
    *sent = fmi_max(*sent, r->sent[rank] * r->record_bytes);
    *received = fmi_max(*received, r->received[rank] * r->record_bytes);
  }
}

static int64_t with_headroom(const int64_t *longest) {
  const int64_t bytes = fmi_max(longest[0], longest[1]);
  const int64_t headroom = fmi_max(fmi_min(bytes / 2, LARGE_HEADROOM), bytes / 8);
  return bytes + headroom + LEAST_ROOM;
}

static bool has_traffic(const fmi_traffic *t) {
  return t->sent[0] || t->sent[1] || t->received[0] || t->received[1];
}

static const fmi_link *link_to(const fm_router *r, int rank) {
  return r->exchange ? fmi_links_find(&r->exchange->links, rank) : NULL;
}

static verdict judge(const fm_router *r) {
  if (!r->exchange) return GROW;
  int64_t held = 0, wanted = 0;
  for (int rank = 0; rank < r->ranks; rank++) {
    if (rank == r->rank) continue;
    const fmi_link *link = link_to(r, rank);
    const int64_t send_room = link ? link->send_room : 0;
    const int64_t receive_room = link ? link->receive_room : 0;
    if (r->sent[rank] * r->record_bytes > send_room) return GROW;
    if (r->received[rank] * r->record_bytes > receive_room) return GROW;
    held += send_room + receive_room;
    const fmi_traffic *t = &r->traffic[rank];
    if (has_traffic(t)) wanted += with_headroom(t->sent) + with_headroom(t->received);
  }
  return held > WASTE_FACTOR * wanted + WASTE_BYTES ? SHRINK : KEEP;
}

/* While planning, messages are never empty, so that both directions connect. Nor are they very
 * long, since a race between transports sends them several times. */
static int64_t probe_bytes(int64_t bytes) {
  enum { MOST_PROBE_BYTES = 4 << 20 };
  return fmi_min(bytes, MOST_PROBE_BYTES) + LEAST_ROOM;
}

/* A plan that grows keeps every link and its room, so that ranks that seldom talk do not force a
 * plan each time. */
static fm_status list_links(const fm_router *r, verdict why, fmi_links *links) {
  for (int rank = 0; rank < r->ranks; rank++) {
    const fmi_traffic *t = &r->traffic[rank];
    const fmi_link *old = why == GROW ? link_to(r, rank) : NULL;
    if (!old && !has_traffic(t)) continue;
    const fmi_link link = {.rank = rank,
                           .send_bytes = probe_bytes(r->sent[rank] * r->record_bytes),
                           .receive_bytes = probe_bytes(r->received[rank] * r->record_bytes),
                           .send_room = fmi_max(with_headroom(t->sent), old ? old->send_room : 0),
                           .receive_room =
                               fmi_max(with_headroom(t->received), old ? old->receive_room : 0)};
    FM_TRY(FMI_APPEND(links, &link));
  }
  return FM_OK;
}

/* The old boxes go first, so that there need not be memory for both. */
static fm_status plan(const char *who, fm_router *r, verdict why) {
  fmi_links links = {0};
  const fm_status status = list_links(r, why, &links);
  fm_exchange_destroy(r->exchange);
  r->exchange = NULL;
  r->plans++;
  return fmi_exchange_create(who, r->ctx, r->comm, r->transport, status, links, &r->exchange);
}

fm_status fmi_router_fit(const char *who, fm_router *router) {
  fm_router *r = router;
  note_traffic(r);
  int64_t why = judge(r);
  FM_TRY(fmi_comm_max(r->comm, &why));
  if (why != KEEP) FM_TRY(plan(who, r, (verdict)why));
  for (int k = 0; k < r->exchange->links.count; k++) {
    const int rank = r->exchange->links.at[k].rank;
    fmi_exchange_resize(r->exchange, rank, r->sent[rank] * r->record_bytes,
                        r->received[rank] * r->record_bytes);
  }
  return FM_OK;
}
