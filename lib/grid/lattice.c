/* Regular splits. Every answer is computed, so nothing is stored for each patch. */
#include "grid/decomposition.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MOST_PATCHES INT32_MAX

/* The search for the counts along each axis that have a given product. */
typedef struct search {
  int64_t most[FM_MAX_GRID_DIMS];
  double cut[FM_MAX_GRID_DIMS]; /* the ghost cells that one more cut of an axis adds */
  int64_t counts[FM_MAX_GRID_DIMS], best[FM_MAX_GRID_DIMS];
  double least;
} search;

/* Of equal surfaces, the one that cuts the last axes least wins, as its faces have longer rows. */
static void consider(search *s) {
  double surface = 0;
  FMI_EACH_AXIS(axis) surface += (double)s->counts[axis] * s->cut[axis];
  bool has_longer_rows =
      s->counts[2] != s->best[2] ? s->counts[2] < s->best[2] : s->counts[1] < s->best[1];
  if (surface > s->least || (surface == s->least && !has_longer_rows)) return;
  s->least = surface;
  memcpy(s->best, s->counts, sizeof s->best);
}

static void factorise(search *s, int axis, int64_t product) {
  if (axis == 0) {
    s->counts[0] = product;
    if (product <= s->most[0]) consider(s);
    return;
  }
  for (int64_t factor = 1; factor * factor <= product && factor <= s->most[axis]; factor++)
    for (int larger = 0; larger < 2 && product % factor == 0; larger++) {
      s->counts[axis] = larger ? product / factor : factor;
      if (s->counts[axis] <= s->most[axis]) factorise(s, axis - 1, product / s->counts[axis]);
    }
}

/* Cuts each of `outer` blocks into `wanted` parts, or into the most below that which fit its cells.
 */
static void choose_counts(const fm_decomposition *d, int cut_axes, const int64_t *outer,
                          int64_t wanted, int64_t *counts) {
  search s = {.least = INFINITY};
  bool has_ghosts = d->ghost[0] || d->ghost[1] || d->ghost[2];
  int64_t room = 1;
  FMI_EACH_AXIS(axis) {
    int64_t extent = d->whole.end[axis], face = fmi_box_cells(d->whole) / extent;
    room *= s.most[axis] = axis < cut_axes ? extent / outer[axis] : 1;
    s.cut[axis] = (double)outer[axis] * (double)face * (double)(has_ghosts ? d->ghost[axis] : 1);
  }
  for (int64_t product = fmi_min(wanted, room); isinf(s.least); product--)
    factorise(&s, FM_MAX_GRID_DIMS - 1, product);
  memcpy(counts, s.best, sizeof s.best);
}

static int64_t product_of(const int64_t *counts) {
  return counts[0] * counts[1] * counts[2];
}

static fm_status take_counts(fm_decomposition *d, const int64_t *counts) {
  for (int axis = 0; axis < d->ndim; axis++) {
    FM_REQUIRE(counts[axis] >= 1 && counts[axis] <= d->whole.end[axis],
               "fm_decomposition_create: %" PRId64
               " patches along axis %d; it can have 1 to %" PRId64,
               counts[axis], axis, d->whole.end[axis]);
    d->lattice.blocks[axis] = counts[axis];
  }
  return FM_OK;
}

