/* A result file, read back: one of ours, or any that Google Benchmark or NVBench wrote. */
#ifndef FMB_STORED_H
#define FMB_STORED_H

#include "alloc.h"
#include "compare/statistics.h"
#include "results/metric.h"
#include "results/names.h"
#include "timing/measure.h"

#include <jansson.h>

enum { FMB_MOST_RESULT_BYTES = 1 << 30 };

typedef struct fmb_stored_case {
  const char *name, *reason;
  fmv_verdict verdict;
  double seconds,
      spread; /* the median of the repetitions, as the metric's cost; 0 in a verification */
  double real_seconds; /* whatever the metric */
  fmb_sample repetitions;
  double useful_bytes, flops, trips, ceiling;
  double phase[FMB_PHASES];
  fmv_trust checksums;
  double slowest_rank;
  json_t *rank_times; /* as in the file; NULL in results of 0.1.0 */
  bool is_distributed, fits_in_cache, throttled, shares_gpu, is_fused;
} fmb_stored_case;

typedef enum fmb_origin { FMB_FIELDMARK, FMB_GOOGLE_BENCHMARK, FMB_NVBENCH } fmb_origin;

typedef struct fmb_stored {
  const char *path, *label; /* the second is for people */
  json_t *root, *context;   /* the first owns the texts */
  fmb_texts made;           /* but for the names and reasons that the file does not spell out */
  bool is_timed, is_ours;
  /* Even where it cannot be read: whether it is or was some tool's result, and whether it is sound
   * JSON of another kind. An empty file is neither. */
  bool is_result, is_stray;
  fmb_origin origin;
  fmb_stored_case *cases;
  int count;
  int lacking; /* of the cases that ran, those that are skipped for lack of the metric */
} fmb_stored;

/* A case in which the run ended counts as failed. Only a shard may have no cases. Timings are read
 * by real time, unless a metric is given. Clear it even if this fails. */
fm_status fmb_stored_load(const char *path, fmb_stored *stored);
fm_status fmb_stored_load_by(const char *path, const fmb_metric *metric, fmb_stored *stored);
fm_status fmb_stored_parse(const char *path, const char *text, fmb_stored *stored);

/* Quicker, for a reader of `rank_times`: a case that has those may come with one repetition alone.
 */
fm_status fmb_stored_load_briefly(const char *path, fmb_stored *stored);

void fmb_stored_clear(fmb_stored *stored);

double fmb_stored_bytes(const fmb_stored_case *c);
double fmb_stored_speed(const fmb_stored_case *c);
double fmb_stored_share(const fmb_stored_case *c);

/* A member of an object; "" or 0 if it has none of that kind. True counts as 1. */
const char *fmb_text_of(const json_t *object, const char *key);
double fmb_number_of(const json_t *object, const char *key);

#endif
