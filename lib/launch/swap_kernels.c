#include <fieldmark/element.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SWAP(T)                                                                                    \
  {                                                                                                \
    const T first = FM_IN2(T, it, 0, it.index, row, column);                                       \
    FM_OUT2(T, it, 0, it.index, row, column) = FM_IN2(T, it, 1, it.index, row, column);            \
    FM_OUT2(T, it, 1, it.index, row, column) = first;                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Exchanges the contents of two slots of any one type and shape. */
FM_ELEMENT_KERNEL(fmi_swap_elements, it) {
  const fm_slot *slot = fm_element_slot(it, 0);
  for (int64_t row = 0; row < slot->rows; row++)
    for (int64_t column = 0; column < slot->columns; column++) switch (fm_type_size(slot->type)) {
      case 1: SWAP(uint8_t) break;
      case 2: SWAP(uint16_t) break;
      case 4: SWAP(uint32_t) break;
      default: SWAP(uint64_t)
      }
}
