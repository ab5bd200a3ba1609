/* The files that results are stored in. docs/formats.md describes them. */
#ifndef FMB_FORMATS_H
#define FMB_FORMATS_H

#include "timing/measure.h"

#include <jansson.h>
#include <stdio.h>

typedef struct fmb_results {
  json_t *context;
  fmb_result *at;
  int count;
  const char *running; /* the name of the case under way; NULL once the run is over */
  json_t *more;        /* further members for a JSON file, or NULL */
  json_t *restored;    /* by name: the rows that an earlier process wrote; or NULL */
} fmb_results;

/* Adds to `more`, and takes the value. */
void fmb_results_add_member(fmb_results *results, const char *key, json_t *value);

const char *fmb_verdict_name(fmv_verdict verdict);

/* A file is a head, a piece for each result, and a tail. While a case is running, the head does not
 * depend on the results. */
typedef struct fmb_writer {
  void (*head)(FILE *out, const fmb_results *results);
  void (*piece)(FILE *out, const fmb_results *results, int k);
  void (*tail)(FILE *out, const fmb_results *results);
} fmb_writer;

extern const fmb_writer fmb_bench_json, fmb_bench_csv, fmb_verify_json, fmb_verify_junit;

/* What the JSON files share: up to the opening of their list of that name, and from its end. */
void fmb_json_head(FILE *out, const fmb_results *results, const char *list);
void fmb_json_tail(FILE *out, const fmb_results *results);

/* Writes a row of that list on a line of its own, and takes it. */
void fmb_json_row(FILE *out, json_t *row, bool is_first);

/* A list of [rank, median, best], in microseconds. */
json_t *fmb_rank_times_json(const fmb_rank_time *times, int count);

/* If result k is restored, writes its rows as they were, and returns true. */
bool fmb_json_restored_rows(FILE *out, const fmb_results *results, int k);

/* `counts` are of all cases, the failed and the skipped, or NULL. */
void fmb_junit_head(FILE *out, const char *command, const int *counts);
void fmb_junit_case(FILE *out, const char *name, fmv_verdict verdict, const char *message);
void fmb_junit_tail(FILE *out);

#endif
