/* Moves units between a brick's two images. */
#include "backend/host/host.h"

/* A GPU's tables move blocks of 4x4 bytes. */
static void transpose_quad(char *dst, int64_t dst_pitch, const char *src, int64_t src_pitch) {
  for (int row = 0; row < 4; row++)
    for (int column = 0; column < 4; column++)
      dst[column * dst_pitch + row] = src[row * src_pitch + column];
}

/* Takes the loop axis and the source's fastest one as a matrix, if the loop runs along the
 * destination. */
static bool shuffle_matrices(const fmi_bricks *bricks, char *dst_image, const char *src_image) {
  fmi_sweep sweep = bricks->shuffle;
  int width = bricks->unit.dst_size, k = 0;
  while (k < sweep.ndim && sweep.axis[k].near != width) k++;
  if (bricks->moves != FMI_UNITS || fmi_unit_converts(bricks->unit) || sweep.far_step != width ||
      k == sweep.ndim || k == sweep.loop_axis)
    return false;
  fmi_matrix m = {.dst_pitch = sweep.axis[k].far,
                  .src_pitch = sweep.near_step,
                  .rows = sweep.trips,
                  .columns = sweep.axis[k].extent.value};
  sweep.axis[k].extent = fmi_divisor_of(1);
  for (uint32_t item = 0; item < sweep.items / m.columns; item++) {
    fmi_sweep_item at = fmi_sweep_decode(&sweep, item);
    m.dst = dst_image + at.far;
    m.src = src_image + bricks->src_origin + at.near;
    if (!fmi_host_transpose(width, m)) return false;
  }
  return true;
}

void fmi_host_shuffle_brick(const fmi_bricks *bricks, char *dst_image, const char *src_image) {
  const fmi_sweep *sweep = &bricks->shuffle;
  if (shuffle_matrices(bricks, dst_image, src_image)) return;
  for (uint32_t item = 0; item < sweep->items; item++) {
    fmi_sweep_item at = fmi_sweep_decode(sweep, item);
    char *dst = dst_image + at.far;
    const char *src = src_image + bricks->src_origin + at.near;
    if (bricks->moves != FMI_QUADS)
      fmi_host_move(bricks->unit, dst, sweep->far_step, src, sweep->near_step, at.trips);
    for (int64_t k = 0; bricks->moves == FMI_QUADS && k < at.trips; k++)
      transpose_quad(dst + k * sweep->far_step, bricks->quad_dst, src + k * sweep->near_step,
                     bricks->quad_src);
  }
}
