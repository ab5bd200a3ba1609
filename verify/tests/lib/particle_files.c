/* Saving and loading particles, on any number of ranks. */
#include "lib/file_steps.h"
#include "lib/shortage.h"
#include "lib/swarm.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static char names[SWARM_ENTRIES][96];
static const char *const paths[] = {names[0], names[1], names[2], names[3]};
static const char *const positions_alone[SWARM_ENTRIES] = {[SWARM_POSITION] = names[1]};

static void name_files(void) {
  const char *folder = shared_folder();
  for (int k = 0; k < SWARM_ENTRIES; k++) snprintf(names[k], sizeof *names, "%s/%d.npy", folder, k);
}

/* Loads the files into other particles on the same patches, which must then be the model's. */
static void expect_load(swarm *s) {
  swarm_plan plan = s->plan;
  plan.layout = (plan.layout + 1) % 3;
  swarm *other = new_swarm(ctx, &plan, 30);
  OK(fm_particles_load(other->particles, paths));
  migrate_model(s);
  expect_swarm(s, other->field);
  free_swarm(other);
}

static void expect_shape(const char *path, fm_type type, int ndim, const int64_t *extent) {
  fm_buffer *file;
  OK(fm_npy_load(ctx, path, NULL, &file));
  const fm_view view = fm_buffer_view(file);
  assert_true(view.type == type && view.ndim == ndim);
  assert_memory_equal(view.extent, extent, (size_t)ndim * sizeof *extent);
  fm_buffer_destroy(file);
}

/* They are saved before any migration, so the ranks that write a row, read it and own it differ. */
TEST(saved_particles_load_onto_their_owners) {
  name_files();
  for (int k = 0; k < SWARM_PLANS; k++) {
    const swarm_plan *plan = &swarm_plans[k];
    const int64_t count = LIST(700, 0, 1)[k % 3];
    swarm *s = new_swarm(ctx, plan, count);
    move_swarm(s, 2, 50 * (int64_t)CELL_TICKS, false);
    OK(fm_particles_save(s->particles, paths));
    expect_shape(paths[SWARM_ID], FM_I64, SHAPE(count));
    expect_shape(paths[SWARM_POSITION], plan->type, 1 + (plan->ndim > 1), LIST(count, plan->ndim));
    expect_shape(paths[SWARM_SPIN], FM_I16, SHAPE(count, 2, 3));
    expect_load(s);
    free_swarm(s);
  }
  remove_shared_folder(SWARM_ENTRIES);
}

TEST(files_may_be_big_endian_and_in_fortran_order) {
  name_files();
  swarm *s = new_swarm(ctx, swarm_plans, 333);
  OK(fm_particles_save(s->particles, paths));
  const fm_npy_options options = {sizeof options, 2, .big_endian = 1, .fortran_order = 1};
  for (int k = 0; fm_comm_rank(comm) == 0 && k < SWARM_ENTRIES; k++) {
    fm_buffer *file;
    OK(fm_npy_load(ctx, paths[k], NULL, &file));
    OK(fm_npy_write(ctx, paths[k], fm_buffer_view(file), &options));
    fm_buffer_destroy(file);
  }
  expect_load(s);
  free_swarm(s);
  remove_shared_folder(SWARM_ENTRIES);
}

TEST(an_entry_that_is_left_out_loads_as_zero_but_is_never_left_out_of_a_save) {
  name_files();
  swarm *s = new_swarm(ctx, swarm_plans, 200);
  migrate_swarm(s);
  const int64_t count = fm_field_count(s->field);
  OK(fm_particles_save(s->particles, paths));
  REFUSED(fm_particles_save(s->particles, positions_alone), "paths[0] is NULL");
  OK(fm_particles_load(s->particles, positions_alone));
  assert_int_equal(fm_field_count(s->field), count);
  const double *tags = entry_values(s->field, SWARM_TAG, count);
  for (int64_t k = 0; k < 3 * count; k++) assert_true(tags[k] == 0);
  free_swarm(s);
  remove_shared_folder(SWARM_ENTRIES);
}

