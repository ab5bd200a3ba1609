/* A run of an exchange. On a GPU, all calls to MPI are in `end`: only once the packing is done is
 * the last run's unpacking known to be, so that its inboxes may be filled again. */
#include "exchange/exchange.h"

#include "core/clock.h"

#include <limits.h>

static fm_status in_mpi(const fm_exchange *e, int code) {
  return fmi_mpi("exchange messages", code) == FM_OK ? FM_OK : fmi_context_fail(e->ctx);
}

typedef struct message {
  void *data;
  int count;
  MPI_Datatype type;
} message;

static message message_of(const fm_exchange *e, char *box, int64_t bytes) {
  if (bytes == 0) return (message){NULL, 0, MPI_BYTE};
  char *data = e->stages ? e->pinned + (box - e->boxes) : box;
  return bytes <= INT_MAX ? (message){data, (int)bytes, MPI_BYTE}
                          : (message){data, (int)fmi_ceil_div(bytes, FM_ALIGNMENT), e->unit};
}

/* Over IPC, or unless it `carries`, a message is empty and says only that its sender is ready. */
static fm_status post(fm_exchange *e, bool carries) {
  for (int sends = 0; sends < 2; sends++)
    for (int k = 0; k < e->links.count; k++) {
      const fmi_link *link = &e->links.at[k];
      int64_t bytes = !carries || link->mapped ? 0 : sends ? link->send_bytes : link->receive_bytes;
      message m = message_of(e, sends ? *link->outbox : *link->inbox, bytes);
      MPI_Request *request = &e->requests[2 * k + sends];
      FM_TRY(in_mpi(e, sends ? MPI_Isend(m.data, m.count, m.type, link->rank, 0, e->mpi, request)
                             : MPI_Irecv(m.data, m.count, m.type, link->rank, 0, e->mpi, request)));
    }
  return FM_OK;
}

static fm_status wait_for_all(fm_exchange *e) {
  return in_mpi(e, MPI_Waitall(2 * e->links.count, e->requests, MPI_STATUSES_IGNORE));
}

/* Sets the messages on their way, as far as that does not block. */
static fm_status dispatch(fm_exchange *e) {
  if (!e->links.count) return FM_OK;
  if (!e->copier) return post(e, true);
  return e->ctx->ops->transit->copy_after(e->ctx, e->copier, e->pinned, e->boxes,
                                          e->stages ? (size_t)e->out_bytes : 0);
}

static fm_status collect(fm_exchange *e) {
  const fmi_transit *transit = e->ctx->ops->transit;
  if (!e->links.count) return FM_OK;
  if (e->copier) {
    FM_TRY(transit->drain(e->ctx, e->copier));
    FM_TRY(post(e, true));
  }
  FM_TRY(wait_for_all(e));
  return e->stages ? transit->copy_before(e->ctx, e->copier, e->boxes + e->out_bytes,
                                          e->pinned + e->out_bytes, (size_t)e->in_bytes)
                   : FM_OK;
}

/* Waits for the context, and adds the time since `*start` to `*total`. */
static fm_status lap(const fm_exchange *e, double *start, double *total) {
  FM_TRY(fm_context_sync(e->ctx));
  double end = fmi_seconds();
  if (total) *total += end - *start;
  *start = end;
  return FM_OK;
}

fm_status fmi_exchange_probe(fm_exchange *exchange, double *seconds) {
  double start = fmi_seconds();
  FM_TRY(dispatch(exchange));
  FM_TRY(collect(exchange));
  return lap(exchange, &start, seconds);
}

fm_status fm_exchange_begin(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  FM_REQUIRE(e, "fm_exchange_begin: exchange is NULL");
  FM_REQUIRE(!e->has_begun, "fm_exchange_begin: the last run has not ended; call fm_exchange_end");
  FM_TRY(fmi_context_ready(__func__, e->ctx));
  fm_phase_times *times = e->ctx->times;
  double start = 0;
  if (times) FM_TRY(lap(e, &start, NULL));
  FM_TRY(e->cargo->pack(e->load, e->side));
  if (!times) FM_TRY(dispatch(e));
  e->has_begun = true;
  if (e->cargo->keep) FM_TRY(e->cargo->keep(e->load));
  return times ? lap(e, &start, &times->pack) : FM_OK;
}

static fm_status collect_in_phases(fm_exchange *e, double *start, fm_phase_times *times) {
  FM_TRY(lap(e, start, NULL));
  if (!e->links.count) return FM_OK;
  FM_TRY(post(e, false));
  FM_TRY(wait_for_all(e));
  FM_TRY(lap(e, start, &times->wait));
  FM_TRY(fmi_exchange_probe(e, &times->transfer));
  return lap(e, start, NULL);
}

fm_status fm_exchange_end(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  FM_REQUIRE(e, "fm_exchange_end: exchange is NULL");
  FM_REQUIRE(e->has_begun, "fm_exchange_end: no run has begun; call fm_exchange_begin");
  fm_phase_times *times = e->ctx->times;
  double start = 0;
  int side = e->side;
  e->has_begun = false;
  e->side = (side + 1) % e->sides;
  FM_TRY(times ? collect_in_phases(e, &start, times) : collect(e));
  FM_TRY(fmi_context_ready(__func__, e->ctx));
  FM_TRY(e->cargo->unpack(e->load, side));
  return times ? lap(e, &start, &times->pack) : FM_OK;
}

fm_status fm_exchange_run(fm_exchange *exchange) {
  FM_TRY(fm_exchange_begin(exchange));
  return fm_exchange_end(exchange);
}

void fm_context_profile(fm_context *ctx, fm_phase_times *times) {
  ctx->times = times;
}
