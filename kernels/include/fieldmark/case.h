/* A case is a kernel with a value for each of its axes. */
#ifndef FIELDMARK_CASE_H
#define FIELDMARK_CASE_H

#include <fieldmark/field.h>

#define FM_MAX_AXES 24

typedef enum fm_axis_kind {
  FM_AXIS_CHOICE = 0, /* one of `choices` */
  FM_AXIS_COUNT = 1,  /* 16777216, 16Mi, 2^24 or 1e6 */
  FM_AXIS_TYPE = 2,
  FM_AXIS_LAYOUT = 3,  /* aos, soa, aosoa or aosoaN */
  FM_AXIS_RECORD = 4,  /* f64+3f32+2x2f64, or particle */
  FM_AXIS_SHAPE = 5,   /* counts joined by x, or scalar for none */
  FM_AXIS_LIST = 6,    /* integers joined by x, one for each axis of `shape`, or auto */
  FM_AXIS_ORDER = 7,   /* a permutation as digits, or auto */
  FM_AXIS_ENTRIES = 8, /* positions in a record joined by +, all, or none */
  FM_AXIS_ENTRY = 9,   /* one position in a record */
  FM_AXIS_FILE = 10,   /* a path, of which a case's name shows the last part */
  FM_AXIS_OTHER = 11   /* picks another GPU or rank; `all` is any choices, and 1 to about 1000 */
} fm_axis_kind;

/* Lists of values are written as on the command line. */
typedef struct fm_axis {
  const char *name;
  fm_axis_kind kind;
  int hidden_at_default; /* for an axis added after a release, so that stored names still match */
  const char *default_value;
  const char *awkward; /* what `verify` covers; NULL for all of a choice, type or layout */
  const char *choices; /* for another kind, words that it takes too, and that `all` stands for */
  const void *reserved[2]; /* NULL */
} fm_axis;

typedef struct fm_kernel fm_kernel;

/* The axes are backend, impl and ranks, then the kernel's own, then cache. */
typedef struct fm_case {
  const fm_kernel *kernel;
  int axis_count;
  const char *value[FM_MAX_AXES]; /* each in its one spelling */
} fm_case;

typedef struct fm_record {
  int count;
  fm_entry entry[FM_MAX_ENTRIES]; /* named e0, e1, ... */
} fm_record;

/* The row_alignment that a grid of such entries is documented to have by default. */
static inline int fm_record_row_alignment(const fm_record *record) {
  for (int k = 0; k < record->count; k++)
    if (fm_type_is_half(record->entry[k].type)) return 16;
  return 8;
}

typedef struct fm_list {
  int count; /* -1 for auto */
  int64_t at[FM_MAX_DIMS];
} fm_list;

/* The value of an axis, read as its kind. An axis that the kernel lacks has the text "". */
FM_API const char *fm_case_text(const fm_case *c, const char *axis);
FM_API bool fm_case_is(const fm_case *c, const char *axis, const char *value);
FM_API int64_t fm_case_count(const fm_case *c, const char *axis); /* also an entry */
FM_API fm_type fm_case_type(const fm_case *c, const char *axis);
FM_API fm_field_options fm_case_layout(const fm_case *c, const char *axis);
FM_API fm_list fm_case_list(const fm_case *c, const char *axis); /* also a shape or an order */
FM_API void fm_case_record(const fm_case *c, const char *axis, fm_record *record);

/* Sets chosen[k] for each of `count` entries. Fails if the axis names one beyond them. */
FM_API fm_status fm_case_entries(const fm_case *c, const char *axis, int count, bool *chosen);

#endif
