#ifndef FMB_REPORT_H
#define FMB_REPORT_H

#include "compare/criteria.h"
#include "hardware/verdict.h"

#include <fieldmark/status.h>

typedef struct fmb_report_request {
  const fmb_texts *operands;
  const char *directory; /* or NULL */
  const fmb_criteria *criteria;
  bool by_model; /* as in history.h */
  const fmb_standards *standards;
  bool asks_for_fleet; /* whether to judge the hardware by those, even if it is of one node */
} fmb_report_request;

/* Draws result files, and folders of them, as `directory`/index.html, which stands alone. Each
 * plot's data, gnuplot script and SVG are kept beside it. Without a directory, it prints each
 * file's best choices instead. */
fm_status fmb_report(const fmb_report_request *request);

#endif
