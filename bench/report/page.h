/* The report's page: its verdict, its contents, and what its sections are made of. */
#ifndef FMB_PAGE_H
#define FMB_PAGE_H

#include "compare/criteria.h"
#include "report/groups.h"

#include <stdio.h>

/* What a statement makes of the verdict, in which the highest counts. A plain one is no evidence
 * that all is well, and an open one forbids an all-clear. */
typedef enum fmb_level {
  FMB_LEVEL_PLAIN,
  FMB_LEVEL_CLEAR,
  FMB_LEVEL_OPEN,
  FMB_LEVEL_FAILED
} fmb_level;

typedef struct fmb_statement {
  fmb_level level;
  int heading; /* the one that it links to, from 1; or 0 */
  char *lead, *rest;
} fmb_statement;

typedef struct fmb_heading {
  char *title;
  bool is_section;
} fmb_heading;

typedef struct fmb_page {
  FILE *out; /* for the sections */
  char *sections;
  size_t length;
  fmb_statement *statements;
  int statement_count;
  fmb_heading *headings;
  int heading_count;

  const char *directory;
  const fmb_criteria *criteria;
  int plots;
  bool is_crowded;       /* with so many machines that not each can have its sections */
  bool is_trial;         /* whether only its statements are wanted, and no plots */
  int notable, left_out; /* of those sections */
  bool lacks_gnuplot;
  fm_status status; /* of the first part that could not be read, written or drawn */
} fmb_page;

/* Closing writes `directory`/index.html, unless the status is an error, and frees the page. */
void fmb_page_open(fmb_page *page, const char *directory, const fmb_criteria *criteria);
fm_status fmb_page_close(fmb_page *page);

/* Each starts a part that the contents link to. The title is plain text. */
void fmb_page_section(fmb_page *page, const char *format, ...) FM_PRINTF(2);
void fmb_page_subsection(fmb_page *page, const char *format, ...) FM_PRINTF(2);

/* Adds a line to the verdict, whose lead links to the latest heading. It takes both plain texts. */
void fmb_page_state(fmb_page *page, fmb_level level, char *lead, char *rest);

/* Likewise without a link, for what has no section. */
void fmb_page_remark(fmb_page *page, fmb_level level, char *lead, char *rest);

/* Calls `write` for a section on one machine. A crowded page takes only the first few that have
 * something open or failed; of the later ones it takes just those statements. */
void fmb_page_if_notable(fmb_page *page, void (*write)(fmb_page *page, void *user), void *user);

/* "s", unless the count is 1. */
const char *fmb_plural(int count);

/* Starts a figure whose caption holds what its names share, or all of one name. */
void fmb_page_figure(fmb_page *page, const fmb_naming *naming);
void fmb_page_figure_of(fmb_page *page, const char *name);

/* Draws `data` with one of the scripts in plots/, and puts the SVG on the page. `variables` is
 * gnuplot's own text, so it must hold nothing from a result file. */
void fmb_page_plot(fmb_page *page, const char *script, const char *variables, const char *data);

/* Writes a quoted label into plot data, with only harmless characters. */
void fmb_plot_label(FILE *data, const char *text);

enum { FMB_MOST_CURVES = 7 }; /* the colours of plots/style.gp */

/* Under a heading, draws the groups of at least that many cases, a few in each plot. */
typedef struct fmb_curves {
  const char *heading;
  int least_points;
  bool (*go_together)(const fmb_group *a, const fmb_group *b);
  void (*draw)(fmb_page *page, const fmb_group *curves, int count);
} fmb_curves;
void fmb_page_curves(fmb_page *page, const fmb_groups *groups, fmb_curves how);

#endif
