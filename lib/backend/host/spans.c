/* Reduces rows on the host. */
#include "rows/spans.h"

#include "backend/host/host.h"
#include "core/convert.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): Stored and Real are types. */
#define DEFINE_REDUCE(name, Stored, Real, widen)                                                   \
  FM_INLINE Real name(const fmi_span_job *job, const Stored *scalars, int64_t first, int64_t end,  \
                      bool multiplies) {                                                           \
    Real result = FMI_SPAN_START(Real, job->op);                                                   \
    if (multiplies)                                                                                \
      for (int64_t j = first; j < end; j++)                                                        \
        result += widen(scalars[j]) * widen(*FMI_SPAN_X(Stored, job, job->columns[j]));            \
    else                                                                                           \
      for (int64_t j = first; j < end; j++)                                                        \
        result = FMI_SPAN_STEP(job->op, result, widen(scalars[j]));                                \
    return result;                                                                                 \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_REDUCE(reduce_f64, double, double, (double))
DEFINE_REDUCE(reduce_f32, float, float, (float))
DEFINE_REDUCE(reduce_f16, fm_f16, float, fm_f16_to_float)
DEFINE_REDUCE(reduce_bf16, fm_bf16, float, fm_bf16_to_float)

typedef struct floats {
  fm_type type;
  void *at;
} floats;

/* Reduces `count` of the terms to one of the results. */
FM_INLINE void reduce_range(const fmi_span_job *job, floats terms, int64_t first, int64_t count,
                            bool multiplies, floats results, int64_t place) {
  const int64_t end = first + count;
  if (terms.type == FM_F64) {
    ((double *)results.at)[place] = reduce_f64(job, terms.at, first, end, multiplies);
    return;
  }
  float result;
  switch (terms.type) {
  case FM_F16: result = reduce_f16(job, terms.at, first, end, multiplies); break;
  case FM_BF16: result = reduce_bf16(job, terms.at, first, end, multiplies); break;
  default: result = reduce_f32(job, terms.at, first, end, multiplies); break;
  }
  fmi_float_store(results.type, (char *)results.at + place * fm_type_size(results.type), result);
}

fm_status fmi_host_reduce_rows(fm_context *ctx, const fmi_span_job *job) {
  (void)ctx;
  const fmi_span_job own = *job;
  const fm_type type = own.values.type;
  const floats values = {type, own.values.values}, y = {type, own.y};
  const floats pieces = {fm_compute_type(type), own.pieces};
#pragma omp parallel for schedule(static) firstprivate(own, values, y) if (own.span_count > 64)
  for (int32_t k = 0; k < own.span_count; k++) {
    const fmi_row_span span = own.spans[k];
    if (!span.rows)
      reduce_range(&own, values, span.first, span.scalars, own.columns, pieces, span.row);
    for (int64_t i = span.row; i < span.row + span.rows; i++)
      reduce_range(&own, values, fm_row_start(own.values, i), fm_row_width(own.values, i),
                   own.columns, y, i);
  }
  for (int32_t k = 0; k < own.wide_count; k++)
    reduce_range(job, pieces, own.wide[k].first_piece, own.wide[k].pieces, false, y,
                 own.wide[k].row);
  return FM_OK;
}
