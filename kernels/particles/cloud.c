#include "particles/cloud.h"

#include "axes.h"
#include "grid/survey.h"

#include <math.h>

#define MOST_DRIFT 0.1 /* of a cell */
#define LONGEST_JUMP 3 /* in extents of a patch */

enum { CLUSTER_PARTICLES = 1000, MOST_TRIALS = 64, PERCENT = 100 };

/* What random bits are drawn for. */
enum { FOR_PATCH, FOR_CELL, FOR_COUNTS, FOR_CLUSTER, FOR_DRIFT, FOR_LEAVING, FOR_WAY, FOR_LENGTH };

double fmk_particle_count(const fm_case *c) {
  const int64_t copies = fm_case_is(c, "scaling", "strong") ? 1 : fm_case_count(c, "ranks");
  return (double)fm_case_count(c, "n") * (double)copies;
}

fmk_cloud fmk_cloud_of(const fm_run *run) {
  return (fmk_cloud){.grid = run->particle_grid,
                     .rank = run->rank,
                     .count = (int64_t)fmk_particle_count(run->c),
                     .leavers_percent = fm_case_count(run->c, "leavers"),
                     .is_random = fm_case_is(run->c, "order", "random"),
                     .is_drifted = fm_case_is(run->c, "order", "drifted"),
                     .is_clustered = fm_case_is(run->c, "distribution", "clustered")};
}

/* a * b / c, rounded down. */
static int64_t scaled(int64_t a, int64_t b, int64_t c) {
  return (int64_t)((__int128_t)a * b / c);
}

static int64_t patch_count(const fmk_cloud *cloud) {
  return fm_decomposition_count(fm_grid_decomposition(cloud->grid));
}

int64_t fmk_cloud_first(const fmk_cloud *cloud, int64_t patch) {
  return scaled(cloud->count, patch, patch_count(cloud));
}

static uint64_t draw(uint64_t seed, int purpose, int64_t number) {
  return fmk_scramble(fmk_scramble(seed, (uint64_t)purpose), (uint64_t)number);
}

/* Uniform in [0, 1), and in [0, limit). */
static double fraction_of(uint64_t bits) {
  return (double)(int64_t)(bits >> 11) * 0x1p-53;
}

static int64_t below(uint64_t bits, int64_t limit) {
  return (int64_t)((__uint128_t)bits * (uint64_t)limit >> 64);
}

/* A binomial variate. Many trials take the normal approximation, from a sum of four uniforms. */
static int64_t count_successes(uint64_t key, int64_t trials, double chance) {
  if (trials <= MOST_TRIALS) {
    int64_t successes = 0;
    for (int64_t k = 0; k < trials; k++)
      successes += fraction_of(fmk_scramble(key, (uint64_t)k)) < chance;
    return successes;
  }
  double centred = 0;
  for (uint64_t k = 0; k < 4; k++) centred += fraction_of(fmk_scramble(key, k)) - 0.5;
  const double mean = (double)trials * chance, variance = mean * (1 - chance);
  return llround(fmin(fmax(mean + centred * sqrt(3 * variance), 0), (double)trials));
}

/* A patch, and its share of the particles. */
typedef struct home {
  fm_patch patch;
  int64_t cells, first, count;
} home;

static home home_in(const fmk_cloud *cloud, const fm_patch *patch) {
  const int64_t first = fmk_cloud_first(cloud, patch->number);
  return (home){*patch, (int64_t)fmk_box_cells(patch->owned), first,
                fmk_cloud_first(cloud, patch->number + 1) - first};
}

static home home_of(const fmk_cloud *cloud, int64_t particle) {
  const int64_t patches = patch_count(cloud);
  int64_t number = scaled(particle + 1, patches, cloud->count);
  if (fmk_cloud_first(cloud, number) > particle) number--;
  fm_patch patch = {0};
  fm_decomposition_patch(fm_grid_decomposition(cloud->grid), number, &patch);
  return home_in(cloud, &patch);
}

