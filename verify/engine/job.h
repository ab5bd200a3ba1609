/* A job writes or compares the elements of one box. The code for a batch of elements is the same
 * on the host and on a GPU, and uses nothing of the library's. */
#ifndef FMV_JOB_H
#define FMV_JOB_H

#include "engine/criterion.h"
#include "engine/locator.h"
#include "engine/recipe.h"
#include "ranges.h"

/* The elements that a thread takes at a time. */
#ifdef __CUDACC__
enum { FMV_BATCH = 8 };
#else
enum { FMV_BATCH = 1024 };
#endif

/* What a box's elements should be. */
typedef enum fmv_source {
  FMV_ANYTHING,
  FMV_ZEROS,
  FMV_RECIPE,
  FMV_HELD /* `values`, by their places in `held` */
} fmv_source;

typedef struct fmv_job {
  fmv_locator locator; /* its base is in the block, or in an image of that */
  fmv_source source;
  fmv_recipe recipe;
  fm_ref_ranges held;
  const void *values;
  fmv_criterion criterion;

  /* For writing: bits to flip, or whether to write what cannot pass for the source. */
  uint64_t spoiler;
  bool poisons;

  /* For comparing. Each element is then painted over. */
  uint64_t paint;
  bool is_output, adds_to_checksum;
  fmv_key checksum_key;
  const double *magnitudes; /* optional, by place */
  const float *unrounded;   /* likewise */
  void *actual;             /* optional: it gets the elements, by place */
} fmv_job;

typedef struct fmv_tally {
  uint64_t seen, wrong, checksum;
  double max_error;
  int64_t first_position; /* of a wrong element, on the host */
  uint64_t first_bits;
} fmv_tally;

/* The bits that the source has for a position, and their place if it holds them. False if it
 * should and does not. */
FM_INLINE bool fmv_job_source(const fmv_job *job, int64_t position, fm_ref_range *last,
                              int64_t *place, uint64_t *bits) {
  const int size = job->locator.size;
  *bits = 0;
  if (job->source == FMV_RECIPE)
    *bits = fmv_recipe_bits(&job->recipe, position) & UINT64_MAX >> (64 - 8 * size);
  if (job->source != FMV_HELD) return true;
  *place = fmv_place_of(job->held, position, last);
  if (*place >= 0) *bits = fmv_bits(job->values, size, *place);
  return *place >= 0;
}

FM_INLINE int fmv_job_batch(const fmv_job *job, int64_t from, int64_t *offset, int64_t *position) {
  const int64_t left = job->locator.count - from;
  const int count = left < FMV_BATCH ? (int)left : (int)FMV_BATCH;
  fmv_locator_block(&job->locator, from, count, offset, position);
  return count;
}

FM_INLINE void fmv_job_write_batch(const fmv_job *job, int64_t from) {
  int64_t offset[FMV_BATCH], position[FMV_BATCH], place;
  const int count = fmv_job_batch(job, from, offset, position);
  fm_ref_range last = {0, 0, 0};
  for (int i = 0; i < count; i++) {
    uint64_t bits;
    if (!fmv_job_source(job, position[i], &last, &place, &bits)) continue;
    bits = job->poisons ? fmv_poison_for(&job->criterion, bits) : bits ^ job->spoiler;
    fmv_set_bits(job->locator.base + offset[i], job->locator.size, 0, bits);
  }
}

FM_INLINE void fmv_job_compare_batch(const fmv_job *job, int64_t from, fmv_tally *tally) {
  int64_t offset[FMV_BATCH], position[FMV_BATCH], place = 0;
  const int count = fmv_job_batch(job, from, offset, position), size = job->locator.size;
  fm_ref_range last = {0, 0, 0};
  tally->seen += (uint64_t)count;
  for (int i = 0; i < count; i++) {
    char *element = job->locator.base + offset[i];
    const uint64_t bits = fmv_bits(element, size, 0);
    fmv_set_bits(element, size, 0, job->paint);
    if (job->adds_to_checksum)
      tally->checksum += fmv_hash(job->checksum_key, (uint64_t)position[i], bits);
    if (job->source == FMV_ANYTHING) continue;

    uint64_t expected;
    if (fmv_job_source(job, position[i], &last, &place, &expected)) {
      if (job->actual) fmv_set_bits(job->actual, size, place, bits);
      if (bits == expected) continue;
      const double error = fmv_error(job->criterion.type, bits, expected);
      if (job->is_output && isfinite(error) && error > tally->max_error) tally->max_error = error;
      const fmv_expectation wanted =
          fmv_expectation_at(expected, job->magnitudes, job->unrounded, place);
      if (job->is_output && fmv_passes(&job->criterion, bits, wanted)) continue;
    }
    if (tally->wrong++ == 0 || position[i] < tally->first_position) {
      tally->first_position = position[i];
      tally->first_bits = bits;
    }
  }
}

FM_EXTERN void fmv_job_write_on_host(const fmv_job *job);
FM_EXTERN fmv_tally fmv_job_compare_on_host(const fmv_job *job);

/* These queue their work. All pointers are to device memory. The last counts as wrong each word of
 * an image that is not all `paint`. */
FM_EXTERN fm_status fmv_job_write_on_device(const fmv_job *job, void *stream);
FM_EXTERN fm_status fmv_job_compare_on_device(const fmv_job *job, fmv_tally *tally, void *stream);
FM_EXTERN fm_status fmv_count_stains_on_device(const void *image, int64_t bytes, uint64_t paint,
                                               fmv_tally *tally, void *stream);

#endif
