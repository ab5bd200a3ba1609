/* A stencil with constant weights, on dense and sparse grids. */
#ifndef FIELDMARK_STENCIL_H
#define FIELDMARK_STENCIL_H

#include <fieldmark/plan.h>

#define FM_MAX_STENCIL_POINTS 256

/* dst[i] = the sum over k of weights[k] * src[i + k - centre], for each component, on this rank.
 *
 * The entries are two different ones of one shape and float type, on the same patches. The ghosts
 * that are read must be valid. `weights` is in host memory and is read before returning. It has the
 * grid's dimensions, odd extents that reach no further than the ghosts, and any type.
 *
 * A star, whose weights are zero off the axes, reads no edge or corner. Other zeros may be read and
 * multiplied. Terms are added by fma in C order of the weights, so every layout, decomposition and
 * back end gives the same bits. `options` may be NULL; its `block` is ignored, and it cannot take
 * in ghosts. */
FM_API fm_status fm_grid_stencil(fm_grid *dst, int dst_entry, const fm_grid *src, int src_entry,
                                 fm_view weights, const fm_cell_options *options);

/* The same stencil as a plan, on dense or sparse grids. fm_plan_launch applies it once. With
 * fm_plan_step, `dst` becomes `src` after each step, and steps are fused where that pays. Both take
 * NULL and 0 as their arguments. */
FM_API fm_status fm_stencil_plan(fm_context *ctx, fm_binding dst, fm_binding src, fm_view weights,
                                 const fm_plan_options *options, fm_plan **plan);

#endif
