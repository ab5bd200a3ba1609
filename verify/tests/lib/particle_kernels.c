#include "particle_kernels.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): P and G are types. */
#define MEET_GRIDS(name, ndim, P, G, weights)                                                      \
  FM_PARTICLE_KERNEL(                                                                              \
      name, double, it, step, FM_UPDATES(WHERE, P, FM_ROWS(ndim), FM_POSITION),                    \
      FM_WRITES(SAMPLE, P, FM_ROWS(2)), FM_READS(CHARGE, P),                                       \
      FM_INTERPOLATES(FIELD, G, weights, FM_ROWS(2)), FM_DEPOSITS(DENSITY, G, weights),            \
      FM_DEPOSITS(CURRENT, G, FM_NEAREST, FM_ROWS(2)), FM_REDUCES(TOTAL_CHARGE, P, FM_OP_SUM)) {   \
    const P charge = FM_IN(P, it, CHARGE, it.index);                                               \
    FM_OUT1(P, it, WHERE, it.index, ndim - 1) += (P)*step;                                         \
    FM_OUT1(P, it, SAMPLE, it.index, 0) = (P)FM_INTERPOLATE1(G, it, FIELD, 0);                     \
    FM_OUT1(P, it, SAMPLE, it.index, 1) = (P)FM_INTERPOLATE1(G, it, FIELD, 1);                     \
    FM_DEPOSIT(G, it, DENSITY, (G)charge);                                                         \
    FM_DEPOSIT1(G, it, CURRENT, 0, 1);                                                             \
    if (charge != 0) FM_DEPOSIT1(G, it, CURRENT, 1, (G)charge);                                    \
    FM_REDUCE(P, it, TOTAL_CHARGE, charge);                                                        \
  }

#define SUM_AROUND(name, ndim, P, cells)                                                           \
  FM_PARTICLE_KERNEL(name, double, it, radius,                                                     \
                     FM_READS(WHERE, P, FM_ROWS(ndim), FM_POSITION, FM_NEIGHBOURS(cells)),         \
                     FM_WRITES(SAMPLE, P, FM_ROWS(2)),                                             \
                     FM_READS(CHARGE, P, FM_NEIGHBOURS(cells))) {                                  \
    P count = 0, charge = 0;                                                                       \
    FM_EACH_NEIGHBOUR(it, other) {                                                                 \
      P square = 0;                                                                                \
      for (int axis = 0; axis < ndim; axis++) {                                                    \
        const P own = FM_IN1(P, it, WHERE, it.index, axis);                                        \
        const P apart = FM_IN1(P, it, WHERE, other.index, axis) - own;                             \
        square += apart * apart;                                                                   \
      }                                                                                            \
      if (square > *radius * *radius) continue;                                                    \
      count++;                                                                                     \
      charge += FM_IN(P, it, CHARGE, other.index);                                                 \
    }                                                                                              \
    FM_OUT1(P, it, SAMPLE, it.index, 0) = count;                                                   \
    FM_OUT1(P, it, SAMPLE, it.index, 1) = charge;                                                  \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

MEET_GRIDS(linear_in_3d, 3, float, float, FM_LINEAR)
MEET_GRIDS(nearest_in_2d, 2, float, double, FM_NEAREST)
MEET_GRIDS(linear_in_1d, 1, double, float, FM_LINEAR)

FM_PARTICLE_KERNEL(deposit_charge, it, FM_READS(WHERE, float, FM_ROWS(3), FM_POSITION),
                   FM_READS(CHARGE, float), FM_DEPOSITS(DENSITY, float, FM_LINEAR)) {
  FM_DEPOSIT(float, it, DENSITY, FM_IN(float, it, CHARGE, it.index));
}

SUM_AROUND(sum_around_in_3d, 3, float, 1)
SUM_AROUND(sum_around_in_2d, 2, float, 2)
SUM_AROUND(sum_around_in_1d, 1, double, 0)
