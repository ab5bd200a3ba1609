/* A GPU's messages through pinned memory, which any MPI takes. The side stream makes the copies. */
#include "exchange/messages.h"

#include <fieldmark/memory.h>

typedef struct staged {
  fmi_boxes device, pinned;
} staged;

static fm_status open_route(fmi_route *route, const fm_comm *comm, bool is_asked_for) {
  (void)comm, (void)is_asked_for;
  staged *own = route->state;
  FM_TRY(fmi_boxes_create(route, &own->device));
  own->pinned = fmi_boxes_measure(route);
  return fm_alloc(route->ctx, FM_SPACE_PINNED, own->pinned.bytes, (void **)&own->pinned.data);
}

static fm_status start(fmi_route *route) {
  const staged *own = route->state;
  FM_TRY(fmi_messages_start(route, &own->pinned));
  return route->ctx->ops->transit->copy(route->ctx, &route->stream, own->pinned.data,
                                        own->device.data, (size_t)own->device.out_bytes);
}

static fm_status send_messages(fmi_route *route) {
  const staged *own = route->state;
  return fmi_messages_send(route, &own->pinned);
}

static fm_status receive(fmi_route *route) {
  const staged *own = route->state;
  const fmi_transit *transit = route->ctx->ops->transit;
  const int64_t first = own->device.out_bytes, bytes = own->device.bytes - first;
  FM_TRY(fmi_messages_wait(route));
  if (bytes == 0) return FM_OK;
  FM_TRY(transit->copy(route->ctx, &route->stream, own->device.data + first,
                       own->pinned.data + first, (size_t)bytes));
  return transit->join(route->ctx, &route->stream);
}

static void close_route(fmi_route *route) {
  const staged *own = route->state;
  fm_free(route->ctx, FM_SPACE_DEFAULT, own->device.data);
  fm_free(route->ctx, FM_SPACE_PINNED, own->pinned.data);
}

const fmi_transport fmi_staged_transport = {
    .id = FM_TRANSPORT_STAGED,
    .name = "staged",
    .state_bytes = sizeof(staged),
    .sides = 1,
    .open = open_route,
    .start = start,
    .send = send_messages,
    .receive = receive,
    .close = close_route,
};
