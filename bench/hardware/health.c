/* The faults that a GPU reports of itself. Reaching the power cap is none: that is how a healthy
 * card runs under load. */
#include "hardware/job.h"

#include <string.h>

static bool has_reason(const json_t *health, const char *reason) {
  const json_t *seen;
  size_t k;
  json_array_foreach(json_object_get(health, "reasons"), k, seen) {
    if (json_is_string(seen) && strcmp(json_string_value(seen), reason) == 0) return true;
  }
  return false;
}

/* It says how hot and how long, as far as the card tells. */
static char *thermal_fault(const json_t *health) {
  const double celsius = fmb_number_of(health, "hottest_celsius"),
               seconds = fmb_number_of(health, "sw_thermal_ms") / 1e3;
  char heat[64] = "", length[64] = "";
  if (celsius > 0) snprintf(heat, sizeof heat, ", at up to %.0f degrees C", celsius);
  if (seconds > 0) snprintf(length, sizeof length, ", for %s", fmb_time_text(seconds).text);
  return fmb_format("thermal slowdown%s%s", heat, length);
}

/* The hardware's slowdown is also raised by heat and by the power brake, which say more. */
static void check_clocks(fmb_part *gpu, const json_t *health) {
  const bool is_hot = has_reason(health, "sw_thermal") || has_reason(health, "hw_thermal");
  if (is_hot) fmb_part_add_fault(gpu, thermal_fault(health));
  if (has_reason(health, "power_brake"))
    fmb_part_add_fault(gpu, fmb_format("hardware slowdown by the power brake"));
  else if (has_reason(health, "hw_slowdown") && !is_hot)
    fmb_part_add_fault(gpu, fmb_format("hardware slowdown"));
}

static void check_memory(fmb_part *gpu, const json_t *health) {
  const double errors = fmb_number_of(health, "uncorrected_errors");
  if (errors > 0) fmb_part_add_fault(gpu, fmb_format("%.0f uncorrected ECC error(s)", errors));
  if (fmb_number_of(health, "remapping_failed") > 0)
    fmb_part_add_fault(gpu, fmb_format("a faulty row of its memory could not be remapped"));
  if (fmb_number_of(health, "repair_pending") > 0)
    fmb_part_add_fault(gpu, fmb_format("faulty memory stays in use until the GPU is reset"));
}

/* On Grace the data takes NVLink-C2C, and the PCIe link is one lane by design. */
static void check_host_link(fmb_part *gpu, const json_t *health) {
  if (strcmp(fmb_text_of(gpu->settings, "host_link"), "C2C") == 0) return;
  const double width = fmb_number_of(health, "pcie_width"),
               max_width = fmb_number_of(health, "pcie_max_width"),
               generation = fmb_number_of(health, "pcie_generation"),
               max_generation = fmb_number_of(health, "pcie_max_generation");
  if (width > 0 && width < max_width)
    fmb_part_add_fault(gpu, fmb_format("narrow PCIe link: x%.0f of x%.0f", width, max_width));
  if (generation > 0 && generation < max_generation)
    fmb_part_add_fault(gpu, fmb_format("its PCIe link runs at generation %.0f of %.0f", generation,
                                       max_generation));
}

/* Over several runs, it keeps the fewest NVLinks and the greatest of any other number. */
static void keep_health(fmb_part *gpu, json_t *health) {
  const char *key;
  json_t *value;
  if (!gpu->health) gpu->health = fmb_must(json_object());
  json_object_foreach(health, key, value) {
    const json_t *kept = json_object_get(gpu->health, key);
    const double rise = json_number_value(value) - json_number_value(kept);
    const bool is_worse = strcmp(key, "nvlinks") == 0 ? rise < 0 : rise > 0;
    if (json_is_number(value) && (!kept || is_worse))
      json_object_set_new(gpu->health, key, json_copy(value));
  }
}

static void add_list(const fmb_job *job, const json_t *list) {
  json_t *health;
  size_t k;
  json_array_foreach(list, k, health) {
    fmb_part *node = fmb_survey_find_node(job->survey, fmb_text_of(health, "host"));
    if (!node) continue;
    fmb_part *gpu = fmb_job_gpu(job, node, fmb_text_of(health, "gpu_uuid"));
    check_clocks(gpu, health);
    check_memory(gpu, health);
    check_host_link(gpu, health);
    keep_health(gpu, health);
  }
}

/* A soak of 0.1.0 has no member `health`, but has the errors under the same key. */
void fmb_job_add_health(const fmb_job *job) {
  const json_t *root = job->stored->root, *health = json_object_get(root, "health");
  add_list(job, health ? health : json_object_get(json_object_get(root, "soak"), "gpus"));
}
