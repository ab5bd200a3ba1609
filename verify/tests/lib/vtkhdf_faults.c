/* VTKHDF calls that must fail, on all ranks, and change nothing. */
#include "lib/file_steps.h"
#include "lib/swarm.h"
#include "lib/vtkhdf_fixture.h"

#ifdef FMT_HAVE_HDF5

#include <hdf5.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPTIONS(...) (&(fm_vtkhdf_options){sizeof(fm_vtkhdf_options), __VA_ARGS__})
#define U "VTKHDF/PointData/u"

static bool leads(void) {
  return fm_comm_rank(comm) == 0;
}

static void expect_refusal(const char *path, fm_entry entry, const char *words, int ndim,
                           const int64_t *shape) {
  const fm_entry entries[] = {{"u", FM_F64, 2, 3, 0}, entry};
  grid_plan plan = plan_of(0, false, 1);
  plan.entries = entries;
  plan.entry_count = 2;
  fm_grid *grid = new_grid(plan, ndim, shape);
  double time = 7;
  REFUSED(fm_grid_load_vtkhdf(grid, path, &time), words);
  assert_true(strstr(fm_error_message(), path) && time == 7);
  assert_true(total_of(grid, 0, NULL, FM_OP_MAX) == 0);
  fm_grid_destroy(grid);
}

TEST(a_file_of_another_kind_shape_or_entry_is_refused_before_any_entry_is_read) {
  const char *path = new_vtkhdf_path();
  const fm_entry entries[] = {{"u", FM_F64, 2, 3, 0}, {"m", FM_I16, 2, 3, 0}};
  grid_plan plan = plan_of(0, false, 1);
  plan.entries = entries;
  plan.entry_count = 2;
  fm_grid *grid = new_grid(plan, SHAPE(6, 5));
  write_cells(grid, 0, own_number);
  OK(fm_grid_save_vtkhdf(grid, path, NULL));
  expect_refusal(path, entries[1], "its grid is 6x5, but 5x6 is needed", SHAPE(5, 6));
  expect_refusal(path, entries[1], "it has 2 dimensions, but 3", SHAPE(6, 5, 1));
  expect_refusal(path, (fm_entry){"v", FM_F16, 1, 1, 0}, "no /VTKHDF/PointData/v", SHAPE(6, 5));
  expect_refusal(path, (fm_entry){"m", FM_F32, 2, 3, 0}, "holds i16 (5, 6, 6), but f32",
                 SHAPE(6, 5));
  expect_refusal(path, (fm_entry){"m", FM_I16, 2, 2, 0}, "but i16 (5, 6, 4)", SHAPE(6, 5));
  expect_refusal(path, (fm_entry){"m", FM_I16, 3, 2, 0}, "has 3 columns, but 2", SHAPE(6, 5));

  swarm *s = new_swarm(ctx, &swarm_plans[2], 20);
  fm_sparse *plane = new_sparse_plane(ctx, FM_F32, 8);
  REFUSED(fm_sparse_load_vtkhdf(plane, path, NULL), "it holds a dense grid, not a sparse grid");
  OK(fm_sparse_save_vtkhdf(plane, path, NULL));
  REFUSED(fm_particles_load_vtkhdf(s->particles, path, NULL), "a sparse grid, not particles");
  expect_swarm(s, s->field);
  free_swarm(s);
  fm_sparse_destroy(plane);
  fm_grid_destroy(grid);
  remove_shared_folder(1);
}

TEST(bad_arguments_are_refused_before_anything_is_written) {
  const char *path = new_vtkhdf_path();
  fm_grid *grid = numbered_grid(NULL, SHAPE(8));
  REFUSED(fm_grid_save_vtkhdf(grid, NULL, NULL), "path is NULL");
  REFUSED(fm_grid_load_vtkhdf(grid, NULL, NULL), "path is NULL");
  REFUSED(fm_grid_save_vtkhdf(grid, path, OPTIONS(.time = NAN)), "must be finite");
  REFUSED(fm_grid_save_vtkhdf(grid, path, OPTIONS(.spacing = {2})), "only for a sparse grid");
  REFUSED(fm_grid_save_vtkhdf(grid, path, OPTIONS(.piece_points = -1)), "piece_points is -1");
  REFUSED(fm_grid_save_vtkhdf(grid, path, OPTIONS(.series = path)), "must end with");
  REFUSED(fm_grid_save_vtkhdf(grid, path_beside("u.vtkhdf.series"), NULL), "options.series");
  if (fm_comm_size(comm) > 1)
    REFUSED(fm_grid_save_vtkhdf(grid, path, OPTIONS(.time = fm_comm_rank(comm))), "rank");
  swarm *s = new_swarm(ctx, &swarm_plans[2], 20);
  fm_view positions;
  OK(fm_field_entry_at(s->field, SWARM_POSITION, &positions));
  OK(fm_fill(ctx, positions, &(float){NAN}));
  REFUSED(fm_particles_save_vtkhdf(s->particles, path, NULL), "a position must be finite");
  free_swarm(s);
  fm_grid_destroy(grid);
  remove_shared_folder(0);
}

