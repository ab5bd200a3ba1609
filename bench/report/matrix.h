/* A matrix of links: between the GPUs or ranks of one node, or between nodes. */
#ifndef FMB_MATRIX_H
#define FMB_MATRIX_H

#include "report/grades.h"

enum { FMB_MOST_MATRIX_ENDS = 64 };

typedef struct fmb_matrix {
  const fmb_part *node; /* NULL for the links between nodes */
  const char *name;     /* of the figures in it */
  const fmb_part *ends[FMB_MOST_MATRIX_ENDS];
  int count, left_out; /* of the ends */
  fmb_grade *cells;    /* `count` rows of `count`, each the worst of its pair's links */
} fmb_matrix;

/* Whether a part is one of the links within that node, or with NULL between nodes. */
static inline bool fmb_is_link_of(const fmb_part *part, const fmb_part *node) {
  return part->kind == FMB_LINK && part->node == node;
}

/* Of too many ends, it takes those with the worst links. `name` is one of the survey's texts. Free
 * the cells afterwards. */
fmb_matrix fmb_matrix_of(const fmb_survey *survey, const fmb_part *node, const char *name);

/* A large one has only signs in its cells, and a table of the worst pairs beside it. */
void fmb_html_matrix(FILE *out, const fmb_matrix *matrix);

#endif
