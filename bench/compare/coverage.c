#include "compare/coverage.h"

#include <string.h>

/* A shard is written "I/N". */
static void add_shard(fmb_coverage *coverage, const char *selection, const char *shard) {
  const char *parts = strchr(shard, '/');
  if (!parts) return;
  if (!coverage->shards) coverage->shards = fmb_must(json_object());
  char *key = fmb_format("%s%s", selection, parts);
  if (!json_object_get(coverage->shards, key))
    json_object_set_new(coverage->shards, key, json_object());
  json_object_set_new(json_object_get(coverage->shards, key), shard, json_true());
  free(key);
}

/* Files that do not name their selection count as of one. The ceiling's copies are in the files of
 * every suite, so they say nothing of a selection. */
void fmb_coverage_add(fmb_coverage *coverage, const fmb_stored *file) {
  const char *selection = fmb_text_of(file->context, "selection");
  const char *shard = fmb_text_of(file->context, "shard");
  add_shard(coverage, selection, shard);
  if (!file->is_timed) return;
  json_t *names = fmb_must(json_array());
  for (int k = 0; k < file->count; k++)
    if (!fmb_name_is(file->cases[k].name, "stream.copy/"))
      json_array_append_new(names, json_string(file->cases[k].name));
  if (!coverage->lists) coverage->lists = fmb_must(json_object());
  char *key = fmb_format("%s %s", selection, shard);
  if (!json_object_get(coverage->lists, key))
    json_object_set_new(coverage->lists, key, json_array());
  json_array_append_new(json_object_get(coverage->lists, key), names);
  free(key);
}

void fmb_coverage_clear(fmb_coverage *coverage) {
  json_decref(coverage->shards);
  json_decref(coverage->lists);
}

static json_int_t holders_of(const json_t *holders, const json_t *name) {
  return json_integer_value(json_object_get(holders, json_string_value(name)));
}

static void add_gaps(const json_t *files, json_t *gaps) {
  json_t *holders = fmb_must(json_object()), *names, *name;
  size_t file, k;
  json_array_foreach(files, file, names) {
    json_array_foreach(names, k, name) {
      json_t *count = json_integer(holders_of(holders, name) + 1);
      json_object_set_new(holders, json_string_value(name), count);
    }
  }
  json_array_foreach(files, file, names) {
    json_int_t most = 0;
    json_array_foreach(names, k, name) {
      if (holders_of(holders, name) > most) most = holders_of(holders, name);
    }
    json_array_foreach(names, k, name) {
      if (holders_of(holders, name) < most)
        json_object_set_new(gaps, json_string_value(name), json_true());
    }
  }
  json_decref(holders);
}

json_t *fmb_coverage_gaps(const fmb_coverage *coverage) {
  json_t *gaps = fmb_must(json_object()), *files;
  const char *key;
  json_object_foreach(coverage->lists, key, files) add_gaps(files, gaps);
  return gaps;
}

static size_t parts_of(const char *key) {
  return strtoul(strrchr(key, '/') + 1, NULL, 10);
}

const char *fmb_coverage_lone_shard(const fmb_coverage *coverage) {
  const char *key;
  json_t *seen;
  json_object_foreach(coverage->shards, key, seen) {
    if (json_object_size(seen) == 1 && parts_of(key) > 1)
      return json_object_iter_key(json_object_iter(seen));
  }
  return NULL;
}

char *fmb_coverage_lacking_shards(const fmb_coverage *coverage) {
  const char *key;
  json_t *seen;
  json_object_foreach(coverage->shards, key, seen) {
    const size_t parts = parts_of(key), count = json_object_size(seen);
    if (count > 1 && count < parts) return fmb_format("%zu of %zu shards", count, parts);
  }
  return NULL;
}
