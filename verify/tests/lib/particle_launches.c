/* Particle kernels against a model on the host. Coordinates are eighths of a cell and charges are
 * small integers, so every sum is exact in any order. */
#include "lib/fields.h"
#include "lib/grids.h"
#include "lib/particle_kernels.h"

enum { MOST_PARTICLES = 3000, MOST_CELLS = 1024, EIGHTHS = 8 };
static const double low = -4, spacing = 0.5;

typedef struct model_particle {
  double at[3], charge; /* in cells */
} model_particle;

/* All ranks' particles. */
static model_particle all[MOST_PARTICLES];
static double expected_cells[MOST_CELLS];

typedef struct scene {
  const fm_particle_kernel *kernel;
  int ndim;
  int64_t shape[3];
  fm_type particle_type, grid_type;
  bool is_linear;

  bool is_periodic, is_sorted;
  int patches, count;
  fm_layout particle_layout, grid_layout;

  fm_grid *grid;
  fm_particles *particles;
} scene;

static const scene in_3d = {&linear_in_3d, 3, {6, 5, 9}, FM_F32, FM_F32, .is_linear = true};
static const scene in_2d = {&nearest_in_2d, 2, {7, 12, 1}, FM_F32, FM_F64, .is_linear = false};
static const scene in_1d = {&linear_in_1d, 1, {3, 1, 1}, FM_F64, FM_F32, .is_linear = true};

static void create(scene *s, int64_t ghost) {
  const fm_entry cells[] = {{.name = "field", .type = s->grid_type, .rows = 2},
                            {.name = "density", .type = s->grid_type},
                            {.name = "current", .type = s->grid_type, .rows = 2}};
  const fm_entry record[] = {{.name = "position", .type = s->particle_type, .rows = s->ndim},
                             {.name = "sample", .type = s->particle_type, .rows = 2},
                             {.name = "charge", .type = s->particle_type}};
  grid_plan plan = plan_of(ghost, s->is_periodic, s->patches);
  plan.entries = cells;
  plan.entry_count = 3;
  plan.field.layout = s->grid_layout;
  for (int axis = 0; axis < s->ndim; axis++) {
    plan.options.low[axis] = low;
    plan.options.high[axis] = low + spacing * (double)(s->shape[axis] - !s->is_periodic);
  }
  s->grid = new_grid(plan, s->ndim, s->shape);
  const fm_field_options layout = {sizeof layout, .layout = s->particle_layout};
  const fm_particles_options options = {sizeof options, .field = &layout};
  OK(fm_particles_create(s->grid, record, 3, &options, &s->particles));
}

static void destroy(const scene *s) {
  fm_particles_destroy(s->particles);
  fm_grid_destroy(s->grid);
}

static bool is_own(const scene *s, const model_particle *p) {
  const int64_t cell[] = {(int64_t)p->at[0], (int64_t)p->at[1], (int64_t)p->at[2]};
  for (int k = 0; k < fm_grid_patch_count(s->grid); k++)
    if (box_holds(&fm_grid_patches(s->grid)[k].owned, cell)) return true;
  return false;
}

/* Every rank draws all, and keeps its own. */
static void scatter_particles(scene *s) {
  static double positions[3 * MOST_PARTICLES], charges[MOST_PARTICLES];
  int64_t own = 0;
  for (int i = 0; i < s->count; i++) {
    all[i] = (model_particle){.charge = (double)random_below(4)};
    for (int axis = 0; axis < s->ndim; axis++) {
      const int64_t places = EIGHTHS * (s->shape[axis] - !s->is_periodic) + !s->is_periodic;
      all[i].at[axis] = (double)random_below(places) / EIGHTHS;
    }
    if (!is_own(s, &all[i])) continue;
    for (int axis = 0; axis < s->ndim; axis++)
      positions[own * s->ndim + axis] = low + spacing * all[i].at[axis];
    charges[own++] = all[i].charge;
  }
  fm_field *field = fm_particles_field(s->particles);
  OK(fm_field_resize(field, own));
  OK(fm_convert(ctx, entry_of(field, WHERE), host_view(positions, FM_F64, SHAPE(own, s->ndim, 1))));
  OK(fm_convert(ctx, entry_of(field, CHARGE), host_view(charges, FM_F64, SHAPE(own, 1, 1))));
  if (s->is_sorted) OK(fm_particles_sort(s->particles));
}

