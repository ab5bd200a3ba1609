/* Launches over elements and rows.
 *
 * Elements take the vector frame where their layout allows it, and rows the scalar frame. The
 * vector frame takes whole vectors only. The few elements after the last one are the tail, which
 * run.c gives to a second launch with the scalar frame. */
#include "launch/frames.h"

#include <inttypes.h>

/* A launch has at most 2^31 - 1 blocks of 256 threads. */
#define MOST_ELEMENTS ((int64_t)INT32_MAX * FM_BLOCK_THREADS)

/* Vectors gain less than a second launch costs, below this count. */
enum { LEAST_FOR_A_TAIL = 1 << 20 };

static fm_status check_counts(const fmi_launch *l, int64_t count) {
  FM_REQUIRE(count >= 0 && count <= MOST_ELEMENTS,
             "%s: count is %" PRId64 "; it must be from 0 to %" PRId64, l->who, count,
             MOST_ELEMENTS);
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++)
    FM_REQUIRE(!fm_declared_per_element(&l->declared->at[slot]) || l->job.slot[slot].count >= count,
               "%s: slot %d has %" PRId64 " elements, and the launch takes %" PRId64, l->who, slot,
               l->job.slot[slot].count, count);
  return FM_OK;
}

static const char *obstacle_to_vectors(const fmi_launch *l, int64_t count, int64_t tail) {
  if (l->table_count) return "a row is one thread's";
  if (tail && count < LEAST_FOR_A_TAIL) return "the count is small, and no multiple of a vector";
  return NULL;
}

fm_status fmi_launch_over_elements(fmi_launch *launch, int64_t count) {
  FM_TRY(check_counts(launch, count));
  const int64_t width = launch->cuda ? fmi_frame_of(launch, FM_FRAME_VECTOR)->cells[FMI_X] : 0;
  const int64_t tail = width ? count % width : 0;
  const char *obstacle = obstacle_to_vectors(launch, count, tail);
  FM_TRY(fmi_frame_take_direct(launch, FMI_ANY_ALIGNMENT, obstacle, count));
  launch->tail = launch->frame == FM_FRAME_VECTOR ? tail : 0;
  launch->job.count = count - launch->tail;
  return fmi_frame_cover(launch, launch->job.count);
}

static fm_status bind_views(fmi_launch *l, const fm_view *views, int count) {
  FM_REQUIRE(count >= 0 && count <= FM_MAX_SLOTS, "%s: %d views; a launch takes 0 to %d", l->who,
             count, FM_MAX_SLOTS);
  FM_REQUIRE(views || count == 0, "%s: views is NULL", l->who);
  for (int slot = 0; slot < count; slot++) FM_TRY(fmi_launch_bind_view(l, slot, &views[slot]));
  return FM_OK;
}

fm_status fmi_launch_elements_alone(fmi_launch *launch, int64_t count, const void *args,
                                    size_t args_bytes) {
  FM_TRY(fmi_launch_check_args(launch->who, launch->body, args, args_bytes));
  FM_TRY(fmi_launch_check(launch, NULL));
  FM_TRY(fmi_launch_over_elements(launch, count));
  return fmi_launch_run_alone(launch, args);
}

fm_status fm_launch(fm_context *ctx, const fm_element_kernel *kernel, int64_t count,
                    const fm_view *views, int view_count, const void *args, size_t args_bytes) {
  fmi_launch l;
  FM_TRY(fmi_launch_begin(__func__, ctx, kernel, FM_OVER_ELEMENTS, &l));
  FM_TRY(bind_views(&l, views, view_count));
  return fmi_launch_elements_alone(&l, count, args, args_bytes);
}

fm_status fm_field_launch(const fm_element_kernel *kernel, fm_field *field, const void *args,
                          size_t args_bytes) {
  fmi_launch l;
  FM_REQUIRE(field, "fm_field_launch: field is NULL");
  FM_TRY(fmi_launch_begin(__func__, field->ctx, kernel, FM_OVER_ELEMENTS, &l));
  FM_TRY(fmi_launch_bind_field(&l, field));
  return fmi_launch_elements_alone(&l, field->count, args, args_bytes);
}

fm_status fm_rows_launch(fm_context *ctx, const fm_row_kernel *kernel, const fm_rows_view *tables,
                         int table_count, const fm_view *views, int view_count, const void *args,
                         size_t args_bytes) {
  fmi_launch l;
  FM_TRY(fmi_launch_begin(__func__, ctx, kernel, FM_OVER_ROWS, &l));
  FM_TRY(fmi_launch_bind_tables(&l, tables, table_count));
  FM_TRY(bind_views(&l, views, view_count));
  return fmi_launch_elements_alone(&l, tables->count, args, args_bytes);
}
