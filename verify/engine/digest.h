/* A digest is a 64-bit hash of raw memory, worked out where the memory is. It is the sum of a hash
 * of each word and its position, so any one changed word changes it, and threads may add in any
 * order. It only compares states within one process: the stored checksum is in hash.h. */
#ifndef FMV_DIGEST_H
#define FMV_DIGEST_H

#include <fieldmark/status.h>

/* Bytes are hashed in pairs of words, but for those before the first whole pair and after the last.
 */
enum { FMV_PAIR_BYTES = 16 };

typedef struct fmv_digest_job {
  const unsigned char *data;
  int64_t head, pairs, tail; /* the first and the last are bytes */
  uint64_t salt;
} fmv_digest_job;

/* SplitMix64's output function, which is one-to-one, over the word and that generator's counter. */
FM_INLINE uint64_t fmv_digest_word(uint64_t word, uint64_t salt, int64_t position) {
  uint64_t x = word + salt + (uint64_t)position * UINT64_C(0x9e3779b97f4a7c15);
  x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
  return x ^ x >> 31;
}

/* The bytes outside the pairs take negative positions. */
FM_INLINE uint64_t fmv_digest_ends(const fmv_digest_job *job) {
  const unsigned char *tail = job->data + job->head + job->pairs * FMV_PAIR_BYTES;
  uint64_t sum = 0;
  for (int64_t k = 0; k < job->head; k++) sum += fmv_digest_word(job->data[k], job->salt, -1 - k);
  for (int64_t k = 0; k < job->tail; k++)
    sum += fmv_digest_word(tail[k], job->salt, -1 - FMV_PAIR_BYTES - k);
  return sum;
}

FM_EXTERN fmv_digest_job fmv_digest_job_of(const void *data, int64_t bytes, uint64_t salt);

FM_EXTERN uint64_t fmv_digest_on_host(const fmv_digest_job *job);

/* Queues work that adds the digest to `*sum`, in device memory. */
FM_EXTERN fm_status fmv_digest_on_device(const fmv_digest_job *job, uint64_t *sum, void *stream);

#endif
