/* Points out what may explain a difference, or foretell a fault, but is no finding. */
#include "hardware/stages.h"

#include <string.h>

typedef struct setting {
  const char *key, *label, *unit; /* without a key, it is the version of fieldmark */
} setting;

/* It is "" if unknown. */
static fmb_quantity value_of(const fmb_part *part, const setting *s) {
  fmb_quantity value = {""};
  const json_t *stored = s->key ? json_object_get(part->settings, s->key) : NULL;
  if (json_number_value(stored) > 0)
    snprintf(value.text, sizeof value.text, "%.0f%s", json_number_value(stored), s->unit);
  else
    snprintf(value.text, sizeof value.text, "%s",
             s->key ? fmb_text_of(part->settings, s->key) : part->version);
  return value;
}

static void note_value(fmb_hardware_verdict *verdict, const setting *s, const char *model,
                       json_t *tally, const char *value) {
  const char *usual = fmb_tally_most(tally);
  fmb_few nodes = {0};
  FMB_EACH_PART(part, verdict->survey) {
    const bool is_of_model = !s->key || strcmp(part->model, model) == 0;
    if (is_of_model && (part->settings || !s->key) && strcmp(value_of(part, s).text, value) == 0)
      fmb_few_add(&nodes, part->node->name);
  }
  fmb_texts_add(&verdict->notes, "The %s is %s on %s, and %s on most%s%s.", s->label, value,
                fmb_few_text(&nodes), usual, *model ? " nodes with " : "", model);
}

static void note_setting(fmb_hardware_verdict *verdict, const setting *s) {
  enum { MOST_NOTES = 8 };
  json_t *by_model = fmb_must(json_object()), *tally, *count;
  FMB_EACH_PART(part, verdict->survey) {
    const fmb_quantity value = value_of(part, s);
    if (*value.text)
      fmb_tally_add(fmb_tally_within(by_model, s->key ? part->model : ""), value.text);
  }
  const char *model, *value;
  int notes = 0;
  json_object_foreach(by_model, model, tally) {
    json_object_foreach(tally, value, count) {
      if (notes == MOST_NOTES || strcmp(value, fmb_tally_most(tally)) == 0) continue;
      note_value(verdict, s, model, tally, value);
      notes++;
    }
  }
  json_decref(by_model);
}

static void note_wear(fmb_hardware_verdict *verdict, const char *key, const char *what) {
  fmb_few gpus = {0};
  FMB_EACH_PART(gpu, verdict->survey) {
    if (fmb_number_of(gpu->health, key) > 0) fmb_few_add(&gpus, gpu->name);
  }
  if (gpus.count) fmb_texts_add(&verdict->notes, "%s: %s.", what, fmb_few_text(&gpus));
}

void fmb_note_settings(fmb_hardware_verdict *verdict) {
  static const setting settings[] = {{"driver", "driver", ""},
                                     {"power_limit_watts", "power limit", " W"},
                                     {"sm_clock_mhz", "top clock", " MHz"},
                                     {"application_sm_clock_mhz", "application clock", " MHz"},
                                     {"memory_clock_mhz", "memory clock", " MHz"},
                                     {NULL, "version of fieldmark", ""}};
  for (size_t k = 0; k < sizeof settings / sizeof *settings; k++)
    note_setting(verdict, &settings[k]);
  note_wear(verdict, "corrected_errors", "Corrected ECC errors");
  note_wear(verdict, "remapped_rows", "Remapped rows of memory");
  note_wear(verdict, "retired_pages", "Retired pages of memory");
  for (int k = 0; k < verdict->survey->remarks.count; k++)
    fmb_texts_add(&verdict->notes, "%s", verdict->survey->remarks.at[k]);
}
