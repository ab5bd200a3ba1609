/* Greedy: for each pair still missing, of some random sensible cases that hold it, take the one
 * that holds the most other missing pairs. */
#include "engine/cover.h"

#include "describe/case.h"
#include "engine/hash.h"

#include <stdlib.h>

enum { CANDIDATES = 12, MOST_DRAWS = 150 };

/* The values of the open axes are numbered one after another. */
typedef struct cover {
  fm_case start;
  const fmk_values *values;
  int open, axis[FM_MAX_AXES], first[FM_MAX_AXES + 1];
  bool *held;
  fm_problem *problem;
  uint64_t draws;
  int chosen;
} cover;

typedef struct choice {
  int value[FM_MAX_AXES];
} choice;

static bool *held(const cover *c, int a, int b) {
  return &c->held[(size_t)a * (size_t)c->first[c->open] + (size_t)b];
}

static fm_case case_of(const cover *c, const choice *chosen) {
  fm_case made = c->start;
  for (int k = 0; k < c->open; k++)
    made.value[c->axis[k]] = c->values[c->axis[k]].at[chosen->value[k] - c->first[k]];
  return made;
}

/* A value is paired with itself too, so that a lone axis is covered. */
static int count_missing(cover *c, const choice *chosen, bool marks) {
  int missing = 0;
  for (int k = 0; k < c->open; k++)
    for (int l = k; l < c->open; l++) {
      bool *pair = held(c, chosen->value[k], chosen->value[l]);
      missing += !*pair;
      *pair |= marks;
    }
  return missing;
}

/* Later draws lean on each axis's first value, which tends to fit with anything. */
static choice draw(cover *c, int a, int b, bool leans) {
  choice chosen = {{0}};
  for (int k = 0; k < c->open; k++) {
    uint64_t random = fmv_hash(fmv_key_of_seed(0), c->draws++, 0),
             count = (uint64_t)(c->first[k + 1] - c->first[k]);
    chosen.value[k] = c->first[k] + (leans && random >> 63 ? 0 : (int)(random % count));
    if (a >= c->first[k] && a < c->first[k + 1]) chosen.value[k] = a;
    if (b >= c->first[k] && b < c->first[k + 1]) chosen.value[k] = b;
  }
  return chosen;
}

static fm_status hold_pair(cover *c, int a, int b, fmv_case_sink sink, void *user) {
  choice best;
  int most = 0;
  for (int draws = 0, found = 0; draws < MOST_DRAWS && found < CANDIDATES; draws++) {
    choice chosen = draw(c, a, b, draws > MOST_DRAWS / 3);
    fm_case candidate = case_of(c, &chosen);
    FM_TRY(fmk_case_spell_out(&candidate));
    fm_status status = fmk_case_describe(&candidate, c->problem);
    if (status == FM_ERROR_FORMAT || status == FM_ERROR_IO) return FM_ERROR_FORMAT;
    if (status == FM_ERROR_ARGUMENT) continue;
    found++;
    int missing = count_missing(c, &chosen, false);
    if (missing > most) {
      most = missing;
      best = chosen;
    }
  }
  if (most == 0) return FM_OK;
  count_missing(c, &best, true);
  c->chosen++;
  fm_case chosen = case_of(c, &best);
  return sink(user, &chosen);
}

static fm_status hold_all(cover *c, fmv_case_sink sink, void *user) {
  for (int k = 0; k < c->open; k++)
    for (int a = c->first[k]; a < c->first[k + 1]; a++)
      for (int b = c->first[k + 1]; b <= c->first[c->open]; b++) {
        int other = b < c->first[c->open] ? b : a;
        if (!*held(c, a, other)) FM_TRY(hold_pair(c, a, other, sink, user));
      }
  if (c->chosen) return FM_OK;
  choice plainest = {{0}}; /* so that the reason is about what was asked for */
  for (int k = 0; k < c->open; k++) plainest.value[k] = c->first[k];
  fm_case senseless = case_of(c, &plainest);
  return sink(user, &senseless);
}

fm_status fmv_cover_pairs(const fm_case *start, const fmk_values *values, fmv_case_sink sink,
                          void *user) {
  cover c = {.start = *start, .values = values};
  for (int k = 0; k < start->axis_count; k++) {
    if (start->value[k]) continue;
    c.axis[c.open] = k;
    c.first[c.open + 1] = c.first[c.open] + values[k].count;
    c.open++;
  }
  if (c.open == 0) return sink(user, start);
  c.held = calloc((size_t)c.first[c.open] * (size_t)c.first[c.open] + 1, sizeof *c.held);
  c.problem = malloc(sizeof *c.problem);
  fm_status status = c.held && c.problem ? hold_all(&c, sink, user)
                                         : FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  free(c.held);
  free(c.problem);
  return status;
}