static bool fail_step(const char *step) {
  return strcmp(step, "rename") != 0;
}

TEST(a_save_that_fails_keeps_the_old_file) {
  const char *path = new_vtkhdf_path();
  fm_grid *grid = numbered_grid(NULL, SHAPE(256, 256));
  OK(fm_grid_save_vtkhdf(grid, path, OPTIONS(.time = 1)));
  for (unsigned long limit = 100; limit < 200000; limit *= 1000) {
    limit_file_size(limit);
    const fm_status status = fm_grid_save_vtkhdf(grid, path, NULL);
    limit_file_size(RLIM_INFINITY);
    FAILS(status, FM_ERROR_IO, path);
  }
  watch_file_steps(fail_step);
  FAILS(fm_grid_save_vtkhdf(grid, path, NULL), FM_ERROR_IO, "Input/output error");
  watch_file_steps(NULL);
  FAILS(fm_grid_save_vtkhdf(grid, path_beside("."), NULL), FM_ERROR_IO, "not a regular file");
  FAILS(fm_grid_save_vtkhdf(grid, path_beside("no/u.vtkhdf"), NULL), FM_ERROR_IO, "No such file");
  assert_true(expect_numbers_from(grid, path) == 1);
  fm_grid_destroy(grid);
  remove_shared_folder(1);
}

static herr_t count_error(hid_t stack, void *count) {
  (void)stack;
  ++*(int *)count;
  return 0;
}

TEST(a_foreign_or_truncated_file_is_refused_without_the_callers_error_handler) {
  const char *path = new_vtkhdf_path();
  fm_grid *grid = numbered_grid(NULL, SHAPE(50, 60));
  H5E_auto2_t usual, kept;
  void *usual_data, *kept_data;
  int errors = 0;
  H5Eget_auto2(H5E_DEFAULT, &usual, &usual_data);
  H5Eset_auto2(H5E_DEFAULT, count_error, &errors);
  FAILS(fm_grid_load_vtkhdf(grid, path, NULL), FM_ERROR_IO, "No such file");
  FAILS(fm_grid_load_vtkhdf(grid, path_beside("."), NULL), FM_ERROR_IO, "not a regular file");
  write_text(path, "some text");
  FAILS(fm_grid_load_vtkhdf(grid, path, NULL), FM_ERROR_FORMAT, "it is not HDF5");
  if (leads()) H5Fclose(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  FAILS(fm_grid_load_vtkhdf(grid, path, NULL), FM_ERROR_FORMAT, "fieldmark did not save it");
  OK(fm_grid_save_vtkhdf(grid, path, NULL));
  struct stat whole;
  assert_int_equal(stat(path, &whole), 0);
  for (off_t bytes = whole.st_size - 1; bytes > 0; bytes /= 4) {
    wait_for_all();
    if (leads()) assert_int_equal(truncate(path, bytes), 0);
    FAILS(fm_grid_load_vtkhdf(grid, path, NULL), FM_ERROR_FORMAT, "truncated");
  }
  expect_cells(grid, 0, own_number);
  H5Eget_auto2(H5E_DEFAULT, &kept, &kept_data);
  H5Eset_auto2(H5E_DEFAULT, usual, usual_data);
  assert_true(kept == count_error && kept_data == &errors && errors == 0);
  assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
  fm_grid_destroy(grid);
  remove_shared_folder(1);
}

typedef enum change {
  LINKED,
  EXTERNAL,
  VIRTUAL,
  CHUNKED,
  BIG_ENDIAN_TYPE,
  UNWRITTEN,
  CHANGES
} change;

/* `other` is a good file, so a load that followed the way to it would succeed. */
static void replace_values(const char *path, const char *other, change how) {
  const hsize_t count = 8;
  const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &count, NULL), storage = H5Pcreate(H5P_DATASET_CREATE);
  const hid_t type = how == BIG_ENDIAN_TYPE ? H5T_IEEE_F64BE : H5T_NATIVE_DOUBLE;
  H5Ldelete(file, U, H5P_DEFAULT);
  if (how == EXTERNAL) H5Pset_external(storage, other, 0, count * sizeof(double));
  if (how == VIRTUAL) H5Pset_virtual(storage, space, other, U, space);
  if (how == CHUNKED) H5Pset_chunk(storage, 1, &count);
  if (how == LINKED)
    H5Lcreate_external(other, U, file, U, H5P_DEFAULT, H5P_DEFAULT);
  else
    H5Dclose(H5Dcreate2(file, U, type, space, H5P_DEFAULT, storage, H5P_DEFAULT));
  H5Pclose(storage);
  H5Sclose(space);
  assert_true(H5Fclose(file) >= 0);
}

