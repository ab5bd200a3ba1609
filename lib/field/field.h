/* The inside of a field. */
#ifndef FMI_FIELD_H
#define FMI_FIELD_H

#include "field/layout.h"

#include <fieldmark/copy.h>

struct fm_field {
  fm_context *ctx;
  fmi_layout layout;
  fm_view buffer; /* all its bytes */
  int64_t count, capacity;
  uint64_t version; /* from 1; it rises whenever the count or the buffer changes */
  /* By entry: whether a declared kernel has written it since particles last got their ghosts. */
  bool is_written[FM_MAX_ENTRIES];
  bool borrowed;
  fm_view *views; /* of each entry, over the capacity */
};

/* Entry k over the elements [begin, end). */
fm_view fmi_field_range(const fm_field *field, int k, int64_t begin, int64_t end);

/* The tiles [begin, end) of a field that has them, as rows of bytes. */
fm_view fmi_field_tiles(const fm_field *field, int64_t begin, int64_t end);

/* Raises the capacity to at least `room`, as a resize would, and keeps the count. */
fm_status fmi_field_make_room(const char *who, fm_field *field, int64_t room);

/* Within the capacity. New elements keep whatever was written there. */
void fmi_field_set_count(fm_field *field, int64_t count);

/* Refuses fields whose entries differ in number or shape, or without `convert` in type. */
fm_status fmi_field_check_entries(const char *who, const fm_field *dst, const fm_field *src,
                                  bool convert);

/* Copies the first `count` elements of fields whose entries match. */
fm_status fmi_field_copy(const char *who, fm_context *ctx, fm_field *dst, const fm_field *src,
                         int64_t count);

/* Makes `*spare` a field like `field`, with room for `room` elements and `count` of them in use,
 * none initialised. It borrows the layout. Clear it even if this fails. */
fm_status fmi_spare_create(const char *who, const fm_field *field, int64_t room, int64_t count,
                           fm_field *spare);
void fmi_spare_clear(fm_field *spare);

/* Gives `field` the elements of its spare: by a swap, or by a copy if it wraps the caller's memory.
 */
fm_status fmi_field_adopt(const char *who, fm_field *field, fm_field *spare);

#endif
