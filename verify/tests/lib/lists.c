#include "lib/lists.h"

fm_view new_list(list_kind kind, fm_type type, int64_t count) {
  const int64_t size = fm_type_size(type), lanes = 8;
  void *data = new_bytes(FM_SPACE_DEFAULT, 3 * (count + 2 * lanes) * size);
  fm_view list;
  OK(fm_view_wrap(ctx, FM_SPACE_DEFAULT, data, type, SHAPE(count), NULL, &list));
  if (kind == LIST_STRIDED) list.stride[0] *= 3;
  if (kind == LIST_REVERSED) OK(fm_view_step(list, 0, -1, &list));
  if (kind == LIST_TILED)
    list.tile = (fm_tile){.lanes = lanes, .stride = 2 * lanes * size, .first = 3, .step = 1};
  return list;
}

fm_view part_of(fm_view list, int64_t first, int64_t count) {
  OK(fm_view_slice(list, 0, first, first + count, &list));
  return list;
}

void write_list(fm_view list, fm_type type, const void *values) {
  OK(fm_convert(ctx, list, host_view((void *)values, type, list.ndim, list.extent)));
}

const void *read_list(fm_view list, fm_type type) {
  void *values = new_bytes(FM_SPACE_HOST, (fm_view_count(&list) + 1) * fm_type_size(type));
  OK(fm_convert(ctx, host_view(values, type, list.ndim, list.extent), list));
  return values;
}

double rounded_to(fm_type type, double value) {
  fm_scalar stored;
  fm_scalar_store(type, &stored, FM_F64, (fm_scalar){.f = value});
  return *values_of(host_view(&stored, type, 0, NULL));
}
