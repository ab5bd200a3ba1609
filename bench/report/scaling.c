/* Speed against ranks: a curve for each set of cases that differ only in `ranks`. */
#include "report/page.h"

#include "alloc.h"
#include "results/file.h"
#include "results/units.h"

#include <string.h>

static double ranks_of(const fmb_stored_case *c) {
  char *text = fmb_name_value(c->name, "ranks");
  double ranks = text ? strtod(text, NULL) : 0;
  free(text);
  return ranks;
}

/* Useful bytes grow with the ranks if the scaling is weak, so one ratio of speeds serves both. */
static void write_rows(FILE *out, const fmb_group *curve, const char *label) {
  const fmb_stored_case *first = *curve->cases;
  for (int k = 0; k < curve->count; k++) {
    const fmb_stored_case *c = curve->cases[k];
    double gain = fmb_stored_speed(c) / fmb_stored_speed(first);
    fputs("<tr><td class=case>", out);
    fmb_write_escaped(out, k ? "" : label);
    fprintf(out, "<td class=n>%.0f<td class=n>%s<td class=n>%s", ranks_of(c),
            fmb_time_text(c->seconds).text, fmb_speed_text(fmb_stored_speed(c)).text);
    if (c->shares_gpu || first->shares_gpu)
      fputs("<td colspan=2 class='n note'>ranks share a GPU\n", out);
    else
      fprintf(out, "<td class=n>%.2f<td class=n>%.0f%%\n", gain,
              100 * gain * ranks_of(first) / ranks_of(c));
  }
}

static void draw(fmb_page *page, const fmb_group *curves, int count) {
  char *data, *rows, *title = fmb_name_parts(curves, count, curves->key, true);
  size_t length;
  bool shares_gpu = false;
  FILE *out = fmb_must(open_memstream(&data, &length)),
       *table = fmb_must(open_memstream(&rows, &length));
  for (const fmb_group *curve = curves; curve < curves + count; curve++) {
    char *label = fmb_name_parts(curves, count, curve->key, false);
    fmb_group_sort(curve, ranks_of);
    fputs(curve > curves ? "\n\nranks " : "ranks ", out);
    fmb_plot_label(out, *label ? label : "measured");
    for (int k = 0; k < curve->count; k++) {
      fprintf(out, "\n%.0f %.6g", ranks_of(curve->cases[k]),
              fmb_stored_speed(curve->cases[k]) / 1e9);
      shares_gpu |= curve->cases[k]->shares_gpu;
    }
    fputc('\n', out);
    write_rows(table, curve, label);
    free(label);
  }
  fclose(out);
  fclose(table);
  char *variables = fmb_format(
      "curves = %d\nideal = %.6e", count,
      shares_gpu ? 0 : fmb_stored_speed(*curves->cases) / 1e9 / ranks_of(*curves->cases));
  fputs("<figure><figcaption>", page->out);
  fmb_page_name(page, title);
  fputs(shares_gpu ? "</figcaption>\n<p class=note>Ranks share a GPU here, so this shows the cost "
                     "of exchanging, and no speed-up.</p>\n"
                   : "</figcaption>\n",
        page->out);
  fmb_page_plot(page, "scaling.gp", variables, data);
  fprintf(page->out,
          "<details><summary>Figures</summary>\n<table><tr><th>Curve<th class=n>Ranks<th "
          "class=n>Time<th class=n>GB/s<th class=n>Speed-up<th "
          "class=n>Efficiency\n%s</table></details></figure>\n",
          rows);
  free(variables);
  free(title);
  free(rows);
  free(data);
}

/* Curves share a plot if they are of one kernel and back end, with which a name starts. */
static bool go_together(const fmb_group *a, const fmb_group *b) {
  const char *rest = strstr(a->key, "/impl:");
  return rest && strncmp(a->key, b->key, (size_t)(rest - a->key) + 1) == 0;
}

void fmb_page_scaling(fmb_page *page, const fmb_stored *stored) {
  for (int is_weak = 0; is_weak < 2; is_weak++) {
    fmb_groups groups = {0};
    for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
      if (fmb_stored_speed(c) > 0 && ranks_of(c) >= 1 &&
          strstr(c->name, is_weak ? "/scaling:weak" : "/scaling:strong"))
        fmb_groups_add(&groups, fmb_name_without(c->name, "ranks"), c);
    fmb_page_curves(
        page, &groups,
        (fmb_curves){is_weak ? "Weak scaling" : "Strong scaling", 2, go_together, draw});
    fmb_groups_clear(&groups);
  }
}
