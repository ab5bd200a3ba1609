/* Particles that a call reorders are spoiled after it. Those that it only reads are spoiled while
 * it runs, and then mended, so that only its outputs can show the damage. */
#include "engine/damage.h"

#include "engine/particles.h"
#include "number.h"

#include <math.h>

/* With more particles for each cell, the bound of a deposit may hide one. */
enum { MOST_DENSITY = 32 };

typedef struct victim {
  fmv_trial *trial;
  fmv_particles particles;
  const fmv_records *records;
  fmv_cell first_cell, last_cell; /* of its first particle and its last */
} victim;

bool fmv_damage_fits_particles(const fm_problem *problem, fmv_damage damage) {
  const fm_array *position = problem->array;
  if (!(position->flags & FM_ARRAY_PARTICLES) || position->shape[0] < 2) return false;
  if (damage == FMV_WRONG_CELL_LIST) return position->flags & FM_ARRAY_LISTED;
  if (fmv_is_reordered(position) || damage == FMV_MISPLACED_PARTICLE) return true;
  return problem->sums && damage != FMV_HALF_MOVED_PARTICLE;
}

static fm_status find_cell(const victim *v, int64_t element, fmv_cell *cell) {
  float position[3];
  FM_TRY(fmv_particles_position(v->trial, &v->particles, element, position));
  *cell = fmv_cell_at(&v->particles.job, position);
  return FM_OK;
}

static fm_status examine(victim *v) {
  v->records = &v->particles.job.records;
  FM_TRY(fmv_particles_find(v->trial, &v->particles));
  if (v->records->count < 2) return FM_OK;
  FM_TRY(find_cell(v, 0, &v->first_cell));
  return find_cell(v, v->records->count - 1, &v->last_cell);
}

/* Whether this is the last rank that has room for the fault. Collective. */
static fm_status choose(const victim *v, bool has_room, bool *is_chosen) {
  const fmv_team *team = v->trial->team;
  const double last = fmv_team_max(team, has_room ? team->rank : -1, NULL);
  *is_chosen = last == team->rank;
  FM_REQUIRE(last >= 0, FMV_NOWHERE_TO_PLANT);
  return FM_OK;
}

static fm_status copy(const victim *v, void *dst, const void *src, int64_t bytes) {
  return fmv_arena_copy(&v->trial->site->arena, dst, src, bytes);
}

static char *scalar_at(const fmv_locator *entry, int64_t element, int64_t component) {
  return fmv_scalar_at(entry, element, component / entry->extent[2], component % entry->extent[2]);
}

/* Gives the first particle the last one's entries from `entry` on, and with `swaps` the reverse. */
static fm_status take_from_last(const victim *v, int entry, bool swaps) {
  const fmv_records *records = v->records;
  for (const fmv_locator *l = &records->entry[entry]; l < records->entry + records->entries; l++)
    for (int64_t c = 0; c < fmv_component_count(l); c++) {
      char *first = scalar_at(l, 0, c), *last = scalar_at(l, records->count - 1, c);
      uint64_t kept;
      FM_TRY(copy(v, &kept, first, l->size));
      FM_TRY(copy(v, first, last, l->size));
      if (swaps) FM_TRY(copy(v, last, &kept, l->size));
    }
  return FM_OK;
}

/* The first and the last rank with particles swap one, which keeps the records as a whole. */
static fm_status swap_between_ranks(const victim *v) {
  const fmv_team *team = v->trial->team;
  const bool has_any = v->records->count > 0;
  const int high = (int)fmv_team_max(team, has_any ? team->rank : -1, NULL);
  const int low = (int)-fmv_team_max(team, has_any ? -team->rank : -team->size, NULL);
  FM_REQUIRE(low < high, FMV_NOWHERE_TO_PLANT);
  const bool takes_part = team->rank == low || team->rank == high;
  fm_status status = FM_OK;
  for (const fmv_locator *l = v->records->entry; l < v->records->entry + v->records->entries; l++)
    for (int64_t c = 0; c < fmv_component_count(l); c++) {
      uint64_t own = 0;
      if (takes_part && status == FM_OK) status = copy(v, &own, scalar_at(l, 0, c), l->size);
      const uint64_t other = fmv_team_sum(team, own) - own;
      if (takes_part && status == FM_OK) status = copy(v, scalar_at(l, 0, c), &other, l->size);
    }
  return fmv_team_agree(team, status);
}

/* Adds to the integer whose bits lie there. */
static fm_status add_to_bits(const victim *v, const void *address, int size, uint64_t amount) {
  uint64_t bytes = 0;
  FM_TRY(copy(v, &bytes, address, size));
  fmv_set_bits(&bytes, size, 0, fmv_bits(&bytes, size, 0) + amount);
  return copy(v, (void *)address, &bytes, size);
}

