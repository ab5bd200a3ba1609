/* Judges the parts of a machine against each other, against limits, and against what is normal.
 * The result is the member `hardware` of a result file, which docs/formats.md describes. */
#ifndef FMB_HARDWARE_H
#define FMB_HARDWARE_H

#include "alloc.h"
#include "cli/expand.h"
#include "results/formats.h"
#include "results/names.h"
#include "results/units.h"

/* What each part must reach in one case. */
typedef struct fmb_expectation {
  const char *name; /* the selection's */
  fmb_unit unit;
  double limit; /* the most for seconds, and otherwise the least */
} fmb_expectation;

typedef struct fmb_expectations {
  fmb_expectation *at;
  int count;
} fmb_expectations;

/* A line that fits no selected case is refused. Clear them even if this fails. */
fm_status fmb_expectations_load(const char *path, const fmb_selection *selection,
                                fmb_expectations *expected);
void fmb_expectations_clear(fmb_expectations *expected);

/* `tolerance` is a ratio. */
json_t *fmb_hardware_judge(const fmb_machine *machine, const fmb_results *results,
                           const fmb_expectations *expected, double tolerance);

/* Adds to each figure what the card could do in theory, and what reference results of its model
 * did. `reference` is a file or a folder, or NULL for the installed ones. */
void fmb_hardware_add_norms(json_t *hardware, const json_t *context, const char *reference);
fm_status fmb_reference_check(const char *reference);

/* A figure's unit; and its speed over that of one of its norms, or 0 if it lacks that. */
fmb_unit fmb_figure_unit(const json_t *figure);
double fmb_figure_share(const json_t *figure, const char *norm);

/* Whether a figure is far enough from its reference to be pointed out. */
bool fmb_figure_is_unusual(const json_t *figure);

void fmb_hardware_print(const json_t *hardware);

/* The short names of an array of figures. */
fmb_naming fmb_naming_of_figures(const json_t *figures);

#endif
