#ifndef FMB_REPORT_H
#define FMB_REPORT_H

#include "compare/criteria.h"

#include <fieldmark/status.h>

/* Draws result files, and folders of them, as `directory`/index.html, which stands alone. Each
 * plot's data, gnuplot script and SVG are kept beside it. Without a directory, it prints each
 * file's best choices instead. `by_model` is as in history.h. */
fm_status fmb_report(const fmb_texts *operands, const char *directory, const fmb_criteria *criteria,
                     bool by_model);

#endif