typedef struct search {
  int64_t seen, wanted;
  fm_patch found;
} search;

static fm_status keep_if_wanted(void *user, const fm_patch *patch) {
  search *s = user;
  if (s->seen++ == s->wanted) s->found = *patch;
  return FM_OK;
}

static fm_patch any_patch_of(const fmk_cloud *cloud, int rank, uint64_t bits) {
  const fm_grid *grid = cloud->grid;
  if (rank == cloud->rank) return fm_grid_patches(grid)[below(bits, fm_grid_patch_count(grid))];
  search all = {.wanted = -1};
  fm_decomposition_each_owned(fm_grid_decomposition(grid), rank, keep_if_wanted, &all);
  search one = {.wanted = below(bits, all.seen)};
  fm_decomposition_each_owned(fm_grid_decomposition(grid), rank, keep_if_wanted, &one);
  return one.found;
}

/* Consecutive particles in one cell, up to the particle `end`. */
typedef struct group {
  fm_box patch;
  int64_t cell[3], end;
} group;

/* `cell` counts the patch's cells in C order. */
static group group_in(const home *h, int64_t cell, int64_t end) {
  group g = {.patch = h->patch.owned, .end = end};
  for (int axis = 2; axis >= 0; axis--) {
    const int64_t extent = g.patch.end[axis] - g.patch.begin[axis];
    g.cell[axis] = g.patch.begin[axis] + cell % extent;
    cell /= extent;
  }
  return g;
}

static int64_t cluster_count(const home *h) {
  const int64_t wanted = (h->count + CLUSTER_PARTICLES / 2) / CLUSTER_PARTICLES;
  return wanted < 1 ? 1 : wanted > h->cells ? h->cells : wanted;
}

/* Each cluster lies anywhere in an even part of the cells. */
static int64_t cell_of_cluster(const home *h, uint64_t seed, int64_t cluster) {
  const int64_t clusters = cluster_count(h), first = scaled(cluster, h->cells, clusters);
  const int64_t choices = scaled(cluster + 1, h->cells, clusters) - first;
  return first + below(draw(seed, FOR_CLUSTER, h->first + cluster), choices);
}

/* In random order, a particle may lie in any patch of its rank. */
static group random_group(const fmk_cloud *cloud, home h, uint64_t seed, int64_t particle) {
  const fm_patch patch = any_patch_of(cloud, h.patch.rank, draw(seed, FOR_PATCH, particle));
  if (patch.number != h.patch.number) h = home_in(cloud, &patch);
  const uint64_t bits = draw(seed, FOR_CELL, particle);
  const int64_t cell = cloud->is_clustered
                           ? cell_of_cluster(&h, seed, below(bits, cluster_count(&h)))
                           : below(bits, h.cells);
  return group_in(&h, cell, particle + 1);
}

static group sorted_cluster(const home *h, uint64_t seed, int64_t particle) {
  const int64_t cluster = scaled(particle - h->first, cluster_count(h), h->count);
  return group_in(h, cell_of_cluster(h, seed, cluster), particle + 1);
}

/* Halves the cells over and over, and lets each of their particles fall into either half by chance.
 * The counts are then those of random positions, and nothing needs sorting. */
static group sorted_group(const home *h, uint64_t seed, int64_t particle) {
  const uint64_t key = draw(seed, FOR_COUNTS, h->patch.number);
  int64_t cell = 0, cells = h->cells, first = h->first, count = h->count;
  while (cells > 1) {
    const int64_t low_cells = cells / 2;
    const int64_t low_count = count_successes(fmk_scramble(key, (uint64_t)(cell + low_cells)),
                                              count, (double)low_cells / (double)cells);
    if (particle < first + low_count) {
      cells = low_cells;
      count = low_count;
    } else {
      cell += low_cells;
      cells -= low_cells;
      first += low_count;
      count -= low_count;
    }
  }
  return group_in(h, cell, first + count);
}

