/* Lists for the tests of sorting. They and their copies live until the test ends. */
#ifndef FMT_LISTS_H
#define FMT_LISTS_H

#include "fixture.h"

#include <fieldmark/scalar.h>

typedef enum list_kind {
  LIST_PACKED,
  LIST_STRIDED,
  LIST_REVERSED,
  LIST_TILED,
  LIST_KINDS
} list_kind;

/* In the context's space, and not initialised. */
fm_view new_list(list_kind kind, fm_type type, int64_t count);
fm_view part_of(fm_view list, int64_t first, int64_t count);

/* From and to a packed array of the host, which has that type. */
void write_list(fm_view list, fm_type type, const void *values);
const void *read_list(fm_view list, fm_type type);

/* What a scalar of that type holds for the value. */
double rounded_to(fm_type type, double value);

#endif
