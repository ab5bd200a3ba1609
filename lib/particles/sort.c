/* Sorts a rank's particles by cell, and makes the cell lists. It is a counting sort. */
#include "particles/sort.h"

#include "field/gather.h"
#include "particles/particles.h"
#include "sort/sort.h"

#include <fieldmark/copy.h>
#include <fieldmark/element.h>

FM_DECLARE_ELEMENT_KERNEL(fmi_place_particles);
FM_DECLARE_ELEMENT_KERNEL(fmi_sample_places);

static fm_status refuse_stray(const char *who, const fm_particles *p, int64_t i) {
  const fm_view *positions = &p->field->views[p->position];
  const int ndim = p->geometry->info.ndim;
  double position[3];
  fm_view on_host;
  FM_TRY(
      fm_view_wrap(NULL, FM_SPACE_HOST, position, FM_F64, 2, (int64_t[]){ndim, 1}, NULL, &on_host));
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

/* What the host waits for, between counting the particles and moving them. */
typedef struct findings {
  uint32_t stray, disorder;
} findings;

/* The work space is one list: the counts, the findings, and three words for each particle. */
typedef struct sorter {
  const char *who;
  fm_particles *p;
  fm_view work;
  int64_t keys;
  findings *found;
  fmi_place_job places;
} sorter;

static fm_status allocate_work(sorter *s) {
  enum { LINE_WORDS = 32 };
  const int64_t count = s->p->field->count, list_words = fmi_round_up(count, LINE_WORDS);
  s->keys = s->p->geometry->elements + 1;
  const int64_t head_words = fmi_round_up(s->keys + (int64_t)sizeof(findings) / 4, LINE_WORDS);
  FM_TRY(fmi_list_create(s->p->ctx, FM_U32, head_words + 3 * list_words, &s->work));
  uint32_t *counts = s->work.data, *lists = counts + head_words;
  s->found = (findings *)(counts + s->keys);
  s->places = (fmi_place_job){.tickets = {lists, lists + list_words, count, fmi_log2(s->keys)},
                              .starts = counts,
                              .index = lists + 2 * list_words};
  return fm_fill_bytes(s->p->ctx, fmi_view_slice(s->work, 0, 0, head_words), 0);
}

/* Counts the particles of each cell, and turns the counts into starts where they are. */
static fm_status find_starts(const sorter *s) {
  const fm_particles *p = s->p;
  const fm_view counts = fmi_view_slice(s->work, 0, 0, s->keys);
  const fmi_bin_job job = {.map = p->map,
                           .positions = fmi_slot_of(p->field->views[p->position]),
                           .tickets = s->places.tickets,
                           .no_cell = (uint32_t)s->keys - 1,
                           .counts = counts.data,
                           .stray = &s->found->stray};
  if (p->field->count == 0) return FM_OK;
  FM_TRY(p->ctx->ops->sorting->bin_particles(p->ctx, &job));
  return fm_scan(p->ctx, counts, counts, FM_SCAN_EXCLUSIVE);
}

/* A permutation is about as far from order as its inverse, so the places can speak for a gather. */
static fm_status measure_disorder(const sorter *s) {
  fm_context *ctx = s->p->ctx;
  if (!fmi_field_gains_from_records(s->p->field)) return FM_OK;
  const fm_view sample = fmi_list_at(ctx, s->places.index, FM_U32, FMI_SAMPLES);
  FM_TRY(fm_launch(ctx, &fmi_sample_places, FMI_SAMPLES, NULL, 0, &s->places, sizeof s->places));
  return fmi_field_measure_disorder(ctx, s->p->field, &sample, false, &s->found->disorder);
}

/* In near order a gather is faster, as it writes whole sectors. In disorder, inverting the places
 * for it would cost more than all the scatter does. */
static fm_status move(const sorter *s, bool is_disordered, fm_field *sorted) {
  fm_context *ctx = s->p->ctx;
  fmi_place_job places = s->places;
  places.inverts = !is_disordered;
  const int64_t warps = fmi_ceil_div(sorted->count, (int64_t)FMI_WARP * FMI_PLACE_TRIPS);
  FM_TRY(fm_launch(ctx, &fmi_place_particles, warps * FMI_WARP, NULL, 0, &places, sizeof places));
  const fmi_field_move move = {.dst = sorted,
                               .src = s->p->field,
                               .index = fmi_list_at(ctx, places.index, FM_U32, sorted->count),
                               .scatters = is_disordered,
                               .order = is_disordered ? FMI_ORDER_SHUFFLED : FMI_ORDER_NEAR};
  return fmi_field_move_indexed(s->who, ctx, &move);
}

/* Nothing changes until no step is left that can fail for lack of memory. */
static fm_status finish(const sorter *s, fm_field *sorted) {
  fm_particles *p = s->p;
  const int64_t list_bytes = s->keys * (int64_t)sizeof *p->lists.starts;
  findings found;
  if (!p->lists.starts)
    FM_TRY(fm_alloc(p->ctx, FM_SPACE_DEFAULT, list_bytes, (void **)&p->lists.starts));
  FM_TRY(fmi_copy_now(p->ctx, &found, s->found, sizeof found));
  if (found.stray) return refuse_stray(s->who, p, ~found.stray);
  FM_TRY(move(s, fmi_is_disordered(found.disorder), sorted));
  FM_TRY(fm_copy_bytes(p->ctx, p->lists.starts, s->places.starts, list_bytes));
  FM_TRY(fmi_field_adopt(s->who, p->field, sorted));
  p->lists.version = p->field->version;
  p->lists.has_ghosts = false;
  p->lists.ghost_count = 0;
  return FM_OK;
}

static fm_status sort(sorter *s) {
  const fm_field *field = s->p->field;
  FM_TRY(allocate_work(s));
  FM_TRY(find_starts(s));
  FM_TRY(measure_disorder(s));
  fm_field sorted;
  fm_status status = fmi_spare_create(s->who, field, field->capacity, field->count, &sorted);
  if (status == FM_OK) status = finish(s, &sorted);
  fmi_spare_clear(&sorted);
  return status;
}

fm_status fmi_particles_sort(const char *who, fm_particles *p) {
  FM_TRY(fmi_particles_ready(who, p));
  FM_TRY(fmi_context_refuse_capture(who, p->ctx, "it waits for the device, and moves the field"));
  const int64_t count = p->field->count;
  FM_REQUIRE(count <= INT32_MAX,
             "%s: this rank has %" PRId64 " particles; it may have fewer than 2^31", who, count);
  sorter s = {.who = who, .p = p};
  const fm_status status = sort(&s);
  fm_free(p->ctx, FM_SPACE_DEFAULT, s.work.data);
  return status == FM_OK ? fm_context_sync(p->ctx) : status;
}

fm_status fm_particles_sort(fm_particles *particles) {
  return fmi_particles_sort(__func__, particles);
}
