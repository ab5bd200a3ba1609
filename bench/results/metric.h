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
  bool is_time;     /* whether it is one of the tools' own times */
  bool is_unstated; /* whether the user has yet to say if more of a counter is better */
} fmb_metric;

/* Reads the value of --metric: a name, and perhaps ":higher" or ":lower" for which is better. NULL
 * is real time. */
fm_status fmb_metric_parse(const char *text, fmb_metric *metric);

/* For the readers, which can first tell the user whether a file has the counter at all. Both are
 * FM_ERROR_ARGUMENT. */
fm_status fmb_metric_check_direction(const fmb_metric *metric);
fm_status fmb_metric_refuse_negative(const fmb_metric *metric, const char *path);

/* 0 for a value that is no measurement. A counter of 0 is one, and gets an extreme cost. */
double fmb_metric_cost(const fmb_metric *metric, double value);

/* "real_time", "cpu_time" or the counter's name. */
const char *fmb_metric_name(const fmb_metric *metric);

/* Whether its values are seconds. */
bool fmb_metric_is_time(const fmb_metric *metric);

/* The time or the counter that a cost stands for: as a number, and for people. */
double fmb_metric_value(const fmb_metric *metric, double cost);
fmb_quantity fmb_metric_text(const fmb_metric *metric, double cost);

#endif
