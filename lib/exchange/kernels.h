/* The write-once kernels behind the router. */
#ifndef FMI_EXCHANGE_KERNELS_H
#define FMI_EXCHANGE_KERNELS_H

#include "exchange/records.h"

#include <fieldmark/element.h>

/* As many as a launch's arguments hold. */
enum { FMI_ENTRIES_IN_A_MOVE = 5 };

typedef struct fmi_moved_entry {
  fm_slot to, from;   /* the one at the parcels' end has no data */
  int64_t offset;     /* in a record */
  int32_t first, end; /* its scalars among the launch's */
} fmi_moved_entry;

/* Each element has `shares` items in the launch, and each of those moves `span` scalars. */
typedef struct fmi_record_move {
  fmi_picks to, from;
  const fmi_record_parcel *parcels;
  int64_t record_bytes;
  int32_t parcel_count, shares, span;
  fmi_moved_entry entry[FMI_ENTRIES_IN_A_MOVE];
} fmi_record_move;
FM_DECLARE_ELEMENT_KERNEL(fmi_move_record);

/* The key of rank r is r + 1. So 0 is for the items that go nowhere, and `ranks` + 1 is for the
 * strays, whose rank does not exist. */
typedef struct fmi_rank_sort {
  int32_t *keys;
  int64_t *order, *starts;
  int64_t count;
  int32_t ranks;
} fmi_rank_sort;

/* For each item. The slot is the list of ranks. */
FM_DECLARE_ELEMENT_KERNEL(fmi_key_rank);

/* For each key, once they are sorted. It sets starts[key], and after those the first stray or -1.
 */
FM_DECLARE_ELEMENT_KERNEL(fmi_find_rank_start);

#endif
