/* The grammar of each kind of value. */
#include "describe/values.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MOST_COUNT (INT64_C(1) << 58)

enum { MOST_LANES = 1 << 20, MOST_COMPONENTS = 1 << 20 };

static bool take(const char **at, const char *word) {
  if (strncmp(*at, word, strlen(word)) != 0) return false;
  *at += strlen(word);
  return true;
}

static bool multiply(int64_t *number, int64_t base, int64_t exponent) {
  for (; exponent > 0 && *number != 0 && base != 1; exponent--)
    if (__builtin_mul_overflow(*number, base, number) || *number > MOST_COUNT) return false;
  return true;
}

/* Appends decimal digits to `number`, and returns how many: 0 also on overflow. */
static int take_digits(const char **at, int64_t *number) {
  int digits = 0;
  for (; isdigit((unsigned char)**at); ++*at, digits++) {
    if (!multiply(number, 10, 1)) return 0;
    *number += **at - '0';
  }
  return *number <= MOST_COUNT ? digits : 0;
}

static bool take_number(const char **at, int64_t *number) {
  *number = 0;
  return take_digits(at, number) > 0;
}

static bool take_count(const char **at, int64_t *count) {
  static const char *const units[] = {"ki", "mi", "gi", "ti"};
  int64_t exponent = 0, base;
  if (!take_number(at, count)) return false;
  if (take(at, "^")) {
    base = *count;
    *count = 1;
    return take_number(at, &exponent) && multiply(count, base, exponent);
  }
  int decimals = 0;
  if (take(at, ".") && !(decimals = take_digits(at, count))) return false;
  if (take(at, "e")) {
    take(at, "+");
    if (!take_number(at, &exponent)) return false;
  }
  for (int k = 0; k < 4; k++)
    if (take(at, units[k])) {
      if (!multiply(count, 1024, k + 1)) return false;
      break;
    }
  for (exponent -= decimals; exponent < 0; exponent++, *count /= 10)
    if (*count % 10 != 0) return false;
  return multiply(count, 10, exponent);
}

bool fmk_parse_count(const char *text, int64_t *count) {
  return take_count(&text, count) && !*text;
}

static bool take_type(const char **at, fm_type *type) {
  for (*type = FM_F32; fm_type_is_valid(*type); ++*type)
    if (take(at, fm_type_name(*type))) return true;
  return false;
}

bool fmk_parse_type(const char *text, fm_type *type) {
  return take_type(&text, type) && !*text;
}

bool fmk_parse_layout(const char *text, fm_field_options *options) {
  *options = (fm_field_options)FM_FIELD_OPTIONS;
  if (!take(&text, "aosoa")) {
    options->layout = strcmp(text, "soa") == 0 ? FM_LAYOUT_SOA : FM_LAYOUT_AOS;
    return options->layout == FM_LAYOUT_SOA || strcmp(text, "aos") == 0;
  }
  int64_t lanes = 32;
  if (*text && !take_number(&text, &lanes)) return false;
  options->layout = FM_LAYOUT_AOSOA;
  options->lanes = (int)(lanes <= MOST_LANES ? lanes : 0);
  return !*text && options->lanes > 0 && (lanes & (lanes - 1)) == 0;
}

bool fmk_parse_list(const char *text, fm_list *list) {
  *list = (fm_list){.count = strcmp(text, "auto") == 0 ? -1 : 0};
  if (list->count < 0 || strcmp(text, "scalar") == 0) return true;
  do {
    bool negative = take(&text, "-");
    if (list->count == FM_MAX_DIMS || !take_count(&text, &list->at[list->count])) return false;
    list->at[list->count++] *= negative ? -1 : 1;
  } while (take(&text, "x") || take(&text, "\xc3\x97"));
  return !*text;
}

bool fmk_parse_order(const char *text, fm_list *order) {
  size_t length = strlen(text);
  *order = (fm_list){.count = -1};
  if (strcmp(text, "auto") == 0) return true;
  if (length == 0 || length > FM_MAX_DIMS) return false;
  for (order->count = 0; text[order->count]; order->count++) {
    if (!strchr(text, '0' + order->count)) return false;
    order->at[order->count] = text[order->count] - '0';
  }
  return true;
}

static const char *entry_name(int k) {
  static _Thread_local char names[FM_MAX_ENTRIES][8];
  if (!names[k][0]) snprintf(names[k], sizeof names[k], "e%u", (unsigned)k % FM_MAX_ENTRIES);
  return names[k];
}

bool fmk_parse_record(const char *text, fm_record *record) {
  if (strcmp(text, "particle") == 0) text = FMK_PARTICLE;
  record->count = 0;
  do {
    int64_t rows = 1, columns = 1;
    fm_type type;
    if (isdigit((unsigned char)*text) &&
        (!take_number(&text, &rows) || (take(&text, "x") && !take_number(&text, &columns))))
      return false;
    if (record->count == FM_MAX_ENTRIES || !take_type(&text, &type) || rows < 1 || columns < 1 ||
        rows > MOST_COMPONENTS / columns)
      return false;
    record->entry[record->count] =
        (fm_entry){entry_name(record->count), type, (int)rows, (int)columns, 0};
    record->count++;
  } while (take(&text, "+"));
  return !*text;
}

static bool take_entry(const char **at, int64_t *entry) {
  static const char *const of_particle[] = {"mass", "position", "velocity", "force", "inertia"};
  for (*entry = 0; *entry < 5; ++*entry)
    if (take(at, of_particle[*entry])) return true;
  take(at, "e");
  return take_number(at, entry) && *entry < FM_MAX_ENTRIES;
}

bool fmk_parse_entries(const char *text, bool chosen[FM_MAX_ENTRIES]) {
  bool all = strcmp(text, "all") == 0;
  memset(chosen, all, FM_MAX_ENTRIES);
  if (all || strcmp(text, "none") == 0) return true;
  do {
    int64_t entry;
    if (!take_entry(&text, &entry)) return false;
    chosen[entry] = true;
  } while (take(&text, "+"));
  return !*text;
}