static double field_value(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  return (double)((int64_t)(number_of(info, patch, index) + 1) * 7 % 13);
}

/* The weight of one of the cells around a place, and that cell. */
static double weight_of(int ndim, const double *at, bool is_linear, int corner, int64_t *cell) {
  double weight = 1;
  for (int axis = 0; axis < 3; axis++) {
    cell[axis] = (int64_t)floor(at[axis]) + (corner >> axis & 1);
    const double distance = fabs(at[axis] - (double)cell[axis]);
    const bool is_nearest = cell[axis] == (int64_t)floor(at[axis] + 0.5);
    weight *= is_linear && axis < ndim ? 1 - distance : is_nearest;
  }
  return weight;
}

/* This rank's particle i, which has moved by `step` cells since it was placed. */
static model_particle particle_at(const scene *s, const double *positions, int64_t i, double step) {
  model_particle p = {{0, 0, 0}, 0};
  for (int axis = 0; axis < s->ndim; axis++)
    p.at[axis] = (positions[i * s->ndim + axis] - low) / spacing;
  p.at[s->ndim - 1] -= step;
  return p;
}

static void expect_samples(const scene *s, double step) {
  const fm_field *field = fm_particles_field(s->particles);
  const double *positions = values_of(entry_of(field, WHERE));
  const double *samples = values_of(entry_of(field, SAMPLE));
  for (int64_t i = 0; i < fm_field_count(field); i++) {
    const model_particle p = particle_at(s, positions, i, step);
    double value = 0;
    for (int corner = 0; corner < 8; corner++) {
      int64_t cell[3];
      const double weight = weight_of(s->ndim, p.at, s->is_linear, corner, cell);
      value += weight * field_value(fm_grid_geometry(s->grid), NULL, cell);
    }
    assert_true(samples[2 * i] == value && samples[2 * i + 1] == value + 1.0 / 1024);
  }
}

/* An owned cell's component, against what all ranks' particles deposit. */
static void expect_deposits(const scene *s, int entry, int component, double step) {
  const fm_geometry *info = fm_grid_geometry(s->grid);
  const bool is_density = entry == DENSITY - FIELD, is_count = !is_density && component == 0;
  memset(expected_cells, 0, sizeof expected_cells);
  for (int i = 0; i < s->count; i++) {
    model_particle p = all[i];
    p.at[s->ndim - 1] += step;
    for (int corner = 0; corner < 8; corner++) {
      int64_t cell[3];
      const double weight = weight_of(s->ndim, p.at, is_density && s->is_linear, corner, cell);
      const int number = (int)number_of(info, NULL, cell);
      if (number >= 0) expected_cells[number] += weight * (is_count ? 1 : p.charge);
    }
  }
  for (int k = 0; k < fm_grid_patch_count(s->grid); k++) {
    const fm_box box = fm_grid_patches(s->grid)[k].owned;
    fm_view view;
    OK(fm_grid_view(s->grid, k, entry, box, &view));
    const double *actual = values_of(view) + component;
    int64_t cell[3];
    for (cell[0] = box.begin[0]; cell[0] < box.end[0]; cell[0]++)
      for (cell[1] = box.begin[1]; cell[1] < box.end[1]; cell[1]++)
        for (cell[2] = box.begin[2]; cell[2] < box.end[2]; cell[2]++) {
          assert_true(*actual == expected_cells[(int)number_of(info, NULL, cell)]);
          actual += view.extent[s->ndim];
        }
  }
}

