/* Changing a field's count and capacity. */
#include "field/field.h"

#include "copy/plan.h"
#include "core/context.h"
#include "view/view.h"

typedef FMI_LIST(fm_view) view_list;

static fm_status add_entries(view_list *views, const fm_field *field, int64_t begin, int64_t end) {
  for (int k = 0; begin < end && k < field->layout.count; k++) {
    fm_view view = fmi_field_range(field, k, begin, end);
    FM_TRY(FMI_APPEND(views, &view));
  }
  return FM_OK;
}

/* Whole tiles are zeroed as one range of bytes, and the elements at either end entry by entry. */
static fm_status zero(const fm_field *field, int64_t begin, int64_t end) {
  int64_t lanes = fmi_layout_lanes(&field->layout);
  int64_t first = lanes ? fmi_ceil_div(begin, lanes) : 0, last = lanes ? end / lanes : 0;
  view_list views = {0};
  fm_status status = add_entries(&views, field, begin, first < last ? first * lanes : end);
  if (first < last) {
    fm_view tiles = fmi_field_tiles(field, first, last);
    if (status == FM_OK) status = FMI_APPEND(&views, &tiles);
    if (status == FM_OK) status = add_entries(&views, field, last * lanes, end);
  }
  if (status == FM_OK && views.count) status = fmi_fill_bytes(field->ctx, views.at, views.count, 0);
  free(views.at);
  return status;
}

/* Moves the field to a buffer for `room` elements, with `count` of them in use. */
static fm_status move(const char *who, fm_field *field, int64_t room, int64_t count) {
  FM_REQUIRE(!field->borrowed,
             "%s: the field wraps the caller's memory, which holds %" PRId64
             " elements, not %" PRId64,
             who, field->capacity, count > field->count ? count : room);
  fm_field moved;
  fm_status status = fmi_spare_create(who, field, room, count, &moved);
  if (status == FM_OK) status = fmi_field_copy(who, field->ctx, &moved, field, field->count);
  if (status == FM_OK) status = zero(&moved, field->count, count);
  if (status == FM_OK) fm_field_swap(field, &moved);
  fmi_spare_clear(&moved);
  return status;
}

static fm_status check(const char *who, const fm_field *field, int64_t count) {
  FM_REQUIRE(field, "%s: field is NULL", who);
  FM_REQUIRE(count >= 0, "%s: %" PRId64 " elements; the number must not be negative", who, count);
  return fmi_context_ready(who, field->ctx);
}

/* As `move`, and by at least half of the capacity if memory allows. */
static fm_status grow(const char *who, fm_field *field, int64_t room, int64_t count) {
  int64_t grown = field->capacity + (field->capacity + 1) / 2;
  fm_status status = move(who, field, fmi_max(room, grown), count);
  return status == FM_ERROR_MEMORY && grown > room ? move(who, field, room, count) : status;
}

fm_status fmi_field_make_room(const char *who, fm_field *field, int64_t room) {
  return room > field->capacity ? grow(who, field, room, field->count) : FM_OK;
}

void fmi_field_set_count(fm_field *field, int64_t count) {
  field->version += count != field->count;
  field->count = count;
}

fm_status fm_field_resize(fm_field *field, int64_t count) {
  FM_TRY(check(__func__, field, count));
  if (count > field->capacity) return grow(__func__, field, count, count);
  FM_TRY(zero(field, field->count, count));
  fmi_field_set_count(field, count);
  return FM_OK;
}

fm_status fm_field_reserve(fm_field *field, int64_t capacity) {
  FM_TRY(check(__func__, field, capacity));
  return capacity > field->capacity ? move(__func__, field, capacity, field->count) : FM_OK;
}

fm_status fm_field_shrink_to_fit(fm_field *field) {
  FM_TRY(check(__func__, field, 0));
  int64_t spare = field->capacity - field->count;
  if (field->borrowed || spare < fmi_max(fmi_layout_lanes(&field->layout), 1)) return FM_OK;
  return move(__func__, field, field->count, field->count);
}
