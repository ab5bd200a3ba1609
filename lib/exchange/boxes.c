#include "exchange/boxes.h"

#include <fieldmark/copy.h>
#include <fieldmark/memory.h>

fmi_boxes fmi_boxes_measure(const fmi_route *route) {
  fmi_boxes boxes = {0};
  for (int k = 0; k < route->links.count; k++) {
    boxes.out_bytes += fmi_box_room(route->links.at[k].send_room);
    boxes.bytes += fmi_box_room(route->links.at[k].receive_room);
  }
  boxes.bytes += boxes.out_bytes;
  return boxes;
}

fm_status fmi_boxes_place(fmi_route *route, const fmi_boxes *boxes) {
  if (boxes->bytes == 0) return FM_OK;
  char *out = boxes->data, *in = out + boxes->out_bytes;
  for (int k = 0; k < route->links.count; k++) {
    fmi_link *link = &route->links.at[k];
    link->outbox[0] = link->outbox[1] = out;
    link->inbox[0] = link->inbox[1] = in;
    out += fmi_box_room(link->send_room);
    in += fmi_box_room(link->receive_room);
  }
  fm_view all;
  FM_TRY(
      fm_view_wrap(route->ctx, FM_SPACE_DEFAULT, boxes->data, FM_U8, 1, &boxes->bytes, NULL, &all));
  FM_TRY(fm_fill_bytes(route->ctx, all, 0));
  return fm_context_sync(route->ctx);
}

fm_status fmi_boxes_create(fmi_route *route, fmi_boxes *boxes) {
  *boxes = fmi_boxes_measure(route);
  FM_TRY(fm_alloc(route->ctx, FM_SPACE_DEFAULT, boxes->bytes, (void **)&boxes->data));
  return fmi_boxes_place(route, boxes);
}
