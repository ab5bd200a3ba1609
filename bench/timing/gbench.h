/* Google Benchmark, from C. It runs the iterations and repetitions and works out their statistics.
 * It is told how many iterations to run, since ranks that calibrated apart would deadlock, and it
 * never sees an error or writes a file. */
#ifndef FMB_GBENCH_H
#define FMB_GBENCH_H

#include <fieldmark/api.h>

typedef struct fmb_row {
  char aggregate[16]; /* "mean", "median", "stddev" or "cv"; empty for a repetition */
  int64_t iterations;
  double value; /* seconds for each iteration; for "cv" a ratio */
} fmb_row;

typedef struct fmb_gbench_job {
  int64_t iterations;
  int repetitions;
  double (*iterate)(void *user); /* returns the time of one iteration */
  void (*report)(void *user, const fmb_row *row);
  void *user;
} fmb_gbench_job;

FM_EXTERN void fmb_gbench_run(const fmb_gbench_job *job);

typedef struct fmb_cpu {
  int count, cache_count;
  double mhz;
  bool scales;
  struct {
    char type[16];
    int level, size, sharing;
  } cache[8];
} fmb_cpu;

FM_EXTERN fmb_cpu fmb_gbench_cpu(void);

#endif
