#include "compare/pairing.h"

#include <string.h>

/* A case's name, and what is left of it for a loose match. */
typedef struct entry {
  const char *name;
  char *loose;
} entry;

/* The cases of one side, and their positions by name. */
typedef struct roll {
  const json_t *positions;
  entry *at;
  int count;
} roll;

/* `free_ranks` is the number of ranks that a loose match leaves out, if any. */
static void add_to_roll(roll *r, const char *name, const char *free_axis, double free_ranks) {
  char *rest = fmb_name_without(name, free_axis);
  const bool drops_ranks = fmb_name_count(name, "ranks") == free_ranks;
  char *loose = drops_ranks ? fmb_name_without(rest, "ranks") : fmb_format("%s", rest);
  *FMB_GROW(r->at, r->count) = (entry){name, loose};
  free(rest);
}

static void clear_roll(roll *r) {
  for (int k = 0; k < r->count; k++) free(r->at[k].loose);
  free(r->at);
}

static int position_in(const json_t *positions, const char *name) {
  const json_t *position = json_object_get(positions, name);
  return position ? (int)json_integer_value(position) : -1;
}

/* The first pairs are the old cases, in their order. */
static int pair_all(const roll *old, const roll *new, fmb_pair *pairs) {
  json_t *lonely = fmb_must(json_object());
  int count = old->count;
  for (int k = 0; k < old->count; k++) {
    pairs[k] = (fmb_pair){old->at[k].name, k, position_in(new->positions, old->at[k].name)};
    if (pairs[k].new < 0) json_object_set_new(lonely, old->at[k].loose, json_integer(k));
  }
  for (int k = 0; k < new->count; k++) {
    if (position_in(old->positions, new->at[k].name) >= 0) continue;
    const int match = position_in(lonely, new->at[k].loose);
    pairs[match < 0 ? count++ : match] = (fmb_pair){new->at[k].name, match, k};
    json_object_del(lonely, new->at[k].loose);
  }
  json_decref(lonely);
  return count;
}

/* It clears the rolls. */
static fmb_pair *pair_included(roll *rolls, const fmb_criteria *criteria, int *count) {
  const size_t most = (size_t)rolls[0].count + (size_t)rolls[1].count;
  fmb_pair *pairs = fmb_must(calloc(most + 1, sizeof *pairs));
  const int all = pair_all(&rolls[0], &rolls[1], pairs);
  *count = 0;
  for (int k = 0; k < all; k++)
    if (fmb_criteria_include(criteria, pairs[k].name)) pairs[(*count)++] = pairs[k];
  for (int side = 0; side < 2; side++) clear_roll(&rolls[side]);
  return pairs;
}

static roll roll_of_timings(const fmb_side *side) {
  roll r = {.positions = side->positions};
  for (int k = 0; k < side->count; k++)
    add_to_roll(&r, side->cases[k].name, "iterations", fmb_number_of(side->context, "ranks"));
  return r;
}

fmb_pair *fmb_pair_timings(const fmb_side *old, const fmb_side *new, const fmb_criteria *criteria,
                           int *count) {
  return pair_included((roll[]){roll_of_timings(old), roll_of_timings(new)}, criteria, count);
}

/* Under weak scaling, and in the probes of the machine, another number of ranks is another problem,
 * with another checksum. */
static bool grows_with_ranks(const char *name) {
  char *scaling = fmb_name_value(name, "scaling");
  const bool grows = fmb_name_is(name, "machine.") || (scaling && strcmp(scaling, "strong") != 0);
  free(scaling);
  return grows;
}

static roll roll_of_checks(const fmb_checks *checks) {
  roll r = {.positions = checks->positions};
  for (const fmb_check *c = checks->cases; c && c < checks->cases + checks->count; c++)
    add_to_roll(&r, c->name, "backend", grows_with_ranks(c->name) ? 0 : c->launched_ranks);
  return r;
}

fmb_pair *fmb_pair_checks(const fmb_checks *old, const fmb_checks *new,
                          const fmb_criteria *criteria, int *count) {
  return pair_included((roll[]){roll_of_checks(old), roll_of_checks(new)}, criteria, count);
}
