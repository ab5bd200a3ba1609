/* Positions are in units of cells, and every axis is periodic. */
#include "ranges.h"
#include "reference/reference.h"

#include <math.h>
#include <omp.h>

enum { POSITION, VELOCITY, CHARGE, GRID, SHAPE = GRID };
enum { CORNERS = 8 };

static int64_t own_particles(const fm_arrays *arrays) {
  return arrays->count[CHARGE];
}

static double wrapped(double coordinate, int64_t cells) {
  const double period = (double)cells;
  if (coordinate >= 0 && coordinate < period) return coordinate;
  const double rest = fmod(coordinate, period);
  return rest < 0 ? rest + period : rest + 0.0; /* which turns -0 into 0 */
}

/* A coordinate that rounds up to the period is the start of the next. */
void fmv_particles_migrate(const fm_arrays *arrays) {
  const int64_t *shape = arrays->in[SHAPE];
  float *position = arrays->out[POSITION];
  fmv_unchanged(arrays);
#pragma omp parallel for if (own_particles(arrays) > FMV_PARALLEL)
  for (int64_t i = 0; i < own_particles(arrays); i++)
    for (int axis = 0; axis < 3; axis++) {
      const float inside = (float)wrapped(position[3 * i + axis], shape[axis]);
      position[3 * i + axis] = inside == (float)shape[axis] ? 0 : inside;
    }
}

typedef struct mesh {
  const int64_t *shape;
  bool is_linear;
} mesh;

static mesh mesh_of(const fm_arrays *arrays) {
  return (mesh){arrays->problem->array[GRID].shape, fm_case_is(arrays->c, "weights", "linear")};
}

/* The two cells around a coordinate, and their weights. */
typedef struct pair {
  int64_t cell[2];
  double weight[2];
} pair;

/* The library refuses a coordinate that is not finite, so any cell will do for it. */
static pair pair_at(const mesh *m, int axis, float coordinate) {
  const double x = isfinite(coordinate) ? coordinate : 0, below = floor(x);
  const double upper = m->is_linear ? x - below : x - below >= 0.5;
  const int64_t cell = (int64_t)wrapped(below, m->shape[axis]);
  return (pair){{cell, cell + 1 < m->shape[axis] ? cell + 1 : 0}, {1 - upper, upper}};
}

/* Gives the number of one of the cells around a particle, and its weight. */
static int64_t corner_of(const mesh *m, const pair *pairs, int corner, double *weight) {
  const int z = corner >> 2, y = corner >> 1 & 1, x = corner & 1;
  *weight = pairs[0].weight[z] * pairs[1].weight[y] * pairs[2].weight[x];
  return (pairs[0].cell[z] * m->shape[1] + pairs[1].cell[y]) * m->shape[2] + pairs[2].cell[x];
}

static void find_pairs(const mesh *m, const float *position, pair *pairs) {
  for (int axis = 0; axis < 3; axis++) pairs[axis] = pair_at(m, axis, position[axis]);
}

/* The magnitude is the largest of the 8 values. */
static void interpolate(const fm_arrays *arrays, const mesh *m, int64_t particle) {
  pair pairs[3];
  double sum[3] = {0}, largest[3] = {0};
  find_pairs(m, (const float *)arrays->in[POSITION] + 3 * particle, pairs);
  for (int corner = 0; corner < CORNERS; corner++) {
    double weight;
    const int64_t cell = corner_of(m, pairs, corner, &weight);
    const int64_t place = m->is_linear || weight > 0 ? fm_ref_place(arrays, GRID, 3 * cell) : -1;
    for (int c = 0; place >= 0 && c < 3; c++) {
      const double value = ((const float *)arrays->in[GRID])[place + c];
      sum[c] = m->is_linear ? sum[c] + weight * value : value;
      if (fabs(value) > largest[c]) largest[c] = fabs(value);
    }
  }
  for (int c = 0; c < 3; c++) {
    ((float *)arrays->out[VELOCITY])[3 * particle + c] = (float)sum[c];
    if (m->is_linear) arrays->magnitude[VELOCITY][3 * particle + c] = largest[c];
  }
}

