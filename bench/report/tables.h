/* The tables of the page. plots/report.js sorts and filters them. */
#ifndef FMB_REPORT_TABLES_H
#define FMB_REPORT_TABLES_H

#include "report/page.h"
#include "results/units.h"

/* A table of up to this many rows starts unfolded, and scrolls in its own box. */
enum { FMB_MOST_OPEN_ROWS = 1000 };

/* A table is written by these calls in turn, with its rows after `body`. The first and the last are
 * only for one that can be folded away. */
void fmb_html_fold(FILE *out, const char *summary, int rows, bool is_open);
void fmb_html_table(FILE *out);
void fmb_html_dense_table(FILE *out); /* in its place, for one with many columns */
void fmb_html_head(FILE *out, const char *text, bool is_number);
void fmb_html_body(FILE *out);
void fmb_html_table_end(FILE *out);
void fmb_html_fold_end(FILE *out);

/* Starts a row with a case's short name, whose tooltip is the full one. */
void fmb_html_row(FILE *out, const char *shown, const char *name);

/* A cell of sentences; and one that shows a text and sorts by a value, or is empty for NaN. */
void fmb_html_words(FILE *out, const char *text);
void fmb_html_number(FILE *out, double value, const char *text);

/* Cells for a time, which is empty for 0, and for a ratio in percent. */
void fmb_html_time(FILE *out, double seconds);
void fmb_html_percent(FILE *out, double ratio, int decimals);

/* A cell for a figure's value with its unit, which is empty for 0. */
void fmb_html_value(FILE *out, fmb_unit unit, double value);

/* A paragraph of small print. It takes the plain text. */
void fmb_html_note(FILE *out, char *text);

/* A list of sentences under a lead; nothing if there are none. */
void fmb_html_list(FILE *out, const char *lead, const fmb_texts *sentences);

/* Adds to the notes of a cell, in a stream of their own; nothing if the note is NULL. */
void fmb_note_add(FILE *notes, const char *lead, const char *note);

/* A paragraph with the parts that all the names have, if there are any. */
void fmb_html_shared(FILE *out, const fmb_naming *naming);

/* The timings of the cases in a figure, folded away. */
void fmb_page_figures(fmb_page *page, const fmb_group *group);

/* The timings of a whole file. */
void fmb_page_cases(fmb_page *page, const fmb_stored *stored);

/* The colour scale for shares of the ceiling, by rising shares. */
enum { FMB_BANDS = 6 };
extern const struct fmb_band {
  int least_percent;
  const char *colour;
} fmb_bands[FMB_BANDS];
int fmb_band_of(double percent);

#endif
