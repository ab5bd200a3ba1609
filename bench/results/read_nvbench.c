/* NVBench's JSON, version 1. A benchmark has a state for each device and combination of its axes,
 * and a state has summaries: means, deviations and so on, each with a tag and a name. Each state is
 * a case, named as "benchmark/Axis:value/...". */
#include "results/readers.h"

#include <math.h>
#include <string.h>

enum {
  VERSION = 1,
  MOST_SAMPLES = 1000 /* samples in a row are not independent, so more narrow no interval */
};

/* NVBench stores an exception as a skip whose reason starts so. */
#define ERROR_REASON "Unexpected error"

bool fmb_is_nvbench(const json_t *root) {
  const json_t *first = json_array_get(json_object_get(root, "benchmarks"), 0);
  return json_object_get(root, "devices") || json_object_get(first, "states");
}

/* NaN if there is none. Numbers are written as texts, to keep all 64 bits of an integer. */
static double number_in(const json_t *named_value) {
  const json_t *value = json_object_get(named_value, "value");
  if (json_is_number(value)) return json_number_value(value);
  const char *text = fmb_text_of(named_value, "value");
  char *end;
  const double number = strtod(text, &end);
  return *text && !*end && !fmb_member_is(named_value, "type", "string") ? number : NAN;
}

static double value_of(const json_t *summary) {
  const json_t *named_value;
  size_t k;
  json_array_foreach(json_object_get(summary, "data"), k, named_value) {
    if (fmb_member_is(named_value, "name", "value")) return number_in(named_value);
  }
  return NAN;
}

/* The last summary whose tag or name is `text`, and how many there are. */
static const json_t *summary_by(const json_t *state, const char *key, const char *text,
                                int *count) {
  const json_t *summary, *found = NULL;
  size_t k;
  *count = 0;
  json_array_foreach(json_object_get(state, "summaries"), k, summary) {
    if (!fmb_member_is(summary, key, text)) continue;
    found = summary;
    ++*count;
  }
  return found;
}

static const json_t *tagged(const json_t *state, const char *tag) {
  return summary_by(state, "tag", tag, &(int){0});
}

/* A benchmark that uses no GPU has only the CPU's clock, which is a wall clock. */
static const json_t *time_summary(const json_t *state, fmb_metric_kind kind) {
  const json_t *cold =
      tagged(state, kind == FMB_CPU_TIME ? "nv/cold/time/cpu/mean" : "nv/cold/time/gpu/mean");
  return cold ? cold : tagged(state, "nv/cpu_only/time/cpu/mean");
}

static fm_status find_metric(const fmb_stored *stored, const json_t *state,
                             const fmb_metric *metric, const json_t **summary) {
  *summary = metric->kind == FMB_COUNTER ? tagged(state, metric->counter)
                                         : time_summary(state, metric->kind);
  if (*summary || metric->kind != FMB_COUNTER) return FM_OK;
  int count;
  *summary = summary_by(state, "name", metric->counter, &count);
  FM_REQUIRE(count <= 1, "%s: %d summaries are named '%s'; give --metric a tag, such as %s",
             stored->path, count, metric->counter, fmb_text_of(*summary, "tag"));
  return FM_OK;
}

/* Only a mean time has a deviation. A throughput is the inverse of one, and shares it. */
static void read_noise(fmb_stored_case *c, const json_t *state, const json_t *summary) {
  c->repetitions = fmb_sample_of_summary(1, c->seconds, 0);
  const char *tag = fmb_text_of(summary, "tag");
  if (strncmp(tag, "nv/", strlen("nv/")) == 0 && strstr(tag, "/bw/"))
    tag = fmb_text_of(time_summary(state, FMB_REAL_TIME), "tag");
  const char *time = strstr(tag, "/time/"), *last = strrchr(tag, '/');
  if (!time || strcmp(last, "/mean") != 0) return;
  char *noise_tag = fmb_format("%.*s/stdev/relative", (int)(last - tag), tag),
       *count_tag = fmb_format("%.*s/sample_size", (int)(time - tag), tag);
  const double noise = value_of(tagged(state, noise_tag)),
               count = value_of(tagged(state, count_tag));
  if (count >= 2 && noise >= 0 && noise < MOST_SAMPLES) { /* too few samples give "inf" */
    c->spread = noise;
    c->repetitions = fmb_sample_of_summary((int)fmin(count, MOST_SAMPLES), c->seconds, noise);
    c->repetitions.mean = log(c->seconds); /* so that changes are those that NVBench reports */
  }
  free(noise_tag);
  free(count_tag);
}

