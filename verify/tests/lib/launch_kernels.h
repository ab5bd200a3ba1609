#ifndef FMT_LAUNCH_KERNELS_H
#define FMT_LAUNCH_KERNELS_H

#include <fieldmark/element.h>

typedef struct probe {
  int slot;
  int64_t i, row, column;
  bool is_wide, writes;
} probe;

/* Slot 0, f32 (n, 2, 3), gets 100 i + 10 row + column + its argument, an int. */
FM_DECLARE_ELEMENT_KERNEL(label_components);

/* Slots 0 to 2 are f64, i32 and f32 (3): the sum, least and greatest of index - 5. */
FM_DECLARE_ELEMENT_KERNEL(tally);

/* Slot 0, f64 (4), gets sizes and values of type-generic maths. */
FM_DECLARE_ELEMENT_KERNEL(do_maths);

/* Makes the one access that it is given. */
FM_DECLARE_ELEMENT_KERNEL(make_access);

#endif
