/* Finds the box that holds a cell, on either back end. The boxes are the leaves of a bounding
 * volume hierarchy, which is stored depth first so that a search needs no stack. Arrays are by the
 * grid's own axes, and those that it lacks have the one cell 0. */
#ifndef FIELDMARK_DETAIL_BOX_SEARCH_H
#define FIELDMARK_DETAIL_BOX_SEARCH_H

#include <fieldmark/api.h>

enum { FM_NO_BOX = -1 };

typedef struct __attribute__((aligned(16))) fm_box_node {
  int32_t begin[3], end[3];
  int32_t value; /* of a leaf; FM_NO_BOX for the bounds of the nodes that follow */
  int32_t past;  /* the first node that is not below this one */
} fm_box_node;

FM_INLINE bool fm_cell_is_in(const int32_t *cell, const int32_t *begin, const int32_t *end) {
  bool is_inside = true;
  for (int axis = 0; axis < 3; axis++) {
    is_inside &= cell[axis] >= begin[axis];
    is_inside &= cell[axis] < end[axis];
  }
  return is_inside;
}

/* The value of a box that holds the cell, or FM_NO_BOX. Even an empty tree has a root. */
FM_INLINE int32_t fm_box_search(const fm_box_node *nodes, const int32_t *cell) {
  const int32_t count = nodes->past;
  for (int32_t k = 0; k < count;) {
    const fm_box_node node = nodes[k];
    const bool is_inside = fm_cell_is_in(cell, node.begin, node.end);
    if (is_inside && node.value != FM_NO_BOX) return node.value;
    k = is_inside ? k + 1 : node.past;
  }
  return FM_NO_BOX;
}

#endif
