/* A point is one pass over the cases, at one commit. A run that brings other cases, as a shard or
 * another suite does, joins the point of its night. One that repeats an earlier run starts the next
 * point, unless both are processes of one `bench --runs`. */
#include "compare/points.h"

#include "describe/values.h"

#include <ctype.h>
#include <string.h>

enum {
  MOST_OPEN_POINTS = 8, /* pipelines of several commits may run at once */
  CEILING_CASES = 2
};

typedef struct fmb_placed {
  const char *path, *label;
  time_t time;
  int point;
  const json_t *context; /* which the series keeps */
  int *tracks, count;    /* its own cases, sorted; dropped once no run can join its point */
} placed;

/* ISO 8601, with or without its zone; 0 for anything else. */
static time_t time_in(const char *text, bool has_clock, char *day) {
  struct tm parts = {0}, zone = {0};
  const char *at = strptime(text, "%Y-%m-%d", &parts);
  if (!at) return 0;
  strftime(day, FMB_DAY_BYTES, "%Y-%m-%d", &parts);
  if (has_clock && *at && (at = strptime(at + 1, "%H:%M:%S", &parts)))
    strptime(at + strspn(at, ".0123456789"), "%z", &zone);
  return timegm(&parts) - zone.tm_gmtoff;
}

static bool starts_with_day(const char *text) {
  for (const char *shape = "0000-00-00"; *shape; shape++, text++)
    if (*shape == '0' ? !isdigit((unsigned char)*text) : *text != *shape) return false;
  return true;
}

time_t fmb_run_time(const char *date, const char *path, char day[static FMB_DAY_BYTES]) {
  *day = '\0';
  time_t time = time_in(date, true, day);
  for (size_t at = strlen(path); !time && at--;)
    if (starts_with_day(path + at)) time = time_in(path + at, false, day);
  return time;
}

static const char *commit_of(const fmb_stored *run) {
  const char *commit = fmb_text_of(run->context, "commit");
  return strcmp(commit, "unknown") == 0 ? "" : commit;
}

static int ascending(const void *left, const void *right) {
  return *(const int *)left - *(const int *)right;
}

/* Every shard and suite starts with the ceiling's cases, so those do not tell runs apart. */
static void take_own_cases(placed *p, const fmb_stored *run, const int *tracks) {
  int first = 0;
  while (first < CEILING_CASES && first + 1 < run->count && run->cases[first].ceiling > 0 &&
         fmb_name_is(run->cases[first].name, "stream.copy/"))
    first++;
  p->count = run->count - first;
  p->tracks = fmb_must(calloc((size_t)p->count + 1, sizeof *p->tracks));
  memcpy(p->tracks, tracks + first, (size_t)p->count * sizeof *p->tracks);
  qsort(p->tracks, (size_t)p->count, sizeof *p->tracks, ascending);
}

/* It has the selection of a verification, but cases of its own. */
static bool is_self_test(const placed *p) {
  return fmb_number_of(json_object_get(p->context, "options"), "self-test") != 0;
}

/* Whether two runs are the same shard of one selection, or else share at least half of all their
 * cases. Without dates, one case is enough. */
static bool repeats(const placed *a, const placed *b) {
  const char *selection = fmb_text_of(a->context, "selection");
  if (is_self_test(a) != is_self_test(b)) return false;
  if (*selection && strcmp(selection, fmb_text_of(b->context, "selection")) == 0)
    return !fmb_fact_differs(a->context, b->context, "shard");
  int shared = 0;
  for (int i = 0, j = 0; i < a->count && j < b->count;) {
    const int order = a->tracks[i] - b->tracks[j];
    shared += order == 0;
    i += order <= 0;
    j += order >= 0;
  }
  return a->time ? 2 * shared >= a->count + b->count - shared : shared > 0;
}

static bool is_named_as_process(const char *name) {
  int length = 0;
  sscanf(name, "run-%*[0-9].json%n", &length);
  return length > 0;
}

/* `bench --runs` writes run-001.json and so on into one folder. */
static bool are_siblings(const placed *a, const placed *b) {
  const char *first = fmk_base_name(a->path), *second = fmk_base_name(b->path);
  const size_t folder = (size_t)(first - a->path);
  return is_named_as_process(first) && is_named_as_process(second) &&
         folder == (size_t)(second - b->path) && strncmp(a->path, b->path, folder) == 0;
}

