#include "results/readers.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED_BYTES = 4096 }; /* more than a message holds */

bool fmb_member_is(const json_t *object, const char *key, const char *text) {
  return strcmp(fmb_text_of(object, key), text) == 0;
}

void fmb_read_checksums(fmb_stored_case *c, const json_t *row) {
  static const char *const checksum_keys[FMV_SETS] = {"checksum", "second_checksum"};
  for (int k = 0; k < FMV_SETS && *fmb_text_of(row, checksum_keys[k]); k++) {
    c->checksums.checksum[k] = strtoull(fmb_text_of(row, checksum_keys[k]), NULL, 16);
    c->checksums.count = k + 1;
  }
}

/* The count is part of the name: once it changes, no number is sure to mean the same benchmark. */
const char *fmb_namesake(fmb_stored *stored, const char *name, size_t k, size_t count) {
  if (count == 1) return name;
  fmb_texts_add(&stored->made, "%s (%zu of %zu)", name, k + 1, count);
  return stored->made.at[stored->made.count - 1];
}

void fmb_skip_for_metric(fmb_stored *stored, fmb_stored_case *c, const fmb_metric *metric) {
  fmb_texts_add(&stored->made, "it has no %s", fmb_metric_name(metric));
  *c = (fmb_stored_case){c->name, stored->made.at[stored->made.count - 1], .verdict = FMV_SKIP};
  stored->lacking++;
}

fm_status fmb_counter_check(const fmb_stored *stored, const fmb_metric *metric, bool is_found,
                            json_t *counters) {
  if (is_found) return fmb_metric_check_direction(metric);
  if (!stored->lacking) return FM_OK; /* no case ran, which is a finding by any metric */
  char *list = fmb_format("%s", "real_time, cpu_time");
  const char *key;
  json_t *value;
  json_object_foreach(counters, key, value) {
    if (strlen(list) > MOST_LISTED_BYTES) break;
    char *longer = fmb_format("%s, %s", list, key);
    free(list);
    list = longer;
  }
  const fm_status status = FMB_MALFORMED("%s has no counter '%s'; --metric can be %s", stored->path,
                                         metric->counter, list);
  free(list);
  return status;
}

fmb_sample fmb_sample_of_summary(int count, double mean, double spread) {
  const double variance = log1p(spread * spread);
  return (fmb_sample){count, log(mean) - variance / 2, variance * (count - 1), 0};
}
