#include "field/integrate.h"

FM_ELEMENT_KERNEL(fmk_integrate_element, float, it, dt) {
  float mass = FM_IN(float, it, FMK_MASS, it.index), position[3], velocity[3], force[3];
  /* Entries might alias as far as the compiler knows, so a load after a store would wait for it. */
  for (int c = 0; c < 3; c++) {
    position[c] = FM_IN1(float, it, FMK_POSITION, it.index, c);
    velocity[c] = FM_IN1(float, it, FMK_VELOCITY, it.index, c);
    force[c] = FM_IN1(float, it, FMK_FORCE, it.index, c);
  }
  for (int c = 0; c < 3; c++) {
    fmk_integrate(*dt, mass, force[c], &velocity[c], &position[c]);
    FM_OUT1(float, it, FMK_POSITION, it.index, c) = position[c];
    FM_OUT1(float, it, FMK_VELOCITY, it.index, c) = velocity[c];
  }
}
