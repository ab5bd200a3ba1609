#include "grid/domain.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_PATCHES = 1 << 20 };

/* Gives each prime factor of the ranks to the axis that has grown least: of those that are cut, or
 * for `cubic` of all. */
void fmk_weak_factors(const fm_case *c, int ndim, int64_t grown[FM_MAX_GRID_DIMS]) {
  grown[0] = grown[1] = grown[2] = 1;
  const bool follows_split = fm_case_is(c, "scaling", "weak");
  if (!follows_split && !fm_case_is(c, "scaling", "cubic")) return;
  int axes = ndim;
  if (follows_split && fm_case_is(c, "split", "slabs")) axes = 1;
  if (follows_split && fm_case_is(c, "split", "pencils") && ndim > 2) axes = 2;
  for (int64_t left = fm_case_count(c, "ranks"), factor; left > 1; left /= factor) {
    factor = left;
    for (int64_t small = 2; small * small <= factor;) {
      if (factor % small)
        small++;
      else
        factor /= small;
    }
    int least = 0;
    for (int axis = 1; axis < axes && axis < FM_MAX_GRID_DIMS; axis++)
      if (grown[axis] < grown[least]) least = axis;
    grown[least] *= factor;
  }
}

fm_status fmk_domain_of(const fm_case *c, int64_t width, fmk_domain *d) {
  fm_list shape = fm_case_list(c, "shape"), ghost = fm_case_list(c, "ghost");
  FM_REQUIRE(shape.count >= 1 && shape.count <= FM_MAX_GRID_DIMS,
             "a grid has 1 to 3 axes, and shape has %d", shape.count);
  FM_REQUIRE(ghost.count == -1 || ghost.count == 1 || ghost.count == shape.count,
             "ghost needs one width, or one for each of the %d axes", shape.count);
  int64_t grown[FM_MAX_GRID_DIMS];
  fmk_weak_factors(c, shape.count, grown);
  *d = (fmk_domain){.ndim = shape.count, .cells = 1, .options = FM_DECOMPOSITION_OPTIONS};
  for (int axis = 0; axis < shape.count; axis++) {
    FM_REQUIRE(shape.at[axis] <= INT32_MAX, "a grid's extents stay below 2^31");
    d->shape[axis] = shape.at[axis] * grown[axis];
    d->cells *= (double)d->shape[axis];
    d->options.ghost[axis] = ghost.count < 0 ? width : ghost.at[ghost.count > 1 ? axis : 0];
    d->options.periodic[axis] = fm_case_is(c, "boundary", "periodic");
  }
  return FM_OK;
}

/* Halves the longest axis, off centre by turns, so that the boxes do not line up. */
static void bisect(fmk_domain *d, fm_box box, int64_t count, fm_box *boxes) {
  int longest = 0;
  for (int axis = 1; axis < d->ndim; axis++)
    if (box.end[axis] - box.begin[axis] > box.end[longest] - box.begin[longest]) longest = axis;
  int64_t extent = box.end[longest] - box.begin[longest], share = count / 2;
  if (count == 1 || extent == 1) {
    boxes[d->options.box_count++] = box;
    return;
  }
  int64_t cut = extent * share * (d->options.box_count % 3 + 7) / (8 * count);
  fm_box low = box, high = box;
  low.end[longest] = high.begin[longest] = box.begin[longest] + (cut > 0 ? cut : 1);
  bisect(d, low, share, boxes);
  bisect(d, high, count - share, boxes);
}

static fm_status deal_boxes(fmk_domain *d, int64_t ranks, int64_t count) {
  fm_box *boxes = malloc((size_t)count * (sizeof *boxes + sizeof(int))),
         whole = {{0}, {d->shape[0], d->shape[1], d->shape[2]}};
  if (!boxes) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int *owners = (int *)(boxes + count);
  for (int64_t k = 0; k < count; k++) owners[k] = (int)(ranks - 1 - k % ranks);
  d->options.split = FM_SPLIT_BOXES;
  d->options.boxes = boxes;
  d->options.owners = owners;
  bisect(d, whole, count, boxes);
  return FM_OK;
}

fm_status fmk_domain_split(const fm_case *c, const char *split, const char *patches,
                           fmk_domain *d) {
  int64_t ranks = fm_case_count(c, "ranks"), each = fm_case_count(c, patches);
  FM_REQUIRE(each >= 1 && each <= MOST_PATCHES / ranks,
             "%s is %" PRId64 "; all ranks together can have 1 to %d", patches, each, MOST_PATCHES);
  d->options.patches_per_rank = (int)each;
  if (!*fm_case_text(c, split)) return FM_OK;
  if (fm_case_is(c, split, "boxes"))
    return d->cells > 0 ? deal_boxes(d, ranks, ranks * each) : FM_OK;
  d->options.split = fm_case_is(c, split, "auto")      ? FM_SPLIT_AUTO
                     : fm_case_is(c, split, "slabs")   ? FM_SPLIT_SLABS
                     : fm_case_is(c, split, "pencils") ? FM_SPLIT_PENCILS
                                                       : FM_SPLIT_COUNTS;
  if (d->options.split != FM_SPLIT_COUNTS) return FM_OK;
  fm_list counts = fm_case_list(c, split);
  double product = 1;
  FM_REQUIRE(counts.count == d->ndim && each == 1,
             "%s=%s needs a count for each of the %d axes, and %s=1", split, fm_case_text(c, split),
             d->ndim, patches);
  for (int axis = 0; axis < d->ndim; axis++)
    product *= (double)(d->options.counts[axis] = counts.at[axis]);
  FM_REQUIRE(product <= MOST_PATCHES, "%s makes more than %d patches", split, MOST_PATCHES);
  return FM_OK;
}

void fmk_domain_clear(fmk_domain *d) {
  free((void *)d->options.boxes);
}

fm_status fmk_domain_decompose(const fm_case *c, const char *split, const char *patches,
                               fmk_domain domain, fm_decomposition **decomposition) {
  fm_status status = fmk_domain_split(c, split, patches, &domain);
  if (status == FM_OK)
    status = fm_decomposition_create(domain.ndim, domain.shape, (int)fm_case_count(c, "ranks"),
                                     &domain.options, decomposition);
  fmk_domain_clear(&domain);
  return status;
}

fm_status fmk_domain_each(const fm_case *c, const char *split, const char *patches,
                          fmk_domain domain, fm_patch_visitor visit, void *user) {
  fm_decomposition *made = NULL;
  fm_status status = fmk_domain_decompose(c, split, patches, domain, &made);
  for (int64_t k = 0; visit && status == FM_OK && k < fm_decomposition_count(made); k++) {
    fm_patch patch;
    status = fm_decomposition_patch(made, k, &patch);
    if (status == FM_OK) status = visit(user, &patch);
  }
  fm_decomposition_destroy(made);
  return status;
}
