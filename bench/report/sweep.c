#include "report/sweep.h"

#include "compare/comparison.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* Fresh processes differ by about this much even where repetitions agree. */
#define LEAST_DIFFERENCE 0.02
/* Single repetitions say nothing of their noise, and so must differ by more. */
#define LEAST_UNREPEATED_DIFFERENCE 0.1
/* A generated matrix or domain grows only roughly in step with the ranks. */
#define WORK_TOLERANCE 0.1

const char *const fmb_decomposition_axes[] = {"split",   "transport", "overlap",
                                              "patches", "placement", NULL};

static bool has_value(const char *name, const char *axis, const char *wanted) {
  char *value = fmb_name_value(name, axis);
  const bool has = value && (!wanted || strcmp(value, wanted) == 0);
  free(value);
  return has;
}

/* 0 unless the name holds one count of ranks. */
static int ranks_of(const fmb_stored_case *c) {
  char *text = fmb_name_value(c->name, "ranks"), *end = NULL;
  const long ranks = text ? strtol(text, &end, 10) : 0;
  const bool is_count = ranks >= 1 && ranks <= INT_MAX && !*end;
  free(text);
  return is_count ? (int)ranks : 0;
}

bool fmb_is_case(const fmb_stored_case *c) {
  return ranks_of(c) && has_value(c->name, "backend", NULL) && has_value(c->name, "impl", NULL);
}

bool fmb_can_win(const fmb_stored_case *c) {
  return c->verdict == FMV_PASS && c->seconds > 0 && !c->shares_gpu;
}

bool fmb_is_tie(const fmb_stored_case *winner, const fmb_stored_case *other) {
  const fmb_test test = fmb_test_change(winner->repetitions, other->repetitions, fmb_risks_for(1));
  const double least = test.has_interval ? LEAST_DIFFERENCE : LEAST_UNREPEATED_DIFFERENCE;
  const double lead = fmin(test.change, other->seconds / winner->seconds - 1);
  return lead <= least || test.p >= FMB_ALPHA;
}

/* One rank sends no message, so cases that differ only in the transport are the same there. */
static bool repeats_an_entrant(const fmb_contest *contest, const fmb_stored_case *c) {
  if (contest->ranks > 1 || !fmb_can_win(c)) return false;
  char *own = fmb_name_without(c->name, "transport");
  bool repeats = false;
  for (int k = 0; !repeats && k < contest->count; k++) {
    char *other = fmb_name_without(contest->cases[k]->name, "transport");
    repeats = fmb_can_win(contest->cases[k]) && strcmp(own, other) == 0;
    free(other);
  }
  free(own);
  return repeats;
}

/* Finds or adds it. `positions` has those of the problems, by name. It takes the name. */
static fmb_problem *problem_named(fmb_sweep *sweep, json_t *positions, char *name) {
  const json_t *position = sweep->count ? json_object_get(positions, name) : NULL;
  if (position) {
    free(name);
    return &sweep->problems[json_integer_value(position)];
  }
  json_object_set_new_nocheck(positions, name, json_integer(sweep->count));
  fmb_problem *problem = FMB_GROW(sweep->problems, sweep->count);
  problem->name = name;
  return problem;
}

static void add_case(fmb_problem *problem, const fmb_stored_case *c) {
  const int ranks = ranks_of(c);
  int k = 0;
  while (k < problem->count && problem->contests[k].ranks != ranks) k++;
  if (k == problem->count) FMB_GROW(problem->contests, problem->count)->ranks = ranks;
  fmb_contest *contest = &problem->contests[k];
  problem->cases++;
  if (repeats_an_entrant(contest, c)) return;
  *FMB_GROW(contest->cases, contest->count) = c; /* NOLINT(bugprone-sizeof-expression) */
  contest->entrants += fmb_can_win(c);
}

static int by_ranks(const void *a, const void *b) {
  return ((const fmb_contest *)a)->ranks - ((const fmb_contest *)b)->ranks;
}

