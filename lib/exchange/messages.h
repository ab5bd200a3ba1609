/* A route's MPI messages: one each way on every link. With `boxes` NULL they are empty, and say
 * only that their sender is ready. */
#ifndef FMI_MESSAGES_H
#define FMI_MESSAGES_H

#include "exchange/boxes.h"

fm_status fmi_messages_post(fmi_route *route, const fmi_boxes *boxes);
fm_status fmi_messages_wait(fmi_route *route);

/* A transport's `start` and `send`. The host posts at the start. A GPU posts only once the packing
 * is done: then the last run's unpacking is too, so its inboxes may be filled again. */
fm_status fmi_messages_start(fmi_route *route, const fmi_boxes *boxes);
fm_status fmi_messages_send(fmi_route *route, const fmi_boxes *boxes);

#endif
