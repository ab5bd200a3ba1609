#include "cli/labels.h"

#include <string.h>

/* The message leaves the text out, since a terminal could not show it. */
static fm_status check_text(const char *what, const char *text) {
  json_t *json = json_string(text);
  const bool is_utf8 = json != NULL;
  json_decref(json);
  FM_REQUIRE(is_utf8, "%s is not valid UTF-8; convert it, as with iconv", what);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    FM_REQUIRE(*at >= ' ' && *at != 0x7f,
               "%s has a control character (code %d), such as a line ending or a tab", what, *at);
  return FM_OK;
}

static size_t key_length(const char *label) {
  return strcspn(label, "=");
}

static fm_status check_label(const fmb_texts *labels, int number) {
  const char *label = labels->at[number];
  char what[32];
  snprintf(what, sizeof what, "--label number %d", number + 1);
  FM_TRY(check_text(what, label));
  const size_t length = key_length(label);
  FM_REQUIRE(label[length], "--label '%s' has no '='; it takes KEY=VALUE", label);
  FM_REQUIRE(length, "--label '%s' has no key; it takes KEY=VALUE", label);
  FM_REQUIRE(label[0] != ' ' && label[length - 1] != ' ',
             "--label '%s' has a blank around its key; it takes KEY=VALUE", label);
  for (int k = 0; k < number; k++) {
    const bool has_same_key = strncmp(labels->at[k], label, length + 1) == 0;
    FM_REQUIRE(!has_same_key || strcmp(labels->at[k], label) == 0,
               "--label '%s' and --label '%s' give one key two values", labels->at[k], label);
  }
  return FM_OK;
}

fm_status fmb_labels_check(const fmb_options *options) {
  const char *commit = options->commit;
  if (commit) {
    FM_TRY(check_text("--commit", commit));
    FM_REQUIRE(commit[strspn(commit, " ")], "--commit is blank");
  }
  for (int k = 0; k < options->labels.count; k++) FM_TRY(check_label(&options->labels, k));
  return FM_OK;
}

void fmb_labels_add(const fmb_options *options, json_t *context) {
  if (!options->labels.count) return;
  json_t *labels = fmb_must(json_object());
  for (int k = 0; k < options->labels.count; k++) {
    const char *label = options->labels.at[k];
    const size_t length = key_length(label);
    char *key = fmb_format("%.*s", (int)length, label);
    json_object_set_new(labels, key, json_string(label + length + 1));
    free(key);
  }
  json_object_set_new(context, "labels", labels);
}