static bool joins(const fmb_placer *placer, const fmb_series *series, int point, const placed *new,
                  const fmb_stored *run) {
  const fmb_point *p = &series->points[point];
  if (!p->time != !new->time) return false;
  if (*p->commit && p->time == new->time) return true; /* nothing says which came first */
  bool is_near = false, is_repeat = false;
  for (int k = placer->count - 1; k >= 0 && placer->runs[k].tracks; k--) {
    const placed *old = &placer->runs[k];
    if (old->point != point) continue;
    const time_t pause = new->time - old->time;
    if (run->is_ours && pause < FMB_LONGEST_NIGHT && are_siblings(old, new)) return true;
    is_near |= pause < FMB_LONGEST_PAUSE;
    is_repeat = is_repeat || repeats(old, new);
  }
  return is_near && !is_repeat && new->time - p->time < FMB_LONGEST_NIGHT;
}

/* Only the latest point of the run's commit can take it. -1 if that does not. */
static int point_to_join(const fmb_placer *placer, const fmb_series *series, const placed *new,
                         const fmb_stored *run) {
  const int open_points = new->time ? MOST_OPEN_POINTS : 1;
  for (int point = series->count - 1; point >= 0 && point >= series->count - open_points; point--)
    if (strcmp(series->points[point].commit, commit_of(run)) == 0)
      return joins(placer, series, point, new, run) ? point : -1;
  return -1;
}

static void forget_closed_points(fmb_placer *placer, int first_open) {
  int k = placer->count;
  while (k > 0 && placer->runs[k - 1].tracks) k--;
  for (; k < placer->count && placer->runs[k].point < first_open; k++) {
    free(placer->runs[k].tracks);
    placer->runs[k].tracks = NULL;
  }
}

int fmb_placer_place(fmb_placer *placer, fmb_series *series, const fmb_stored *run,
                     const int *tracks) {
  fmb_point point = {.context = run->context};
  point.time = fmb_run_time(fmb_text_of(run->context, "date"), run->path, point.date);
  placed new = {
      .path = run->path, .label = run->label, .time = point.time, .context = run->context};
  take_own_cases(&new, run, tracks);
  new.point = point_to_join(placer, series, &new, run);
  if (new.point < 0) {
    new.point = series->count;
    point.commit = fmb_format("%s", commit_of(run));
    *FMB_GROW(series->points, series->count) = point;
    forget_closed_points(placer, series->count - MOST_OPEN_POINTS);
  }
  *FMB_GROW(placer->runs, placer->count) = new;
  return new.point;
}

/* From the best name for a point to the last resort. */
enum { BY_COMMIT, BY_DAY, BY_MINUTE, BY_FILE, NAMINGS };

static char *name_by(int naming, const fmb_point *point, const placed *first_run) {
  char minute[32] = "";
  struct tm parts;
  if (point->time && gmtime_r(&point->time, &parts))
    strftime(minute, sizeof minute, "%Y-%m-%d %H:%M UTC", &parts);
  const char *names[NAMINGS] = {point->commit, point->date, minute, first_run->label};
  return fmb_format("%s", names[naming]);
}

/* Gives each point that lacks a label this name, unless another such point has it too. */
static void give_labels(int naming, fmb_series *series, const placed *const *first_runs) {
  json_t *is_shared = fmb_must(json_object());
  char **names = fmb_must(calloc((size_t)series->count + 1, sizeof *names));
  for (int p = 0; p < series->count; p++) {
    if (series->points[p].label) continue;
    names[p] = name_by(naming, &series->points[p], first_runs[p]);
    json_object_set_new_nocheck(is_shared, names[p],
                                json_boolean(json_object_get(is_shared, names[p])));
  }
  for (int p = 0; p < series->count; p++) {
    if (!names[p]) continue;
    if (naming == BY_FILE || (*names[p] && json_is_false(json_object_get(is_shared, names[p]))))
      series->points[p].label = names[p];
    else
      free(names[p]);
  }
  free(names);
  json_decref(is_shared);
}

void fmb_placer_finish(fmb_placer *placer, fmb_series *series) {
  const placed **first_runs = fmb_must(calloc((size_t)series->count + 1, sizeof(placed *)));
  for (int k = placer->count - 1; k >= 0; k--) first_runs[placer->runs[k].point] = &placer->runs[k];
  for (int naming = 0; naming < NAMINGS; naming++) give_labels(naming, series, first_runs);
  free(first_runs);
  for (int k = 0; k < placer->count; k++) free(placer->runs[k].tracks);
  free(placer->runs);
}
