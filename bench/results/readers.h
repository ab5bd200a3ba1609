/* What the readers of the formats share. Each fills the cases of a file whose JSON is parsed. */
#ifndef FMB_READERS_H
#define FMB_READERS_H

#include "results/stored.h"

#define FMB_MALFORMED(...) FM_FAIL(FM_ERROR_FORMAT, __VA_ARGS__)

/* Parses a result file's text, in which NaN and Infinity are read as null. */
fm_status fmb_json_parse(const char *path, const char *text, json_t **root);

/* Google Benchmark's format, which fieldmark's timings have too. */
fm_status fmb_read_gbench(const fmb_metric *metric, fmb_stored *stored);

bool fmb_is_nvbench(const json_t *root);
fm_status fmb_read_nvbench(const fmb_metric *metric, fmb_stored *stored);

bool fmb_member_is(const json_t *object, const char *key, const char *text);
void fmb_read_checksums(fmb_stored_case *c, const json_t *row);

/* The name of the k-th of several cases that share one. The file owns it. */
const char *fmb_namesake(fmb_stored *stored, const char *name, size_t k, size_t count);

/* Skips a case that lacks the metric. */
void fmb_skip_for_metric(fmb_stored *stored, fmb_stored_case *c, const fmb_metric *metric);

/* Fails if a file cannot be judged by a counter. `is_found` says whether a case has it, and the
 * keys of `counters` are all that its cases have. */
fm_status fmb_counter_check(const fmb_stored *stored, const fmb_metric *metric, bool is_found,
                            json_t *counters);

/* The logarithms of `count` values with that mean and relative deviation, taken to be normal. */
fmb_sample fmb_sample_of_summary(int count, double mean, double spread);

/* Cuts out of a text the rows that follow one with `rank_times` in the same case. */
void fmb_json_cut_repeats(char *text);

#endif
