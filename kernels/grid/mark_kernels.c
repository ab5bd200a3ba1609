#include "grid/mark.h"

FM_CELL_KERNEL(fmk_mark, fmk_mark_args, it, args) {
  int64_t cell =
      it.global[0] * args->pitch[0] + it.global[1] * args->pitch[1] + it.global[2] * args->pitch[2];
  for (int slot = 0; slot < it.launch->slot_count; slot++) {
    const fm_slot *entry = fm_element_slot(it, slot);
    uint64_t mark = 2 * (uint64_t)(cell * entry->rows * entry->columns) + 1;
    for (int row = 0; row < (int)entry->rows; row++)
      for (int column = 0; column < (int)entry->columns; column++, mark += 2) {
#define ADD(T) FM_OUT2(T, it, slot, it.index, row, column) += (T)mark
        switch (fm_type_size(entry->type)) {
        case 1: ADD(uint8_t); break;
        case 2: ADD(uint16_t); break;
        case 4: ADD(uint32_t); break;
        default: ADD(uint64_t); break;
        }
      }
  }
}
