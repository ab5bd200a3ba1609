/* Usage: mpirun -np N particles
 *
 * A particle-in-cell loop. A cold beam of electrons drifts along the diagonal of a periodic square,
 * with a ripple in its velocity. The field follows Ampere's law, in units where the plasma
 * frequency is 1. After a quarter of a period, the ripple's kinetic energy has all gone into the
 * field. */
#include <fieldmark/fieldmark.h>

/* The particles' entries, the grid's, and a reduction. All kernels share these slots. */
enum { POSITION, VELOCITY, CHARGE, FIELD, CURRENT, DENSITY, ENERGY };
enum { CELLS = 64, SIDE = 4 * CELLS, COUNT = SIDE * SIDE, STEPS = 40 };

#define DRIFT                                                                                      \
  6.0F /* the beam's velocity on each axis; ions that drift with it cancel its current */
#define RIPPLE 0.125F
#define TWO_PI 6.2831853F

/* The particles start on a lattice, and a cell's have a charge of -1 in all. */
FM_ELEMENT_KERNEL(place, int64_t, it, first, FM_WRITES(POSITION, float, FM_ROWS(2)),
                  FM_WRITES(VELOCITY, float, FM_ROWS(2)), FM_WRITES(CHARGE, float)) {
  const int64_t row = (*first + it.index) / SIDE, column = (*first + it.index) % SIDE;
  const float spacing = (float)CELLS / SIDE;
  const float at[2] = {spacing * ((float)row + 0.5F), spacing * ((float)column + 0.5F)};
  const float velocity = DRIFT + RIPPLE * fm_sin(TWO_PI * (at[0] + at[1]) / CELLS);
  FM_UNROLL for (int axis = 0; axis < 2; axis++) {
    FM_OUT1(float, it, POSITION, it.index, axis) = at[axis];
    FM_OUT1(float, it, VELOCITY, it.index, axis) = velocity;
  }
  FM_OUT(float, it, CHARGE, it.index) = -spacing * spacing;
}

FM_PARTICLE_KERNEL(push, float, it, dt, FM_UPDATES(POSITION, float, FM_ROWS(2), FM_POSITION),
                   FM_UPDATES(VELOCITY, float, FM_ROWS(2)), FM_READS(CHARGE, float),
                   FM_INTERPOLATES(FIELD, float, FM_LINEAR, FM_ROWS(2)),
                   FM_DEPOSITS(CURRENT, float, FM_LINEAR, FM_ROWS(2)),
                   FM_DEPOSITS(DENSITY, float, FM_LINEAR)) {
  const float charge = FM_IN(float, it, CHARGE, it.index);
  FM_UNROLL for (int axis = 0; axis < 2; axis++) {
    const float acceleration = -FM_INTERPOLATE1(float, it, FIELD, axis);
    const float velocity = FM_IN1(float, it, VELOCITY, it.index, axis) + *dt * acceleration;
    FM_OUT1(float, it, VELOCITY, it.index, axis) = velocity;
    FM_OUT1(float, it, POSITION, it.index, axis) += *dt * velocity;
    FM_DEPOSIT1(float, it, CURRENT, axis, charge *velocity);
  }
  FM_DEPOSIT(float, it, DENSITY, charge);
}

FM_CELL_KERNEL(ampere, float, it, dt, FM_UPDATES(FIELD, float, FM_ROWS(2)),
               FM_READS(CURRENT, float, FM_ROWS(2)), FM_REDUCES(ENERGY, float, FM_OP_SUM)) {
  FM_UNROLL for (int axis = 0; axis < 2; axis++) {
    const float current = FM_IN1(float, it, CURRENT, it.index, axis) + DRIFT;
    const float field = FM_IN1(float, it, FIELD, it.index, axis) - *dt * current;
    FM_OUT1(float, it, FIELD, it.index, axis) = field;
    FM_REDUCE(float, it, ENERGY, field *field / 2);
  }
}

#ifndef __CUDACC__

#include <fieldmark/comm_mpi.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct plasma {
  fm_comm *comm;
  fm_context *ctx;
  fm_grid *field, *sources;
  fm_particles *electrons;
  fm_plan *push, *ampere;
  fm_exchange *get, *put;
} plasma;

static const fm_entry electron[] = {{.name = "position", .type = FM_F32, .rows = 2},
                                    {.name = "velocity", .type = FM_F32, .rows = 2},
                                    {.name = "charge", .type = FM_F32}};
static const fm_entry field = {.name = "field", .type = FM_F32, .rows = 2};
static const fm_entry sources[] = {{.name = "current", .type = FM_F32, .rows = 2},
                                   {.name = "density", .type = FM_F32}};

