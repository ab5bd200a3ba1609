/* A radix sort, from the least significant digit. In each pass the parts of the list count their
 * digits, and then move their keys, side by side. */
#include "backend/host/host.h"

#include "core/list.h"
#include "sort/jobs.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, MOST_PARTS = 64 };

typedef int64_t histogram[DIGITS];

typedef struct pass {
  fmi_sort_job job;
  int shift, parts;
  histogram *places; /* for each part, where its next key with each digit goes */
} pass;

static int64_t start_of(const pass *p, int part) {
  return fmi_min(part * fmi_ceil_div(p->job.count, p->parts), p->job.count);
}

static uint64_t digit_mask(const pass *p) {
  return (UINT64_C(1) << fmi_min(DIGIT_BITS, p->job.bits - p->shift)) - 1;
}

static void count_digits(pass p, int part) {
  const uint64_t mask = digit_mask(&p);
  memset(p.places[part], 0, sizeof(histogram));
  for (int64_t i = start_of(&p, part), end = start_of(&p, part + 1); i < end; i++)
    p.places[part][fmi_word_load(p.job.keys, p.job.key_size, i) >> p.shift & mask]++;
}

static void move_keys(pass p, int part) {
  const fmi_sort_job job = p.job;
  const uint64_t mask = digit_mask(&p);
  for (int64_t i = start_of(&p, part), end = start_of(&p, part + 1); i < end; i++) {
    const uint64_t key = fmi_word_load(job.keys, job.key_size, i);
    const int64_t place = p.places[part][key >> p.shift & mask]++;
    fmi_word_store(job.sorted_keys, job.key_size, place, key);
    if (job.value_size)
      fmi_word_store(job.sorted_values, job.value_size, place,
                     fmi_word_load(job.values, job.value_size, i));
  }
}

static void run_pass(const pass *p) {
#pragma omp parallel for schedule(static) if (p->parts > 1)
  for (int part = 0; part < p->parts; part++) count_digits(*p, part);
  int64_t place = 0;
  for (int digit = 0; digit < DIGITS; digit++)
    for (int part = 0; part < p->parts; part++) {
      const int64_t count = p->places[part][digit];
      p->places[part][digit] = place;
      place += count;
    }
#pragma omp parallel for schedule(static) if (p->parts > 1)
  for (int part = 0; part < p->parts; part++) move_keys(*p, part);
}

fm_status fmi_host_sort(fm_context *ctx, const fmi_sort_job *job) {
  (void)ctx;
  const int64_t key_bytes = fmi_round_up(job->count * job->key_size, sizeof(uint64_t));
  const int parts = (int)fmi_min(fmi_ceil_div(key_bytes, FMI_PARALLEL_BYTES), MOST_PARTS);
  const int64_t spare_bytes = key_bytes + job->count * job->value_size;
  histogram *places = fmi_calloc(1, (size_t)parts * sizeof *places + (size_t)spare_bytes);
  if (!places) return FM_ERROR_MEMORY;
  char *spare = (char *)(places + parts);

  /* Passes write to the spare arrays and the results by turns, and end with the results. */
  pass p = {.job = *job, .parts = parts, .places = places};
  for (int64_t left = fmi_ceil_div(job->bits, DIGIT_BITS); left > 0; left--) {
    p.job.sorted_keys = left % 2 ? job->sorted_keys : spare;
    p.job.sorted_values = left % 2 ? job->sorted_values : spare + key_bytes;
    run_pass(&p);
    p.job.keys = p.job.sorted_keys;
    p.job.values = p.job.sorted_values;
    p.shift += DIGIT_BITS;
  }
  free(places);
  return FM_OK;
}
