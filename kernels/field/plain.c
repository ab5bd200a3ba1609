#include "field/plain.h"

#include "field/bits.h"

/* Entry k's destination is in slot 2k and its source in the next; the index comes last. */
typedef struct move_args {
  int entries;
  bool indexed, scatters;
} move_args;

FM_ELEMENT_KERNEL(fmk_move_element, move_args, it, args) {
  int64_t picked = args->indexed ? FM_IN(int64_t, it, 2 * args->entries, it.index) : it.index;
  int64_t to = args->scatters ? picked : it.index, from = args->scatters ? it.index : picked;
  for (int slot = 0; slot < 2 * args->entries; slot += 2) {
    const fm_slot *entry = fm_element_slot(it, slot);
    int size = fm_type_size(entry->type);
    for (int64_t column = 0; column < entry->columns; column++)
      for (int64_t row = 0; row < entry->rows; row++)
        fmk_store_bits(it, slot, to, row, column, size,
                       fmk_load_bits(it, slot + 1, from, row, column, size));
  }
}

#ifndef __CUDACC__

fm_status fmk_plain_move(fm_context *ctx, const fm_view *dst, const fm_view *src, int entries,
                         const fm_view *index, bool scatters) {
  for (int next = 0; next < entries;) {
    move_args args = {.indexed = index != NULL, .scatters = scatters};
    fm_view views[FM_MAX_SLOTS];
    int used = 0;
    for (; next < entries && used + 2 < FM_MAX_SLOTS; next++, args.entries++) {
      views[used++] = dst[next];
      views[used++] = src[next];
    }
    if (index) views[used++] = *index;
    FM_TRY(fm_launch(ctx, &fmk_move_element, dst->extent[0], views, used, &args, sizeof args));
  }
  return FM_OK;
}

#endif
