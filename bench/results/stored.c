#include "results/stored.h"

#include "results/context.h"
#include "results/file.h"

#include <math.h>
#include <string.h>

#define MALFORMED(...) FM_FAIL(FM_ERROR_FORMAT, __VA_ARGS__)

enum { MOST_REPETITIONS = 1 << 20 };

const char *fmb_text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

double fmb_number_of(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_true(value) ? 1 : json_number_value(value);
}

static bool says(const json_t *row, const char *key, const char *text) {
  return strcmp(fmb_text_of(row, key), text) == 0;
}

/* 0 unless it is a time that a run could take. */
static double seconds_in(const json_t *row, const char *phase) {
  char key[32];
  snprintf(key, sizeof key, "%s_time", phase);
  double seconds = fmb_number_of(row, key) * (says(row, "time_unit", "s")    ? 1
                                              : says(row, "time_unit", "ms") ? 1e-3
                                              : says(row, "time_unit", "us") ? 1e-6
                                              : says(row, "time_unit", "ns") ? 1e-9
                                                                             : 0);
  return seconds > 1e-30 && seconds < 1e30 ? seconds : 0;
}

/* A failure in any repetition sticks. */
static void judge(fmb_stored_case *c, const json_t *row, bool is_ours, bool needs_time) {
  const bool is_skipped = fmb_number_of(row, "skipped") != 0,
             lacks_time = needs_time && seconds_in(row, "real") == 0;
  if (c->verdict == FMV_FAIL) return;
  if (fmb_number_of(row, "error_occurred") != 0 ||
      (is_ours && !is_skipped && (fmb_number_of(row, "verified") != 1 || lacks_time))) {
    c->verdict = FMV_FAIL;
    c->reason = *fmb_text_of(row, "error_message") ? fmb_text_of(row, "error_message")
                                                   : "it is not verified, or has no time";
  } else if (is_skipped || lacks_time) {
    c->verdict = FMV_SKIP;
    c->reason = is_skipped ? fmb_text_of(row, "skip_message") : "it has no time";
  }
}

static void read_checksums(fmb_stored_case *c, const json_t *row) {
  static const char *const checksum_keys[FMV_SETS] = {"checksum", "second_checksum"};
  for (int k = 0; k < FMV_SETS && *fmb_text_of(row, checksum_keys[k]); k++) {
    c->checksums.checksum[k] = strtoull(fmb_text_of(row, checksum_keys[k]), NULL, 16);
    c->checksums.count = k + 1;
  }
}

static void read_counters(fmb_stored_case *c, const json_t *row) {
  c->useful_bytes = fmb_number_of(row, "useful_bytes");
  c->flops = fmax(c->flops, fmb_number_of(row, "flops"));
  c->trips = fmax(c->trips, fmb_number_of(row, "trips"));
  read_checksums(c, row);
  if (fmb_number_of(row, "ceiling_fraction") > 0)
    c->ceiling = c->useful_bytes / seconds_in(row, "real") / fmb_number_of(row, "ceiling_fraction");
  for (int phase = 0; phase < FMB_PHASES; phase++)
    c->phase[phase] = seconds_in(row, fmb_phase_names[phase]);
  c->fits_in_cache |= fmb_number_of(row, "fits_in_cache") != 0;
  c->is_fused |= fmb_number_of(row, "fused") != 0;
  c->throttled |= fmb_number_of(row, "throttled") != 0;
  c->shares_gpu |= fmb_number_of(row, "shares_gpu") != 0;
}

static void read_repetitions(fmb_stored_case *c, const json_t *rows) {
  double *times = fmb_must(calloc(json_array_size(rows), sizeof *times)), mean = 0, squares = 0;
  const json_t *row;
  size_t k;
  json_array_foreach(rows, k, row) {
    read_counters(c, row);
    fmb_sample_add(&c->repetitions, times[k] = seconds_in(row, "real"));
    mean += times[k] / (double)json_array_size(rows);
  }
  const int count = c->repetitions.count;
  for (int r = 0; r < count; r++) squares += (times[r] - mean) * (times[r] - mean);
  c->seconds = fmb_median(times, count);
  if (count > 1) c->spread = sqrt(squares / (count - 1)) / mean;
  free(times);
}

