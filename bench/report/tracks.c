/* The plot of a history. Its points are evenly spaced, so that a burst of commits can be read. */
#include "report/sections.h"

#include <math.h>

enum { MOST_TICS = 9, MOST_COMMIT_CHARACTERS = 12 };

/* Past this factor the axis is logarithmic. */
#define WIDEST_LINEAR 3.0

/* Tics are counted back from the latest point, which so always has one. */
static void write_tics(FILE *out, const fmb_series *series) {
  const int stride = (series->count + MOST_TICS - 1) / MOST_TICS;
  fputs("# point, and the two lines of its tic\n", out);
  for (int p = (series->count - 1) % stride; p < series->count; p += stride) {
    const fmb_point *point = &series->points[p];
    const char *name = *point->commit || *point->date ? point->commit : point->label;
    char *cut = fmb_format("%.*s", MOST_COMMIT_CHARACTERS, name);
    fprintf(out, "%d ", p);
    fmb_plot_label(out, *point->date ? point->date : cut);
    fmb_plot_label(out, *point->date ? cut : " ");
    fputc('\n', out);
    free(cut);
  }
}

double fmb_track_first_value(const fmb_track *track, const fmb_metric *metric) {
  for (const fmb_reading *r = track->at; r < track->at + track->count; r++)
    if (r->cost > 0 && fmb_metric_value(metric, r->cost) > 0)
      return fmb_metric_value(metric, r->cost);
  return 0;
}

typedef struct extent {
  double widest; /* the largest factor from a first value, either way */
  bool has_failures;
} extent;

/* A failure breaks the line, and is marked at the level of the last value. */
static void write_track(FILE *out, const fmb_track *track, const fmb_metric *metric, extent *seen) {
  const double first = fmb_track_first_value(track, metric);
  double ratio = 1;
  for (const fmb_reading *r = track->at; r < track->at + track->count; r++) {
    const bool has_failed = r->verdict == FMV_FAIL;
    if (r->cost > 0) ratio = fmb_metric_value(metric, r->cost) / first;
    fprintf(out, "\n%d %.6g %.6g", r->point, r->cost > 0 ? ratio : NAN, has_failed ? ratio : NAN);
    if (ratio > 0) seen->widest = fmax(seen->widest, fmax(ratio, 1 / ratio));
    seen->has_failures |= has_failed;
  }
}

void fmb_page_tracks(fmb_page *page, const fmb_series *series, const fmb_track *const *tracks,
                     int count, const fmb_naming *naming) {
  const fmb_metric *metric = &page->criteria->metric;
  extent seen = {0};
  char *data;
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length));
  write_tics(out, series);
  for (int k = 0; k < count; k++) {
    fputs("\n\npoint ", out);
    fmb_plot_label(out, fmb_naming_short(naming, tracks[k]->name));
    fputs("failed", out);
    write_track(out, tracks[k], metric, &seen);
    fputc('\n', out);
  }
  fclose(out);
  const char *const quantities[] = {
      [FMB_REAL_TIME] = "time", [FMB_CPU_TIME] = "CPU time", [FMB_COUNTER] = "the counter"};
  char *variables = fmb_format(
      "curves = %d\npoints = %d\nquantity = '%s'\nis_wide = %d\nhas_failures = %d", count,
      series->count, quantities[metric->kind], seen.widest > WIDEST_LINEAR, seen.has_failures);
  fputs("<div class=timeline>", page->out);
  fmb_page_plot(page, "history.gp", variables, data);
  fputs("</div>\n", page->out);
  free(variables);
  free(data);
}
