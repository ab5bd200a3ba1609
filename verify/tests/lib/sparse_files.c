/* A sparse checkpoint is whole or absent, on any number of ranks. */
#include "lib/file_steps.h"
#include "lib/grids.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The indices take 8 bytes for a cell, and the entries 8 and 24. */
enum { CELLS = 20000, LISTS = 3, WIDE = 3, ROOM_FOR_NARROW_LISTS = 16 * CELLS };

static char paths[LISTS][96];
static const char *const value_paths[] = {paths[1], paths[2]};

static fm_sparse *new_checkpointed_grid(void) {
  const char *folder = shared_folder();
  for (int k = 0; k < LISTS; k++) snprintf(paths[k], sizeof *paths, "%s/12:00 %d.npy", folder, k);
  const fm_entry entries[] = {{"narrow", FM_F64, 1, 1, 0}, {"wide", FM_F64, WIDE, 1, 0}};
  const fm_sparse_options options = {.size = sizeof options, .comm = comm};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, SHAPE(100 * (int64_t)CELLS), entries, 2, &options, &grid));
  return grid;
}

/* Buffers the cells from `first` on, in place of all others. Each holds its own index. */
static void insert_from(fm_sparse *grid, int64_t first) {
  static int64_t indices[CELLS];
  static double narrow[CELLS], wide[CELLS][WIDE];
  const int64_t count = fm_comm_rank(comm) == 0 ? CELLS : 0;
  for (int k = 0; k < CELLS; k++) narrow[k] = wide[k][0] = (double)(indices[k] = first + k);
  const fm_view values[] = {host_view(narrow, FM_F64, SHAPE(count, 1, 1)),
                            host_view(wide, FM_F64, SHAPE(count, WIDE, 1))};
  OK(fm_sparse_clear(grid));
  OK(fm_sparse_insert(grid, host_view(indices, FM_I64, SHAPE(count, 1)), values));
}

static fm_status save_from(fm_sparse *grid, int64_t first) {
  insert_from(grid, first);
  OK(fm_sparse_flush(grid, NULL));
  return fm_sparse_save(grid, paths[0], value_paths);
}

static int64_t first_in(const char *path) {
  fm_buffer *list;
  OK(fm_npy_load(ctx, path, NULL, &list));
  const double first = *values_of(fm_buffer_view(list));
  fm_buffer_destroy(list);
  return (int64_t)first;
}

/* The first cell of the checkpoint, or -1 if it cannot be loaded. A mixture fails the test. */
static int64_t first_saved(void) {
  if (access(paths[0], F_OK) != 0) return -1;
  const int64_t first = first_in(paths[0]);
  for (int k = 1; k < LISTS; k++) assert_int_equal(first_in(paths[k]), first);
  return first;
}

static int steps_seen, steps_while_absent;

static bool look_as_after_a_kill(const char *step) {
  (void)step;
  steps_seen++;
  steps_while_absent += first_saved() < 0;
  return true;
}

TEST(a_kill_at_any_step_leaves_no_mixture) {
  fm_sparse *grid = new_checkpointed_grid();
  OK(save_from(grid, 0));
  watch_file_steps(look_as_after_a_kill);
  OK(save_from(grid, 1000));
  watch_file_steps(NULL);
  assert_int_equal(first_saved(), 1000);
  assert_true(fm_comm_rank(comm) > 0 ||
              (steps_while_absent > 0 && steps_seen > steps_while_absent));
  OK(fm_sparse_clear(grid));
  OK(fm_sparse_load(grid, paths[0], value_paths));
  fm_sparse_destroy(grid);
  remove_shared_folder(LISTS);
}

TEST(a_disk_that_fills_at_the_last_list_leaves_the_old_checkpoint) {
  fm_sparse *grid = new_checkpointed_grid();
  OK(save_from(grid, 0));
  insert_from(grid, 1000);
  OK(fm_sparse_flush(grid, NULL));
  limit_file_size(ROOM_FOR_NARROW_LISTS);
  const fm_status status = fm_sparse_save(grid, paths[0], value_paths);
  limit_file_size(RLIM_INFINITY);
  FAILS(status, FM_ERROR_IO, paths[2]);
  assert_int_equal(first_saved(), 0);
  fm_sparse_destroy(grid);
  remove_shared_folder(LISTS);
}

static bool fail_second_rename(const char *step) {
  return strcmp(step, "rename") != 0 || ++steps_seen != 2;
}

TEST(a_failed_rename_keeps_the_new_files_and_nothing_loads) {
  fm_sparse *grid = new_checkpointed_grid();
  OK(save_from(grid, 0));
  steps_seen = 0;
  watch_file_steps(fail_second_rename);
  FAILS(save_from(grid, 1000), FM_ERROR_IO, "*.partial");
  watch_file_steps(NULL);
  FAILS(fm_sparse_load(grid, paths[0], value_paths), FM_ERROR_IO, "No such file");
  fm_sparse_destroy(grid);
  remove_shared_folder(4); /* two lists of values, and two partial files */
}

TEST(buffered_inserts_and_a_path_given_twice_are_refused) {
  fm_sparse *grid = new_checkpointed_grid();
  OK(save_from(grid, 0));
  REFUSED(fm_sparse_save(grid, paths[0], (const char *[]){paths[1], paths[0]}), "are one file");
  insert_from(grid, 1000);
  REFUSED(fm_sparse_save(grid, paths[0], value_paths), "call fm_sparse_flush first");
  assert_int_equal(first_saved(), 0);
  OK(fm_sparse_flush(grid, NULL));
  wait_for_all();
  OK(fm_sparse_save(grid, paths[0], value_paths));
  assert_int_equal(first_saved(), 1000);
  fm_sparse_destroy(grid);
  remove_shared_folder(LISTS);
}

GROUP(sparse_files, CASE(a_kill_at_any_step_leaves_no_mixture),
      CASE(a_disk_that_fills_at_the_last_list_leaves_the_old_checkpoint),
      CASE(a_failed_rename_keeps_the_new_files_and_nothing_loads),
      CASE(buffered_inserts_and_a_path_given_twice_are_refused))
