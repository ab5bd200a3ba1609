/* Restarting from VTKHDF files, on any number of ranks. test_vtk_reader.py has VTK read them. */
#include "lib/shortage.h"
#include "lib/swarm.h"
#include "lib/vtkhdf_fixture.h"

#include "vtkhdf/outline.h"

#include <stdio.h>

enum { TYPES = 12 };

static const char *const awkward_names[TYPES] = {"a/b",  "a%2Fb",  ".",   "%2E",   "..",    "/",
                                                 "50 %", "Points", "été", "a b\n", "f16/x", "%"};

/* A scalar's bits are a hash of its place. The low 16 take every value, NaNs included, in any 2^16
 * places that follow each other. */
static fm_view bits_for(const fm_grid *grid, int patch, int entry, fm_view *view) {
  const fm_box box = fm_grid_patches(grid)[patch].owned;
  OK(fm_grid_view(grid, patch, entry, box, view));
  const int64_t size = fm_type_size(view->type);
  const int64_t components = view->extent[view->ndim - 2] * view->extent[view->ndim - 1];
  char *bytes = new_bytes(FM_SPACE_HOST, fm_view_count(view) * size), *next = bytes;
  int64_t at[3];
  for (at[0] = box.begin[0]; at[0] < box.end[0]; at[0]++)
    for (at[1] = box.begin[1]; at[1] < box.end[1]; at[1]++)
      for (at[2] = box.begin[2]; at[2] < box.end[2]; at[2]++)
        for (int64_t c = 0; c < components; c++, next += size) {
          const int64_t place =
              (int64_t)number_of(fm_grid_geometry(grid), NULL, at) * components + c;
          const uint64_t bits = (uint64_t)(place + entry) * UINT64_C(0x9E3779B97F4A7C15);
          memcpy(next, &bits, (size_t)size);
        }
  return host_view(bytes, view->type, view->ndim, view->extent);
}

static void write_bits(fm_grid *grid) {
  for (int entry = 0; entry < TYPES; entry++)
    for (int patch = 0; patch < fm_grid_patch_count(grid); patch++) {
      fm_view view;
      const fm_view bits = bits_for(grid, patch, entry, &view);
      OK(fm_copy(ctx, view, bits));
    }
}

static void expect_bits(const fm_grid *grid) {
  for (int entry = 0; entry < TYPES; entry++)
    for (int patch = 0; patch < fm_grid_patch_count(grid); patch++) {
      fm_view view;
      const fm_view bits = bits_for(grid, patch, entry, &view);
      const int64_t bytes = fm_view_count(&view) * fm_type_size(view.type);
      fm_view loaded = bits;
      loaded.data = new_bytes(FM_SPACE_HOST, bytes);
      OK(fm_copy(ctx, loaded, view));
      assert_true(memcmp(loaded.data, bits.data, (size_t)bytes) == 0);
    }
}

/* Rank 0 loads it alone too, in another layout. */
static void expect_restart(const char *path, int ndim, const int64_t *shape) {
  fm_entry entries[TYPES];
  for (int k = 0; k < TYPES; k++)
    entries[k] = (fm_entry){awkward_names[k], (fm_type)(k + 1), 1 + k % 3, 1 + k % 2, k % 4 == 1};
  for (int round = 0; round < (fm_comm_rank(comm) == 0 ? 3 : 2); round++) {
    grid_plan plan = plan_of(round, round == 1, 1 + round % 2);
    plan.field.layout = (fm_layout[]){FM_LAYOUT_AOSOA, FM_LAYOUT_AOS, FM_LAYOUT_SOA}[round];
    plan.options.comm = round == 2 ? NULL : comm;
    plan.entries = entries;
    plan.entry_count = TYPES;
    fm_grid *grid = new_grid(plan, ndim, shape);
    if (round == 0) write_bits(grid);
    OK(round == 0 ? fm_grid_save_vtkhdf(grid, path, NULL) : fm_grid_load_vtkhdf(grid, path, NULL));
    expect_bits(grid);
    fm_grid_destroy(grid);
  }
}

TEST(every_type_under_any_name_restarts_bit_for_bit_on_other_patches_and_ranks) {
  const char *path = new_vtkhdf_path();
  expect_restart(path, SHAPE(31, 29, 37));
  expect_restart(path, SHAPE(5, 1, 3));
  expect_restart(path, SHAPE(1));
  remove_shared_folder(1);
}

