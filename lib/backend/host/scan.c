/* Prefix sums, and lists of the flags that are set. */
#include "backend/host/host.h"

#include "sort/jobs.h"

/* Parts are summed, and then scanned from the sum of those before. Their number does not depend on
 * the threads, so neither does the rounding. */
enum { MOST_PARTS = 64 };

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_SCAN(name, T)                                                                       \
  static void name(const fmi_scan_job *job, int parts) {                                           \
    const int64_t length = fmi_ceil_div(job->count, parts);                                        \
    const T *src = job->src;                                                                       \
    T *dst = job->dst, before[MOST_PARTS] = {0};                                                   \
    _Pragma("omp parallel for if (parts > 1)") for (int part = 1; part < parts; part++) {          \
      T sum = 0;                                                                                   \
      for (int64_t i = (part - 1) * length; i < part * length; i++) sum += src[i];                 \
      before[part] = sum;                                                                          \
    }                                                                                              \
    for (int part = 1; part < parts; part++) before[part] += before[part - 1];                     \
    _Pragma("omp parallel for if (parts > 1)") for (int part = 0; part < parts; part++) {          \
      const int64_t end = fmi_min((part + 1) * length, job->count);                                \
      const bool is_inclusive = job->is_inclusive;                                                 \
      T sum = before[part];                                                                        \
      for (int64_t i = part * length; i < end; i++) {                                              \
        const T next = sum + src[i];                                                               \
        dst[i] = is_inclusive ? next : sum;                                                        \
        sum = next;                                                                                \
      }                                                                                            \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SCAN(scan_f32, float)
DEFINE_SCAN(scan_f64, double)
DEFINE_SCAN(scan_u32, uint32_t)
DEFINE_SCAN(scan_u64, uint64_t)

fm_status fmi_host_scan(fm_context *ctx, const fmi_scan_job *job) {
  (void)ctx;
  const int size = fm_type_size(job->type);
  const int parts = (int)fmi_min(fmi_ceil_div(job->count * size, FMI_PARALLEL_BYTES), MOST_PARTS);
  if (fm_type_is_float(job->type))
    (size == 4 ? scan_f32 : scan_f64)(job, parts);
  else
    (size == 4 ? scan_u32 : scan_u64)(job, parts);
  return FM_OK;
}

/* Of the flags from `first` on. */
static uint32_t mask_of(const fm_view *flags, int64_t first) {
  const int64_t count = fmi_min(FMI_MASK_BITS, flags->extent[0] - first);
  uint32_t mask = 0;
  if (count == FMI_MASK_BITS && fmi_are_packed_bytes(flags)) {
    uint32_t words[FMI_MASK_BITS / 4];
    memcpy(words, (const char *)flags->data + first, sizeof words);
    for (int k = 0; k < FMI_MASK_BITS / 4; k++) mask |= fmi_mask_of_bytes(words[k]) << 4 * k;
    return mask;
  }
  for (int k = 0; k < count; k++) mask |= (uint32_t)fmi_flag_is_set(flags, first + k) << k;
  return mask;
}

enum { CHUNK_MASKS = FMI_CHUNK_FLAGS / FMI_MASK_BITS };

fm_status fmi_host_count_flags(fm_context *ctx, const fmi_flag_job *job) {
  (void)ctx;
#pragma omp parallel for schedule(static) if (job->flags.extent[0] > FMI_PARALLEL_BYTES)
  for (int64_t chunk = 0; chunk < job->chunks; chunk++) {
    int64_t count = 0;
    for (int64_t m = chunk * CHUNK_MASKS; m < (chunk + 1) * CHUNK_MASKS; m++) {
      job->masks[m] = mask_of(&job->flags, m * FMI_MASK_BITS);
      count += __builtin_popcount(job->masks[m]);
    }
    job->counts[chunk] = count;
  }
  return FM_OK;
}

fm_status fmi_host_list_flags(fm_context *ctx, const fmi_flag_job *job) {
  (void)ctx;
#pragma omp parallel for schedule(static) if (job->flags.extent[0] > FMI_PARALLEL_BYTES)
  for (int64_t chunk = 0; chunk < job->chunks; chunk++) {
    int64_t listed = chunk ? job->counts[chunk - 1] : 0;
    for (int64_t m = chunk * CHUNK_MASKS; m < (chunk + 1) * CHUNK_MASKS; m++)
      for (uint32_t left = job->masks[m]; left; left &= left - 1)
        fmi_list_index(&job->indices, listed++, m * FMI_MASK_BITS + __builtin_ctz(left));
  }
  return FM_OK;
}
