/* Gives each link of an exchange its transport and its boxes. */
#include "exchange/exchange.h"

#include "exchange/cuda_aware.h"

#include <fieldmark/copy.h>
#include <fieldmark/memory.h>

enum { PROBES = 3, TAG = 1 };

/* What a rank tells a neighbour while they connect. */
typedef struct offer {
  fmi_handle handle;
  int64_t bytes, inbox; /* of its shared memory, or 0; and where this link's inboxes start */
  int64_t has_mapped;
} offer;

static int64_t room_for(int64_t bytes) {
  return fmi_round_up(bytes, FM_ALIGNMENT);
}

static fm_status swap_offers(fm_exchange *e, offer *ours, offer *theirs) {
  MPI_Request *request = e->requests;
  for (int k = 0; k < e->links.count; k++) {
    int rank = e->links.at[k].rank;
    FM_TRY(fmi_mpi("connect",
                   MPI_Irecv(&theirs[k], sizeof *ours, MPI_BYTE, rank, TAG, e->mpi, request++)));
    FM_TRY(fmi_mpi("connect",
                   MPI_Isend(&ours[k], sizeof *ours, MPI_BYTE, rank, TAG, e->mpi, request++)));
  }
  return fmi_mpi("connect", MPI_Waitall(2 * e->links.count, e->requests, MPI_STATUSES_IGNORE));
}

static void offer_inboxes(fm_exchange *e, const fm_comm *comm, offer *ours) {
  for (int k = 0; k < e->links.count; k++) {
    if (!fmi_comm_shares_node(comm, e->links.at[k].rank)) continue;
    ours[k] = (offer){.bytes = 1, .inbox = e->shared_bytes};
    e->shared_bytes += FMI_SIDES * room_for(e->links.at[k].receive_bytes + 1);
  }
  if (e->shared_bytes)
    e->shared = e->ctx->ops->transit->share(e->ctx, (size_t)e->shared_bytes, &e->handle);
  for (int k = 0; k < e->links.count; k++) {
    ours[k].handle = e->handle;
    ours[k].bytes *= e->shared ? e->shared_bytes : 0;
  }
}

/* A link uses IPC if both ends can map each other. If it `must`, a link within the node that does
 * not is an error. */
static fm_status connect(fm_exchange *e, const fm_comm *comm, bool must, offer *ours) {
  const fmi_transit *transit = e->ctx->ops->transit;
  offer *theirs = ours + e->links.count;
  fm_error_set("the other end cannot share or map memory");
  offer_inboxes(e, comm, ours);
  FM_TRY(swap_offers(e, ours, theirs));
  for (int k = 0; k < e->links.count; k++) {
    fmi_link *link = &e->links.at[k];
    link->mapped_bytes = theirs[k].bytes;
    if (ours[k].bytes && theirs[k].bytes)
      link->mapped = transit->map(e->ctx, &theirs[k].handle, (size_t)link->mapped_bytes);
    ours[k].has_mapped = link->mapped != NULL;
  }
  FM_TRY(swap_offers(e, ours, theirs));
  for (int k = 0; k < e->links.count; k++) {
    fmi_link *link = &e->links.at[k];
    if (link->mapped && !theirs[k].has_mapped) {
      transit->unmap(e->ctx, link->mapped, (size_t)link->mapped_bytes);
      link->mapped = NULL;
    }
    if (!link->mapped && must && fmi_comm_shares_node(comm, link->rank))
      return FM_FAIL(FM_ERROR_UNSUPPORTED, "IPC with rank %d does not work: %s", link->rank,
                     fm_error_message());
    for (int side = 0; link->mapped && side < FMI_SIDES; side++) {
      link->inbox[side] = e->shared + ours[k].inbox + side * room_for(link->receive_bytes + 1);
      link->outbox[side] = link->mapped + theirs[k].inbox + side * room_for(link->send_bytes + 1);
      e->sides = FMI_SIDES;
    }
  }
  return FM_OK;
}

/* CUDA-aware MPI exports device memory itself, so its boxes must not come from a pool. They are
 * zeroed because the gaps between a message's parts are sent too. */
