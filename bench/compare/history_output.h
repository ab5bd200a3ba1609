/* A history's events and its verdict, for a terminal and as JSON. */
#ifndef FMB_HISTORY_OUTPUT_H
#define FMB_HISTORY_OUTPUT_H

#include "compare/latest.h"

/* One series, and what was found in it. */
typedef struct fmb_chronicle {
  const fmb_series *series;
  const fmb_metric *metric;
  const fmb_event *events;
  int count;
  bool is_active;
} fmb_chronicle;

void fmb_chronicle_print(const fmb_chronicle *chronicle);
json_t *fmb_chronicle_json(const fmb_chronicle *chronicle);

void fmb_latest_print(const fmb_latest *latest);
json_t *fmb_latest_json(const fmb_latest *latest);

json_t *fmb_texts_json(const fmb_texts *texts);

#endif
