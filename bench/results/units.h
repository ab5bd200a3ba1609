/* Quantities as people read them. */
#ifndef FMB_UNITS_H
#define FMB_UNITS_H

typedef struct fmb_quantity {
  char text[32];
} fmb_quantity;

/* "503.2 us" */
fmb_quantity fmb_time_text(double seconds);

/* A change of a time or another cost, given as a ratio less 1: "+4.2%", or from twice or half the
 * time on, "100× slower" or "2.5× faster". */
fmb_quantity fmb_change_text(double change);

/* "2.10 MB", in powers of 1000. */
fmb_quantity fmb_bytes_text(double bytes);

/* Gigabytes a second, without the unit, to at least three digits. */
fmb_quantity fmb_speed_text(double bytes_per_second);

/* What a case measures: a latency, arithmetic, or else bandwidth. */
typedef enum fmb_unit { FMB_BYTES_A_SECOND, FMB_FLOPS_A_SECOND, FMB_SECONDS } fmb_unit;
extern const char *const fmb_unit_names[FMB_SECONDS + 1];

/* Bytes a second, unless it is the name of another. */
fmb_unit fmb_unit_named(const char *name);

typedef struct fmb_rate {
  fmb_unit unit;
  double work; /* the bytes, flops or trips of an iteration */
} fmb_rate;

fmb_rate fmb_rate_of(double useful_bytes, double flops, double trips);
double fmb_rate_value(fmb_rate rate, double seconds);

/* "4302 GB/s", "61.2 TFLOP/s" or "412.0 ns" */
fmb_quantity fmb_value_text(fmb_unit unit, double value);

#endif
