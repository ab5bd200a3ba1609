/* Moves units between a brick's two buffers: as matrices in vectors where it can, and otherwise one
 * by one. The host also runs a GPU's tables, so that tests can check them without a GPU. */
#include "backend/host/host.h"

/* A GPU's tables move blocks of 4x4 bytes. */
static void transpose_quad(char *dst, int64_t dst_pitch, const char *src, int64_t src_pitch) {
  for (int row = 0; row < 4; row++)
    for (int column = 0; column < 4; column++)
      dst[column * dst_pitch + row] = src[row * src_pitch + column];
}

/* The loop axis, which runs along the destination, and the source's contiguous axis make up a
 * matrix. The other axes count such matrices. Returns false, having done nothing, if there are
 * none. */
static bool transpose_matrices(const fmi_bricks *bricks, char *dst_buffer, const char *src_buffer) {
  fmi_thread_map map = bricks->rearrange;
  const int width = bricks->unit.dst_size;
  int k = 0;
  while (k < map.ndim && map.axis[k].buffer != width) k++;
  const bool moves_plain_units = bricks->moves == FMI_UNITS && !fmi_unit_converts(bricks->unit);
  const bool has_source_axis = k < map.ndim && k != map.loop_axis;
  if (!moves_plain_units || map.memory_step != width || !has_source_axis) return false;
  fmi_matrix m = {.dst_pitch = map.axis[k].memory,
                  .src_pitch = map.buffer_step,
                  .rows = map.trips,
                  .columns = map.axis[k].extent.value};
  map.axis[k].extent = fmi_divisor_of(1);
  for (uint32_t item = 0; item < map.items / m.columns; item++) {
    fmi_map_item at = fmi_map_item_of(&map, item);
    m.dst = dst_buffer + at.memory;
    m.src = src_buffer + bricks->src_origin + at.buffer;
    if (!fmi_host_transpose(width, m)) return false;
  }
  return true;
}

void fmi_host_rearrange_brick(const fmi_bricks *bricks, char *dst_buffer, const char *src_buffer) {
  const fmi_thread_map *map = &bricks->rearrange;
  if (transpose_matrices(bricks, dst_buffer, src_buffer)) return;
  for (uint32_t item = 0; item < map->items; item++) {
    fmi_map_item at = fmi_map_item_of(map, item);
    char *dst = dst_buffer + at.memory;
    const char *src = src_buffer + bricks->src_origin + at.buffer;
    if (bricks->moves != FMI_QUADS)
      fmi_host_move(bricks->unit, dst, map->memory_step, src, map->buffer_step, at.trips);
    for (int64_t k = 0; bricks->moves == FMI_QUADS && k < at.trips; k++)
      transpose_quad(dst + k * map->memory_step, bricks->quad_dst, src + k * map->buffer_step,
                     bricks->quad_src);
  }
}