/* A particle deposits before it migrates, up to a cell beyond its patch, so ghosts are 2 wide. */
static fm_status create_data(plasma *p) {
  fm_context_options where = FM_CONTEXT_OPTIONS;
  int visible;
  FM_TRY(fm_comm_create(MPI_COMM_WORLD, &p->comm));
  FM_TRY(fm_device_count(&visible));
  where.device = fm_choose_device(fm_comm_node_rank(p->comm), visible);
  FM_TRY(fm_context_create(&where, &p->ctx));

  fm_decomposition_options cut = FM_DECOMPOSITION_OPTIONS;
  for (int axis = 0; axis < 2; axis++) {
    cut.ghost[axis] = 2;
    cut.periodic[axis] = 1;
  }
  fm_grid_options options = FM_GRID_OPTIONS;
  options.comm = p->comm;
  options.decomposition = &cut;
  FM_TRY(fm_grid_create(p->ctx, 2, (int64_t[]){CELLS, CELLS}, &field, 1, &options, &p->field));
  FM_TRY(fm_grid_create_like(p->field, sources, 2, NULL, &p->sources));
  return fm_particles_create(p->field, electron, 3, NULL, &p->electrons);
}

static fm_status create_plans(plasma *p) {
  const fm_binding slots[] = {[POSITION] = {.particles = p->electrons, .entry = "position"},
                              [VELOCITY] = {.particles = p->electrons, .entry = "velocity"},
                              [CHARGE] = {.particles = p->electrons, .entry = "charge"},
                              [FIELD] = {.grid = p->field},
                              [CURRENT] = {.grid = p->sources, .entry = "current"},
                              [DENSITY] = {.grid = p->sources, .entry = "density"}};
  FM_TRY(fm_plan_create(p->ctx, &push, slots, DENSITY + 1, NULL, &p->push));
  FM_TRY(fm_plan_create(p->ctx, &ampere, slots, DENSITY + 1, NULL, &p->ampere));
  FM_TRY(fm_grid_plan_get(p->field, NULL, &p->get));
  return fm_grid_plan_put(p->sources, FM_OP_SUM, NULL, &p->put);
}

/* Each rank makes a share of the particles, wherever they lie. Migration finds their owners. */
static fm_status add_electrons(const plasma *p) {
  const int64_t rank = fm_comm_rank(p->comm), ranks = fm_comm_size(p->comm);
  const int64_t first = COUNT * rank / ranks, past = COUNT * (rank + 1) / ranks;
  fm_field *own = fm_particles_field(p->electrons);
  FM_TRY(fm_field_resize(own, past - first));
  FM_TRY(fm_field_launch(&place, own, &first, sizeof first));
  return fm_particles_migrate(p->electrons, NULL, NULL);
}

static fm_status step(const plasma *p, float dt) {
  FM_TRY(fm_particles_sort(p->electrons));
  FM_TRY(fm_grid_fill(p->sources, 0, NULL));
  FM_TRY(fm_grid_fill(p->sources, 1, NULL));
  FM_TRY(fm_exchange_run(p->get));
  FM_TRY(fm_plan_launch(p->push, &dt, sizeof dt));
  FM_TRY(fm_exchange_run(p->put));
  FM_TRY(fm_plan_launch(p->ampere, &dt, sizeof dt));
  return fm_particles_migrate(p->electrons, NULL, NULL);
}

static fm_status report(const plasma *p) {
  int64_t count;
  double charge;
  fm_view result;
  fm_scalar energy;
  FM_TRY(fm_particles_total(p->electrons, &count));
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, &charge, FM_F64, 0, NULL, NULL, &result));
  FM_TRY(fm_grid_reduce(result, p->sources, 1, NULL, FM_OP_SUM));
  FM_TRY(fm_plan_fetch(p->ampere, ENERGY, &energy));
  const double ripple_energy = CELLS * CELLS * RIPPLE * RIPPLE / 2;
  if (fm_comm_rank(p->comm) == 0)
    printf("%lld particles put a charge of %.2f on the grid. The field has %.1f of the energy.\n",
           (long long)count, charge, energy.f / ripple_energy);
  return FM_OK;
}

static fm_status simulate(plasma *p) {
  FM_TRY(create_data(p));
  FM_TRY(create_plans(p));
  FM_TRY(add_electrons(p));
  for (int k = 0; k < STEPS; k++) FM_TRY(step(p, TWO_PI / 4 / STEPS));
  return report(p);
}

int main(int argc, char **argv) {
  plasma p = {0};
  MPI_Init(&argc, &argv);
  if (simulate(&p) != FM_OK) {
    fprintf(stderr, "%s\n", fm_error_message());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  fm_exchange_destroy(p.put);
  fm_exchange_destroy(p.get);
  fm_plan_destroy(p.ampere);
  fm_plan_destroy(p.push);
  fm_particles_destroy(p.electrons);
  fm_grid_destroy(p.sources);
  fm_grid_destroy(p.field);
  fm_context_destroy(p.ctx);
  fm_comm_destroy(p.comm);
  return MPI_Finalize();
}

#endif
