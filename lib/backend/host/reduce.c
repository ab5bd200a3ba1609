/* Each partial result covers a fixed range of segments or of words of a mask, whichever thread
 * computes it. */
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
  if (job->part.src || job->list.b.data)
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

static void accumulate_segments(const fmi_reduction *job, const fmi_segments *all, int64_t block,
                                fm_scalar *chains) {
  const fmi_part *part = &all->part;
  const int64_t end = all->count * (block + 1) / job->blocks;
  for (int64_t k = all->count * block / job->blocks; k < end; k++) {
    fmi_offsets at;
    const int64_t count = fmi_host_segment(all, k, &at);
    const char *a = part->dst + at.dst, *b = part->src ? part->src + at.src : a;
    accumulate(job, (row){a, b, part->axis[0].dst, part->axis[0].src, count}, chains);
  }
}

/* How many elements from i on lie one stride apart. */
static int64_t left_in_tile(const fm_slot *list, int64_t i) {
  if (!list->tile_jump) return list->count - i;
  const int64_t lanes = INT64_C(1) << list->tile_shift;
  return list->step == 1 ? lanes - (list->first + i) % lanes : 1;
}

static void accumulate_run(const fmi_reduction *job, int64_t begin, int64_t end,
                           fm_scalar *chains) {
  const fm_slot *a = &job->list.a, *b = job->list.b.data ? &job->list.b : a;
  for (int64_t i = begin, count; i < end; i += count) {
    count = fmi_min(end - i, fmi_min(left_in_tile(a, i), left_in_tile(b, i)));
    const row run = {fm_slot_at(a, FM_ADDRESS_TILED, i, 0, 0, 0),
                     fm_slot_at(b, FM_ADDRESS_TILED, i, 0, 0, 0), a->stride * a->step,
                     b->stride * b->step, count};
    accumulate(job, run, chains);
  }
}

/* A run of chosen elements goes on from word to word. */
static void accumulate_chosen(const fmi_reduction *job, int64_t block, fm_scalar *chains) {
  const fmi_mask mask = job->list.mask;
  const int64_t words = job->list.a.count >> mask.shift, past = words * (block + 1) / job->blocks;
  int64_t begin = 0, end = 0;
  for (int64_t word = words * block / job->blocks; word < past; word++)
    for (uint64_t bits = mask.words[word]; bits;) {
      const int first = __builtin_ctzll(bits), count = __builtin_ctzll(~(bits >> first));
      const int64_t next = (word << mask.shift) + first;
      if (next != end) {
        accumulate_run(job, begin, end, chains);
        begin = next;
      }
      end = next + count;
      bits &= UINT64_MAX << (first + count);
    }
  accumulate_run(job, begin, end, chains);
}

fm_status fmi_host_reduce(fm_context *ctx, const fmi_reduction *job) {
  (void)ctx;
  const fmi_segments all = fmi_host_segments(&job->part, SEGMENT_UNITS);
#pragma omp parallel for schedule(static) if (job->blocks > 1)
  for (int64_t block = 0; block < job->blocks; block++) {
    fm_scalar chains[CHAINS];
    for (int k = 0; k < CHAINS; k++) chains[k] = job->identity;
    if (job->list.mask.words)
      accumulate_chosen(job, block, chains);
    else
      accumulate_segments(job, &all, block, chains);
    for (int k = 1; k < CHAINS; k++)
      chains[0] = fm_scalar_combine(job->op, job->type, chains[0], chains[k]);
    fm_scalar_store(job->result_type, job->results + block * (int64_t)sizeof(fm_scalar), job->type,
                    chains[0]);
  }
  return FM_OK;
}