/* Those that can win come first, then the others that have a time, and then the rest. */
static int class_of(const fmb_stored_case *c) {
  if (fmb_can_win(c)) return 0;
  return c->seconds > 0 ? 1 : 2;
}

static int by_standing(const void *a, const void *b) {
  const fmb_stored_case *left = *(const fmb_stored_case *const *)a,
                        *right = *(const fmb_stored_case *const *)b;
  if (class_of(left) != class_of(right)) return class_of(left) - class_of(right);
  if (left->seconds != right->seconds) return left->seconds < right->seconds ? -1 : 1;
  return (left > right) - (left < right);
}

/* The speed of a rank, against that in the baseline. That says nothing of a kernel whose work is
 * not what the scaling implies, as where a ghost exchange grows with the number of cuts. */
static double efficiency_of(const fmb_problem *problem, const fmb_contest *contest) {
  const fmb_stored_case *base = *problem->baseline->cases, *winner = *contest->cases;
  if (base->useful_bytes <= 0) return 0;
  const double more_ranks = (double)contest->ranks / problem->baseline->ranks;
  const double more_work = winner->useful_bytes / base->useful_bytes;
  const bool is_comparable =
      problem->is_weak ? fabs(more_work / more_ranks - 1) <= WORK_TOLERANCE : more_work == 1;
  return is_comparable ? fmb_stored_speed(winner) / fmb_stored_speed(base) / more_ranks : 0;
}

static void judge_problem(fmb_problem *problem) {
  problem->is_weak =
      has_value(problem->name, "scaling", NULL) && !has_value(problem->name, "scaling", "strong");
  qsort(problem->contests, (size_t)problem->count, sizeof *problem->contests, by_ranks);
  for (fmb_contest *c = problem->contests; c < problem->contests + problem->count; c++) {
    qsort(c->cases, (size_t)c->count, sizeof(void *), by_standing);
    if (!c->entrants) continue;
    if (problem->baseline)
      c->efficiency = efficiency_of(problem, c);
    else
      problem->baseline = c;
  }
}

static void judge(fmb_sweep *sweep) {
  for (int k = 0; k < sweep->count; k++) judge_problem(&sweep->problems[k]);
}

/* Under scaling=weak, each split grows the domain along other axes, and so is another problem. */
static char *without_decomposition(const char *name) {
  const bool keeps_split = has_value(name, "scaling", "weak");
  char *rest = fmb_name_without(name, "ranks");
  for (const char *const *axis = fmb_decomposition_axes; *axis; axis++) {
    if (keeps_split && strcmp(*axis, "split") == 0) continue;
    char *shorter = fmb_name_without(rest, *axis);
    free(rest);
    rest = shorter;
  }
  return rest;
}

fmb_sweep fmb_sweep_of_axis(const fmb_stored *stored, const char *axis) {
  fmb_sweep sweep = {0};
  json_t *positions = fmb_must(json_object());
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    if (has_value(c->name, axis, NULL) && fmb_is_case(c))
      add_case(problem_named(&sweep, positions, fmb_name_without(c->name, axis)), c);
  json_decref(positions);
  judge(&sweep);
  return sweep;
}

fmb_sweep fmb_sweep_of_decompositions(const fmb_stored *stored) {
  fmb_sweep sweep = {0};
  json_t *positions = fmb_must(json_object());
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    if (has_value(c->name, "transport", NULL) && fmb_is_case(c))
      add_case(problem_named(&sweep, positions, without_decomposition(c->name)), c);
  json_decref(positions);
  judge(&sweep);
  return sweep;
}

void fmb_sweep_clear(fmb_sweep *sweep) {
  for (fmb_problem *p = sweep->problems; p < sweep->problems + sweep->count; p++) {
    for (int k = 0; k < p->count; k++) free(p->contests[k].cases);
    free(p->contests);
    free(p->name);
  }
  free(sweep->problems);
}
