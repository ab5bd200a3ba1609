/* What the field kernels share. Arrays are named e0, e1, ... by entry, with shape (n, M, N). */
#ifndef FMK_FIELD_FAMILY_H
#define FMK_FIELD_FAMILY_H

#include "catalogue.h"

#define FMK_RECORD_AXIS                                                                            \
  {                                                                                                \
    .name = "record", .kind = FM_AXIS_RECORD, .default_value = "particle",                         \
    .awkward = "particle,3f32,u8,1x4i16,3f16+bf16,f64+3f32+u8+2x2f64+i16,2x3u8+u64+3x2f32+4f64"    \
  }
#define FMK_LAYOUT_AXIS(axis, preset)                                                              \
  {                                                                                                \
    .name = (axis), .kind = FM_AXIS_LAYOUT, .default_value = (preset),                             \
    .awkward = "all,aosoa2,aosoa1024"                                                              \
  }
#define FMK_COUNT_AXIS(preset)                                                                     \
  {                                                                                                \
    .name = "n", .kind = FM_AXIS_COUNT, .default_value = (preset),                                 \
    .awkward = "0,1,31,32,64,4099,50021"                                                           \
  }

enum { FMK_READ, FMK_WRITTEN };

/* A kernel's fields, and which entry of which one holds each placed array. */
typedef struct fmk_fields {
  fm_record record;
  fm_field *field[2];
  fm_field_options options[2];
  int64_t first; /* the element that the arrays start at */
  struct {
    int field, entry;
  } home[FM_MAX_ARRAYS];
} fmk_fields;

/* Adds an array of n elements for each entry of the record, or only the chosen ones, and returns
 * their bytes. */
double fmk_add_entries(fm_problem *problem, const fm_record *record, const bool *chosen,
                       fm_role role, unsigned flags, int64_t n);

/* Creates a field of n elements, at full capacity, in the layout that `axis` gives. It holds the
 * placed arrays of that role, or all of them for FM_ROLE_IN_PLACE. The run's state starts with an
 * fmk_fields, whose record is read from the case unless it is set. */
fm_status fmk_fields_create(fm_run *run, int which, const char *axis, fm_role role, int64_t n);

void fmk_fields_place(const fm_run *run, int array, int box, fm_placement *placement);
void fmk_fields_destroy(fm_run *run);

#define FMK_FIELD_KERNEL                                                                           \
  .size = sizeof(fm_kernel), .place = fmk_fields_place, .teardown = fmk_fields_destroy

#endif
