/* The kernels that turn keys into codes, and back. A code is an unsigned integer of 4 or 8 bytes
 * that sorts as its key should. */
#ifndef FMI_SORT_KERNELS_H
#define FMI_SORT_KERNELS_H

#include "sort/jobs.h"

#include <fieldmark/element.h>

typedef struct fmi_coding {
  fm_slot keys, sorted;
  void *codes;   /* NULL if the keys serve as they are */
  void *indices; /* of the keys; NULL if they are not needed */
  int32_t code_size, index_size;
  uint64_t sign;     /* the keys' sign bit, or 0 if none is negative */
  uint64_t infinity; /* its bits if the keys are floats, and otherwise 0 */
} fmi_coding;

/* Writes the code and the index of each key. */
FM_DECLARE_ELEMENT_KERNEL(fmi_encode_keys);

/* Writes the key of each code to `sorted`. Floats need their indices. */
FM_DECLARE_ELEMENT_KERNEL(fmi_decode_keys);

#endif
