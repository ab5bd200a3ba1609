/* Jacobi iterations for Poisson's equation, with the sum of their squared changes. */
#include "solvers/solvers.h"

#include <fieldmark/solver.h>

#define U(z, y, x) FM_IN(fm_real, it, FMK_JACOBI_U, fm_near3(it, z, y, x))

FM_REAL_CELL_KERNEL((fmk_jacobi, it, FM_READS(FMK_JACOBI_U, fm_real, FM_STAR3(1)),
                     FM_READS(FMK_JACOBI_RHS, fm_real),
                     FM_REDUCES(FMK_JACOBI_CHANGE, fm_real, FM_OP_SUM),
                     FM_WRITES(FMK_JACOBI_NEXT, fm_real, FM_BECOMES(FMK_JACOBI_U))),
                    {
                      const fm_real rhs = FM_IN(fm_real, it, FMK_JACOBI_RHS, it.index);
                      const fm_real next = (FMK_SIX(U, 1) + rhs) * (fm_real)(1.0 / 6);
                      const fm_real change = next - U(0, 0, 0);
                      FM_OUT(fm_real, it, FMK_JACOBI_NEXT, it.index) = next;
                      FM_REDUCE(fm_real, it, FMK_JACOBI_CHANGE, change * change);
                    })

#ifndef __CUDACC__

#include "axes.h"
#include "catalogue.h"

/* Six sums, a constant and a product round. A change rounds once more, so its square errs by twice
 * nine, and once. The reference rounds once, and one more covers the errors of the errors. */
static const fm_solver solver = {.body = &fmk_jacobi,
                                 .flops = 10,
                                 .slot[FMK_JACOBI_U] = {.name = "u", .roundings = 10},
                                 .slot[FMK_JACOBI_RHS] = {.name = "rhs"},
                                 .slot[FMK_JACOBI_CHANGE] = {.name = "change", .roundings = 21}};

const fm_kernel fmk_grid_jacobi = {FM_GRID_SOLVER("512x512x512", "f64"), .name = "grid.jacobi",
                                   .summary = "Jacobi iterations, with a sum of the changes",
                                   .examples = "shape=21x37x248 boundary=all steps=6 fuse=1,4",
                                   .solver = &solver};

#endif