static fm_status read_state(fmb_stored *stored, const char *name, const json_t *state,
                            const fmb_metric *metric) {
  fmb_stored_case *c = FMB_GROW(stored->cases, stored->count);
  *c = (fmb_stored_case){.name = name, .reason = ""};
  if (fmb_number_of(state, "is_skipped") != 0) {
    c->reason = fmb_text_of(state, "skip_reason");
    c->verdict = strncmp(c->reason, ERROR_REASON, strlen(ERROR_REASON)) == 0 ? FMV_FAIL : FMV_SKIP;
    return FM_OK;
  }
  const json_t *summary;
  FM_TRY(find_metric(stored, state, metric, &summary));
  if (metric->kind == FMB_COUNTER && value_of(summary) < 0)
    return fmb_metric_refuse_negative(metric, stored->path);
  c->seconds = fmb_metric_cost(metric, value_of(summary));
  if (c->seconds == 0) {
    fmb_skip_for_metric(stored, c, metric);
    return FM_OK;
  }
  read_noise(c, state, summary);
  const fmb_metric time = {.kind = FMB_REAL_TIME};
  c->real_seconds = fmb_metric_cost(&time, value_of(time_summary(state, FMB_REAL_TIME)));
  const double bytes =
      value_of(tagged(state, "nv/cold/bw/global/bytes_per_second")) * c->real_seconds;
  if (bytes > 0 && isfinite(bytes)) c->useful_bytes = round(bytes);
  return FM_OK;
}

/* The state of a benchmark that uses no GPU does not name one. */
static bool has_device(const json_t *state) {
  return strncmp(fmb_text_of(state, "name"), "Device=", strlen("Device=")) == 0;
}

/* A float is spelled without the last digits, which a range's additions leave. */
static char *name_of(const json_t *benchmark, const json_t *state, bool names_device) {
  char *name;
  size_t length, k;
  const json_t *axis;
  FILE *out = fmb_must(open_memstream(&name, &length));
  fputs(fmb_text_of(benchmark, "name"), out);
  json_array_foreach(json_object_get(state, "axis_values"), k, axis) {
    fprintf(out, "/%s:", fmb_text_of(axis, "name"));
    if (fmb_member_is(axis, "type", "float64") || !json_is_string(json_object_get(axis, "value")))
      fprintf(out, "%.15g", number_in(axis));
    else
      fputs(fmb_text_of(axis, "value"), out);
  }
  if (names_device && has_device(state)) fprintf(out, "/Device:%g", fmb_number_of(state, "device"));
  return fmb_must(fclose(out) == 0 ? name : NULL);
}

typedef struct device_key {
  char text[32];
} device_key;

static device_key key_of(const json_t *object, const char *member) {
  device_key key;
  snprintf(key.text, sizeof key.text, "%g", fmb_number_of(object, member));
  return key;
}

/* The file lists every device of the machine, whether or not a state ran on it. */
static json_t *used_devices(const json_t *root) {
  json_t *ids = fmb_must(json_object()), *used = fmb_must(json_array()), *benchmark, *state,
         *device;
  size_t b, k;
  json_array_foreach(json_object_get(root, "benchmarks"), b, benchmark) {
    json_array_foreach(json_object_get(benchmark, "states"), k, state) {
      if (has_device(state)) json_object_set(ids, key_of(state, "device").text, json_true());
    }
  }
  json_array_foreach(json_object_get(root, "devices"), k, device) {
    if (json_object_del(ids, key_of(device, "id").text) == 0) json_array_append(used, device);
  }
  json_decref(ids);
  return used;
}

static void describe_devices(json_t *context, const json_t *devices) {
  static const struct {
    const char *ours, *theirs;
    double scale;
  } facts[] = {{"gpu_processors", "number_of_sms", 1},
               {"gpu_memory_bytes", "global_memory_size", 1},
               {"gpu_cache_bytes", "l2_cache_size", 1},
               {"gpu_sm_clock_mhz", "sm_default_clock_rate", 1e6},
               {"gpu_memory_clock_mhz", "global_memory_bus_peak_clock_rate", 1e6},
               {"gpu_peak_bytes_per_second", "global_memory_bus_bandwidth", 1}};
  const json_t *first = json_array_get(devices, 0), *device;
  if (!first) return;
  char *names;
  size_t length, k;
  bool are_alike = true;
  FILE *out = fmb_must(open_memstream(&names, &length));
  json_array_foreach(devices, k, device) {
    are_alike &= fmb_member_is(device, "name", fmb_text_of(first, "name"));
    fprintf(out, "%s%s", k ? " + " : "", fmb_text_of(device, "name"));
  }
  fclose(out);
  json_object_set_new(context, "gpu", json_string(are_alike ? fmb_text_of(first, "name") : names));
  json_object_set_new(context, "gpus", json_real((double)json_array_size(devices)));
  free(names);
  if (!are_alike) return;
  for (k = 0; k < sizeof facts / sizeof *facts; k++)
    if (fmb_number_of(first, facts[k].theirs) > 0)
      json_object_set_new(context, facts[k].ours,
                          json_real(fmb_number_of(first, facts[k].theirs) / facts[k].scale));
  const double version = fmb_number_of(first, "sm_version"); /* 860 for 8.6 */
  if (version > 0)
    json_object_set_new(context, "gpu_capability", json_sprintf("%.1f", version / 100));
}

