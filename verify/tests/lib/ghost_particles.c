/* Ghost particles and cell lists, against the model of swarm.h. */
#include "lib/shortage.h"
#include "lib/swarm.h"

#include <math.h>

/* A rank's particles and then its ghosts, on the host. */
typedef struct snapshot {
  int64_t count, all;
  const double *values[SWARM_ENTRIES];
} snapshot;

static snapshot snapshot_of(const swarm *s) {
  snapshot shot = {.count = fm_field_count(s->field)};
  const int64_t ghosts = fm_particles_ghost_count(s->particles);
  shot.all = shot.count + ghosts;
  for (int entry = 0; entry < SWARM_ENTRIES; entry++) {
    shot.values[entry] = entry_values(s->field, entry, shot.all);
    fm_view view;
    OK(fm_particles_ghosts(s->particles, entry, &view));
    assert_true(view.read_only && view.extent[0] == ghosts);
    assert_memory_equal(values_of(view),
                        shot.values[entry] + shot.count * view.extent[1] * view.extent[2],
                        (size_t)fm_view_count(&view) * sizeof(double));
  }
  return shot;
}

/* Whether a particle has an image in the cell, and if so its position. */
static bool has_image_in(const swarm *s, int64_t id, const int64_t *cell, double *position) {
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++) {
    if (axis >= s->plan.ndim) continue;
    const int64_t offset = cell[axis] - s->ticks[id][axis] / CELL_TICKS;
    if (s->plan.periodic[axis] ? offset % s->plan.shape[axis] != 0 : offset != 0) return false;
    position[axis] = position_at(s->ticks[id][axis] + offset * CELL_TICKS);
  }
  return true;
}

static void expect_cell(const swarm *s, const snapshot *shot, const int64_t *cell, int64_t begin,
                        int64_t end) {
  const int ndim = s->plan.ndim;
  double position[3];
  int64_t expected = 0;
  for (int64_t id = 0; id < s->count; id++) expected += has_image_in(s, id, cell, position);
  assert_int_equal(end - begin, expected);
  for (int64_t i = begin; i < end; i++) {
    const int64_t id = (int64_t)shot->values[SWARM_ID][i];
    for (int64_t before = begin; before < i; before++)
      assert_true(shot->values[SWARM_ID][before] != (double)id);
    assert_true(has_image_in(s, id, cell, position));
    assert_memory_equal(&shot->values[SWARM_POSITION][i * ndim], position,
                        (size_t)ndim * sizeof *position);
    for (int c = 0; c < 3; c++)
      assert_true(shot->values[SWARM_TAG][3 * i + c] == payload_of(id, SWARM_TAG, c));
    for (int c = 0; c < 6; c++)
      assert_true(shot->values[SWARM_SPIN][6 * i + c] == payload_of(id, SWARM_SPIN, c));
  }
}

/* Cells follow each other in C order, both among the particles and among the ghosts. `next` has
 * where the next of each kind must begin. */
static void expect_box(const swarm *s, const snapshot *shot, int patch, fm_box box, int64_t *next) {
  fm_view begin_view, end_view;
  OK(fm_particles_cells(s->particles, patch, box, &begin_view, &end_view));
  assert_true(begin_view.read_only && end_view.read_only && end_view.ndim == s->plan.ndim);
  const double *begin = values_of(begin_view), *end = values_of(end_view);
  int64_t cell[3];
  for (cell[0] = box.begin[0]; cell[0] < box.end[0]; cell[0]++)
    for (cell[1] = box.begin[1]; cell[1] < box.end[1]; cell[1]++)
      for (cell[2] = box.begin[2]; cell[2] < box.end[2]; cell[2]++, begin++, end++) {
        const bool is_ghost = !box_holds(&fm_grid_patches(s->grid)[patch].owned, cell);
        if (*end > *begin) assert_int_equal(*begin, next[is_ghost]);
        next[is_ghost] += (int64_t)(*end - *begin);
        assert_true(next[is_ghost] <= shot->all);
        expect_cell(s, shot, cell, (int64_t)*begin, (int64_t)*end);
      }
}

static void expect_lists(const swarm *s, bool with_ghosts) {
  expect_swarm(s, s->field);
  const snapshot shot = snapshot_of(s);
  int64_t next[] = {0, shot.count};
  for (int k = 0; k < fm_grid_patch_count(s->grid); k++) {
    const fm_patch *patch = &fm_grid_patches(s->grid)[k];
    expect_box(s, &shot, k, with_ghosts ? patch->with_ghosts : patch->owned, next);
  }
  assert_int_equal(next[0], shot.count);
  assert_int_equal(next[1], with_ghosts ? shot.all : shot.count);
}

TEST(every_ghost_cell_holds_the_images_of_its_source) {
  for (int k = 0; k < SWARM_PLANS; k++) {
    swarm *s = new_swarm(ctx, &swarm_plans[k], 400);
    for (int step = 0; step < 2; step++) {
      migrate_swarm(s);
      OK(fm_particles_ghost_get(s->particles));
      expect_lists(s, true);
      expect_lists(s, false);
      move_swarm(s, 2, 2 * (int64_t)CELL_TICKS, false);
    }
    free_swarm(s);
  }
}

TEST(there_may_be_no_particles_or_no_ghost_cells) {
  swarm_plan plan = swarm_plans[2];
  for (plan.ghost = 0; plan.ghost < 2; plan.ghost++) {
    swarm *s = new_swarm(ctx, &plan, plan.ghost ? 0 : 50);
    migrate_swarm(s);
    OK(fm_particles_ghost_get(s->particles));
    assert_int_equal(fm_particles_ghost_count(s->particles), 0);
    expect_lists(s, true);
    free_swarm(s);
  }
}

