/* New memory for a field, which is filled and then takes the place of the old. */
#include "field/field.h"

#include "core/list.h"

#include <fieldmark/memory.h>

#include <inttypes.h>

fm_status fmi_spare_create(const char *who, const fm_field *field, int64_t room, int64_t count,
                           fm_field *spare) {
  *spare = *field;
  spare->count = count;
  spare->borrowed = false;
  spare->buffer.data = NULL;
  spare->views = NULL;
  fm_view *buffer = &spare->buffer;
  if (!fmi_layout_size(&field->layout, room, &spare->capacity, &buffer->extent[0]))
    return FM_FAIL(FM_ERROR_MEMORY, "%s: %" PRId64 " elements need more than 2^58 bytes", who,
                   room);
  spare->views = fmi_calloc((size_t)field->layout.count, sizeof *spare->views);
  const fm_status status =
      spare->views ? fm_alloc(field->ctx, buffer->space, buffer->extent[0], &buffer->data)
                   : FM_ERROR_MEMORY;
  if (status != FM_OK)
    return FM_FAIL(status, "%s: %s (%" PRId64 " elements)", who, fm_error_message(), room);
  fmi_layout_views(&spare->layout, buffer, spare->capacity, spare->capacity, spare->views);
  return FM_OK;
}

void fmi_spare_clear(fm_field *spare) {
  fm_free(spare->ctx, spare->buffer.space, spare->buffer.data);
  free(spare->views);
}

fm_status fmi_field_adopt(const char *who, fm_field *field, fm_field *spare) {
  if (!field->borrowed) return fm_field_swap(field, spare);
  FM_TRY(fmi_field_copy(who, field->ctx, field, spare, spare->count));
  field->count = spare->count;
  field->version++;
  return FM_OK;
}
