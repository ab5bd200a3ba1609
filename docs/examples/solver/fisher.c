/* Fisher's equation on a plane: u diffuses, and grows towards 1. */
#include <fieldmark/main.h>

enum { U, NEXT };

#define AT(y, x) FM_IN(fm_real, it, U, fm_near2(it, y, x))

FM_REAL_CELL_KERNEL((fisher, it, FM_READS(U, fm_real, FM_STAR2(1)),
                     FM_WRITES(NEXT, fm_real, FM_BECOMES(U))),
                    {
                      const fm_real u = AT(0, 0);
                      const fm_real around = AT(-1, 0) + AT(1, 0) + AT(0, -1) + AT(0, 1);
                      FM_OUT(fm_real, it, NEXT, it.index) = u / 2 + around / 8 + u * (1 - u) / 4;
                    })

#ifndef __CUDACC__

/* No term is negative, so the result is also the sum of their magnitudes. */
FM_CELL_REFERENCE(fisher_reference, cell) {
  const long double u = fm_ref_in(cell, U, 0, 0, 0);
  const long double around = fm_ref_in(cell, U, 0, -1, 0) + fm_ref_in(cell, U, 0, 1, 0) +
                             fm_ref_in(cell, U, 0, 0, -1) + fm_ref_in(cell, U, 0, 0, 1);
  const long double next = u / 2 + around / 8 + u * (1 - u) / 4;
  fm_ref_out(cell, NEXT, next, next);
}

/* A neighbour passes through five additions, and the reference rounds once. */
static const fm_solver solver = {
    .body = &fisher, .flops = 10, .slot[U] = {"u", .low = 0, .high = 1, .roundings = 6}};

static const fm_kernel kernel = {FM_GRID_SOLVER("8192x8192", "f32"), .name = "my.fisher",
                                 .solver = &solver};

int main(int argc, char **argv) {
  return fm_main(argc, argv, &(fm_checked_kernel){&kernel, fisher_reference}, 1);
}

#endif