TEST(a_load_converts_floats_and_takes_only_the_entries_that_it_has) {
  static const fm_type floats[] = {FM_F64, FM_F16, FM_BF16, FM_F32};
  const char *path = new_vtkhdf_path();
  for (int saved = 0; saved < 4; saved++) {
    const fm_entry entries[] = {{"other", FM_I8, 1, 1, 0}, {"u", floats[saved], 1, 1, 0}};
    grid_plan plan = plan_of(1, true, 1);
    plan.entries = entries;
    plan.entry_count = 2;
    fm_grid *grid = new_grid(plan, SHAPE(9, 14));
    write_cells(grid, 1, own_number);
    OK(fm_grid_save_vtkhdf(grid, path,
                           &(fm_vtkhdf_options){sizeof(fm_vtkhdf_options), .time = 0.1}));
    fm_grid_destroy(grid);
    for (int loaded = 0; loaded < 4; loaded++) {
      grid = numbered_grid(&(fm_entry){.name = "u", .type = floats[loaded]}, SHAPE(9, 14));
      assert_true(expect_numbers_from(grid, path) == 0.1);
      fm_grid_destroy(grid);
    }
  }
  remove_shared_folder(1);
}

TEST(sparse_cells_restart_in_other_blocks) {
  const char *path = new_vtkhdf_path();
  const fm_vtkhdf_options options = {sizeof options, .time = -3, .low = {1e9}, .spacing = {1e-9},
                                     .piece_points = 300};
  for (int k = 0; k < 3; k++) {
    const int64_t count = LIST(1000, 0, 1)[k];
    fm_sparse *grid = new_sparse_plane(ctx, FM_F16, 4);
    fm_sparse *other = new_sparse_plane(ctx, k ? FM_F16 : FM_F64, 16);
    double time;
    add_plane_cells(grid, count);
    OK(fm_sparse_save_vtkhdf(grid, path, &options));
    OK(fm_sparse_load_vtkhdf(other, path, &time));
    if (count) REFUSED(fm_sparse_save_vtkhdf(other, path, NULL), "still buffered");
    OK(fm_sparse_flush(other, NULL));
    expect_plane_cells(other, count);
    assert_true(time == -3);
    fm_sparse_destroy(grid);
    fm_sparse_destroy(other);
  }
  remove_shared_folder(1);
}

/* They are saved before any migration, so the ranks that write one, read it and own it differ. */
TEST(particles_restart_on_their_owners) {
  const char *path = new_vtkhdf_path();
  for (int k = 0; k < SWARM_PLANS; k++) {
    swarm_plan plan = swarm_plans[k];
    swarm *s = new_swarm(ctx, &plan, LIST(700, 0, 1)[k % 3]);
    OK(fm_particles_save_vtkhdf(s->particles, path, NULL));
    plan.layout = (plan.layout + 1) % 3;
    plan.type = k % 2 ? FM_F32 : FM_F64;
    swarm *other = new_swarm(ctx, &plan, 30);
    OK(fm_particles_load_vtkhdf(other->particles, path, NULL));
    migrate_model(s);
    expect_swarm(s, other->field);
    free_swarm(other);
    free_swarm(s);
  }
  remove_shared_folder(1);
}

/* HDF5's records must fit the block before the values, or rank 0 would hold the whole file. */
TEST(the_most_entries_with_long_names_leave_the_values_last_in_the_file) {
  static char names[FM_MAX_ENTRIES][700];
  static fm_entry entries[FM_MAX_ENTRIES];
  if (fm_comm_size(comm) > 1) return; /* it would only take longer */
  const char *path = new_vtkhdf_path();
  for (int k = 0; k < FM_MAX_ENTRIES; k++) {
    snprintf(names[k], sizeof *names, "%0*d", k % 2 ? 3 : 690, k);
    entries[k] = (fm_entry){names[k], k ? FM_F16 : FM_F64, 1, k ? 2 : 1, 0};
  }
  grid_plan plan = plan_of(0, false, 1);
  plan.entries = entries;
  plan.entry_count = FM_MAX_ENTRIES;
  fm_grid *grid = new_grid(plan, SHAPE(600));
  write_cells(grid, 0, own_number);
  OK(fm_grid_save_vtkhdf(grid, path, NULL));
  expect_numbers_from(grid, path);
  FILE *file = fopen(path, "rb");
  const long zero_bytes = (FM_MAX_ENTRIES - 1) * 600L * 2 * (2 + 4);
  assert_true(file && fseek(file, -zero_bytes, SEEK_END) == 0);
  for (long k = 0; k < zero_bytes; k++) assert_int_equal(getc(file), 0);
  fclose(file);
  fm_grid_destroy(grid);
  remove_shared_folder(1);
}

