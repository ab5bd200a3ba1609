#include "engine/digest.h"

#include "number.h"

fmv_digest_job fmv_digest_job_of(const void *data, int64_t bytes, uint64_t salt) {
  const int64_t to_aligned = (int64_t)(-(uintptr_t)data % FMV_PAIR_BYTES),
                head = to_aligned < bytes ? to_aligned : bytes;
  return (fmv_digest_job){.data = data,
                          .head = head,
                          .pairs = (bytes - head) / FMV_PAIR_BYTES,
                          .tail = (bytes - head) % FMV_PAIR_BYTES,
                          .salt = salt};
}

uint64_t fmv_digest_on_host(const fmv_digest_job *job) {
  const uint64_t *words = (const uint64_t *)(job->data + job->head), salt = job->salt;
  const int64_t count = 2 * job->pairs;
  uint64_t sum = fmv_digest_ends(job);
#pragma omp parallel for reduction(+ : sum) if (count > FMV_PARALLEL)
  for (int64_t i = 0; i < count; i++) sum += fmv_digest_word(words[i], salt, i);
  return sum;
}