static void write_file(int entry, fm_view array) {
  if (fm_comm_rank(comm) == 0) OK(fm_npy_write(ctx, paths[entry], array, NULL));
}

TEST(a_bad_file_is_named_on_all_ranks_and_the_particles_stay) {
  enum { ROWS = 20 };
  name_files();
  swarm *s = new_swarm(ctx, &swarm_plans[2], ROWS);
  FAILS(fm_particles_load(s->particles, paths), FM_ERROR_IO, "1.npy: No such file");
  OK(fm_particles_save(s->particles, paths));
  write_file(SWARM_TAG, new_array(FM_U8, SHAPE(ROWS + 1, 3)));
  REFUSED(fm_particles_load(s->particles, paths), "it holds u8 (21, 3), but u8 (20, 3)");
  assert_non_null(strstr(fm_error_message(), paths[SWARM_TAG]));
  write_file(SWARM_POSITION, new_array(FM_I32, SHAPE(ROWS, 2)));
  REFUSED(fm_particles_load(s->particles, paths), "it holds i32 (20, 2), but f32 (20, 2)");
  write_file(SWARM_POSITION, new_array(FM_F32, SHAPE(ROWS, 3)));
  REFUSED(fm_particles_load(s->particles, paths), "it holds f32 (20, 3)");
  write_file(SWARM_POSITION, new_array(FM_F32, 0, NULL));
  REFUSED(fm_particles_load(s->particles, paths), "it holds f32 ()");

  float x[ROWS][2] = {[17] = {0, NAN}, [19] = {-3, 0}};
  write_file(SWARM_POSITION, host_view(x, FM_F32, SHAPE(ROWS, 2)));
  REFUSED(fm_particles_load(s->particles, positions_alone), "1.npy: row 17 is at (0, nan)");
  x[17][1] = 100;
  write_file(SWARM_POSITION, host_view(x, FM_F32, SHAPE(ROWS, 2)));
  REFUSED(fm_particles_load(s->particles, positions_alone),
          "row 19 is at (-3, 0), outside [-2, 4]");
  expect_swarm(s, s->field);
  free_swarm(s);
  remove_shared_folder(SWARM_ENTRIES);
}

TEST(an_entry_loads_in_the_shape_of_its_view) {
  enum { ROWS = 5 };
  name_files();
  swarm *s = new_swarm(ctx, &swarm_plans[2], 0);
  float x[ROWS][2];
  for (int row = 0; row < ROWS; row++) x[row][0] = 1, x[row][1] = 0;
  const fm_npy_options options = {sizeof options, .fortran_order = 1};
  if (fm_comm_rank(comm) == 0)
    OK(fm_npy_write(ctx, paths[SWARM_POSITION], host_view(x, FM_F32, SHAPE(ROWS, 2, 1)), &options));
  OK(fm_particles_load(s->particles, positions_alone));
  int64_t total;
  OK(fm_particles_total(s->particles, &total));
  assert_int_equal(total, ROWS);
  const int64_t count = fm_field_count(s->field);
  const double *loaded = entry_values(s->field, SWARM_POSITION, count);
  for (int64_t k = 0; k < 2 * count; k++) assert_true(loaded[k] == x[0][k % 2]);
  free_swarm(s);
  remove_shared_folder(1);
}

TEST(positions_that_would_not_load_are_not_saved) {
  name_files();
  swarm *s = new_swarm(ctx, &swarm_plans[2], 20);
  fm_view positions;
  OK(fm_field_entry_at(s->field, SWARM_POSITION, &positions));
  OK(fm_fill(ctx, positions, &(float){NAN}));
  REFUSED(fm_particles_save(s->particles, paths), "a position must be finite");
  OK(fm_fill(ctx, positions, &(float){-3}));
  REFUSED(fm_particles_save(s->particles, paths), "outside [-2, 4] on the fixed axis 0");
  free_swarm(s);
  remove_shared_folder(0);
}