/* NVBench writes no context, and its git_sha is its own. One that the user added, as for a date or
 * a commit, is kept. */
static void make_context(fmb_stored *stored, const json_t *devices) {
  const json_t *meta = json_object_get(stored->root, "meta");
  json_t *context = fmb_must(json_object());
  json_object_set(context, "executable", json_array_get(json_object_get(meta, "argv"), 0));
  describe_devices(context, devices);
  json_object_update(context, stored->context);
  json_object_set_new(stored->root, "context", context);
  stored->context = context;
}

static fm_status check_version(const fmb_stored *stored) {
  const json_t *versions = json_object_get(json_object_get(stored->root, "meta"), "version");
  const double major = fmb_number_of(json_object_get(versions, "json"), "major");
  if (major > VERSION)
    return FMB_MALFORMED("%s has version %.0f of NVBench's JSON, and this fieldmark reads %d",
                         stored->path, major, VERSION);
  return FM_OK;
}

/* Before version 1, states or their summaries were members of an object. */
static bool is_unversioned(const json_t *states) {
  const json_t *state;
  size_t k;
  json_array_foreach(states, k, state) {
    const json_t *summaries = json_object_get(state, "summaries");
    if (json_is_object(summaries) || json_object_get(json_array_get(summaries, 0), "values"))
      return true;
  }
  return json_is_object(states);
}

static fm_status group_states(const fmb_stored *stored, bool names_device, json_t *by_name) {
  json_t *benchmark, *state;
  size_t b, k;
  json_array_foreach(json_object_get(stored->root, "benchmarks"), b, benchmark) {
    const json_t *states = json_object_get(benchmark, "states");
    if (!*fmb_text_of(benchmark, "name"))
      return FMB_MALFORMED("%s: benchmark %zu has no name", stored->path, b + 1);
    if (is_unversioned(states))
      return FMB_MALFORMED("%s has NVBench's early JSON, from before its version 1.0.0; run the "
                           "benchmarks again with a newer NVBench",
                           stored->path);
    json_array_foreach(states, k, state) {
      char *name = name_of(benchmark, state, names_device);
      if (!json_object_get(by_name, name)) json_object_set_new(by_name, name, json_array());
      json_array_append(json_object_get(by_name, name), state);
      free(name);
    }
  }
  return FM_OK;
}

static fm_status read_states(fmb_stored *stored, json_t *by_name, const fmb_metric *metric) {
  const char *key;
  json_t *states, *state;
  size_t k;
  json_object_foreach(by_name, key, states) {
    fmb_texts_add(&stored->made, "%s", key);
    const char *name = stored->made.at[stored->made.count - 1];
    json_array_foreach(states, k, state) {
      FM_TRY(read_state(stored, fmb_namesake(stored, name, k, json_array_size(states)), state,
                        metric));
    }
  }
  return FM_OK;
}

static fm_status check_counter(const fmb_stored *stored, json_t *by_name,
                               const fmb_metric *metric) {
  json_t *counters = fmb_must(json_object()), *states, *summary;
  const char *key;
  size_t k;
  json_object_foreach(by_name, key, states) {
    json_array_foreach(json_object_get(json_array_get(states, 0), "summaries"), k, summary) {
      if (!isnan(value_of(summary)))
        json_object_set(counters, fmb_text_of(summary, "tag"), json_true());
    }
  }
  bool is_found = false;
  for (int c = 0; c < stored->count; c++) is_found |= stored->cases[c].verdict == FMV_PASS;
  const fm_status status = fmb_counter_check(stored, metric, is_found, counters);
  json_decref(counters);
  return status;
}

fm_status fmb_read_nvbench(const fmb_metric *metric, fmb_stored *stored) {
  FM_TRY(check_version(stored));
  json_t *devices = used_devices(stored->root), *by_name = fmb_must(json_object());
  make_context(stored, devices);
  fm_status status = group_states(stored, json_array_size(devices) > 1, by_name);
  if (status == FM_OK) status = read_states(stored, by_name, metric);
  if (status == FM_OK && metric->kind == FMB_COUNTER)
    status = check_counter(stored, by_name, metric);
  json_decref(by_name);
  json_decref(devices);
  return status;
}
