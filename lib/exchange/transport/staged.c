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

/* Copies the bytes [begin, end) of the boxes: to pinned memory if they are sent, or else back. */
static fm_status copy_range(fmi_route *route, bool sends, int64_t begin, int64_t end) {
  const staged *own = route->state;
  if (begin == end) return FM_OK;
  char *device = own->device.data + begin, *pinned = own->pinned.data + begin;
  return route->ctx->ops->transit->copy(route->ctx, &route->stream, sends ? pinned : device,
                                        sends ? device : pinned, (size_t)(end - begin));
}

/* Copies the bytes in use of one direction. Boxes that are full share a copy with the next. */
static fm_status copy_messages(fmi_route *route, bool sends) {
  const staged *own = route->state;
  int64_t box = sends ? 0 : own->device.out_bytes, begin = box;
  for (int k = 0; k < route->links.count; k++) {
    const fmi_link *link = &route->links.at[k];
    const int64_t end = box + fmi_box_room(fmi_link_bytes(link, sends));
    box += fmi_box_room(fmi_link_room(link, sends));
    if (end == box) continue;
    FM_TRY(copy_range(route, sends, begin, end));
    begin = box;
  }
  return copy_range(route, sends, begin, box);
}

static fm_status start(fmi_route *route) {
  const staged *own = route->state;
  FM_TRY(fmi_messages_start(route, &own->pinned));
  return copy_messages(route, true);
}

static fm_status send_messages(fmi_route *route) {
  const staged *own = route->state;
  return fmi_messages_send(route, &own->pinned);
}

static fm_status receive(fmi_route *route) {
  const staged *own = route->state;
  FM_TRY(fmi_messages_wait(route));
  if (own->device.bytes == own->device.out_bytes) return FM_OK;
  FM_TRY(copy_messages(route, false));
  return route->ctx->ops->transit->join(route->ctx, &route->stream);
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
