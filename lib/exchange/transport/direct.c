/* MPI takes the boxes where they are: on the host, or on a GPU if it is CUDA-aware. */
#include "exchange/cuda_aware.h"
#include "exchange/messages.h"

#include <fieldmark/memory.h>

static bool is_on_gpu(const fmi_route *route) {
  return route->ctx->backend == FM_BACKEND_CUDA;
}

/* CUDA-aware MPI exports device memory itself, so its boxes must not come from a pool. */
static fm_status open_route(fmi_route *route, const fm_comm *comm, bool is_asked_for) {
  (void)comm, (void)is_asked_for;
  fmi_boxes *boxes = route->state;
  if (!is_on_gpu(route)) return fmi_boxes_create(route, boxes);
  if (fmi_mpi_cuda_awareness() == FMI_CUDA_UNAWARE)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, FMI_NEEDS_CUDA_AWARE);
  *boxes = fmi_boxes_measure(route);
  if (boxes->bytes == 0) return FM_OK;
  boxes->data = route->ctx->ops->transit->share(route->ctx, (size_t)boxes->bytes, NULL);
  return boxes->data ? fmi_boxes_place(route, boxes) : FM_ERROR_MEMORY;
}

static fm_status start(fmi_route *route) {
  return fmi_messages_start(route, route->state);
}

static fm_status send_messages(fmi_route *route) {
  return fmi_messages_send(route, route->state);
}

static void close_route(fmi_route *route) {
  const fmi_boxes *boxes = route->state;
  if (!is_on_gpu(route))
    fm_free(route->ctx, FM_SPACE_DEFAULT, boxes->data);
  else if (boxes->data)
    route->ctx->ops->transit->unshare(route->ctx, boxes->data, (size_t)boxes->bytes, NULL);
}

const fmi_transport fmi_direct_transport = {
    .id = FM_TRANSPORT_DIRECT,
    .name = "direct",
    .state_bytes = sizeof(fmi_boxes),
    .sides = 1,
    .open = open_route,
    .start = start,
    .send = send_messages,
    .receive = fmi_messages_wait,
    .close = close_route,
};
