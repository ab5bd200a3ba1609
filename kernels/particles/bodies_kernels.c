#include "particles/bodies.h"

#define POSITION FM_READS(FMK_AT, float, FM_ROWS(3), FM_POSITION)

FM_PARTICLE_KERNEL(fmk_deposit_linear, it, POSITION, FM_READS(FMK_CARRIED, float),
                   FM_DEPOSITS(FMK_MESH, float, FM_LINEAR)) {
  FM_DEPOSIT(float, it, FMK_MESH, FM_IN(float, it, FMK_CARRIED, it.index));
}

FM_PARTICLE_KERNEL(fmk_deposit_nearest, it, POSITION, FM_READS(FMK_CARRIED, float),
                   FM_DEPOSITS(FMK_MESH, float, FM_NEAREST)) {
  FM_DEPOSIT(float, it, FMK_MESH, FM_IN(float, it, FMK_CARRIED, it.index));
}

FM_PARTICLE_KERNEL(fmk_interpolate_linear, it, POSITION, FM_WRITES(FMK_CARRIED, float, FM_ROWS(3)),
                   FM_INTERPOLATES(FMK_MESH, float, FM_LINEAR, FM_ROWS(3))) {
  FM_UNROLL for (int c = 0; c < 3; c++) {
    FM_OUT1(float, it, FMK_CARRIED, it.index, c) = FM_INTERPOLATE1(float, it, FMK_MESH, c);
  }
}

FM_PARTICLE_KERNEL(fmk_interpolate_nearest, it, POSITION, FM_WRITES(FMK_CARRIED, float, FM_ROWS(3)),
                   FM_INTERPOLATES(FMK_MESH, float, FM_NEAREST, FM_ROWS(3))) {
  FM_UNROLL for (int c = 0; c < 3; c++) {
    FM_OUT1(float, it, FMK_CARRIED, it.index, c) = FM_INTERPOLATE1(float, it, FMK_MESH, c);
  }
}

FM_ELEMENT_KERNEL(fmk_cell_keys, fm_box, it, box, FM_READS(FMK_AT, float, FM_ROWS(3)),
                  FM_WRITES(FMK_KEY, uint32_t)) {
  uint32_t key = 0;
  FM_UNROLL for (int axis = 0; axis < 3; axis++) {
    const uint32_t cell = (uint32_t)FM_IN1(float, it, FMK_AT, it.index, axis);
    key = key * (uint32_t)(box->end[axis] - box->begin[axis]) + cell - (uint32_t)box->begin[axis];
  }
  FM_OUT(uint32_t, it, FMK_KEY, it.index) = key;
}