static fm_status add_boxes(fm_exchange *e, bool may_stage, bool is_for_mpi) {
  fmi_link *end = e->links.at + e->links.count;
  for (const fmi_link *link = e->links.at; link < end; link++) {
    e->out_bytes += link->mapped ? 0 : room_for(link->send_bytes);
    e->in_bytes += link->mapped ? 0 : room_for(link->receive_bytes);
  }
  int64_t bytes = e->out_bytes + e->in_bytes;
  if (bytes == 0) return FM_OK;
  e->stages = may_stage;
  e->boxes_are_shared = is_for_mpi;
  if (is_for_mpi)
    e->boxes = e->ctx->ops->transit->share(e->ctx, (size_t)bytes, NULL);
  else
    FM_TRY(fm_alloc(e->ctx, FM_SPACE_DEFAULT, bytes, (void **)&e->boxes));
  if (!e->boxes) return FM_ERROR_MEMORY;
  if (may_stage) FM_TRY(fm_alloc(e->ctx, FM_SPACE_PINNED, bytes, (void **)&e->pinned));
  char *out = e->boxes, *in = out + e->out_bytes;
  for (fmi_link *link = e->links.at; link < end; link++) {
    if (link->mapped) continue;
    link->outbox[0] = link->outbox[1] = out;
    link->inbox[0] = link->inbox[1] = in;
    out += room_for(link->send_bytes);
    in += room_for(link->receive_bytes);
  }
  fm_view all;
  FM_TRY(fm_view_wrap(e->ctx, FM_SPACE_DEFAULT, e->boxes, FM_U8, 1, &bytes, NULL, &all));
  FM_TRY(fm_fill_bytes(e->ctx, all, 0));
  return fm_context_sync(e->ctx);
}

/* Neither is always the faster, so both carry this exchange's own messages a few times. */
static fm_status race(fm_exchange *e, const fm_comm *comm) {
  int64_t bytes = e->out_bytes, best[2] = {INT64_MAX, INT64_MAX};
  FM_TRY(fmi_comm_max(comm, &bytes));
  for (int k = 0; bytes && k < 2 * PROBES; k++) {
    double seconds = 0;
    e->stages = k % 2 && e->pinned;
    FM_TRY(fmi_comm_agree(comm, fmi_exchange_probe(e, &seconds)));
    int64_t nanoseconds = (int64_t)(seconds * 1e9);
    FM_TRY(fmi_comm_max(comm, &nanoseconds));
    best[k % 2] = fmi_min(best[k % 2], nanoseconds);
  }
  e->stages = best[1] <= best[0] && e->pinned;
  return FM_OK;
}

static fm_status open_ends(fm_exchange *e, offer **offers) {
  *offers = fmi_calloc(2 * (size_t)e->links.count, sizeof **offers);
  e->requests = fmi_calloc(2 * (size_t)e->links.count, sizeof(MPI_Request));
  if (!*offers || !e->requests) return FM_ERROR_MEMORY;
  FM_TRY(fmi_mpi("make a datatype", MPI_Type_contiguous(FM_ALIGNMENT, MPI_BYTE, &e->unit)));
  FM_TRY(fmi_mpi("make a datatype", MPI_Type_commit(&e->unit)));
  const fmi_transit *transit = e->ctx->ops->transit;
  return transit->open_copier && e->links.count ? transit->open_copier(e->ctx, &e->copier) : FM_OK;
}

/* Only a user who asks for it takes the risk of a crash. */
static bool may_go_direct(fm_transport transport) {
  if (transport == FM_TRANSPORT_STAGED) return false;
  const fmi_cuda_awareness awareness = fmi_mpi_cuda_awareness();
  return awareness == FMI_CUDA_AWARE ||
         (awareness == FMI_CUDA_PERHAPS_AWARE && transport == FM_TRANSPORT_DIRECT);
}

static fm_status route(fm_exchange *e, const fm_comm *comm, fm_transport transport) {
  FM_TRY(fmi_mpi("duplicate a communicator", MPI_Comm_dup(comm->mpi, &e->mpi)));
  offer *offers = NULL;
  bool tries_ipc = transport == FM_TRANSPORT_AUTO || transport == FM_TRANSPORT_IPC;
  fm_status status = fmi_comm_agree(comm, open_ends(e, &offers));
  if (status == FM_OK && tries_ipc)
    status = fmi_comm_agree(comm, connect(e, comm, transport == FM_TRANSPORT_IPC, offers));
  free(offers);
  FM_TRY(status);

  bool on_gpu = e->ctx->backend == FM_BACKEND_CUDA;
  int64_t unaware = !on_gpu || !may_go_direct(transport);
  FM_TRY(fmi_comm_max(comm, &unaware));
  if (on_gpu && unaware && transport == FM_TRANSPORT_DIRECT)
    status = FM_FAIL(FM_ERROR_UNSUPPORTED, "the direct transport needs a CUDA-aware MPI, and this "
                                           "one is not, or has CUDA switched off");
  else
    status = add_boxes(e, on_gpu && transport != FM_TRANSPORT_DIRECT, !unaware);
  FM_TRY(fmi_comm_agree(comm, status));
  return tries_ipc && !unaware ? race(e, comm) : FM_OK;
}

