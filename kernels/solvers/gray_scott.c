/* Euler steps of the Gray-Scott reaction and diffusion. */
#include "solvers/solvers.h"

#include <fieldmark/solver.h>

/* Taking the cell itself for an absent neighbour lets nothing flow. */
#define NEAR(slot, z, y, x)                                                                        \
  fm_select(fm_sparse_has(it, fm_near3(it, z, y, x)),                                              \
            FM_IN(fm_real, it, slot, fm_near3(it, z, y, x)), FM_IN(fm_real, it, slot, it.index))
#define U(z, y, x) NEAR(FMK_REACT_U, z, y, x)
#define V(z, y, x) NEAR(FMK_REACT_V, z, y, x)

FM_REAL_CELL_KERNEL((fmk_gray_scott, it, FM_READS(FMK_REACT_U, fm_real, FM_STAR3(1)),
                     FM_READS(FMK_REACT_V, fm_real, FM_STAR3(1)),
                     FM_WRITES(FMK_REACT_NEXT_U, fm_real, FM_BECOMES(FMK_REACT_U)),
                     FM_WRITES(FMK_REACT_NEXT_V, fm_real, FM_BECOMES(FMK_REACT_V))),
                    {
                      const double spacing = 2.5 / 128, feed = 0.014, kill = 0.053;
                      const fm_real du = (fm_real)(2e-5 / (spacing * spacing));
                      const fm_real dv = (fm_real)(1e-5 / (spacing * spacing));
                      const fm_real u = FM_IN(fm_real, it, FMK_REACT_U, it.index);
                      const fm_real v = FM_IN(fm_real, it, FMK_REACT_V, it.index), uv = u * v;
                      const fm_real reacted_u = fm_fma(-uv, v, fm_fma((fm_real)feed, 1 - u, u));
                      const fm_real reacted_v =
                          fm_fma(uv, v, fm_fma(-(fm_real)(feed + kill), v, v));
                      FM_OUT(fm_real, it, FMK_REACT_NEXT_U, it.index) =
                          fm_fma(du, fm_fma((fm_real)-6, u, FMK_SIX(U, 1)), reacted_u);
                      FM_OUT(fm_real, it, FMK_REACT_NEXT_V, it.index) =
                          fm_fma(dv, fm_fma((fm_real)-6, v, FMK_SIX(V, 1)), reacted_v);
                    })

#ifndef __CUDACC__

#include "axes.h"
#include "catalogue.h"

/* A neighbour's way has five sums, two fma and a constant that rounds, which no term exceeds. The
 * reference rounds once, and one more covers the errors of the errors. */
static const fm_solver solver = {
    .body = &fmk_gray_scott,
    .flops = 28,
    .slot[FMK_REACT_U] = {.name = "u", .low = 0.25, .high = 0.75, .roundings = 10},
    .slot[FMK_REACT_V] = {.name = "v", .low = 0.125, .high = 0.375, .roundings = 10}};

const fm_kernel fmk_grid_gray_scott = {
    FM_SOLVER_CALLS,
    .name = "grid.gray_scott",
    .summary = "steps of a reaction and diffusion of two entries",
    .impls = "tuned,plain",
    .axes = (const fm_axis[]){FMK_SOLID_AXES("f32"),
                              FM_STEPS_AXIS("8"),
                              FM_GRID_LAYOUT_AXIS("layout"),
                              FM_FUSE_AXIS(true),
                              {0}},
    .examples = "shape=21x37x248 type=f32,f64 boundary=all steps=5 fuse=1,2",
    .solver = &solver};

const fm_kernel fmk_sparse_gray_scott = {
    FM_SOLVER_CALLS,
    .name = "sparse.gray_scott",
    .summary = "steps of reaction and diffusion, with no flux into absent cells",
    .impls = "plain,tuned",
    .axes = (const fm_axis[]){FMK_SPARSE_AXES(true), FM_STEPS_AXIS("8"), FM_REPEAT_AXIS, {0}},
    .solver = &solver};

#endif
