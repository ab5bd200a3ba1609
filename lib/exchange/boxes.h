/* Boxes that are a rank's own: all outboxes of a route and then all its inboxes, in one block. */
#ifndef FMI_BOXES_H
#define FMI_BOXES_H

#include "exchange/transport.h"

typedef struct fmi_boxes {
  char *data;
  int64_t out_bytes, bytes; /* of the outboxes, and of all */
} fmi_boxes;

static inline int64_t fmi_box_room(int64_t bytes) {
  return fmi_round_up(bytes, FM_ALIGNMENT);
}

/* Without their data. */
fmi_boxes fmi_boxes_measure(const fmi_route *route);

/* Hands the boxes out to the links. It blocks while it zeroes them, since the gaps between a
 * message's parts are sent too. */
fm_status fmi_boxes_place(fmi_route *route, const fmi_boxes *boxes);

/* Both, with memory from fm_alloc. Free that even if this fails. */
fm_status fmi_boxes_create(fmi_route *route, fmi_boxes *boxes);

#endif
