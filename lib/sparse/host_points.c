#include "sparse/host_points.h"

#include <string.h>

int64_t *fmi_points_add(fmi_points *points, const void *model) {
  if (points->count == points->room) {
    char *grown = realloc(points->at, (size_t)((2 * points->room + 64) * points->bytes));
    if (!grown)
      return fm_error_set("out of host memory for %" PRId64 " points", points->count), NULL;
    points->at = grown;
    points->room = 2 * points->room + 64;
  }
  int64_t *item = fmi_point(points, points->count++);
  return model ? memcpy(item, model, (size_t)points->bytes)
               : memset(item, 0, (size_t)points->bytes);
}

fm_status fmi_points_send(const fm_comm *comm, fm_status status,
                          int (*rank_of)(void *user, const int64_t *item), void *user,
                          fmi_points *points) {
  const size_t ranks = (size_t)fm_comm_size(comm);
  if (ranks == 1) return status;
  int64_t *sent = fmi_calloc(2 * ranks + 1, sizeof *sent), *next = sent ? sent + ranks : NULL;
  char *ordered = status == FM_OK ? fmi_calloc((size_t)points->count, (size_t)points->bytes) : NULL;
  if (status == FM_OK && (!sent || !ordered)) status = FM_ERROR_MEMORY;
  if (status == FM_OK) {
    for (int64_t k = 0; k < points->count; k++) sent[rank_of(user, fmi_point(points, k))]++;
    for (size_t rank = 0; rank < ranks; rank++) next[rank + 1] = next[rank] + sent[rank];
    for (int64_t k = 0; k < points->count; k++)
      memcpy(ordered + next[rank_of(user, fmi_point(points, k))]++ * points->bytes,
             fmi_point(points, k), (size_t)points->bytes);
  }
  free(points->at);
  status =
      fmi_comm_deliver(comm, status, ordered, sent, (int)points->bytes, next, (void **)&points->at);
  points->count = 0;
  for (size_t rank = 0; status == FM_OK && next && rank < ranks; rank++)
    points->count += next[rank];
  points->room = points->count;
  free(ordered);
  free(sent);
  return status;
}