TEST(values_that_do_not_lie_plainly_in_the_file_are_refused) {
  static const char *const words[CHANGES] = {"link to another file", "not a contiguous",
                                             "not a contiguous",     "h5repack",
                                             "byte order",           "are not in it"};
  const char *path = new_vtkhdf_path(), *other = path_beside("other.vtkhdf");
  fm_grid *grid = numbered_grid(NULL, SHAPE(8));
  OK(fm_grid_save_vtkhdf(grid, other, NULL));
  for (change how = LINKED; how < CHANGES; how++) {
    OK(fm_grid_save_vtkhdf(grid, path, NULL));
    if (leads()) replace_values(path, other, how);
    FAILS(fm_grid_load_vtkhdf(grid, path, NULL), FM_ERROR_FORMAT, words[how]);
  }
  fm_grid_destroy(grid);
  remove_shared_folder(2);
}

static void overwrite(const char *path, const char *name, const double *values) {
  if (!leads()) return;
  const hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
  assert_true(H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
  assert_true(H5Dclose(set) >= 0 && H5Fclose(file) >= 0);
}

TEST(a_cell_or_a_particle_outside_the_grid_is_refused) {
  const char *path = new_vtkhdf_path();
  fm_sparse *plane = new_sparse_plane(ctx, FM_F32, 8);
  add_plane_cells(plane, 2);
  OK(fm_sparse_save_vtkhdf(plane, path, NULL));
  overwrite(path, "fieldmark/Indices", (double[]){9, 9, 3, 50});
  REFUSED(fm_sparse_load_vtkhdf(plane, path, NULL), "50");
  OK(fm_sparse_flush(plane, NULL));
  expect_plane_cells(plane, 2);
  swarm *s = new_swarm(ctx, &swarm_plans[2], 2);
  OK(fm_particles_save_vtkhdf(s->particles, path, NULL));
  overwrite(path, "VTKHDF/PointData/x", (double[]){1, 0, -3, 0});
  REFUSED(fm_particles_load_vtkhdf(s->particles, path, NULL), "row 1 is at (-3, 0), outside");
  expect_swarm(s, s->field);
  free_swarm(s);
  fm_sparse_destroy(plane);
  remove_shared_folder(1);
}

GROUP(vtkhdf_faults,
      CASE(a_file_of_another_kind_shape_or_entry_is_refused_before_any_entry_is_read),
      CASE(bad_arguments_are_refused_before_anything_is_written),
      CASE(a_save_that_fails_keeps_the_old_file),
      CASE(a_foreign_or_truncated_file_is_refused_without_the_callers_error_handler),
      CASE(values_that_do_not_lie_plainly_in_the_file_are_refused),
      CASE(a_cell_or_a_particle_outside_the_grid_is_refused))

#else

#define UNSUPPORTED(call) FAILS(call, FM_ERROR_UNSUPPORTED, "built without HDF5")

TEST(without_hdf5_every_call_says_so) {
  const char *path = shared_folder();
  fm_grid *grid = numbered_grid(NULL, SHAPE(8));
  fm_sparse *plane = new_sparse_plane(ctx, FM_F32, 8);
  swarm *s = new_swarm(ctx, swarm_plans, 20);
  assert_false(fm_vtkhdf_is_built());
  UNSUPPORTED(fm_grid_save_vtkhdf(grid, path, NULL));
  UNSUPPORTED(fm_grid_load_vtkhdf(grid, path, NULL));
  UNSUPPORTED(fm_sparse_save_vtkhdf(plane, path, NULL));
  UNSUPPORTED(fm_sparse_load_vtkhdf(plane, path, NULL));
  UNSUPPORTED(fm_particles_save_vtkhdf(s->particles, path, NULL));
  UNSUPPORTED(fm_particles_load_vtkhdf(s->particles, path, NULL));
  free_swarm(s);
  fm_sparse_destroy(plane);
  fm_grid_destroy(grid);
  remove_shared_folder(0);
}

GROUP(vtkhdf_faults, CASE(without_hdf5_every_call_says_so))

#endif
