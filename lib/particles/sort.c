/* Sorts a rank's particles by cell, and makes the cell lists. It is a counting sort. */
#include "particles/sort.h"

#include "field/field.h"
#include "particles/particles.h"
#include "sort/sort.h"

#include <fieldmark/copy.h>

static fm_status refuse_stray(const char *who, const fm_particles *p, int64_t i) {
  const fm_view *positions = &p->field->views[p->position];
  const int ndim = p->geometry->info.ndim;
  double position[3];
  fm_view on_host;
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, position, FM_F64, 2, (int64_t[]){ndim, 1}, NULL,
                      &on_host));
  FM_TRY(fm_convert(p->ctx, on_host, fmi_view_index(*positions, 0, i)));
  const int digits = positions->type == FM_F32 ? 9 : 17;
  fm_error_set("%s: particle %" PRId64 " of rank %d is at (", who, i,
               fm_comm_rank(p->geometry->comm));
  for (int axis = 0; axis < ndim; axis++)
    fm_error_set("%s%s%.*g", fm_error_message(), axis ? ", " : "", digits, position[axis]);
  return FM_FAIL(FM_ERROR_ARGUMENT,
                 "%s), in no cell that this rank owns; positions must be finite, and "
                 "fm_particles_migrate must follow when they change",
                 fm_error_message());
}

/* Counts the particles of each cell. It blocks, and changes nothing but the work space. */
static fm_status bin(const char *who, const fm_particles *p, const fmi_bin_job *job) {
  const int64_t cells = p->geometry->elements;
  uint32_t stray;
  FM_TRY(fm_fill_bytes(p->ctx, fmi_list_at(p->ctx, job->counts, FM_U32, cells + 1), 0));
  FM_TRY(fm_launch(p->ctx, &fmi_bin_particle, p->field->count, NULL, 0, job, sizeof *job));
  FM_TRY(fmi_copy_now(p->ctx, &stray, job->stray, sizeof stray));
  return stray ? refuse_stray(who, p, ~stray) : FM_OK;
}

/* Turns the counts into starts where they are, and moves the particles to `sorted`. */
static fm_status move(const fm_particles *p, const fmi_bin_job *job, fm_field *sorted) {
  fm_context *ctx = p->ctx;
  const fm_view counts = fmi_list_at(ctx, job->counts, FM_I32, p->geometry->elements + 1);
  const fmi_place_job places = {job->keys, job->tickets, counts.data};
  FM_TRY(fm_scan(ctx, counts, counts, FM_SCAN_EXCLUSIVE));
  FM_TRY(fm_launch(ctx, &fmi_place_particle, sorted->count, NULL, 0, &places, sizeof places));
  return fm_field_scatter(sorted, p->field, fmi_list_at(ctx, job->tickets, FM_U32, sorted->count));
}

static fm_status sort(const char *who, fm_particles *p, uint32_t *work, fm_field *sorted) {
  const int64_t count = p->field->count, cells = p->geometry->elements;
  const int64_t list_bytes = (cells + 1) * (int64_t)sizeof *p->lists.starts;
  const fmi_bin_job job = {.map = p->map,
                           .positions = fmi_slot_of(fmi_field_range(p->field, p->position, 0, count)),
                           .keys = work,
                           .tickets = work + count,
                           .counts = work + 2 * count,
                           .stray = work + 2 * count + cells};
  if (!p->lists.starts)
    FM_TRY(fm_alloc(p->ctx, FM_SPACE_DEFAULT, list_bytes, (void **)&p->lists.starts));
  FM_TRY(bin(who, p, &job));
  FM_TRY(move(p, &job, sorted));
  FM_TRY(fm_copy_bytes(p->ctx, p->lists.starts, job.counts, list_bytes));
  FM_TRY(fmi_field_adopt(who, p->field, sorted));
  p->lists.version = p->field->version;
  p->lists.has_ghosts = false;
  p->lists.ghost_count = 0;
  return FM_OK;
}

fm_status fmi_particles_sort(const char *who, fm_particles *p) {
  FM_TRY(fmi_particles_ready(who, p));
  FM_TRY(fmi_context_refuse_capture(who, p->ctx, "it waits for the device, and moves the field"));
  const int64_t count = p->field->count;
  FM_REQUIRE(count <= INT32_MAX,
             "%s: this rank has %" PRId64 " particles; it may have fewer than 2^31", who, count);
  fm_field sorted;
  fm_view work = {0};
  fm_status status = fmi_spare_create(who, p->field, p->field->capacity, count, &sorted);
  if (status == FM_OK)
    status = fmi_list_create(p->ctx, FM_U32, 2 * count + p->geometry->elements + 1, &work);
  if (status == FM_OK) status = sort(who, p, work.data, &sorted);
  fm_free(p->ctx, FM_SPACE_DEFAULT, work.data);
  fmi_spare_clear(&sorted);
  return status == FM_OK ? fm_context_sync(p->ctx) : status;
}

fm_status fm_particles_sort(fm_particles *particles) {
  return fmi_particles_sort(__func__, particles);
}
