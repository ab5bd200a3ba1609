/* The slots of the catalogue's solvers, which their references name too. */
#ifndef FMK_SOLVERS_H
#define FMK_SOLVERS_H

enum { FMK_HEAT_U, FMK_HEAT_NEXT };
enum { FMK_REACT_U, FMK_REACT_V, FMK_REACT_NEXT_U, FMK_REACT_NEXT_V };
enum { FMK_WAVE_U, FMK_WAVE_BEFORE, FMK_WAVE_SPEED };
enum { FMK_DIFFUSION_U, FMK_DIFFUSION_K, FMK_DIFFUSION_NEXT };
enum { FMK_JACOBI_U, FMK_JACOBI_RHS, FMK_JACOBI_CHANGE, FMK_JACOBI_NEXT };
enum { FMK_LBM_F, FMK_LBM_FLUID, FMK_LBM_NEXT };

/* The six neighbours of `at(z, y, x)` at a distance, added in C order. */
#define FMK_SIX(at, r)                                                                             \
  (at(-(r), 0, 0) + at(0, -(r), 0) + at(0, 0, -(r)) + at(0, 0, r) + at(0, r, 0) + at(r, 0, 0))

#endif