static void put_ghosts(const scene *s) {
  const int entries[] = {DENSITY - FIELD, CURRENT - FIELD};
  const fm_exchange_options options = {sizeof options, entries, .entry_count = 2};
  fm_exchange *put;
  OK(fm_grid_plan_put(s->grid, FM_OP_SUM, &options, &put));
  OK(fm_exchange_run(put));
  fm_exchange_destroy(put);
}

static fm_plan *new_plan(const scene *s) {
  const fm_binding slots[] = {[WHERE] = {.particles = s->particles, .entry = "position"},
                              [SAMPLE] = {.particles = s->particles, .entry = "sample"},
                              [CHARGE] = {.particles = s->particles, .entry = "charge"},
                              [FIELD] = {.grid = s->grid, .entry = "field"},
                              [DENSITY] = {.grid = s->grid, .entry = "density"},
                              [CURRENT] = {.grid = s->grid, .entry = "current"}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, s->kernel, slots, CURRENT + 1, NULL, &plan));
  return plan;
}

/* The plan is made before there are particles, and follows their field as it grows. */
static void expect_step(scene s, double step) {
  create(&s, 2);
  fm_plan *plan = new_plan(&s);
  scatter_particles(&s);
  write_cells(s.grid, 0, field_value);
  OK(fm_grid_fill(s.grid, DENSITY - FIELD, &(double[]){1e9, 1e9}));
  OK(fm_grid_fill(s.grid, DENSITY - FIELD, NULL));
  fm_scalar total;
  OK(fm_plan_launch(plan, &(double){step * spacing}, sizeof(double)));
  OK(fm_plan_fetch(plan, TOTAL_CHARGE, &total));
  put_ghosts(&s);
  expect_samples(&s, step);
  expect_deposits(&s, DENSITY - FIELD, 0, step);
  expect_deposits(&s, CURRENT - FIELD, 0, step);
  expect_deposits(&s, CURRENT - FIELD, 1, step);
  for (int i = 0; i < s.count; i++) total.f -= all[i].charge;
  assert_true(total.f == 0);
  fm_plan_destroy(plan);
  destroy(&s);
}

TEST(a_kernel_interpolates_where_a_particle_starts_and_deposits_where_it_ends) {
  const scene kinds[] = {in_3d, in_2d, in_1d};
  for (int k = 0; k < 3; k++)
    for (int variant = 0; variant < 12; variant++) {
      scene s = kinds[k];
      s.particle_layout = (fm_layout)(variant % 3);
      s.grid_layout = variant < 9 ? FM_LAYOUT_SOA : (fm_layout)(variant % 2 * FM_LAYOUT_AOSOA);
      s.is_sorted = variant / 3 != 1;
      s.is_periodic = variant % 4 != 3;
      s.patches = variant / 3 == 2 ? 5 : 1;
      s.count = (int)LIST(MOST_PARTICLES, 2000, 404, 1001, 0)[variant % 5];
      expect_step(s, variant % 2 ? 0.875 : -1.25);
    }
}

TEST(a_particle_that_moves_far_beyond_a_fixed_edge_deposits_nothing) {
  for (int variant = 0; variant < 4; variant++) {
    scene s = in_3d;
    s.particle_layout = s.grid_layout = variant < 2 ? FM_LAYOUT_SOA : FM_LAYOUT_AOS;
    s.patches = 1 + variant % 2;
    s.count = 400;
    expect_step(s, variant % 2 ? 1000 : -16);
  }
}

TEST(a_launch_takes_the_particles_entries_and_then_the_grids) {
  EACH_LAYOUT(layout) {
    scene s = in_3d;
    s.is_periodic = s.is_sorted = true;
    s.count = MOST_PARTICLES;
    s.particle_layout = layout;
    s.grid_layout = FM_LAYOUT_SOA;
    create(&s, 1);
    scatter_particles(&s);
    OK(fm_particles_launch(&deposit_charge, s.particles, &s.grid, 1, NULL, 0));
    put_ghosts(&s);
    expect_deposits(&s, DENSITY - FIELD, 0, 0);
    destroy(&s);
  }
}

