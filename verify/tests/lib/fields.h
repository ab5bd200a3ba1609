#ifndef FMT_FIELDS_H
#define FMT_FIELDS_H

#include "fixture.h"

static inline fm_field *new_field(const fm_entry *entries, int count, fm_field_options options,
                                  int64_t n) {
  fm_field *field;
  options.size = sizeof options;
  OK(fm_field_create(ctx, entries, count, &options, &field));
  OK(fm_field_resize(field, n));
  return field;
}

static inline fm_view entry_of(const fm_field *field, int k) {
  fm_view view;
  OK(fm_field_entry_at(field, k, &view));
  return view;
}

#define IN_LAYOUT(which) ((fm_field_options){.layout = (which)})
#define EACH_LAYOUT(layout)                                                                        \
  for (fm_layout(layout) = FM_LAYOUT_AOS; (layout) <= FM_LAYOUT_AOSOA; (layout)++)

#endif
