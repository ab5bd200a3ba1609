/* Bars for each set of cases that differ only in how the work is cut up and exchanged. Beside a
 * case's own time stands that of a run without overlap, split into its phases. */
#include "report/page.h"

#include "alloc.h"
#include "report/sweep.h"
#include "results/file.h"
#include "results/units.h"

enum { MOST_BARS = 40 };

static void write_row(FILE *out, const fmb_stored_case *c, const char *label,
                      const fmb_stored_case *winner) {
  fputs("<tr><td class=case>", out);
  fmb_write_escaped(out, label);
  fprintf(out, "<td class=n>%s<td class=n>%.1f%%<td class=n>", fmb_time_text(c->seconds).text,
          100 * c->spread);
  if (fmb_can_win(c)) fprintf(out, "%.2f", c->seconds / winner->seconds);
  for (int phase = 0; phase < FMB_PHASES; phase++)
    fprintf(out, "<td class=n>%s", c->phase[phase] > 0 ? fmb_time_text(c->phase[phase]).text : "");
  fprintf(out, "<td class=note>%s\n", c->shares_gpu ? "ranks share a GPU" : "");
}

static void draw(fmb_page *page, const fmb_group *group) {
  fmb_group *each = fmb_must(calloc((size_t)group->count, sizeof *each));
  for (int k = 0; k < group->count; k++) each[k].key = (char *)group->cases[k]->name;
  char *data, *rows, *title = fmb_name_parts(each, group->count, each->key, true);
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length)),
       *table = fmb_must(open_memstream(&rows, &length));
  fputs("# label, and in ms: time compute pack transfer wait\n", out);
  for (int k = 0; k < group->count; k++) {
    const fmb_stored_case *c = group->cases[k];
    char *label = fmb_name_parts(each, group->count, c->name, false);
    write_row(table, c, label, *group->cases);
    if (k < MOST_BARS) {
      fmb_plot_label(out, label);
      fprintf(out, "%.6g", c->seconds * 1e3);
      for (int phase = 0; phase < FMB_PHASES; phase++) fprintf(out, " %.6g", c->phase[phase] * 1e3);
      fputc('\n', out);
    }
    free(label);
  }
  fclose(out);
  fclose(table);
  char *variables = fmb_format("bars = %d", group->count < MOST_BARS ? group->count : MOST_BARS);
  fputs("<figure><figcaption>", page->out);
  fmb_page_name(page, title);
  fputs("</figcaption>\n", page->out);
  if (!fmb_can_win(group->cases[group->count - 1]))
    fputs(
        "<p class=note>Ranks share a GPU here and take turns on it, so their times say nothing of "
        "which choice suits a GPU for each.</p>\n",
        page->out);
  fmb_page_plot(page, "phases.gp", variables, data);
  fprintf(page->out,
          "<details><summary>Figures</summary>\n<table><tr><th>Case<th class=n>Time<th "
          "class=n>Spread<th class=n>Over the best<th class=n>Compute<th class=n>Pack<th "
          "class=n>Transfer<th class=n>Wait<th>\n%s</table></details></figure>\n",
          rows);
  free(variables);
  free(title);
  free(rows);
  free(data);
  free(each);
}

void fmb_page_decompositions(fmb_page *page, const fmb_stored *stored) {
  fmb_sweep sweep = fmb_sweep_of_decompositions(stored);
  int drawn = 0;
  for (const fmb_problem *p = sweep.problems; p < sweep.problems + sweep.count; p++)
    for (const fmb_contest *c = p->contests; c < p->contests + p->count; c++) {
      fmb_group timed = {.cases = c->cases};
      while (timed.count < c->count && c->cases[timed.count]->seconds > 0) timed.count++;
      const bool has_phases = timed.count && (*c->cases)->phase[FMB_TRANSFER] > 0;
      if (timed.count < 2 && !has_phases) continue;
      if (!drawn++)
        fputs("<h3>Decompositions and transports</h3>\n<p class=note>The phases are from runs of "
              "their own, in which nothing overlaps, as means over the ranks.</p>\n",
              page->out);
      draw(page, &timed);
    }
  fmb_sweep_clear(&sweep);
}