fm_status fmi_lattice_init(fm_decomposition *d, const fm_decomposition_options *options) {
  fmi_lattice *l = &d->lattice;
  FM_REQUIRE(options->patches_per_rank >= 0,
             "fm_decomposition_create: patches_per_rank is %d; it must not be negative",
             options->patches_per_rank);
  if (fmi_box_is_empty(d->whole)) return FM_OK;
  FMI_EACH_AXIS(axis) l->blocks[axis] = l->inner[axis] = 1;
  if (options->split == FM_SPLIT_COUNTS) {
    FM_TRY(take_counts(d, options->counts));
  } else {
    int cut_axes = options->split == FM_SPLIT_SLABS     ? 1
                   : options->split == FM_SPLIT_PENCILS ? 2
                                                        : FM_MAX_GRID_DIMS;
    choose_counts(d, cut_axes, l->inner, d->ranks, l->blocks);
    choose_counts(d, cut_axes, l->blocks, fmi_max(options->patches_per_rank, 1), l->inner);
  }
  d->count = product_of(l->blocks) * product_of(l->inner);
  FM_REQUIRE(d->count <= MOST_PATCHES,
             "fm_decomposition_create: %" PRId64 " patches; the limit is 2^31 - 1", d->count);
  l->owners = (int)fmi_min(d->ranks, product_of(l->blocks));
  return FM_OK;
}

/* `total` things in `parts` even shares: where a share starts, and which share holds a thing. */
static int64_t start_of(int64_t share, int64_t total, int64_t parts) {
  return share * total / parts;
}
static int64_t share_of(int64_t thing, int64_t total, int64_t parts) {
  return ((thing + 1) * parts - 1) / total;
}

static fm_patch patch_at(const fm_decomposition *d, const int64_t *place) {
  const fmi_lattice *l = &d->lattice;
  int64_t block = 0, within = 0;
  fm_box owned;
  FMI_EACH_AXIS(axis) {
    block = block * l->blocks[axis] + place[axis] / l->inner[axis];
    within = within * l->inner[axis] + place[axis] % l->inner[axis];
    owned.begin[axis] = start_of(place[axis], d->whole.end[axis], l->blocks[axis] * l->inner[axis]);
    owned.end[axis] =
        start_of(place[axis] + 1, d->whole.end[axis], l->blocks[axis] * l->inner[axis]);
  }
  int64_t number = block * product_of(l->inner) + within;
  return fmi_patch_of(d, number, (int)share_of(number, d->count, l->owners), owned);
}

fm_patch fmi_lattice_patch(const fm_decomposition *d, int64_t number) {
  const fmi_lattice *l = &d->lattice;
  int64_t block = number / product_of(l->inner), within = number % product_of(l->inner),
          place[FM_MAX_GRID_DIMS];
  for (int axis = FM_MAX_GRID_DIMS - 1; axis >= 0; axis--) {
    place[axis] = block % l->blocks[axis] * l->inner[axis] + within % l->inner[axis];
    block /= l->blocks[axis];
    within /= l->inner[axis];
  }
  return patch_at(d, place);
}

fm_status fmi_lattice_each_owned(const fm_decomposition *d, int rank, fm_patch_visitor visit,
                                 void *user) {
  int owners = d->lattice.owners;
  if (rank >= owners) return FM_OK;
  for (int64_t number = start_of(rank, d->count, owners);
       number < start_of(rank + 1, d->count, owners); number++) {
    fm_patch patch = fmi_lattice_patch(d, number);
    FM_TRY(visit(user, &patch));
  }
  return FM_OK;
}

fm_status fmi_lattice_each_in(const fm_decomposition *d, fm_box box, fm_patch_visitor visit,
                              void *user) {
  int64_t first[FM_MAX_GRID_DIMS], last[FM_MAX_GRID_DIMS], place[FM_MAX_GRID_DIMS];
  FMI_EACH_AXIS(axis) {
    int64_t parts = d->lattice.blocks[axis] * d->lattice.inner[axis];
    first[axis] = share_of(box.begin[axis], d->whole.end[axis], parts);
    last[axis] = share_of(box.end[axis] - 1, d->whole.end[axis], parts);
  }
  for (place[0] = first[0]; place[0] <= last[0]; place[0]++)
    for (place[1] = first[1]; place[1] <= last[1]; place[1]++)
      for (place[2] = first[2]; place[2] <= last[2]; place[2]++) {
        fm_patch patch = patch_at(d, place);
        FM_TRY(visit(user, &patch));
      }
  return FM_OK;
}