fm_status fmi_exchange_create(const char *who, fm_context *ctx, const fm_comm *comm,
                              fm_transport transport, fm_status status, fmi_links links,
                              fm_exchange **exchange) {
  fm_exchange *e = status == FM_OK ? fmi_calloc(1, sizeof *e) : NULL;
  if (e)
    *e = (fm_exchange){
        .ctx = ctx, .links = links, .sides = 1, .mpi = MPI_COMM_NULL, .unit = MPI_DATATYPE_NULL};
  else
    free(links.at);
  if (status == FM_OK && !e) status = FM_ERROR_MEMORY;
  if (status == FM_OK && (unsigned)transport > FM_TRANSPORT_IPC)
    status =
        FM_FAIL(FM_ERROR_ARGUMENT, "%s: transport %d is not an fm_transport", who, (int)transport);
  status = fmi_comm_require_same(who, comm, status, transport);
  if (status == FM_OK && e && fm_comm_size(comm) > 1 &&
      (status = route(e, comm, transport)) != FM_OK)
    fm_error_set("%s: %s", who, fm_error_message());
  if (status == FM_OK)
    *exchange = e;
  else
    fm_exchange_destroy(e);
  return status;
}

fm_status fmi_exchange_finish(const fm_comm *comm, fm_status status, fm_exchange *made,
                              fm_exchange **exchange) {
  status = fmi_comm_agree(comm, status);
  if (status == FM_OK)
    *exchange = made;
  else
    fm_exchange_destroy(made);
  return status;
}

void fm_exchange_destroy(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  if (!e) return;
  const fmi_transit *transit = e->ctx->ops->transit;
  if (e->has_begun) fm_exchange_end(e);
  e->ctx->ops->sync(e->ctx);
  if (e->cargo) e->cargo->destroy(e->load);
  for (int k = 0; k < e->links.count; k++)
    if (e->links.at[k].mapped)
      transit->unmap(e->ctx, e->links.at[k].mapped, (size_t)e->links.at[k].mapped_bytes);
  if (e->mpi != MPI_COMM_NULL) {
    MPI_Barrier(e->mpi); /* shared memory must outlast its mappings */
    MPI_Comm_free(&e->mpi);
  }
  if (e->unit != MPI_DATATYPE_NULL) MPI_Type_free(&e->unit);
  if (e->copier) transit->close_copier(e->ctx, e->copier);
  if (e->shared) transit->unshare(e->ctx, e->shared, (size_t)e->shared_bytes, &e->handle);
  if (e->boxes && e->boxes_are_shared)
    transit->unshare(e->ctx, e->boxes, (size_t)(e->out_bytes + e->in_bytes), NULL);
  else
    fm_free(e->ctx, FM_SPACE_DEFAULT, e->boxes);
  fm_free(e->ctx, FM_SPACE_PINNED, e->pinned);
  free(e->requests);
  free(e->links.at);
  free(e);
}

static int by_rank(const void *rank, const void *link) {
  return fmi_compare(*(const int *)rank, ((const fmi_link *)link)->rank);
}

fmi_link *fmi_links_find(const fmi_links *links, int rank) {
  return links->count ? bsearch(&rank, links->at, (size_t)links->count, sizeof *links->at, by_rank)
                      : NULL;
}

int fm_exchange_neighbours(const fm_exchange *exchange, fm_transport transport) {
  int count = 0;
  for (int k = 0; k < exchange->links.count; k++)
    count += transport == FM_TRANSPORT_AUTO ||
             transport == (exchange->links.at[k].mapped ? FM_TRANSPORT_IPC
                           : exchange->stages           ? FM_TRANSPORT_STAGED
                                                        : FM_TRANSPORT_DIRECT);
  return count;
}