TEST(bad_paths_are_refused_before_anything_is_written) {
  name_files();
  swarm *s = new_swarm(ctx, swarm_plans, 10);
  const char *const without_positions[SWARM_ENTRIES] = {names[0]};
  const char *const twice[SWARM_ENTRIES] = {names[0], names[1], names[0], names[3]};
  REFUSED(fm_particles_save(s->particles, NULL), "paths is NULL");
  REFUSED(fm_particles_save(s->particles, without_positions), "the position 'x' needs a file");
  REFUSED(fm_particles_load(s->particles, without_positions), "the position 'x' needs a file");
  REFUSED(fm_particles_save(s->particles, twice), "are one file");
  if (fm_comm_size(comm) > 1)
    REFUSED(fm_particles_save(s->particles, fm_comm_rank(comm) ? paths : positions_alone),
            "paths[0] is NULL");
  free_swarm(s);
  remove_shared_folder(0);
}

static int64_t rows_in(const char *path) {
  fm_buffer *file;
  OK(fm_npy_load(ctx, path, NULL, &file));
  const int64_t rows = fm_buffer_view(file).extent[0];
  fm_buffer_destroy(file);
  return rows;
}

static int steps_without_positions;

static bool look_as_after_a_kill(const char *step) {
  (void)step;
  const bool has_positions = access(paths[SWARM_POSITION], F_OK) == 0;
  steps_without_positions += !has_positions;
  for (int k = 0; has_positions && k < SWARM_ENTRIES; k++)
    assert_int_equal(rows_in(paths[k]), rows_in(paths[SWARM_POSITION]));
  return true;
}

TEST(a_kill_at_any_step_leaves_no_mixture_that_loads) {
  name_files();
  swarm *old = new_swarm(ctx, swarm_plans, 10), *s = new_swarm(ctx, swarm_plans, 11);
  OK(fm_particles_save(old->particles, paths));
  watch_file_steps(look_as_after_a_kill);
  OK(fm_particles_save(s->particles, paths));
  watch_file_steps(NULL);
  assert_true(fm_comm_rank(comm) > 0 || steps_without_positions > 0);
  expect_load(s);
  free_swarm(old);
  free_swarm(s);
  remove_shared_folder(SWARM_ENTRIES);
}

static swarm *saved;

static bool load_in_shortage(fm_context *counted, int64_t successes) {
  swarm *s = new_swarm(counted, &saved->plan, 9);
  const char *const few[SWARM_ENTRIES] = {names[0], names[1]};
  begin_shortage(successes);
  const fm_status status = fm_particles_load(s->particles, few);
  const bool has_failed = end_shortage();
  if (status == FM_OK) {
    assert_int_equal(fm_field_count(s->field), fm_field_count(saved->field));
  } else {
    FAILS(status, FM_ERROR_MEMORY, "memory");
    expect_swarm(s, s->field);
  }
  free_swarm(s);
  return has_failed;
}

TEST(a_load_that_runs_out_of_memory_keeps_the_old_particles) {
  name_files();
  saved = new_swarm(ctx, &swarm_plans[4], 100);
  OK(fm_particles_save(saved->particles, paths));
  migrate_swarm(saved);
  assert_true(fail_each_allocation(load_in_shortage) > 10);
  free_swarm(saved);
  remove_shared_folder(SWARM_ENTRIES);
}

GROUP(particle_files, CASE(saved_particles_load_onto_their_owners),
      CASE(files_may_be_big_endian_and_in_fortran_order),
      CASE(an_entry_that_is_left_out_loads_as_zero_but_is_never_left_out_of_a_save),
      CASE(a_bad_file_is_named_on_all_ranks_and_the_particles_stay),
      CASE(an_entry_loads_in_the_shape_of_its_view),
      CASE(positions_that_would_not_load_are_not_saved),
      CASE(bad_paths_are_refused_before_anything_is_written),
      CASE(a_kill_at_any_step_leaves_no_mixture_that_loads),
      CASE(a_load_that_runs_out_of_memory_keeps_the_old_particles))
