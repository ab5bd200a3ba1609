#include "compare/history_shards.h"

#include <string.h>

static bool is_latest(const fmb_series *series, const fmb_member *member) {
  return member->point == series->count - 1;
}

static char *several_but_not_all(const fmb_series *series) {
  fmb_coverage coverage = {0};
  for (const fmb_member *m = series->members; m < series->members + series->member_count; m++)
    if (is_latest(series, m)) fmb_coverage_add(&coverage, &(fmb_stored){.context = m->context});
  char *text = fmb_coverage_lacking_shards(&coverage);
  fmb_coverage_clear(&coverage);
  return text;
}

static bool is_other_part(const fmb_member *a, const fmb_member *b) {
  return !fmb_fact_differs(a->context, b->context, "selection") &&
         fmb_fact_differs(a->context, b->context, "shard");
}

/* Whether it is one of several shards, and the only one of them at the latest point. */
static bool is_lone_shard(const fmb_series *series, const fmb_member *member) {
  const char *shard = fmb_text_of(member->context, "shard");
  if (!is_latest(series, member) || !*shard || strcmp(shard, "1/1") == 0) return false;
  for (const fmb_member *m = series->members; m < series->members + series->member_count; m++)
    if (is_latest(series, m) && is_other_part(m, member)) return false;
  return true;
}

/* A selection's digest changes with any of its cases. So one that the latest point lacks may be an
 * earlier form of this one. */
static bool had_other_parts(const fmb_series *series, const fmb_member *lone) {
  const fmb_member *const end = series->members + series->member_count;
  json_t *latest_selections = fmb_must(json_object());
  for (const fmb_member *m = series->members; m < end; m++)
    if (is_latest(series, m))
      json_object_set_new(latest_selections, fmb_text_of(m->context, "selection"), json_true());
  bool had = false;
  for (const fmb_member *m = series->members; !had && m < end; m++) {
    const bool is_former =
        !json_object_get(latest_selections, fmb_text_of(m->context, "selection"));
    const bool is_other_shard =
        *fmb_text_of(m->context, "shard") && fmb_fact_differs(m->context, lone->context, "shard");
    had = is_other_part(m, lone) || (is_former && is_other_shard);
  }
  json_decref(latest_selections);
  return had;
}

char *fmb_series_partial_shards(const fmb_series *series, bool *is_usual) {
  *is_usual = false;
  char *text = several_but_not_all(series);
  if (text) return text;
  const fmb_member *lone = NULL;
  for (const fmb_member *m = series->members; m < series->members + series->member_count; m++) {
    if (!is_lone_shard(series, m)) continue;
    lone = m;
    *is_usual = !had_other_parts(series, m);
    if (!*is_usual) break;
  }
  return lone ? fmb_format("shard %s", fmb_text_of(lone->context, "shard")) : NULL;
}
