#include "grid/box_search.h"

#include "core/context.h"
#include "core/list.h"

fm_box_node fmi_box_leaf(fm_box box, int32_t value) {
  fm_box_node leaf = {.value = value};
  FMI_EACH_AXIS(axis) {
    leaf.begin[axis] = (int32_t)box.begin[axis];
    leaf.end[axis] = (int32_t)box.end[axis];
  }
  return leaf;
}

static int by_begin(const void *a, const void *b, void *user) {
  const fm_box_node *left = a, *right = b;
  const int axis = *(const int *)user;
  const int order = fmi_compare(left->begin[axis], right->begin[axis]);
  return order ? order : fmi_compare(left->value, right->value);
}

/* Sets the bounds of some leaves, and returns the axis along which most of them lie in a line. */
static int bound(const fm_box_node *leaves, int count, fm_box_node *bounds) {
  *bounds = *leaves;
  int widest = 0;
  double most_in_line = 0;
  FMI_EACH_AXIS(axis) {
    double lengths = 0;
    for (const fm_box_node *leaf = leaves; leaf < leaves + count; leaf++) {
      bounds->begin[axis] = (int32_t)fmi_min(bounds->begin[axis], leaf->begin[axis]);
      bounds->end[axis] = (int32_t)fmi_max(bounds->end[axis], leaf->end[axis]);
      lengths += (double)leaf->end[axis] - leaf->begin[axis];
    }
    const double in_line = ((double)bounds->end[axis] - bounds->begin[axis]) * count / lengths;
    if (in_line <= most_in_line) continue;
    most_in_line = in_line;
    widest = axis;
  }
  return widest;
}

/* Writes the 2 * count - 1 nodes over some leaves, from nodes[root] on. */
static void build(fm_box_node *leaves, int count, fm_box_node *nodes, int root) {
  int axis = bound(leaves, count, &nodes[root]);
  nodes[root].past = root + 2 * count - 1;
  if (count == 1) return;
  nodes[root].value = FM_NO_BOX;
  qsort_r(leaves, (size_t)count, sizeof *leaves, by_begin, &axis);
  const int half = count / 2;
  build(leaves, half, nodes, root + 1);
  build(leaves + half, count - half, nodes, root + 2 * half);
}

fm_status fmi_box_search_build(fm_context *ctx, fm_box_node *leaves, int count,
                               fm_box_node **nodes) {
  FM_REQUIRE(count <= INT32_MAX / 2, "%d patches are too many to search; the most is 2^30 - 1",
             count);
  const int node_count = count ? 2 * count - 1 : 1;
  fm_box_node *tree = fmi_calloc((size_t)node_count, sizeof *tree);
  if (!tree) return FM_ERROR_MEMORY;
  if (count) build(leaves, count, tree, 0);
  const fm_status status =
      fmi_upload(ctx, tree, node_count * (int64_t)sizeof *tree, (void **)nodes);
  free(tree);
  return status;
}

typedef FMI_LIST(fm_box_node) leaf_list;

static fm_status add_owner(void *user, const fm_patch *patch) {
  const fm_box_node leaf = fmi_box_leaf(patch->owned, patch->rank);
  return FMI_APPEND((leaf_list *)user, &leaf);
}

fm_status fmi_owner_search_build(fm_context *ctx, const fm_decomposition *d, fm_box_node **nodes) {
  leaf_list leaves = {0};
  fm_status status = fm_decomposition_each_in(d, d->whole, add_owner, &leaves);
  if (status == FM_OK) status = fmi_box_search_build(ctx, leaves.at, leaves.count, nodes);
  free(leaves.at);
  return status;
}
