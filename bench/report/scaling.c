/* Speed against ranks: for each problem, a curve through its best decompositions. */
#include "report/sections.h"

#include "report/sweep.h"

#include <string.h>

static double ranks_of(const fmb_stored_case *c) {
  return fmb_name_count(c->name, "ranks");
}

static void draw(fmb_page *page, const fmb_group *curves, int count) {
  fmb_naming naming = FMB_NAMING_OF(curves, count, key);
  char *data;
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length));
  for (const fmb_group *curve = curves; curve < curves + count; curve++) {
    fputs(curve > curves ? "\n\nranks " : "ranks ", out);
    fmb_plot_label(out,
                   count > 1 ? fmb_naming_label(&naming, curve->key) : "the best decomposition");
    for (int k = 0; k < curve->count; k++)
      fprintf(out, "\n%.0f %.6g", ranks_of(curve->cases[k]),
              fmb_stored_speed(curve->cases[k]) / 1e9);
    fputc('\n', out);
  }
  fclose(out);
  const fmb_stored_case *first = *curves->cases;
  char *variables = fmb_format("curves = %d\nideal = %.6e", count,
                               fmb_stored_speed(first) / 1e9 / ranks_of(first));
  fmb_page_figure(page, &naming);
  fmb_page_plot(page, "scaling.gp", variables, data);
  fputs("</figure>\n", page->out);
  free(variables);
  fmb_naming_clear(&naming);
  free(data);
}

/* Curves share a plot if they are of one kernel and back end, with which a name starts. */
static bool go_together(const fmb_group *a, const fmb_group *b) {
  const char *rest = strstr(a->key, "/impl:");
  return rest && strncmp(a->key, b->key, (size_t)(rest - a->key) + 1) == 0;
}

static void add_curve(fmb_groups *curves, const fmb_problem *problem) {
  for (const fmb_contest *c = problem->contests; c < problem->contests + problem->count; c++)
    if (c == problem->baseline || c->efficiency > 0)
      fmb_groups_add(curves, fmb_format("%s", problem->name), *c->cases);
}

void fmb_page_scaling(fmb_page *page, const fmb_stored *stored) {
  fmb_sweep sweep = fmb_sweep_of_decompositions(stored);
  for (int is_weak = 0; is_weak < 2; is_weak++) {
    fmb_groups curves = {0};
    for (int k = 0; k < sweep.count; k++)
      if (sweep.problems[k].is_weak == is_weak) add_curve(&curves, &sweep.problems[k]);
    fmb_page_curves(
        page, &curves,
        (fmb_curves){is_weak ? "Weak scaling" : "Strong scaling", 2, go_together, draw});
    fmb_groups_clear(&curves);
  }
  fmb_sweep_clear(&sweep);
}
