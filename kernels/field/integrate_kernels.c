#include "field/integrate.h"

FM_ELEMENT_KERNEL(fmk_integrate, float, it, dt, FM_READS(FMK_MASS, float),
                  FM_UPDATES(FMK_POSITION, float, FM_ROWS(3)),
                  FM_UPDATES(FMK_VELOCITY, float, FM_ROWS(3)),
                  FM_READS(FMK_FORCE, float, FM_ROWS(3))) {
  const float mass = FM_IN(float, it, FMK_MASS, it.index);
  FM_UNROLL for (int c = 0; c < 3; c++) {
    const float force = FM_IN1(float, it, FMK_FORCE, it.index, c);
    const float velocity = FM_OUT1(float, it, FMK_VELOCITY, it.index, c) += *dt * force / mass;
    FM_OUT1(float, it, FMK_POSITION, it.index, c) += *dt * velocity;
  }
}
