#include "grid/fold.h"

#include "core/combine.h"

FM_INLINE int64_t number_in(const fmi_fold_place *place, const uint32_t *index) {
  return place->first + index[0] * place->pitch[0] + index[1] * place->pitch[1] +
         index[2] * place->pitch[2];
}

FM_ELEMENT_KERNEL(fmi_fold_cell, fmi_fold, it, fold) {
  const fmi_fold_zone *zone = fold->zones;
  for (int left = fold->zone_count; left > 1; left -= left / 2)
    if (zone[left / 2].first_item <= it.index) zone += left / 2;
  uint32_t index[FM_MAX_GRID_DIMS], rest = (uint32_t)(it.index - zone->first_item);
  for (int axis = FM_MAX_GRID_DIMS - 1; axis >= 0; axis--)
    index[axis] = fm_divide(&rest, zone->extent[axis]);

  int64_t before = 0;
  for (const fm_slot *entry = fold->entries; entry < fold->entries + fold->entry_count; entry++) {
    int64_t size = fm_type_size(entry->type);
    for (int64_t row = 0; row < entry->rows; row++)
      for (int64_t column = 0; column < entry->columns; column++, before += size) {
        void *cell =
            fm_slot_at(entry, FM_ADDRESS_TILED, number_in(&zone->place, index), row, column, 0);
        fmi_series series = {0, false};
        for (int32_t k = zone->first_source; k < zone->end_source; k++) {
          const fmi_fold_source *source = &fold->sources[k];
          const char *message = source->message[fold->side];
          int64_t number = number_in(&source->place, index);
          fmi_combine_next(
              &series, fold->op, entry->type, cell,
              message ? message + source->cells * before + number * size
                      : (const char *)fm_slot_at(entry, FM_ADDRESS_TILED, number, row, column, 0));
        }
      }
  }
}
