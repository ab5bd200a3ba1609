/* Moves chosen elements of a field, with all their entries, to another field or to and from
 * messages. A message is an array of records, laid out as a C struct of the entries would be.
 * These calls only queue work, and allocate nothing, so they may follow a point of no return. */
#ifndef FMI_RECORDS_H
#define FMI_RECORDS_H

#include "field/field.h"

/* The element for each item k of a move. If there is an `order`, k first becomes order[k]. The
 * first `listed` items then take list[k], and the others the elements from `rest` on. So all zeros
 * choose element k. An item whose element is negative is left out. Elements may lie beyond the
 * field's count, within its capacity. The lists are in the context's space. */
typedef struct fmi_picks {
  const int64_t *order, *list;
  int64_t listed, rest;
} fmi_picks;

FM_INLINE int64_t fmi_pick(const fmi_picks *picks, int64_t k) {
  if (picks->order) k = picks->order[k];
  return k < picks->listed ? picks->list[k] : picks->rest + (k - picks->listed);
}

/* The items from `first` up to the next parcel's are the records at `box`. */
typedef struct fmi_record_parcel {
  int64_t first;
  char *box;
} fmi_record_parcel;

/* One end of a move: a field, or else parcels, which are in the context's space. */
typedef struct fmi_record_end {
  const fm_field *field;
  fmi_picks picks;
  const fmi_record_parcel *parcels;
  int parcel_count;
} fmi_record_end;

int64_t fmi_record_bytes(const fmi_layout *layout);

/* At least one end is a field, and two fields have the same entries. No element is both read and
 * written. */
fm_status fmi_move_records(const fmi_record_end *to, const fmi_record_end *from, int64_t count);

#endif
