/* One machine's times over its commits, for the cases that stepped most. */
#include "report/page.h"

#include "results/text.h"
#include "results/units.h"

#include <math.h>

enum { MOST_CURVES = 7, MOST_LABELS = 30, MOST_ROWS = 500 };

static int largest_first(const void *left, const void *right) {
  const fmb_step *a = left, *b = right;
  const double gap =
      fabs(log(b->seconds[1] / b->seconds[0])) - fabs(log(a->seconds[1] / a->seconds[0]));
  return (gap > 0) - (gap < 0);
}

/* Without steps, the latest commit's first cases stand in. */
static int choose_curves(const fmb_series *series, const fmb_step *steps, int count,
                         fmb_group *curves) {
  const fmb_side *last = &series->points[series->count - 1].side;
  int chosen = 0;
  for (int k = 0; k < (count ? count : last->count) && chosen < MOST_CURVES; k++) {
    const char *name = count ? steps[k].name : last->cases[k].name;
    bool is_new = count || last->cases[k].verdict == FMV_PASS;
    for (int other = 0; other < chosen; other++) is_new &= curves[other].key != name;
    if (is_new) curves[chosen++] = (fmb_group){.key = (char *)name};
  }
  return chosen;
}

/* Each curve is relative to its first time. */
static void draw(fmb_page *page, const fmb_series *series, const fmb_group *curves, int count) {
  double first[MOST_CURVES] = {0};
  char *data;
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length));
  fputs("commit ", out);
  for (int k = 0; k < count; k++) {
    char *label = fmb_name_parts(curves, count, curves[k].key, count == 1);
    fmb_plot_label(out, label);
    free(label);
  }
  for (int p = 0; p < series->count; p++) {
    char *label =
        fmb_format("%.12s", p % (series->count / MOST_LABELS + 1) ? " " : series->points[p].label);
    fputc('\n', out);
    fmb_plot_label(out, label);
    free(label);
    for (int k = 0; k < count; k++) {
      const fmb_timing *timing = fmb_side_find(&series->points[p].side, curves[k].key);
      const double seconds =
          timing && timing->verdict != FMV_FAIL ? fmb_sample_value(timing->runs) : 0;
      if (first[k] == 0) first[k] = seconds;
      fprintf(out, "%.4g ", seconds > 0 ? 100 * (seconds / first[k] - 1) : NAN);
    }
  }
  fputc('\n', out);
  fclose(out);
  char *variables = fmb_format("curves = %d\npoints = %d", count, series->count);
  fmb_page_plot(page, "history.gp", variables, data);
  free(variables);
  free(data);
}

void fmb_page_history(fmb_page *page, const fmb_series *series) {
  if (series->count < 3) return;
  FILE *out = page->out;
  int count;
  fmb_step *steps = fmb_series_steps(series, page->criteria->threshold, &count);
  fmb_group curves[MOST_CURVES];
  if (count) qsort(steps, (size_t)count, sizeof *steps, largest_first);
  const int chosen = choose_curves(series, steps, count, curves);
  fputs("<h2>History of ", out);
  fmb_write_escaped(out, series->machine);
  fprintf(out, "</h2>\n<figure><p>%d step(s) in %d commits.</p>\n", count, series->count);
  if (chosen) draw(page, series, curves, chosen);
  if (count)
    fprintf(out,
            "<details%s><summary>Steps</summary><table><tr><th>Case<th>At<th class=n>From<th "
            "class=n>To<th class=n>Change<th>\n",
            count <= 20 ? " open" : "");
  for (int k = 0; k < count && k < MOST_ROWS; k++) {
    const fmb_step *s = &steps[k];
    const char *also = fmb_step_also(series, s);
    fputs("<tr><td class=case>", out);
    fmb_page_name(page, s->name);
    fputs("<td class=n><code>", out);
    fmb_write_escaped(out, series->points[s->after].label);
    fprintf(out, "</code><td class=n>%s<td class=n>%s<td class=n>%+.1f%%<td class=note>%s%s\n",
            fmb_time_text(s->seconds[0]).text, fmb_time_text(s->seconds[1]).text,
            100 * (s->seconds[1] / s->seconds[0] - 1), also ? "new " : "",
            also                 ? also
            : s->runs_after == 1 ? "one run only"
                                 : "");
  }
  fputs(count ? "</table></details></figure>\n" : "</figure>\n", out);
  free(steps);
}