/* The logarithms are taken to be normal, with that mean and deviation of the times. */
static void read_aggregates(fmb_stored_case *c, const json_t *aggregates) {
  const json_t *mean = json_object_get(aggregates, "mean"),
               *median = json_object_get(aggregates, "median"),
               *deviation = json_object_get(aggregates, "stddev");
  read_counters(c, mean ? mean : median);
  c->seconds = seconds_in(median ? median : mean, "real");
  c->repetitions = (fmb_sample){.count = 1, .mean = log(c->seconds)};
  const double count = fmb_number_of(mean, "repetitions");
  if (!json_is_number(json_object_get(deviation, "real_time")) || count < 2 ||
      count > MOST_REPETITIONS)
    return;
  c->spread = seconds_in(deviation, "real") / seconds_in(mean, "real");
  const double variance = log1p(c->spread * c->spread);
  c->repetitions = (fmb_sample){(int)count, log(seconds_in(mean, "real")) - variance / 2,
                                variance * (count - 1), 0};
}

/* Aggregates count only where there are no repetitions. Fits of complexity make no case. */
static void add_case(fmb_stored *stored, const char *name, const json_t *rows) {
  json_t *repetitions = json_array(), *aggregates = json_object(), *row;
  fmb_stored_case c = {.name = name, .reason = ""};
  size_t k;
  json_array_foreach(rows, k, row) {
    const bool is_repetition =
        !says(row, "run_type", "aggregate") || !*fmb_text_of(row, "aggregate_name");
    if (is_repetition)
      json_array_append(repetitions, row);
    else
      json_object_set(aggregates, fmb_text_of(row, "aggregate_name"), row);
    judge(&c, row, stored->is_ours,
          is_repetition || says(row, "aggregate_name", "mean") ||
              says(row, "aggregate_name", "median"));
  }
  const bool exists = json_array_size(repetitions) || json_object_get(aggregates, "mean") ||
                      json_object_get(aggregates, "median");
  if (exists && c.verdict == FMV_PASS)
    json_array_size(repetitions) ? read_repetitions(&c, repetitions)
                                 : read_aggregates(&c, aggregates);
  if (exists) *FMB_GROW(stored->cases, stored->count) = c;
  json_decref(repetitions);
  json_decref(aggregates);
}

static const char *name_of(const json_t *row) {
  return fmb_text_of(row, *fmb_text_of(row, "run_name") ? "run_name" : "name");
}

