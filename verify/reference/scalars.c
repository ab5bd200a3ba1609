/* Reads and writes the scalars of a case's arrays, of any type. */
#include "reference/reference.h"

long double fm_ref_load(const fm_arrays *arrays, int array, int64_t place) {
  const fm_type type = arrays->problem->array[array].type;
  return fmv_value_of(type, fmv_bits(arrays->in[array], fm_type_size(type), place));
}

void fm_ref_store(const fm_arrays *arrays, int array, int64_t place, long double value,
                  long double magnitude) {
  fmv_store(arrays, array, place, value, magnitude);
}
