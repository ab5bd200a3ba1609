/* Each partial result covers a fixed range of segments, whichever thread computes it. */
#include "backend/host/host.h"
#include "core/combine.h"

enum { SEGMENT_UNITS = 1024, CHAINS = 8 };

typedef struct row {
  const char *a, *b;
  int64_t a_stride, b_stride, count;
} row;

/* Independent chains hide the latency of the operation. */
FM_INLINE void accumulate_row(fm_op op, fm_type type, bool multiplies, row r, fm_scalar *chains) {
  fm_scalar chain[CHAINS];
  for (int k = 0; k < CHAINS; k++) chain[k] = chains[k];
  int64_t i = 0;
  for (; i + CHAINS <= r.count; i += CHAINS) {
#pragma GCC unroll 8
    for (int k = 0; k < CHAINS; k++)
      chain[k] = fm_scalar_combine(
          op, type, chain[k],
          fmi_term(type, multiplies, r.a + (i + k) * r.a_stride, r.b + (i + k) * r.b_stride));
  }
  for (; i < r.count; i++)
    chain[0] = fm_scalar_combine(
        op, type, chain[0], fmi_term(type, multiplies, r.a + i * r.a_stride, r.b + i * r.b_stride));
  for (int k = 0; k < CHAINS; k++) chains[k] = chain[k];
}

FM_INLINE void accumulate_by_op(const fmi_reduction *job, fm_type type, row r, fm_scalar *chains) {
  if (job->part.src)
    accumulate_row(FM_OP_SUM, type, true, r, chains);
  else if (job->op == FM_OP_SUM)
    accumulate_row(FM_OP_SUM, type, false, r, chains);
  else if (job->op == FM_OP_MIN)
    accumulate_row(FM_OP_MIN, type, false, r, chains);
  else
    accumulate_row(FM_OP_MAX, type, false, r, chains);
}

static void accumulate(const fmi_reduction *job, row r, fm_scalar *chains) {
#define CASE(type, ...)                                                                            \
  case type: accumulate_by_op(job, type, r, chains); break;
  switch (job->type) { FM_EACH_TYPE(CASE) }
}

fm_status fmi_host_reduce(fm_context *ctx, const fmi_reduction *job) {
  (void)ctx;
  const fmi_segments all = fmi_host_segments(&job->part, SEGMENT_UNITS);
  const fmi_part *part = &all.part;
#pragma omp parallel for schedule(static) if (job->blocks > 1)
  for (int64_t block = 0; block < job->blocks; block++) {
    fm_scalar chains[CHAINS];
    for (int k = 0; k < CHAINS; k++) chains[k] = job->identity;
    for (int64_t k = all.count * block / job->blocks; k < all.count * (block + 1) / job->blocks;
         k++) {
      fmi_offsets at;
      int64_t count = fmi_host_segment(&all, k, &at);
      const char *a = part->dst + at.dst;
      accumulate(
          job,
          (row){a, part->src ? part->src + at.src : a, part->axis[0].dst, part->axis[0].src, count},
          chains);
    }
    for (int k = 1; k < CHAINS; k++)
      chains[0] = fm_scalar_combine(job->op, job->type, chains[0], chains[k]);
    fm_scalar_store(job->result_type, job->results + block * (int64_t)sizeof(fm_scalar), job->type,
                    chains[0]);
  }
  return FM_OK;
}
