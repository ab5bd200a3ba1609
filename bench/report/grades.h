/* How a measurement stands beside its norm, and the colours that show it. */
#ifndef FMB_GRADES_H
#define FMB_GRADES_H

#include "hardware/survey.h"

#include <stdio.h>

/* A zeroed one stands for no measurement. */
typedef struct fmb_grade {
  const fmb_figure *figure;
  const fmb_measurement *measurement;
  /* Of the speed of its norm, which is what it falls short of; or else its kind's baseline, its
   * reference or its limit. It is 0 if it was not judged. */
  double share;
} fmb_grade;

fmb_grade fmb_grade_of(const fmb_figure *figure, const fmb_measurement *measurement);

static inline bool fmb_grade_is_slow(fmb_grade grade) {
  return grade.measurement && grade.measurement->short_of;
}

/* Slow ones are the worst, then come those that were judged, by their shares, then the others. */
bool fmb_grade_is_worse(fmb_grade a, fmb_grade b);
void fmb_grade_keep_worse(fmb_grade *worst, fmb_grade grade);

/* Whether a link's measurement tells of a node at its end. A slow one does only if the finding is
 * on that node, or on the link itself. */
bool fmb_link_reflects_on(const fmb_measurement *measurement, const fmb_part *node);

/* The classes of its cell, from plots/report.css. */
void fmb_html_grade_classes(FILE *out, fmb_grade grade);

/* A cell with its share; and a paragraph that explains the colours. */
void fmb_html_grade(FILE *out, fmb_grade grade);
void fmb_html_grade_key(FILE *out);

#define FMB_SLOW_SIGN "✗"

#endif
