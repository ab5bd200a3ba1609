#include "results/metric.h"

#include <stdio.h>

fm_status fmb_metric_parse(const char *text, fmb_metric *metric) {
  *metric = (fmb_metric){0};
  FM_REQUIRE(!text, "--metric is '%s'; only real time can be read", text);
  return FM_OK;
}

const char *fmb_metric_name(const fmb_metric *metric) {
  if (metric->kind == FMB_COUNTER) return metric->counter;
  return metric->kind == FMB_CPU_TIME ? "cpu_time" : "real_time";
}

double fmb_metric_value(const fmb_metric *metric, double cost) {
  return metric->is_more_better ? 1 / cost : cost;
}

fmb_quantity fmb_metric_text(const fmb_metric *metric, double cost) {
  if (metric->kind != FMB_COUNTER) return fmb_time_text(cost);
  fmb_quantity quantity;
  snprintf(quantity.text, sizeof quantity.text, "%.4g", fmb_metric_value(metric, cost));
  return quantity;
}
