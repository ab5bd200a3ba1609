#include "results/units.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

fmb_quantity fmb_time_text(double seconds) {
  static const char *const units[] = {"s", "ms", "us", "ns"};
  int unit = 0;
  while (unit < 3 && seconds < 1) {
    seconds *= 1000;
    unit++;
  }
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f %s",
           seconds < 9.9995   ? 3
           : seconds < 99.995 ? 2
                              : 1,
           seconds, units[unit]);
  return quantity;
}

fmb_quantity fmb_change_text(double change) {
  const bool is_slower = change > 0;
  const double factor = is_slower ? 1 + change : 1 / (1 + change);
  const bool rounds_to_zero = fabs(change) < 0.0005;
  const char *word = is_slower ? "slower" : "faster";
  fmb_quantity quantity;
  if (factor < 1.9995)
    snprintf(quantity.text, sizeof quantity.text, "%+.1f%%", rounds_to_zero ? 0 : 100 * change);
  else if (factor < 1e6)
    snprintf(quantity.text, sizeof quantity.text, "%.*f× %s", factor < 9.95, factor, word);
  else
    snprintf(quantity.text, sizeof quantity.text, "far %s", word);
  return quantity;
}

fmb_quantity fmb_bytes_text(double bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  for (; unit + 1 < sizeof units / sizeof *units && bytes >= 999.5; unit++) bytes /= 1000;
  const int decimals = unit == 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, bytes, units[unit]);
  return quantity;
}

fmb_quantity fmb_speed_text(double bytes_per_second) {
  double speed = bytes_per_second / 1e9;
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.*f", speed < 10 ? 2 : speed < 100, speed);
  return quantity;
}

const char *const fmb_unit_names[] = {"B/s", "FLOP/s", "s"};

fmb_unit fmb_unit_named(const char *name) {
  fmb_unit unit = FMB_SECONDS;
  while (unit > 0 && strcmp(name, fmb_unit_names[unit]) != 0) unit--;
  return unit;
}

fmb_rate fmb_rate_of(double useful_bytes, double flops, double trips) {
  enum { MOST_TRIP_BYTES = 1 << 16, LEAST_FLOPS_A_BYTE = 50 };
  if (useful_bytes < trips * MOST_TRIP_BYTES) return (fmb_rate){FMB_SECONDS, trips};
  return flops > useful_bytes * LEAST_FLOPS_A_BYTE ? (fmb_rate){FMB_FLOPS_A_SECOND, flops}
                                                   : (fmb_rate){FMB_BYTES_A_SECOND, useful_bytes};
}

double fmb_rate_value(fmb_rate rate, double seconds) {
  return rate.unit == FMB_SECONDS ? seconds / rate.work : rate.work / seconds;
}

fmb_quantity fmb_value_text(fmb_unit unit, double value) {
  if (unit == FMB_SECONDS) return fmb_time_text(value);
  const bool is_tera = unit == FMB_FLOPS_A_SECOND && value >= 1e12, is_mega = value < 1e9;
  const double giga_equivalent = is_tera ? value / 1e3 : is_mega ? value * 1e3 : value;
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.20s %s%s", fmb_speed_text(giga_equivalent).text,
           is_tera   ? "T"
           : is_mega ? "M"
                     : "G",
           fmb_unit_names[unit]);
  return quantity;
}
