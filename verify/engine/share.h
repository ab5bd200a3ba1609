/* A rank's share of an array is the ranges of it that the rank holds, packed in ascending order:
 * those that it owns, and their halo. A position counts the scalars of the whole array, and a place
 * those of the share. */
#ifndef FMV_SHARE_H
#define FMV_SHARE_H

#include "engine/list.h"
#include "ranges.h"

typedef FMV_LIST(fm_ref_range) fmv_range_list;

/* It starts zeroed. Ranges are added, and then it is sealed. */
typedef struct fmv_share {
  fmv_range_list held, own;
  int64_t scalars; /* that are held */
} fmv_share;

/* An fm_range_visitor, whose `user` is the share. */
fm_status fmv_share_add(void *share, int64_t first, int64_t count, bool is_own);

/* Sorts and merges the ranges, and gives them their places. */
void fmv_share_seal(fmv_share *share);

void fmv_share_clear(fmv_share *share);

/* Adds the ranges that are held and not owned to a list. */
fm_status fmv_share_list_halo(const fmv_share *share, fmv_range_list *halo);

/* -1 for a position that is not held. */
int64_t fmv_share_place(const fmv_share *share, int64_t position);

static inline fm_ref_ranges fmv_ranges_of(const fmv_range_list *list) {
  return (fm_ref_ranges){list->at, list->count};
}

/* Whether each rank holds only a share of the array, if there are several. */
bool fmv_is_divided(const fm_kernel *kernel, const fm_array *array);

#endif