/* The last particle's list takes in one element more, so every particle is still in its own. */
static fm_status lengthen_list(const victim *v) {
  FM_REQUIRE(v->last_cell.patch && v->particles.job.listed_cells, FMV_NOWHERE_TO_PLANT);
  const fmv_cell_list *end = &v->last_cell.patch->end;
  const char *address = end->data;
  for (int axis = 0; axis < 3; axis++) address += v->last_cell.index[axis] * end->pitch[axis];
  return add_to_bits(v, address, sizeof(int32_t), 1);
}

static fm_status spoil_result(const victim *v, fmv_damage damage) {
  const fmv_records *records = v->records;
  const fmv_locator *last_entry = &records->entry[records->entries - 1];
  char *middle = scalar_at(last_entry, records->count / 2, 0);
  const uint64_t poison = v->particles.block->poison * FMV_EVERY_BYTE;
  switch (damage) {
  case FMV_GUARD_WRITE: return fmv_damage_guard(v->trial, v->particles.block);
  case FMV_NAN: return copy(v, scalar_at(records->entry, 0, 0), &(float){NAN}, sizeof(float));
  case FMV_UNWRITTEN:
    return copy(v, scalar_at(last_entry, records->count - 1, 0), &poison, last_entry->size);
  case FMV_LOST_PARTICLE: return fm_field_resize(v->particles.field, records->count - 1);
  case FMV_DOUBLED_PARTICLE: return take_from_last(v, 0, false);
  case FMV_MISPLACED_PARTICLE: return take_from_last(v, 0, true);
  case FMV_HALF_MOVED_PARTICLE: return take_from_last(v, records->entries - 1, true);
  case FMV_WRONG_CELL_LIST: return lengthen_list(v);
  default: return add_to_bits(v, middle, last_entry->size, 1);
  }
}

static fm_status run_and_spoil(victim *v, fmv_damage damage) {
  const fmv_team *team = v->trial->team;
  FM_TRY(fmv_trial_run(v->trial));
  FM_TRY(fmv_team_agree(team, examine(v)));
  const bool is_misplaced = damage == FMV_MISPLACED_PARTICLE;
  if (is_misplaced && !v->particles.job.checks_order) return swap_between_ranks(v);
  const bool has_room =
      v->last_cell.patch && (!is_misplaced || v->first_cell.number != v->last_cell.number);
  bool is_chosen;
  FM_TRY(choose(v, has_room, &is_chosen));
  return fmv_team_agree(team, is_chosen ? spoil_result(v, damage) : FM_OK);
}

/* The float of the first particle to change, as `factor` times it and `shift`. */
typedef struct change {
  char *address; /* NULL if there is no room */
  float factor, shift;
} change;

/* A particle is misplaced to the next cell of its patch. Its last entry is what it deposits. */
static change change_for(const victim *v, fmv_damage damage) {
  const fmv_records *records = v->records;
  const fmv_cell *cell = &v->first_cell;
  if (!cell->patch) return (change){0};
  const int64_t *extent = cell->patch->extent;
  const int64_t most = MOST_DENSITY * extent[0] * extent[1] * extent[2];
  if (v->trial->problem.sums && records->count > most) return (change){0};
  if (damage != FMV_MISPLACED_PARTICLE)
    return (change){scalar_at(&records->entry[records->entries - 1], 0, 0),
                    damage == FMV_LOST_PARTICLE ? 0 : 2, 0};
  for (int axis = 0; axis < 3; axis++)
    if (extent[axis] > 2)
      return (change){scalar_at(records->entry, 0, axis), 1, cell->index[axis] ? -1 : 1};
  return (change){0};
}

static fm_status apply(const victim *v, change c, float *kept) {
  FM_TRY(copy(v, kept, c.address, sizeof *kept));
  return copy(v, c.address, &(float){c.factor * *kept + c.shift}, sizeof *kept);
}

static fm_status run_while_spoiled(victim *v, fmv_damage damage) {
  const fmv_team *team = v->trial->team;
  FM_TRY(fmv_team_agree(team, examine(v)));
  const change c = change_for(v, damage);
  bool is_chosen;
  float kept;
  FM_TRY(choose(v, c.address != NULL, &is_chosen));
  FM_TRY(fmv_team_agree(team, is_chosen ? apply(v, c, &kept) : FM_OK));
  FM_TRY(fmv_trial_run(v->trial));
  return fmv_team_agree(team, is_chosen ? copy(v, c.address, &kept, sizeof kept) : FM_OK);
}

fm_status fmv_damage_particles(fmv_trial *trial, fmv_damage damage) {
  victim v = {.trial = trial};
  const fm_status status = fmv_is_reordered(trial->problem.array) ? run_and_spoil(&v, damage)
                                                                  : run_while_spoiled(&v, damage);
  fmv_particles_clear(&v.particles);
  return status;
}
