/* The inside of a table. */
#ifndef FMI_TABLE_H
#define FMI_TABLE_H

#include "core/context.h"
#include "core/list.h"
#include "field/field.h"

#include <fieldmark/rows.h>

#include <inttypes.h>

enum { FMI_HOST_SIDE, FMI_DEVICE_SIDE };

/* Each array is a field of one scalar, which grows and zeroes it. */
typedef struct fmi_table_side {
  fm_field *values;
  fm_field *starts; /* CSR */
  fm_field *widths; /* padded or open */
  bool is_current;
} fmi_table_side;

struct fm_rows {
  fm_context *ctx;
  fm_type type;
  fm_rows_options options;
  int64_t count, pitch;
  fmi_table_side side[2];
  fm_field *room;           /* of each row, while the table is open; its rows then lie anywhere */
  uint64_t version;         /* changes whenever an exchange must be planned again */
  bool is_written_by_graph; /* a caller's, which may make the host side stale at any time */
};

FM_INLINE int fmi_side_of(fm_space space) {
  return space == FM_SPACE_DEVICE;
}
FM_INLINE fm_space fmi_space_of(int side) {
  return side == FMI_DEVICE_SIDE ? FM_SPACE_DEVICE : FM_SPACE_HOST;
}

/* The side that a change works on. */
FM_INLINE int fmi_table_side_in_use(const fm_rows *rows) {
  return rows->side[FMI_DEVICE_SIDE].is_current;
}

/* The context that computes in a space. */
fm_status fmi_table_worker(fm_context *ctx, fm_space space, fm_context **worker);

/* An empty array on one side. */
fm_status fmi_table_array(const fm_rows *rows, int side, fm_type type, fm_field **array);

/* Gives an array that length and undefined contents. */
fm_status fmi_array_size(fm_field *array, int64_t count);

fm_rows_view fmi_table_view(const fm_rows *rows, int side);

/* After a change to one side, and with `reshaped` to its rows or its addresses. */
void fmi_table_changed(fm_rows *rows, int side, bool reshaped);

/* Refuses a view that was not made by the library's calls, as far as that shows. */
fm_status fmi_rows_view_check(const char *who, const fm_rows_view *rows);

/* Makes a table of `type` and `options` with these widths, and contents from `src` where that is
 * given. */
fm_status fmi_table_build(const char *who, fm_context *ctx, fm_type type, fm_rows_options options,
                          const fm_view *widths, const fm_rows_view *src, fm_rows **rows);

/* Puts `made`, if `status` is FM_OK, in the place of `rows`; and destroys the other. */
fm_status fmi_table_replace(fm_rows *rows, fm_rows *made, fm_status status);

#endif