static group group_of(const fmk_cloud *cloud, const home *h, uint64_t seed, int64_t particle) {
  if (cloud->is_random) return random_group(cloud, *h, seed, particle);
  return cloud->is_clustered ? sorted_cluster(h, seed, particle) : sorted_group(h, seed, particle);
}

/* `fraction` is where the drift ends. A particle that drifts out of its patch comes in on the other
 * side, as its like would from the next patch. */
static int64_t cell_after_drift(const group *g, int axis, double fraction, uint64_t bits) {
  const double start = fraction - MOST_DRIFT * (2 * fraction_of(bits) - 1);
  const int64_t cell = g->cell[axis] + (start < 0) - (start >= 1);
  const int64_t begin = g->patch.begin[axis], end = g->patch.end[axis];
  return cell < begin ? end - 1 : cell == end ? begin : cell;
}

/* Just so many of every hundred particles leave. */
static bool leaves(const fmk_cloud *cloud, uint64_t seed, int64_t particle) {
  if (cloud->leavers_percent == 0) return false;
  const int64_t stride = 37, shift = below(draw(seed, FOR_LEAVING, particle / PERCENT), PERCENT);
  return (particle + shift) * stride % PERCENT < cloud->leavers_percent;
}

/* A step takes a leaver to the next cell beyond its patch on one axis, and a jump further on all.
 */
static int64_t cell_of_leaver(const group *g, uint64_t seed, int64_t particle, int axis) {
  const uint64_t way = draw(seed, FOR_WAY, particle);
  const bool jumps = way % FMK_LEAVERS_FOR_A_JUMP == 0;
  if (!jumps && below(way, 3) != axis) return g->cell[axis];
  const uint64_t length = draw(seed, FOR_LENGTH, 3 * particle + axis);
  const int64_t begin = g->patch.begin[axis], end = g->patch.end[axis];
  const int64_t beyond = jumps ? below(length, LONGEST_JUMP * (end - begin)) : 0;
  return length & 1 ? end + beyond : begin - 1 - beyond;
}

/* Cuts a fraction to the bits that f32 has for it beside any whole number up to `most`. */
static double cut_fraction(double fraction, int64_t most) {
  const int whole_bits = most > 0 ? 64 - __builtin_clzll((uint64_t)most) : 0;
  const double parts = 1 << (24 - whole_bits);
  return (double)(int64_t)(fraction * parts) / parts;
}

/* A leaver's coordinate is exact in every period that it can reach, so its wrap does not round. */
static float coordinate_of(const fmk_cloud *cloud, const group *g, uint64_t seed, int64_t scalar,
                           float drawn) {
  const int64_t particle = scalar / 3;
  const int axis = (int)(scalar % 3);
  double fraction = (drawn - FMK_LEAST_DRAWN) / FMK_DRAWN_RANGE;
  if (fraction < 0) fraction += 1;
  int64_t cell = g->cell[axis];
  if (cloud->is_drifted) cell = cell_after_drift(g, axis, fraction, draw(seed, FOR_DRIFT, scalar));
  if (!leaves(cloud, seed, particle)) return (float)((double)cell + cut_fraction(fraction, cell));
  const int64_t furthest = (LONGEST_JUMP + 1) * fm_grid_geometry(cloud->grid)->shape[axis];
  cell = cell_of_leaver(g, seed, particle, axis);
  return (float)((double)cell + cut_fraction(fraction, furthest));
}

void fmk_cloud_coordinates(const fmk_cloud *cloud, uint64_t seed, int64_t first, int64_t count,
                           float *values) {
  home h = {0};
  group g = {0};
  for (int64_t i = 0; i < count; i++) {
    const int64_t particle = (first + i) / 3;
    if (particle >= h.first + h.count) h = home_of(cloud, particle);
    if (particle >= g.end) g = group_of(cloud, &h, seed, particle);
    values[i] = coordinate_of(cloud, &g, seed, first + i, values[i]);
  }
}
