/* The caller's own boxes, in a tree of bounding boxes. */
#include "grid/decomposition.h"

#include "core/list.h"

#include <inttypes.h>

static int by_begin(const void *a, const void *b, void *axis) {
  const fmi_box_node *left = a, *right = b;
  int order = fmi_compare(left->box.begin[*(int *)axis], right->box.begin[*(int *)axis]);
  return order ? order : fmi_compare(left->number, right->number);
}

static int by_rank(const void *a, const void *b) {
  const fmi_owned *left = a, *right = b;
  return left->rank != right->rank ? fmi_compare(left->rank, right->rank)
                                   : fmi_compare(left->number, right->number);
}

/* Splits on the axis along which the boxes are spread most widely, counted in their own lengths. */
static void build(fmi_box_node *nodes, int64_t count) {
  if (count == 0) return;
  fm_box bounds = nodes->box;
  int widest = 0;
  double most = 0;
  FMI_EACH_AXIS(axis) {
    double lengths = 0;
    for (const fmi_box_node *node = nodes; node < nodes + count; node++) {
      bounds.begin[axis] = fmi_min(bounds.begin[axis], node->box.begin[axis]);
      bounds.end[axis] = fmi_max(bounds.end[axis], node->box.end[axis]);
      lengths += (double)(node->box.end[axis] - node->box.begin[axis]);
    }
    double spread = (double)(bounds.end[axis] - bounds.begin[axis]) / lengths;
    if (spread > most) widest = axis;
    if (spread > most) most = spread;
  }
  qsort_r(nodes, (size_t)count, sizeof *nodes, by_begin, &widest);
  nodes[count / 2].bounds = bounds;
  build(nodes, count / 2);
  build(nodes + count / 2 + 1, count - count / 2 - 1);
}

fm_patch fmi_tree_patch(const fm_decomposition *d, int64_t number) {
  return fmi_patch_of(d, number, d->tree.owners[number], d->tree.boxes[number]);
}

static fm_status descend(const fm_decomposition *d, const fmi_box_node *nodes, int64_t count,
                         const fm_box *box, fm_patch_visitor visit, void *user) {
  const fmi_box_node *root = &nodes[count / 2];
  if (count == 0 || fmi_box_is_empty(fmi_box_meet(root->bounds, *box))) return FM_OK;
  FM_TRY(descend(d, nodes, count / 2, box, visit, user));
  if (!fmi_box_is_empty(fmi_box_meet(root->box, *box))) {
    fm_patch patch = fmi_tree_patch(d, root->number);
    FM_TRY(visit(user, &patch));
  }
  return descend(d, root + 1, count - count / 2 - 1, box, visit, user);
}

fm_status fmi_tree_each_in(const fm_decomposition *d, fm_box box, fm_patch_visitor visit,
                           void *user) {
  return descend(d, d->tree.nodes, d->count, &box, visit, user);
}

fm_status fmi_tree_each_owned(const fm_decomposition *d, int rank, fm_patch_visitor visit,
                              void *user) {
  int64_t first = 0;
  for (int64_t past = d->count; first < past;) {
    int64_t middle = (first + past) / 2;
    if (d->tree.by_rank[middle].rank < rank)
      first = middle + 1;
    else
      past = middle;
  }
  for (int64_t k = first; k < d->count && d->tree.by_rank[k].rank == rank; k++) {
    fm_patch patch = fmi_tree_patch(d, d->tree.by_rank[k].number);
    FM_TRY(visit(user, &patch));
  }
  return FM_OK;
}

static fm_status take_box(fm_decomposition *d, int64_t number, fm_box box, int rank) {
  box = fmi_box_of(box, d->ndim);
  FMI_EACH_AXIS(axis) {
    FM_REQUIRE(box.begin[axis] >= 0 && box.begin[axis] < box.end[axis] &&
                   box.end[axis] <= d->whole.end[axis],
               "fm_decomposition_create: box %" PRId64 " is [%" PRId64 ", %" PRId64
               ") on axis %d; it must hold cells of [0, %" PRId64 ")",
               number, box.begin[axis], box.end[axis], axis, d->whole.end[axis]);
  }
  FM_REQUIRE(rank >= 0 && rank < d->ranks,
             "fm_decomposition_create: box %" PRId64 " has the owner %d, among %d ranks", number,
             rank, d->ranks);
  d->tree.boxes[number] = box;
  d->tree.owners[number] = rank;
  d->tree.nodes[number] = (fmi_box_node){.box = box, .number = number};
  d->tree.by_rank[number] = (fmi_owned){number, rank};
  return FM_OK;
}

static fm_status is_itself(void *number, const fm_patch *patch) {
  FM_REQUIRE(patch->number == *(int64_t *)number,
             "fm_decomposition_create: boxes %" PRId64 " and %" PRId64 " share a cell",
             *(int64_t *)number, patch->number);
  return FM_OK;
}

fm_status fmi_tree_init(fm_decomposition *d, const fm_decomposition_options *options) {
  fmi_box_tree *tree = &d->tree;
  d->count = options->box_count;
  FM_REQUIRE(d->count >= 0 && d->count <= INT32_MAX,
             "fm_decomposition_create: box_count is %" PRId64 "; 0 to 2^31 - 1 is allowed",
             d->count);
  FM_REQUIRE(d->count == 0 || (options->boxes && options->owners),
             "fm_decomposition_create: %s is NULL", options->boxes ? "owners" : "boxes");
  tree->boxes = fmi_calloc((size_t)d->count, sizeof *tree->boxes);
  tree->owners = fmi_calloc((size_t)d->count, sizeof *tree->owners);
  tree->nodes = fmi_calloc((size_t)d->count, sizeof *tree->nodes);
  tree->by_rank = fmi_calloc((size_t)d->count, sizeof *tree->by_rank);
  if (!tree->boxes || !tree->owners || !tree->nodes || !tree->by_rank) return FM_ERROR_MEMORY;
  for (int64_t k = 0; k < d->count; k++)
    FM_TRY(take_box(d, k, options->boxes[k], options->owners[k]));
  build(tree->nodes, d->count);
  qsort(tree->by_rank, (size_t)d->count, sizeof *tree->by_rank, by_rank);

  int64_t cells = 0;
  for (int64_t k = 0; k < d->count; k++) {
    FM_TRY(fmi_tree_each_in(d, tree->boxes[k], is_itself, &k));
    cells += fmi_box_cells(tree->boxes[k]);
  }
  FM_REQUIRE(cells == fmi_box_cells(d->whole),
             "fm_decomposition_create: the boxes hold %" PRId64 " of the %" PRId64 " cells", cells,
             fmi_box_cells(d->whole));
  return FM_OK;
}
