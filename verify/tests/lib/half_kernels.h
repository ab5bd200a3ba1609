/* Kernels on f16 and bf16. */
#ifndef FMT_HALF_KERNELS_H
#define FMT_HALF_KERNELS_H

#include <fieldmark/cell.h>

/* Adds PARTS[0], PARTS[1] and PARTS[2], of bf16, to each f16 of SUM. It gives the old values to the
 * sum BEFORE. Where the index is odd, the bf16 COPY gets the new value, before it is rounded. */
enum { SUM, PARTS, COPY, BEFORE };
FM_DECLARE_ELEMENT_KERNEL(add_parts);

/* Slot 1, of f32, gets the difference between the two neighbours along the last axis of slot 0, of
 * f16. It is defined in a C++ file. */
FM_DECLARE_CELL_KERNEL(difference_in_cpp);

/* Each copies the f16 of slot 0 to the f32 of slot 1, by reading it as fm_f16. Only a kernel that
 * declares nothing may do that. */
FM_DECLARE_ELEMENT_KERNEL(widen_undeclared);
FM_DECLARE_ELEMENT_KERNEL(widen_declared);

#endif
