#include "compare/checks.h"

static fmb_check *find_or_add(fmb_checks *checks, const fmb_stored *file, const char *name) {
  const json_t *position = json_object_get(checks->positions, name);
  if (position) return &checks->cases[json_integer_value(position)];
  json_object_set_new(checks->positions, name, json_integer(checks->count));
  fmb_check *check = FMB_GROW(checks->cases, checks->count);
  *check = (fmb_check){.name = fmb_format("%s", name),
                       .verdict = FMV_SKIP,
                       .launched_ranks = fmb_number_of(file->context, "ranks")};
  return check;
}

static void add_checksum(fmb_check *check, fmb_seeded_checksum added) {
  for (int k = 0; k < check->checksum_count; k++)
    if (check->checksums[k].seed == added.seed && check->checksums[k].checksum == added.checksum)
      return;
  *FMB_GROW(check->checksums, check->checksum_count) = added;
}

void fmb_checks_add(fmb_checks *checks, const fmb_stored *file) {
  if (!checks->positions) {
    checks->positions = fmb_must(json_object());
    checks->context = json_incref(file->context);
  }
  const double seed = fmb_number_of(file->context, "seed");
  for (const fmb_stored_case *c = file->cases; c < file->cases + file->count; c++) {
    fmb_check *check = find_or_add(checks, file, c->name);
    if (c->verdict == FMV_PASS && c->checksums.count)
      add_checksum(check, (fmb_seeded_checksum){seed, c->checksums.checksum[0]});
    const bool is_outranked =
        check->verdict == FMV_FAIL || (check->verdict == FMV_PASS && c->verdict == FMV_SKIP);
    if (is_outranked) continue;
    check->verdict = c->verdict;
    free(check->reason);
    check->reason = fmb_format("%s", c->reason);
  }
}

void fmb_checks_clear(fmb_checks *checks) {
  for (int k = 0; k < checks->count; k++) {
    free(checks->cases[k].name);
    free(checks->cases[k].reason);
    free(checks->cases[k].checksums);
  }
  free(checks->cases);
  json_decref(checks->positions);
  json_decref(checks->context);
}
