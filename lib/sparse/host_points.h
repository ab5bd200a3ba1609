/* Lists of a sparse grid's cells on the host, and sending them to other ranks. */
#ifndef FMI_HOST_POINTS_H
#define FMI_HOST_POINTS_H

#include "sparse/sparse.h"

/* Each item starts with an int64_t, which is a cell's id unless a comment says otherwise. The list
 * starts zeroed but for `bytes`, and `at` is released with free. */
typedef struct fmi_points {
  char *at;
  int64_t bytes, count, room;
} fmi_points;

FM_INLINE int64_t *fmi_point(const fmi_points *points, int64_t k) {
  return (int64_t *)(points->at + k * points->bytes);
}

/* Appends an item that starts as a copy of `model`, or zeroed; NULL if memory runs out. */
int64_t *fmi_points_add(fmi_points *points, const void *model);

/* Collective. Replaces the list by the items that all ranks have for this one, in the order of
 * those ranks. `status` is the caller's so far. */
fm_status fmi_points_send(const fm_comm *comm, fm_status status,
                          int (*rank_of)(void *user, const int64_t *item), void *user,
                          fmi_points *points);

#endif
