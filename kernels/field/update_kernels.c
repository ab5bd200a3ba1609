#include "field/update.h"

#include "field/bits.h"

enum { IN_FLIGHT = 8 };

FM_INLINE int64_t element_of(fm_element it, const fmk_update_args *args) {
  return args->index_slot < 0 ? it.index : FM_IN(int64_t, it, args->index_slot, it.index);
}

FM_INLINE uint64_t visit_entry(fm_element it, int slot, int64_t i, bool writes, uint64_t sum) {
  const fm_slot *entry = fm_element_slot(it, slot);
  int size = fm_type_size(entry->type);
  for (int64_t column = 0; column < entry->columns; column++)
    for (int64_t row = 0; row < entry->rows; row++) {
      uint64_t bits = fmk_load_bits(it, slot, i, row, column, size);
      if (writes)
        fmk_store_bits(it, slot, i, row, column, size, bits + sum);
      else
        sum = 31 * sum + bits;
    }
  return sum;
}

FM_ELEMENT_KERNEL(fmk_update_entries, fmk_update_args, it, args) {
  int64_t i = element_of(it, args);
  uint64_t sum = 0;
  for (int slot = 0; slot < it.launch->slot_count; slot++)
    if (args->read >> slot & 1) sum = visit_entry(it, slot, i, false, sum);
  for (int slot = 0; slot < it.launch->slot_count; slot++)
    if (args->write >> slot & 1) visit_entry(it, slot, i, true, sum);
}

FM_INLINE uint64_t visit_components(fm_element it, const fmk_component *c, int count, int64_t i,
                                    bool writes, uint64_t sum) {
  for (; count > 0; count -= IN_FLIGHT, c += IN_FLIGHT) {
    uint64_t bits[IN_FLIGHT] = {0};
    for (int k = 0; k < IN_FLIGHT; k++)
      if (k < count) bits[k] = fmk_load_bits(it, c[k].slot, i, c[k].row, c[k].column, c[k].size);
    for (int k = 0; k < IN_FLIGHT; k++) {
      if (k < count && writes)
        fmk_store_bits(it, c[k].slot, i, c[k].row, c[k].column, c[k].size, bits[k] + sum);
      if (k < count && !writes) sum = 31 * sum + bits[k];
    }
  }
  return sum;
}

FM_ELEMENT_KERNEL(fmk_update_components, fmk_update_args, it, args) {
  int64_t i = element_of(it, args);
  uint64_t sum = visit_components(it, args->component, args->reads, i, false, 0);
  visit_components(it, args->component + args->reads, args->writes, i, true, sum);
}
