#include "exchange/messages.h"

#include <limits.h>

fm_status fmi_channel_open(const fm_comm *comm, fmi_channel *channel) {
  FM_TRY(fmi_mpi("duplicate a communicator", MPI_Comm_dup(comm->mpi, &channel->mpi)));
  int code = MPI_Type_contiguous(FM_ALIGNMENT, MPI_BYTE, &channel->unit);
  if (code == MPI_SUCCESS) code = MPI_Type_commit(&channel->unit);
  return fmi_comm_agree(comm, fmi_mpi("make a datatype", code));
}

void fmi_channel_close(fmi_channel *channel) {
  if (channel->mpi != MPI_COMM_NULL) MPI_Comm_free(&channel->mpi);
  if (channel->unit != MPI_DATATYPE_NULL) MPI_Type_free(&channel->unit);
}

static fm_status in_mpi(const fmi_route *route, int code) {
  return fmi_mpi("exchange messages", code) == FM_OK ? FM_OK : fmi_context_fail(route->ctx);
}

/* The boxes of one direction follow each other from `data` on. */
static fm_status post_one_way(fmi_route *route, bool sends, char *data) {
  MPI_Comm mpi = route->channel.mpi;
  for (int k = 0; k < route->links.count; k++) {
    const fmi_link *link = &route->links.at[k];
    const int64_t bytes = data ? fmi_link_bytes(link, sends) : 0;
    const bool is_long = bytes > INT_MAX;
    const int count = (int)(is_long ? fmi_ceil_div(bytes, FM_ALIGNMENT) : bytes);
    MPI_Datatype type = is_long ? route->channel.unit : MPI_BYTE;
    char *box = bytes ? data : NULL;
    MPI_Request *request = &route->requests[2 * k + sends];
    FM_TRY(in_mpi(route, sends ? MPI_Isend(box, count, type, link->rank, 0, mpi, request)
                               : MPI_Irecv(box, count, type, link->rank, 0, mpi, request)));
    if (data) data += fmi_box_room(fmi_link_room(link, sends));
  }
  return FM_OK;
}

fm_status fmi_messages_post(fmi_route *route, const fmi_boxes *boxes) {
  char *outboxes = boxes ? boxes->data : NULL;
  FM_TRY(post_one_way(route, false, outboxes ? outboxes + boxes->out_bytes : NULL));
  return post_one_way(route, true, outboxes);
}

fm_status fmi_messages_wait(fmi_route *route) {
  return in_mpi(route, MPI_Waitall(2 * route->links.count, route->requests, MPI_STATUSES_IGNORE));
}

fm_status fmi_messages_start(fmi_route *route, const fmi_boxes *boxes) {
  if (!route->stream.handle) return fmi_messages_post(route, boxes);
  return route->ctx->ops->transit->fork(route->ctx, &route->stream);
}

fm_status fmi_messages_send(fmi_route *route, const fmi_boxes *boxes) {
  if (!route->stream.handle) return FM_OK;
  FM_TRY(route->ctx->ops->transit->drain(route->ctx, &route->stream));
  return fmi_messages_post(route, boxes);
}