TEST(a_ghost_stays_in_its_cell_though_its_position_rounds_to_the_next) {
  const swarm_plan plan = {1, {1}, {64}, 2, 1, FM_F32, FM_LAYOUT_SOA};
  swarm *s = new_swarm(ctx, &plan, 1);
  const float end_of_first_cell = nextafterf((float)position_at(CELL_TICKS), -INFINITY);
  OK(fm_field_fill(s->field, (const void *[]){NULL, &end_of_first_cell, NULL, NULL}));
  OK(fm_particles_migrate(s->particles, NULL, NULL));
  OK(fm_particles_ghost_get(s->particles));
  if (fm_comm_rank(comm) == fm_comm_size(comm) - 1) {
    fm_view begin, end;
    OK(fm_particles_cells(s->particles, 0, (fm_box){{64}, {66}}, &begin, &end));
    const double *begins = values_of(begin), *ends = values_of(end);
    assert_true(ends[0] - begins[0] == 1 && ends[1] == begins[1]);
    const double *x = entry_values(s->field, SWARM_POSITION, (int64_t)ends[0]);
    assert_true(x[(int)begins[0]] == position_at(65 * (int64_t)CELL_TICKS));
  }
  free_swarm(s);
}

static void expect_no_lists(const swarm *s) {
  fm_view begin, end;
  assert_int_equal(fm_particles_ghost_count(s->particles), 0);
  REFUSED(fm_particles_cells(s->particles, 0, fm_grid_patches(s->grid)->owned, &begin, &end),
          "there are no cell lists");
}

TEST(a_sort_drops_the_ghosts_and_a_migration_or_a_resize_the_lists_too) {
  swarm *s = new_swarm(ctx, swarm_plans, 500);
  const fm_box all = fm_grid_patches(s->grid)->with_ghosts;
  fm_view begin, end;
  expect_no_lists(s);
  migrate_swarm(s);
  OK(fm_particles_ghost_get(s->particles));
  assert_true(fm_particles_ghost_count(s->particles) > 0);
  OK(fm_particles_cells(s->particles, 0, all, &begin, &end));

  OK(fm_particles_sort(s->particles));
  assert_int_equal(fm_particles_ghost_count(s->particles), 0);
  OK(fm_particles_cells(s->particles, 0, all, &begin, &end));
  const double *begins = values_of(begin), *ends = values_of(end);
  double listed = 0;
  for (int64_t k = 0; k < fm_view_count(&begin); k++) listed += ends[k] - begins[k];
  assert_int_equal(listed, fm_field_count(s->field));

  OK(fm_particles_ghost_get(s->particles));
  migrate_swarm(s);
  expect_no_lists(s);
  OK(fm_particles_ghost_get(s->particles));
  OK(fm_field_resize(s->field, fm_field_count(s->field) + 1));
  expect_no_lists(s);
  free_swarm(s);
}

TEST(bad_arguments_and_particles_that_were_not_migrated_are_refused) {
  swarm *s = new_swarm(ctx, swarm_plans, 200);
  migrate_swarm(s);
  OK(fm_particles_ghost_get(s->particles));
  fm_view begin, end;
  fm_box box = fm_grid_patches(s->grid)->with_ghosts;
  REFUSED(fm_particles_ghosts(s->particles, SWARM_ENTRIES, &begin), "no entry 4");
  REFUSED(fm_particles_cells(s->particles, 1, box, &begin, &end), "no patch 1");
  REFUSED(fm_particles_cells(s->particles, 0, box, &begin, NULL), "end is NULL");
  box.end[1]++;
  REFUSED(fm_particles_cells(s->particles, 0, box, &begin, &end), "of axis 1 does not lie");
  s->ticks[0][2] = -1;
  write_positions(s);
  REFUSED(fm_particles_ghost_get(s->particles), "fm_particles_ghost_get: particle");
  expect_swarm(s, s->field);
  free_swarm(s);
}

static bool get_in_shortage(fm_context *counted, int64_t successes) {
  swarm *s = new_swarm(counted, &swarm_plans[4], 60);
  migrate_swarm(s);
  OK(fm_field_shrink_to_fit(s->field));
  begin_shortage(successes);
  const fm_status status = fm_particles_ghost_get(s->particles);
  const bool has_failed = end_shortage();
  if (status != FM_OK) {
    FAILS(status, FM_ERROR_MEMORY, "memory");
    assert_int_equal(fm_particles_ghost_count(s->particles), 0);
    expect_swarm(s, s->field);
    OK(fm_particles_ghost_get(s->particles));
  }
  expect_lists(s, true);
  free_swarm(s);
  return has_failed;
}

TEST(a_failed_allocation_keeps_the_particles_and_the_next_get_works) {
  assert_true(fail_each_allocation(get_in_shortage) > 20);
}

GROUP(ghost_particles, CASE(every_ghost_cell_holds_the_images_of_its_source),
      CASE(there_may_be_no_particles_or_no_ghost_cells),
      CASE(a_ghost_stays_in_its_cell_though_its_position_rounds_to_the_next),
      CASE(a_sort_drops_the_ghosts_and_a_migration_or_a_resize_the_lists_too),
      CASE(bad_arguments_and_particles_that_were_not_migrated_are_refused),
      CASE(a_failed_allocation_keeps_the_particles_and_the_next_get_works))
