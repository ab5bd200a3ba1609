/* The parts of the report. */
#ifndef FMB_PAGE_H
#define FMB_PAGE_H

#include "compare/comparison.h"
#include "compare/history.h"

#include <stdio.h>

typedef struct fmb_page {
  FILE *out;
  const char *directory;
  const fmb_criteria *criteria;
  int plots;
  bool lacks_gnuplot;
  fm_status status; /* of the first plot that could not be written or drawn */
} fmb_page;

typedef struct fmb_group {
  char *key;
  const fmb_stored_case **cases;
  int count;
} fmb_group;

typedef struct fmb_groups {
  fmb_group *at;
  int count;
} fmb_groups;

/* Adds a case to the group of that key, and takes the key. */
void fmb_groups_add(fmb_groups *groups, char *key, const fmb_stored_case *c);
void fmb_groups_clear(fmb_groups *groups);

/* Under a heading, draws the groups of at least that many cases, a few in each plot. */
typedef struct fmb_curves {
  const char *heading;
  int least_points;
  bool (*go_together)(const fmb_group *a, const fmb_group *b);
  void (*draw)(fmb_page *page, const fmb_group *curves, int count);
} fmb_curves;
void fmb_page_curves(fmb_page *page, const fmb_groups *groups, fmb_curves how);

typedef double (*fmb_measure_of)(const fmb_stored_case *c);
void fmb_group_sort(const fmb_group *group, fmb_measure_of measure);

/* For people, and to be freed: the parts of a name that all the groups' keys have, or the others.
 */
char *fmb_name_parts(const fmb_group *groups, int count, const char *name, bool shared);

/* Draws `data` with one of the scripts in plots/, and puts the SVG on the page. `variables` is
 * gnuplot's own text, so it must hold nothing from a result file. */
void fmb_page_plot(fmb_page *page, const char *script, const char *variables, const char *data);

/* Writes a quoted label into plot data, with only harmless characters. */
void fmb_plot_label(FILE *data, const char *text);

/* A case's name, or part of one, for people: "kernel axis=value ...". */
void fmb_page_name(fmb_page *page, const char *name);

/* A table of timings, folded away under `summary` unless `is_open`. */
void fmb_page_table(fmb_page *page, const fmb_group *group, const char *summary, bool is_open);

typedef struct fmb_tally {
  int cases[FMV_SKIP + 1]; /* by verdict */
  int findings;            /* slow parts, and GPUs with uncorrected ECC errors */
  int unread;              /* files */
} fmb_tally;

fmb_tally fmb_tally_of(const fmb_stored *stored);

bool fmb_tally_is_clear(fmb_tally tally);

/* The class of its box, which is plain only if all ran and nothing was found. */
const char *fmb_tally_class(fmb_tally tally);

/* Within a file's box: each finding, failure and skip. */
void fmb_page_findings(fmb_page *page, const fmb_stored *stored);

/* The boxes at the top of the page. */
void fmb_page_total(fmb_page *page, fmb_tally total, int files, const fmb_texts *passed_over);
void fmb_page_verdict(fmb_page *page, const fmb_stored *stored);
void fmb_page_regressions(fmb_page *page, const fmb_side *old, const fmb_side *new,
                          const char *title);

/* These write nothing if there is too little to show. */
void fmb_page_history(fmb_page *page, const fmb_series *series);
void fmb_page_side_by_side(fmb_page *page, const fmb_stored *files, int count);
void fmb_page_hardware(fmb_page *page, const fmb_stored *stored);
void fmb_page_implementations(fmb_page *page, const fmb_stored *stored);
void fmb_page_roofline(fmb_page *page, const fmb_stored *stored);
void fmb_page_hierarchy(fmb_page *page, const fmb_stored *stored);

/* From-by-to heat maps, and bandwidth against size. Each writes nothing if no cases suit it. */
void fmb_page_layouts(fmb_page *page, const fmb_stored *stored);
void fmb_page_sizes(fmb_page *page, const fmb_stored *stored);

/* Likewise, the best choices; speed against ranks; and all decompositions, with their phases. */
void fmb_page_advice(fmb_page *page, const fmb_stored *stored);
void fmb_page_scaling(fmb_page *page, const fmb_stored *stored);
void fmb_page_decompositions(fmb_page *page, const fmb_stored *stored);

/* The time of a sparse step against its share of active cells, beside a dense step's. */
void fmb_page_fill(fmb_page *page, const fmb_stored *stored);

#endif
