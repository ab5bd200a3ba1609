/* Finds whole numbers x[k] in [0, most[k]] whose sum of x[k] * stride[k] lies in a range. Whether
 * views overlap, and where one lies in another, are both questions of that form. */
#ifndef FMI_SOLVE_H
#define FMI_SOLVE_H

#include <fieldmark/api.h>

enum { FMI_MAX_TERMS = 24 };

typedef struct fmi_sum {
  int count;
  int64_t stride[FMI_MAX_TERMS], most[FMI_MAX_TERMS];
} fmi_sum;

/* The problem is NP-hard, so the search gives up after a while. Windows of one array never get
 * that far. */
typedef enum fmi_answer { FMI_NO, FMI_YES, FMI_UNKNOWN } fmi_answer;

void fmi_sum_add(fmi_sum *sum, int64_t stride, int64_t most);

/* The range is inclusive. `x` may be NULL. */
fmi_answer fmi_solve(const fmi_sum *sum, int64_t low, int64_t high, int64_t *x);

#endif