static const char *short_path;

/* A failed save leaves the last good file, and a failed load no cell. */
static bool save_sparse_in_shortage(fm_context *counted, int64_t successes) {
  fm_sparse *grid = new_sparse_plane(counted, FM_F32, 8);
  fm_sparse *other = new_sparse_plane(counted, FM_F32, 8);
  add_plane_cells(grid, 20);
  begin_shortage(successes);
  fm_status status = fm_sparse_save_vtkhdf(grid, short_path, NULL);
  if (status == FM_OK) status = fm_sparse_load_vtkhdf(other, short_path, NULL);
  const bool has_failed = end_shortage();
  if (status != FM_OK) FAILS(status, FM_ERROR_MEMORY, "memory");
  OK(fm_sparse_flush(other, NULL));
  expect_plane_cells(other, status == FM_OK ? 20 : 0);
  fm_sparse_destroy(grid);
  fm_sparse_destroy(other);
  return has_failed;
}

static bool save_grid_in_shortage(fm_context *counted, int64_t successes) {
  const fm_grid_options options = {sizeof options, .comm = comm};
  fm_grid *grid;
  OK(fm_grid_create(counted, SHAPE(9), &(fm_entry){.name = "u", .type = FM_F16}, 1, &options,
                    &grid));
  begin_shortage(successes);
  fm_status status = fm_grid_save_vtkhdf(grid, short_path, NULL);
  if (status == FM_OK) status = fm_grid_load_vtkhdf(grid, short_path, NULL);
  const bool has_failed = end_shortage();
  if (status != FM_OK) FAILS(status, FM_ERROR_MEMORY, "memory");
  fm_grid_destroy(grid);
  return has_failed;
}

/* On several ranks a sparse grid plans exchanges, and failing all their allocations takes long. */
TEST(a_shortage_of_memory_is_an_error_that_leaves_nothing_behind) {
  short_path = new_vtkhdf_path();
  assert_true(fail_each_allocation(save_grid_in_shortage) > 10);
  if (fm_comm_size(comm) == 1) assert_true(fail_each_allocation(save_sparse_in_shortage) > 30);
  remove_shared_folder(1);
}

/* The values are never written, so they take no room on the disk, and none in memory. */
TEST(data_sets_are_laid_out_past_2_to_the_32_values) {
  const int64_t count = (INT64_C(1) << 33) + 1;
  const char *path = new_vtkhdf_path();
  fmi_data_set sets[] = {{"a/first", {.type = FM_F64, .ndim = 2, .extent = {count, 3}}, 1, 0},
                         {"a/second", {.type = FM_U8, .ndim = 1, .extent = {count}}, 1, 0}};
  fmi_data_set found = {.path = sets[1].path};
  if (fm_comm_rank(comm) == 0) {
    FILE *file = fopen(path, "w+b");
    OK(fmi_outline_write(file, &(fmi_outline){.sets = {sets, 2, 2}}));
    assert_true(fseeko(file, 0, SEEK_END) == 0 && ftello(file) == sets[1].start + count);
    assert_true(fclose(file) == 0 && sets[1].start == sets[0].start + count * 3 * 8);
    OK(fmi_outline_read(path, sets[1].start + count, &(fmi_outline){.sets = {&found, 1, 1}}));
    assert_true(found.start == sets[1].start && found.shape.extent[0] == count);
  }
  remove_shared_folder(1);
}

GROUP(vtkhdf, CASE(every_type_under_any_name_restarts_bit_for_bit_on_other_patches_and_ranks),
      CASE(a_load_converts_floats_and_takes_only_the_entries_that_it_has),
      CASE(sparse_cells_restart_in_other_blocks), CASE(particles_restart_on_their_owners),
      CASE(the_most_entries_with_long_names_leave_the_values_last_in_the_file),
      CASE(data_sets_are_laid_out_past_2_to_the_32_values),
      CASE(a_shortage_of_memory_is_an_error_that_leaves_nothing_behind))
