/* One set of a case's inputs and of the outputs that are right for them, by array. Each is whole
 * and packed, in host memory. */
#ifndef FMV_VALUES_H
#define FMV_VALUES_H

#include "engine/inputs.h"
#include "engine/outcome.h"

#include <fieldmark/reference.h>

typedef struct fmv_values {
  void *input[FM_MAX_ARRAYS], *expected[FM_MAX_ARRAYS];
  double *magnitude[FM_MAX_ARRAYS];
  bool is_exact;        /* whether the inputs are small integers */
  bool is_expected;     /* until then, a check only adds up the outputs' checksum */
  bool follows_steps;   /* whether the expected values are those of single steps */
  fmv_outcome stepping; /* and how those compared with the reference */
} fmv_values;

/* The scalars in an array. */
int64_t fmv_count_of(const fm_array *array);

/* Whether an output is of floats that need only meet a bound. */
bool fmv_has_bound(const fm_array *array);

/* Refuses a problem that no check could fail: one without outputs, or with a bound or a
 * count of work that is not a finite number. */
fm_status fmv_problem_check(const fm_problem *problem, const char *kernel);

/* The host memory that one set takes. */
double fmv_values_bytes(const fm_problem *problem);

/* A set starts zeroed. Clear it even if this fails. */
fm_status fmv_values_allocate(fmv_values *values, const fm_problem *problem);
void fmv_values_clear(fmv_values *values, const fm_problem *problem);

/* Has the reference write the expected outputs. It fails if the reference leaves one unwritten, or
 * gives a finite value a bound that is not finite. */
fm_status fmv_values_refer(fmv_values *values, const fm_problem *problem, const fm_case *c,
                           fm_reference reference);

/* Whether an expected value still is what it was before the reference ran. */
bool fmv_looks_unwritten(uint64_t bits, int size);

/* How far an output may be from its expected value; 0 if it must match bit for bit. */
double fmv_values_tolerance(const fmv_values *values, const fm_problem *problem, int array,
                            int64_t position);

/* What an output holds before a call: never a value that would pass. */
uint64_t fmv_values_poison(const fmv_values *values, const fm_problem *problem, int array,
                           int64_t position);

#endif
