#include "results/units.h"

#include <stdio.h>

fmb_quantity fmb_time_text(double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  while (unit < 3 && seconds < 1) {
    seconds *= 1000;
    unit++;
  }
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f %s",
           seconds < 10    ? 3
           : seconds < 100 ? 2
                           : 1,
           seconds, units[unit]);
  return quantity;
}

fmb_quantity fmb_speed_text(double bytes_per_second) {
  double speed = bytes_per_second / 1e9;
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f", speed < 10 ? 2 : speed < 100, speed);
  return quantity;
}