void fmv_particles_interpolate(const fm_arrays *arrays) {
  const mesh m = mesh_of(arrays);
#pragma omp parallel for if (own_particles(arrays) > FMV_PARALLEL)
  for (int64_t i = 0; i < own_particles(arrays); i++) interpolate(arrays, &m, i);
}

/* What has been deposited in a cell. */
typedef struct heap {
  double sum, magnitude, terms;
} heap;

static void add_term(heap *h, double term) {
  h->sum += term;
  h->magnitude += fabs(term);
  h->terms += term != 0;
}

/* A term for another rank's cell goes there as the numbers of its particle and its corner. */
static void send_term(const fm_arrays *arrays, int64_t place, int corner, int64_t cell) {
  const int64_t particle = fmv_next_piece(arrays->own[CHARGE], &place, INT64_MAX).first;
#pragma omp critical(send_term)
  fm_ref_send(arrays, (fm_ref_move){particle * CORNERS + corner, cell, 1});
}

/* Deposits into the planes whose number is `part` modulo `parts`, a power of two. Threads take a
 * part each, and so never share a cell. */
static void deposit_part(const fm_arrays *arrays, const mesh *m, int part, int parts, heap *heaps) {
  const float *positions = arrays->in[POSITION], *charges = arrays->in[CHARGE];
  fm_ref_range last = {0, 0, 0};
  for (int64_t i = 0; i < own_particles(arrays); i++) {
    pair pairs[3] = {pair_at(m, 0, positions[3 * i])};
    const bool takes[2] = {(pairs->cell[0] & (parts - 1)) == part,
                           (pairs->cell[1] & (parts - 1)) == part};
    if (!takes[0] && !takes[1]) continue;
    find_pairs(m, positions + 3 * i, pairs);
    for (int corner = 0; corner < CORNERS; corner++) {
      double weight;
      const int64_t cell = corner_of(m, pairs, corner, &weight);
      if (!takes[corner >> 2] || weight == 0) continue;
      const int64_t place = fmv_place_of(arrays->own[GRID], cell, &last);
      if (place >= 0)
        add_term(&heaps[place], weight * charges[i]);
      else
        send_term(arrays, i, corner, cell);
    }
  }
}

static void deposit_received(const fm_arrays *arrays, const mesh *m, heap *heaps) {
  int64_t count, latest = -1;
  const fm_ref_move *moves = fm_ref_receive(arrays, GRID, &count);
  pair pairs[3] = {0};
  float position[3], charge = 0;
  for (const fm_ref_move *move = moves; move < moves + count; move++) {
    const int64_t particle = move->from / CORNERS;
    if (particle != latest) {
      fm_ref_read(arrays, POSITION, 3 * particle, 3, position);
      fm_ref_read(arrays, CHARGE, particle, 1, &charge);
      find_pairs(m, position, pairs);
      latest = particle;
    }
    double weight;
    corner_of(m, pairs, (int)(move->from % CORNERS), &weight);
    add_term(&heaps[fm_ref_place(arrays, GRID, move->to)], weight * charge);
  }
}

/* Error bound, in roundoffs of the sum of the terms' magnitudes: a term rounds in 3 weights and 3
 * products, a sum of k terms in any order k - 1 times, and the reference once. */
void fmv_particles_deposit(const fm_arrays *arrays) {
  const mesh m = mesh_of(arrays);
  heap *heaps = calloc((size_t)arrays->count[GRID] + 1, sizeof *heaps);
  if (!heaps) return;
  int parts = 1;
  while (own_particles(arrays) > FMV_PARALLEL && 2 * parts <= omp_get_max_threads()) parts *= 2;
#pragma omp parallel for if (parts > 1)
  for (int part = 0; part < parts; part++) deposit_part(arrays, &m, part, parts, heaps);
  deposit_received(arrays, &m, heaps);
  const int term_roundings = m.is_linear ? 3 + 3 : 0;
#pragma omp parallel for if (arrays->count[GRID] > FMV_PARALLEL)
  for (int64_t i = 0; i < arrays->count[GRID]; i++)
    fmv_store(arrays, GRID, i, heaps[i].sum,
              (heaps[i].terms + term_roundings) * heaps[i].magnitude);
  free(heaps);
}