/* The count and the charge of all particles and their images within `radius` of one, but for
 * itself. With `cells` 0, only those in its cell count. */
static void sum_around(const scene *s, model_particle own, double radius, int cells, double *sums) {
  const int periods = s->is_periodic ? 3 : 1;
  sums[0] = -1;
  sums[1] = -own.charge;
  for (int i = 0; i < s->count; i++)
    for (int image = 0; image < periods * periods * periods; image++) {
      double square = 0;
      for (int axis = 0, digits = image; axis < 3; axis++, digits /= periods) {
        const int shift = digits % periods - periods / 2;
        const double at = all[i].at[axis] + (double)(shift * s->shape[axis]);
        square += (at - own.at[axis]) * (at - own.at[axis]);
        if (axis >= s->ndim && shift) square = INFINITY;
        if (cells == 0 && floor(at) != floor(own.at[axis])) square = INFINITY;
      }
      sums[0] += square <= radius * radius;
      sums[1] += square <= radius * radius ? all[i].charge : 0;
    }
}

static void expect_neighbours(scene s, const fm_particle_kernel *kernel, int cells) {
  const double radius = cells ? cells : 1;
  create(&s, cells);
  scatter_particles(&s);
  OK(cells ? fm_particles_ghost_get(s.particles) : fm_particles_sort(s.particles));
  OK(fm_particles_launch(kernel, s.particles, NULL, 0, &(double){radius * spacing}, sizeof radius));
  const fm_field *field = fm_particles_field(s.particles);
  const double *positions = values_of(entry_of(field, WHERE));
  const double *charges = values_of(entry_of(field, CHARGE));
  const double *samples = values_of(entry_of(field, SAMPLE));
  for (int64_t i = 0; i < fm_field_count(field); i++) {
    model_particle p = particle_at(&s, positions, i, 0);
    double sums[2];
    p.charge = charges[i];
    sum_around(&s, p, radius, cells, sums);
    assert_true(samples[2 * i] == sums[0] && samples[2 * i + 1] == sums[1]);
  }
  destroy(&s);
}

TEST(a_kernel_visits_every_particle_and_ghost_in_the_cells_around_once) {
  for (int variant = 0; variant < 4; variant++) {
    scene kinds[] = {in_3d, in_2d, in_1d};
    kinds[1].shape[0] = 2; /* as short as the ghosts are wide */
    for (scene *s = kinds; s < kinds + 3; s++) {
      s->is_periodic = variant != 3;
      s->patches = variant % 2 ? 3 : 1;
      s->particle_layout = (fm_layout)(variant % 3);
      s->count = 300;
    }
    expect_neighbours(kinds[0], &sum_around_in_3d, 1);
    expect_neighbours(kinds[1], &sum_around_in_2d, 2);
    expect_neighbours(kinds[2], &sum_around_in_1d, 0);
  }
}

static void move_particle(const scene *s, int64_t particle, float first_coordinate) {
  fm_view position = entry_of(fm_particles_field(s->particles), WHERE);
  OK(fm_view_window(position, LIST(particle, 0, 0), LIST(1, 1, 1), &position));
  OK(fm_fill(ctx, position, &first_coordinate));
}

/* Runs `launch` on a context of its own, since a fault lasts. */
static void expect_fault(void (*launch)(scene *, float), int patches, float position,
                         const char *words) {
  fm_context *usual = ctx;
  fm_comm *ranks = comm;
  ctx = new_context(NULL);
  comm = NULL;
  scene s = in_3d;
  s.is_periodic = s.is_sorted = true;
  s.patches = patches;
  s.count = 400;
  s.particle_layout = s.grid_layout = FM_LAYOUT_SOA;
  create(&s, 1);
  scatter_particles(&s);
  launch(&s, position);
  assert_true(fm_context_sync(ctx) != FM_OK && strstr(fm_error_message(), words));
  destroy(&s);
  fm_context_destroy(ctx);
  ctx = usual;
  comm = ranks;
}

