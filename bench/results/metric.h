/* What stored benchmarks are judged by. The harness holds every metric as a cost, of which less is
 * better: a time in seconds, a counter, or the inverse of a counter of which more is better. */
#ifndef FMB_METRIC_H
#define FMB_METRIC_H

#include "results/units.h"

#include <fieldmark/status.h>

#include <stdbool.h>

typedef enum fmb_metric_kind { FMB_REAL_TIME, FMB_CPU_TIME, FMB_COUNTER } fmb_metric_kind;

/* A zeroed one is real time. */
typedef struct fmb_metric {
  fmb_metric_kind kind;
  char counter[256];
  bool is_more_better;
} fmb_metric;

/* Reads the value of --metric. NULL is real time. */
fm_status fmb_metric_parse(const char *text, fmb_metric *metric);

/* "real_time", "cpu_time" or the counter's name. */
const char *fmb_metric_name(const fmb_metric *metric);

/* The time or the counter that a cost stands for: as a number, and for people. */
double fmb_metric_value(const fmb_metric *metric, double cost);
fmb_quantity fmb_metric_text(const fmb_metric *metric, double cost);

#endif
