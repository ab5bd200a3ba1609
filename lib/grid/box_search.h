/* Builds the trees that fm_box_search walks. They are in the context's space: free them with
 * fm_free, even if building fails. Building does not block. */
#ifndef FMI_BOX_SEARCH_H
#define FMI_BOX_SEARCH_H

#include "grid/decomposition.h"

#include <fieldmark/context.h>
#include <fieldmark/detail/box_search.h>

/* A box's indices fit in 32 bits. */
fm_box_node fmi_box_leaf(fm_box box, int32_t value);

/* It reorders the leaves, which may overlap. */
fm_status fmi_box_search_build(fm_context *ctx, fm_box_node *leaves, int count,
                               fm_box_node **nodes);

/* The tree of all patches, whose values are their ranks. */
fm_status fmi_owner_search_build(fm_context *ctx, const fm_decomposition *d, fm_box_node **nodes);

#endif
