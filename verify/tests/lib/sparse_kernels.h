#ifndef FMT_SPARSE_KERNELS_H
#define FMT_SPARSE_KERNELS_H

#include <fieldmark/sparse_kernel.h>

/* The cells whose squared distance from (centre, centre, centre) is in [inner, outer). */
typedef struct shell {
  int64_t centre, inner, outer;
} shell;

/* Slot 0 is f64. Inserts the shell with the value 1. */
FM_DECLARE_SPARSE_KERNEL(insert_shell);

/* Adds its argument, an int, to slot 0. */
FM_DECLARE_SPARSE_KERNEL(add_to_active);

/* In two dimensions, adds 1 to slot 0 of each of the four neighbours that are present. */
FM_DECLARE_SPARSE_KERNEL(add_to_present);

/* A pattern of cells and values, for a salt. */
FM_INLINE int32_t speckle(const int64_t *index, int salt) {
  return (int32_t)((index[0] * 7 + index[1] * 13 + index[2] * 29 + salt) % 101);
}

/* Takes the salt. Slot 0 is f64 and slot 1 is i32 (2). Where the pattern is p < 40, it inserts p,
 * and p and 2 p. */
FM_DECLARE_SPARSE_KERNEL(insert_speckles);

/* Takes a radius, in three dimensions, with the same slots. It sets slot 1 to the number of cells
 * that are present in that cube, and the sum of slot 0 times each one's place in it, from 1. */
FM_DECLARE_SPARSE_KERNEL(survey_neighbours);

#endif
