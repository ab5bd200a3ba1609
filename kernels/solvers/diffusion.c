/* Diffusion with a conductivity that varies from cell to cell. */
#include "solvers/solvers.h"

#include <fieldmark/solver.h>

#define AT(slot, z, y, x) FM_IN(fm_real, it, FMK_DIFFUSION_##slot, fm_near3(it, z, y, x))

FM_REAL_CELL_KERNEL((fmk_diffusion, it, FM_READS(FMK_DIFFUSION_U, fm_real, FM_STAR3(1)),
                     FM_READS(FMK_DIFFUSION_K, fm_real, FM_STAR3(1)),
                     FM_WRITES(FMK_DIFFUSION_NEXT, fm_real, FM_BECOMES(FMK_DIFFUSION_U))),
                    {
                      const fm_real u = AT(U, 0, 0, 0), k = AT(K, 0, 0, 0);
                      fm_real flux = 0;
                      FM_UNROLL for (int face = 0; face < 6; face++) {
                        const int side = face % 2 ? 1 : -1, axis = face / 2;
                        const int z = side * (axis == 0), y = side * (axis == 1),
                                  x = side * (axis == 2);
                        flux = fm_fma(k + AT(K, z, y, x), AT(U, z, y, x) - u, flux);
                      }
                      FM_OUT(fm_real, it, FMK_DIFFUSION_NEXT, it.index) =
                          fm_fma(flux, (fm_real)1 / 32, u);
                    })

#ifndef __CUDACC__

#include "axes.h"
#include "catalogue.h"

/* A term has a sum, a difference, and up to seven fma. The reference rounds once, and one more
 * covers the errors of the errors. */
static const fm_solver solver = {.body = &fmk_diffusion,
                                 .flops = 26,
                                 .slot[FMK_DIFFUSION_U] = {.name = "u", .roundings = 11},
                                 .slot[FMK_DIFFUSION_K] = {.name = "k", .low = 0.5, .high = 2}};

const fm_kernel fmk_grid_diffusion = {
    FM_GRID_SOLVER("512x512x512", "f32"), .name = "grid.diffusion",
    .summary = "steps of diffusion with a varying conductivity",
    .examples = "shape=21x37x248 boundary=all steps=5 fuse=1,2", .solver = &solver};

#endif