static int by_index(const void *left, const void *right) {
  return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Their indices shift whenever a benchmark is added, so they are numbered in that order instead.
 * The count is part of the name: once it changes, no number is sure to mean the same benchmark. */
static void add_namesakes(fmb_stored *stored, json_t *by_indices) {
  const size_t count = json_object_size(by_indices);
  const char **keys = fmb_must(calloc(count, sizeof *keys)), **next = keys, *key;
  json_t *rows;
  json_object_foreach(by_indices, key, rows) *next++ = key;
  qsort(keys, count, sizeof *keys, by_index);
  for (size_t k = 0; k < count; k++) {
    rows = json_object_get(by_indices, keys[k]);
    const char *name = name_of(json_array_get(rows, 0));
    if (count > 1) {
      fmb_texts_add(&stored->numbered, "%s (%zu of %zu)", name, k + 1, count);
      name = stored->numbered.at[stored->numbered.count - 1];
    }
    add_case(stored, name, rows);
  }
  free(keys);
}

/* Google Benchmark lets several benchmarks share a name, and tells them apart by two indices. */
static void read_timings(const json_t *rows, fmb_stored *stored) {
  json_t *by_name = json_object(), *row, *by_indices;
  const char *name;
  size_t k;
  json_array_foreach(rows, k, row) {
    char indices[64];
    snprintf(indices, sizeof indices, "%.15g/%.15g", fmb_number_of(row, "family_index"),
             fmb_number_of(row, "per_family_instance_index"));
    if (!json_object_get(by_name, name_of(row)))
      json_object_set_new(by_name, name_of(row), json_object());
    by_indices = json_object_get(by_name, name_of(row));
    if (!json_object_get(by_indices, indices))
      json_object_set_new(by_indices, indices, json_array());
    json_array_append(json_object_get(by_indices, indices), row);
  }
  json_object_foreach(by_name, name, by_indices) add_namesakes(stored, by_indices);
  json_decref(by_name);
}

static void read_verdicts(const json_t *rows, fmb_stored *stored) {
  const json_t *row;
  size_t k;
  json_array_foreach(rows, k, row) {
    const char *reason = fmb_text_of(row, "reason");
    if (!*reason && !says(row, "status", "pass")) reason = "its status is not \"pass\"";
    fmb_stored_case *c = FMB_GROW(stored->cases, stored->count);
    *c = (fmb_stored_case){fmb_text_of(row, "name"), reason,
                           .verdict = says(row, "status", "pass")   ? FMV_PASS
                                      : says(row, "status", "skip") ? FMV_SKIP
                                                                    : FMV_FAIL};
    read_checksums(c, row);
  }
}

static void note_ending(fmb_stored *stored) {
  const char *name = fmb_text_of(stored->root, "unfinished");
  int k = 0;
  if (!*name) return;
  while (k < stored->count && strcmp(stored->cases[k].name, name) != 0) k++;
  *(k < stored->count ? &stored->cases[k] : FMB_GROW(stored->cases, stored->count)) =
      (fmb_stored_case){name, "the run ended during this case", .verdict = FMV_FAIL};
}

/* Google Benchmark writes numbers that JSON lacks. They become null. */
static char *without_bare_numbers(const char *text) {
  static const char *const words[] = {"NaN", "Infinity", "inf"};
  char *mended = fmb_must(malloc(strlen(text) / 3 * 4 + 4)), *end = mended;
  for (bool is_quoted = false; *text;) {
    const char *word = text + (*text == '-');
    size_t length = 0;
    for (size_t k = 0;
         !is_quoted && !length && (*word | ' ') >= 'i' && k < sizeof words / sizeof *words; k++)
      if (strncasecmp(word, words[k], strlen(words[k])) == 0) length = strlen(words[k]);
    if (length) {
      end = stpcpy(end, "null");
      text = word + length;
      continue;
    }
    is_quoted ^= *text == '"';
    if (*text == '\\' && text[1]) *end++ = *text++;
    *end++ = *text++;
  }
  *end = '\0';
  return mended;
}

fm_status fmb_stored_parse(const char *path, const char *text, fmb_stored *stored) {
  json_error_t error;
  char *mended = without_bare_numbers(text);
  *stored = (fmb_stored){
      .path = path, .label = path, .root = json_loads(mended, JSON_DECODE_INT_AS_REAL, &error)};
  free(mended);
  if (!text[strspn(text, " \t\r\n")]) return MALFORMED("%s is empty", path);
  if (!stored->root)
    return MALFORMED("%s:%d: it is not valid JSON: %s", path, error.line, error.text);
  stored->context = json_object_get(stored->root, "context");
  const double format = fmb_number_of(stored->context, "fieldmark_format");
  stored->is_ours = format >= 1;
  stored->origin = stored->is_ours ? FMB_FIELDMARK : FMB_GOOGLE_BENCHMARK;
  stored->is_timed = json_object_get(stored->root, "benchmarks");
  if (!stored->is_ours && !stored->is_timed)
    return MALFORMED("%s is not a fieldmark result, nor Google Benchmark's", path);
  if (format > FMB_FORMAT)
    return MALFORMED("%s has format %.0f, and this fieldmark reads up to %d", path, format,
                     FMB_FORMAT);
  const json_t *rows = json_object_get(stored->root, stored->is_timed ? "benchmarks" : "cases");
  for (size_t k = 0; k < json_array_size(rows); k++)
    if (!*fmb_text_of(json_array_get(rows, k), "name"))
      return MALFORMED("%s: row %zu has no name", path, k + 1);
  (stored->is_timed ? read_timings : read_verdicts)(rows, stored);
  note_ending(stored);
  return stored->count ? FM_OK : MALFORMED("%s holds no cases", path);
}

fm_status fmb_stored_load(const char *path, fmb_stored *stored) {
  char *text;
  *stored = (fmb_stored){0};
  FM_TRY(fmb_file_read(path, FMB_MOST_RESULT_BYTES, &text));
  fm_status status = fmb_stored_parse(path, text, stored);
  if (!stored->root) stored->is_ours = strstr(text, "\"fieldmark_format\"") != NULL; /* torn */
  free(text);
  return status;
}

void fmb_stored_clear(fmb_stored *stored) {
  json_decref(stored->root);
  free(stored->cases);
  fmb_texts_clear(&stored->numbered);
}

double fmb_stored_bytes(const fmb_stored_case *c) {
  return c->useful_bytes;
}

double fmb_stored_speed(const fmb_stored_case *c) {
  return c->seconds > 0 ? c->useful_bytes / c->seconds : 0;
}

double fmb_stored_share(const fmb_stored_case *c) {
  return c->ceiling > 0 ? fmb_stored_speed(c) / c->ceiling : 0;
}
