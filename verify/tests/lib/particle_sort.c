/* Sorting particles by cell. The cells have edges of 1, so a cell is its position rounded down. */
#include "lib/marked_fields.h"
#include "lib/shortage.h"

#include "field/field.h"
#include "particles/particles.h"

#include <math.h>

enum { POSITION, NUMBER, FIRST_MARKED };

typedef struct scene {
  int ndim, patches;
  int64_t shape[3];
  fm_type type;
  fm_layout layout;
} scene;

static const scene cube = {3, 1, {12, 10, 9}, FM_F32, FM_LAYOUT_SOA};

static fm_particles *new_particles(fm_context *context, const scene *s, int64_t count) {
  const fm_entry entries[] = {{"position", s->type, s->ndim, 1, 0},
                              {"number", FM_I32, 1, 1, 0},
                              {"kind", FM_U8, 3, 1, 0},
                              {"mass", FM_F64, 1, 1, 0},
                              {"spin", FM_I16, 2, 2, 0}};
  const fm_decomposition_options split = {.size = sizeof split,
                                          .patches_per_rank = s->patches,
                                          .ghost = {1, 2, 1},
                                          .periodic = {1, 1, 1}};
  const fm_grid_options grid_options = {.size = sizeof grid_options, .decomposition = &split};
  const fm_field_options layout = {.size = sizeof layout, .layout = s->layout};
  const fm_particles_options options = {.size = sizeof options, .field = &layout};
  fm_grid *grid;
  fm_particles *p;
  go_through_records(context);
  OK(fm_grid_create(context, s->ndim, s->shape, &entries[NUMBER], 1, &grid_options, &grid));
  OK(fm_particles_create(grid, entries, 5, &options, &p));
  fm_grid_destroy(grid);
  OK(fm_field_resize(p->field, count));
  mark_field(p->field, FIRST_MARKED);
  return p;
}

static double *positions_of(const fm_particles *p) {
  return (double *)read_list(entry_of(p->field, POSITION), FM_F64);
}

/* In random order, in up to `clusters` cells. */
static void place(fm_particles *p, const scene *s, int64_t clusters) {
  double *x = positions_of(p);
  for (int64_t i = 0; i < p->field->count; i++)
    for (int axis = 0; axis < s->ndim; axis++) {
      double *own = &x[i * s->ndim + axis];
      const double cell = i < clusters ? (double)random_below(s->shape[axis]) : 0;
      *own = cell + (double)random_below(64) / 64;
    }
  for (int64_t i = clusters; i < p->field->count; i++) {
    const int64_t model = random_below(clusters);
    for (int axis = 0; axis < s->ndim; axis++)
      x[i * s->ndim + axis] += floor(x[model * s->ndim + axis]);
  }
  write_list(entry_of(p->field, POSITION), FM_F64, x);
}

static void drift(fm_particles *p, const scene *s) {
  double *x = positions_of(p);
  for (int64_t k = 0; k < p->field->count * s->ndim; k++) {
    const double period = (double)s->shape[k % s->ndim];
    x[k] = fmod(x[k] + period + (double)(random_below(9) - 4) / 64, period);
  }
  write_list(entry_of(p->field, POSITION), FM_F64, x);
}

static int64_t element_holding(const fmi_geometry *g, const double *position) {
  fm_box cell = {.end = {1, 1, 1}};
  for (int axis = 0; axis < g->info.ndim; axis++) {
    cell.begin[axis] = (int64_t)floor(position[axis]);
    cell.end[axis] = cell.begin[axis] + 1;
  }
  for (int k = 0; k < g->patches.count; k++) {
    const fm_box owned = g->patches.at[k].owned;
    bool holds = true;
    for (int axis = 0; axis < 3; axis++)
      holds &= cell.begin[axis] >= owned.begin[axis] && cell.begin[axis] < owned.end[axis];
    if (holds) return fmi_geometry_element(g, k, cell);
  }
  return -1;
}

static void assert_listed(const fm_particles *p) {
  const fmi_geometry *g = p->geometry;
  const int64_t bytes = (g->elements + 1) * (int64_t)sizeof(int32_t);
  int32_t *starts = new_bytes(FM_SPACE_HOST, bytes);
  assert_true(fmi_particles_are_listed(p));
  move_bytes(starts, p->lists.starts, bytes);
  assert_int_equal(starts[0], 0);
  assert_int_equal(starts[g->elements], p->field->count);
  const double *x = positions_of(p);
  for (int64_t k = 0; k < g->elements; k++) {
    assert_true(starts[k] <= starts[k + 1]);
    for (int64_t i = starts[k]; i < starts[k + 1]; i++)
      assert_int_equal(element_holding(g, &x[i * g->info.ndim]), k);
  }
}

static const entry_copy *number_and_copy(fm_particles *p) {
  write_list(entry_of(p->field, NUMBER), FM_I64, new_permutation(p->field->count, 0));
  return copy_entries(p->field);
}

