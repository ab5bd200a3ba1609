#ifndef FMB_REPORT_H
#define FMB_REPORT_H

#include <fieldmark/status.h>

/* Draws benchmark and verification results as `directory`/index.html, which stands alone. Each
 * plot's data, gnuplot script and SVG are kept beside it. */
fm_status fmb_report(const char *const *paths, int count, const char *directory);

#endif
