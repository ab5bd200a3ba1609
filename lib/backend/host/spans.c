/* Reduces rows on the host. */
#include "rows/spans.h"

#include "backend/host/host.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define REDUCE_RANGE(T)                                                                            \
  const T *terms = (const T *)scalars + first;                                                     \
  T result = FMI_SPAN_START(T, job->op);                                                           \
  if (multiplies)                                                                                  \
    for (int64_t j = 0; j < count; j++)                                                            \
      result += terms[j] * *FMI_SPAN_X(T, job, job->columns[first + j]);                           \
  else                                                                                             \
    for (int64_t j = 0; j < count; j++) result = FMI_SPAN_STEP(job->op, result, terms[j]);         \
  ((T *)results)[place] = result
/* NOLINTEND(bugprone-macro-parentheses) */

FM_INLINE void reduce_range(const fmi_span_job *job, const void *scalars, int64_t first,
                            int64_t count, bool multiplies, void *results, int64_t place) {
  if (job->values.type == FM_F32) {
    REDUCE_RANGE(float);
  } else {
    REDUCE_RANGE(double);
  }
}

fm_status fmi_host_reduce_rows(fm_context *ctx, const fmi_span_job *job) {
  (void)ctx;
  const fmi_span_job own = *job;
#pragma omp parallel for schedule(static) firstprivate(own) if (own.span_count > 64)
  for (int32_t k = 0; k < own.span_count; k++) {
    const fmi_row_span span = own.spans[k];
    if (!span.rows)
      reduce_range(&own, own.values.values, span.first, span.scalars, own.columns, own.pieces,
                   span.row);
    for (int64_t i = span.row; i < span.row + span.rows; i++)
      reduce_range(&own, own.values.values, fm_row_start(own.values, i),
                   fm_row_width(own.values, i), own.columns, own.y, i);
  }
  for (int32_t k = 0; k < own.wide_count; k++)
    reduce_range(job, job->pieces, own.wide[k].first_piece, own.wide[k].pieces, false, job->y,
                 own.wide[k].row);
  return FM_OK;
}