static void deposit_from(scene *s, float position) {
  move_particle(s, 7, position);
  OK(fm_particles_launch(&deposit_charge, s->particles, &s->grid, 1, NULL, 0));
}

static void visit_from(scene *s, float position) {
  OK(fm_particles_ghost_get(s->particles));
  move_particle(s, 7, position);
  OK(fm_particles_launch(&sum_around_in_3d, s->particles, NULL, 0, &(double){1}, sizeof(double)));
}

TEST(a_particle_beyond_the_ghosts_or_its_cell_list_is_a_fault_that_names_it) {
  const float beyond[] = {-1, -4.51F, 1e30F, -INFINITY, NAN};
  for (int k = 0; k < 5; k++)
    for (int patches = 1; patches <= 2; patches++)
      expect_fault(deposit_from, patches, beyond[k],
                   k < 2 ? "particle 7 interpolated or deposited beyond"
                         : "particle 7 interpolated or deposited at a position that is NaN");
  expect_fault(visit_from, 1, -1.25F, "particle 7 visited its neighbours after it had left");
  expect_fault(visit_from, 2, NAN, "particle 7 visited its neighbours after it had left");
}

TEST(slots_that_do_not_suit_a_particle_kernel_are_refused) {
  scene s = in_3d, other = in_3d, bare = in_3d;
  s.count = 40;
  create(&s, 1);
  create(&other, 1);
  create(&bare, 0);
  scatter_particles(&s);
  const double radius = 1;
  REFUSED(fm_particles_launch(&deposit_charge, s.particles, &other.grid, 1, NULL, 0),
          "on the particles' patches");
  REFUSED(fm_particles_launch(&deposit_charge, bare.particles, &bare.grid, 1, NULL, 0),
          "needs a ghost width of 1, but axis 0 has 0");
  REFUSED(fm_particles_launch(&deposit_charge, s.particles, NULL, 0, NULL, 0), "nothing is bound");
  fm_field *field = fm_particles_field(s.particles);
  REFUSED(fm_field_launch(&sum_around_in_3d, field, &radius, sizeof radius),
          "must be bound to particles");
  OK(fm_particles_ghost_get(s.particles));
  OK(fm_field_resize(field, fm_field_count(field) + 1));
  REFUSED(fm_particles_launch(&sum_around_in_3d, s.particles, NULL, 0, &radius, sizeof radius),
          "call fm_particles_ghost_get first");
  OK(fm_field_resize(field, fm_field_count(field) - 1));
  fm_plan *plan = new_plan(&s);
  OK(fm_particles_ghost_get(s.particles));
  OK(fm_particles_launch(&sum_around_in_3d, s.particles, NULL, 0, &radius, sizeof radius));
  OK(fm_particles_launch(&sum_around_in_3d, s.particles, NULL, 0, &radius, sizeof radius));
  OK(fm_plan_launch(plan, &(double){0}, sizeof(double)));
  REFUSED(fm_particles_launch(&sum_around_in_3d, s.particles, NULL, 0, &radius, sizeof radius),
          "reads 'position' of neighbours, which a kernel has written");
  OK(fm_particles_ghost_get(s.particles));
  OK(fm_particles_launch(&sum_around_in_3d, s.particles, NULL, 0, &radius, sizeof radius));
  REFUSED(fm_plan_step(plan, 1, &radius, sizeof radius, NULL), "is a particle kernel");
  fm_plan_destroy(plan);
  destroy(&bare);
  destroy(&other);
  destroy(&s);
}

GROUP(particle_launches,
      CASE(a_kernel_interpolates_where_a_particle_starts_and_deposits_where_it_ends),
      CASE(a_particle_that_moves_far_beyond_a_fixed_edge_deposits_nothing),
      CASE(a_launch_takes_the_particles_entries_and_then_the_grids),
      CASE(a_kernel_visits_every_particle_and_ghost_in_the_cells_around_once),
      CASE(a_particle_beyond_the_ghosts_or_its_cell_list_is_a_fault_that_names_it),
      CASE(slots_that_do_not_suit_a_particle_kernel_are_refused))
