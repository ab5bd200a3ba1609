/* Fields whose every byte tells which element it started in. */
#ifndef FMT_MARKED_FIELDS_H
#define FMT_MARKED_FIELDS_H

#include "lib/fields.h"
#include "lib/lists.h"

/* An entry's elements on the host, packed, until the test ends. */
typedef struct entry_copy {
  const char *bytes;
  int64_t size; /* of an element */
} entry_copy;

/* Lets fields of a test's size go through packed records, as large ones do on a GPU. */
void go_through_records(fm_context *context);

/* Fills the entries from `first_entry` on with random bits. */
void mark_field(fm_field *field, int first_entry);

/* A copy of each entry. */
const entry_copy *copy_entries(const fm_field *field);

/* Element i of `now` is element origin[i] of `before`, wherever that is not negative. */
void assert_elements(const fm_field *now, const entry_copy *before, const int64_t *origin);

/* The numbers from 0 to below `count`, each moved by up to about `reach` places. */
int64_t *new_permutation(int64_t count, int64_t reach);

#endif
