/* Reading the values of axes as people write them, and spelling each in one way. */
#ifndef FMK_VALUES_H
#define FMK_VALUES_H

#include <fieldmark/kernel.h>

enum { FMK_MOST_VALUES = 1024, FMK_MOST_TEXT = 4096 };

typedef struct fmk_values {
  int count;
  const char
      *at[FMK_MOST_VALUES]; /* kept for the life of the process; equal texts are one pointer */
  bool is_implied[FMK_MOST_VALUES]; /* whether only `all` stood for it */
} fmk_values;

/* Reads a list with commas, ranges and `all`. Repeats are dropped. */
fm_status fmk_values_parse(const fm_axis *axis, const char *text, fmk_values *values);

/* For a list that a user has typed: refuses 1,000,000 and the like. */
fm_status fmk_values_refuse_thousands(const fm_axis *axis, const char *text);

const char *fmk_base_name(const char *path);

/* Each of these reads all of a text in lower case without spaces, or returns false. */
bool fmk_parse_count(const char *text, int64_t *count);
bool fmk_parse_type(const char *text, fm_type *type);
bool fmk_parse_layout(const char *text, fm_field_options *options);
bool fmk_parse_list(const char *text, fm_list *list);
bool fmk_parse_order(const char *text, fm_list *order);
bool fmk_parse_record(const char *text, fm_record *record);
bool fmk_parse_entries(const char *text, bool chosen[FM_MAX_ENTRIES]);

#define FMK_PARTICLE "f32+3f32+3f32+3f32+3x3f32"

#endif