/* Each particle is there once, and whole. */
static void assert_sorted(const fm_particles *p, const entry_copy *before) {
  const int64_t count = p->field->count;
  const int64_t *origin = read_list(entry_of(p->field, NUMBER), FM_I64);
  bool *seen = memset(new_bytes(FM_SPACE_HOST, count), 0, (size_t)count);
  for (int64_t i = 0; i < count; i++) {
    assert_true(origin[i] >= 0 && origin[i] < count && !seen[origin[i]]);
    seen[origin[i]] = true;
  }
  assert_elements(p->field, before, origin);
  assert_listed(p);
}

static void sort_and_check(fm_particles *p) {
  const entry_copy *before = number_and_copy(p);
  OK(fm_particles_sort(p));
  assert_sorted(p, before);
}

static void check_random_and_drifted(const scene *s, int64_t count, int64_t clusters) {
  fm_particles *p = new_particles(ctx, s, count);
  place(p, s, clusters);
  sort_and_check(p);
  drift(p, s);
  sort_and_check(p);
  fm_particles_destroy(p);
}

TEST(particles_are_sorted_in_every_layout_type_and_grid) {
  const int64_t shapes[3][3] = {{301}, {17, 23}, {7, 5, 11}};
  EACH_LAYOUT(layout)
  for (int ndim = 1; ndim <= 3; ndim++)
    for (int patches = 1; patches <= 6; patches += 5)
      for (fm_type type = FM_F32; type <= FM_F64; type++) {
        scene s = {.ndim = ndim, .patches = patches, .type = type, .layout = layout};
        memcpy(s.shape, shapes[ndim - 1], sizeof s.shape);
        check_random_and_drifted(&s, 9001, 9001);
      }
}

TEST(any_count_is_sorted) {
  const int64_t counts[] = {0, 1, 2, 31, 257, 1023, 1024, 8193, 100003};
  for (int k = 0; k < 9; k++) check_random_and_drifted(&cube, counts[k], counts[k]);
}

TEST(clustered_and_sparse_particles_are_sorted) {
  const scene large = {3, 2, {60, 70, 80}, FM_F32, FM_LAYOUT_SOA};
  const int64_t clusters[] = {1, 2, 40, 3000, 40001};
  for (int k = 0; k < 5; k++) check_random_and_drifted(&large, 40001, clusters[k]);
}

TEST(a_stray_particle_is_named_and_nothing_changes) {
  const double strays[] = {NAN, INFINITY, -0.25, 10, 1e30};
  const char *const texts[] = {"nan", "inf", "-0.25", "10", "1.00000002e+30"};
  fm_particles *p = new_particles(ctx, &cube, 9000);
  place(p, &cube, 9000);
  sort_and_check(p);
  const double *sound = positions_of(p);
  for (int k = 0; k < 5; k++) {
    double *x = positions_of(p);
    memcpy(&x[4321L * 3], (double[]){1.5, strays[k], 2}, 3 * sizeof *x);
    x[8999L * 3] = -1;
    write_list(entry_of(p->field, POSITION), FM_F64, x);
    const entry_copy *before = copy_entries(p->field);
    REFUSED(fm_particles_sort(p), "fm_particles_sort: particle 4321 of rank 0 is at (1.5, ");
    assert_non_null(strstr(fm_error_message(), texts[k]));
    assert_non_null(strstr(fm_error_message(), "fm_particles_migrate"));
    OK(fm_context_sync(ctx));
    assert_elements(p->field, before, new_permutation(9000, 0));
    write_list(entry_of(p->field, POSITION), FM_F64, sound);
    assert_listed(p);
  }
  fm_particles_destroy(p);
  REFUSED(fm_particles_sort(NULL), "particles is NULL");
}

TEST(a_sort_without_memory_succeeds_or_changes_nothing) {
  fm_context *counted = new_counted_context();
  bool was_short = true;
  for (int64_t successes = 0; was_short; successes++) {
    fm_particles *p = new_particles(counted, &cube, 9000);
    place(p, &cube, 9000);
    const entry_copy *before = number_and_copy(p);
    begin_shortage(successes);
    const fm_status status = fm_particles_sort(p);
    was_short = end_shortage();
    if (status == FM_OK) {
      assert_sorted(p, before);
    } else {
      assert_true(was_short && status == FM_ERROR_MEMORY && !fmi_particles_are_listed(p));
      assert_elements(p->field, before, new_permutation(9000, 0));
    }
    fm_particles_destroy(p);
  }
  fm_context_destroy(counted);
  assert_int_equal(blocks_held(), 0);
}

GROUP(particle_sort, CASE(particles_are_sorted_in_every_layout_type_and_grid),
      CASE(any_count_is_sorted), CASE(clustered_and_sparse_particles_are_sorted),
      CASE(a_stray_particle_is_named_and_nothing_changes),
      CASE(a_sort_without_memory_succeeds_or_changes_nothing))
