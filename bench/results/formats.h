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
} fmb_results;

const char *fmb_verdict_name(fmv_verdict verdict);

/* Each takes an fmb_results, as a `write` function of fmb_file_write. */
void fmb_write_bench_json(FILE *out, const void *user);
void fmb_write_bench_csv(FILE *out, const void *user);
void fmb_write_verify_json(FILE *out, const void *user);
void fmb_write_verify_junit(FILE *out, const void *user);

#endif
