/* Quantities as people read them. */
#ifndef FMB_UNITS_H
#define FMB_UNITS_H

typedef struct fmb_quantity {
  char text[32];
} fmb_quantity;

/* "503.2 us" */
fmb_quantity fmb_time_text(double seconds);

/* Gigabytes a second, without the unit, to at least three digits. */
fmb_quantity fmb_speed_text(double bytes_per_second);

#endif
