/* Leapfrog steps of the wave equation, with the 8th-order Laplacian. */
#include "solvers/solvers.h"

#include <fieldmark/solver.h>

/* Of the second derivative along one axis, by distance. */
FM_TABLE double weight[5] = {-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560};

#define U(z, y, x) FM_IN(fm_real, it, FMK_WAVE_U, fm_near3(it, z, y, x))

FM_REAL_CELL_KERNEL((fmk_wave, it, FM_READS(FMK_WAVE_U, fm_real, FM_STAR3(4)),
                     FM_UPDATES(FMK_WAVE_BEFORE, fm_real, FM_BECOMES(FMK_WAVE_U)),
                     FM_READS(FMK_WAVE_SPEED, fm_real)),
                    {
                      fm_real laplacian = (fm_real)(3 * weight[0]) * U(0, 0, 0);
                      FM_UNROLL for (int r = 1; r <= 4; r++) {
                        laplacian = fm_fma((fm_real)weight[r], FMK_SIX(U, r), laplacian);
                      }
                      const fm_real before = FM_IN(fm_real, it, FMK_WAVE_BEFORE, it.index);
                      const fm_real speed = FM_IN(fm_real, it, FMK_WAVE_SPEED, it.index);
                      FM_OUT(fm_real, it, FMK_WAVE_BEFORE, it.index) =
                          fm_fma(speed, laplacian, fm_fma((fm_real)2, U(0, 0, 0), -before));
                    })

#ifndef __CUDACC__

#include "axes.h"
#include "catalogue.h"

/* A neighbour's way has five sums, a weight, and up to five fma. The reference rounds once, and one
 * more covers the errors of the errors. The steps are stable for a speed below 0.2. */
static const fm_solver solver = {
    .body = &fmk_wave,
    .flops = 33,
    .slot[FMK_WAVE_U] = {.name = "u", .roundings = 13},
    .slot[FMK_WAVE_BEFORE] = {.name = "before"},
    .slot[FMK_WAVE_SPEED] = {.name = "speed", .low = 0.02, .high = 0.1}};

const fm_kernel fmk_grid_wave = {FM_SOLVER_CALLS,
                                 .name = "grid.wave",
                                 .summary = "steps of the wave equation, 8th order in space",
                                 .impls = "tuned,plain",
                                 .axes = (const fm_axis[]){FMK_SOLID_AXES("f32"),
                                                           FM_STEPS_AXIS("4"),
                                                           FM_GRID_LAYOUT_AXIS("layout"),
                                                           {0}},
                                 .examples = "shape=23x37x248 type=f32,f64 boundary=all steps=2",
                                 .solver = &solver};

#endif
