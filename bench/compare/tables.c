/* A comparison for people: on a terminal, and in a pull request. */
#include "compare/comparison.h"

#include "results/text.h"
#include "results/units.h"

#include <fieldmark/main.h>

#include <math.h>
#include <string.h>

/* A comment on a pull request has limited room. */
enum { MOST_MARKDOWN_ROWS = 100 };

const char *const fmb_cell_names[FMB_CELLS] = {"old", "new", "change", "interval", "by ceiling"};

char *fmb_comparison_summary(const fmb_comparison *comparison) {
  char *text;
  size_t length;
  FILE *out = fmb_must(open_memstream(&text, &length));
  for (fmb_ruling ruling = 0; ruling < FMB_RULINGS; ruling++)
    if (fmb_comparison_count(comparison, ruling))
      fprintf(out, "%d %s, ", fmb_comparison_count(comparison, ruling), fmb_ruling_names[ruling]);
  if (fmb_comparison_exit_code(comparison) == FM_EXIT_USAGE) fputs("nothing to compare, ", out);
  fprintf(out, "at a threshold of %g%%", 100 * comparison->threshold);
  fclose(out);
  return text;
}

fmb_cells fmb_judged_cells(const fmb_comparison *comparison, const fmb_judged *judged) {
  fmb_cells cells = {0};
  const size_t room = sizeof *cells.at;
  for (int k = 0; k < 2; k++)
    if (judged->seconds[k] > 0)
      snprintf(cells.at[k], room, "%s",
               fmb_metric_text(&comparison->criteria->metric, judged->seconds[k]).text);
  if (!fmb_judged_is_timed(judged)) return cells;
  snprintf(cells.at[FMB_CHANGE], room, "%s", fmb_change_text(judged->test.change).text);
  if (judged->test.has_interval)
    snprintf(cells.at[FMB_INTERVAL], room, "%.20s to %.20s", fmb_change_text(judged->test.low).text,
             fmb_change_text(judged->test.high).text);
  if (!isnan(judged->relative))
    snprintf(cells.at[FMB_RELATIVE], room, "%s", fmb_change_text(judged->relative).text);
  return cells;
}

int fmb_comparison_columns(const fmb_comparison *comparison) {
  for (int k = 0; comparison->differences.count && k < comparison->count; k++)
    if (!isnan(comparison->at[k].relative)) return FMB_CELLS;
  return FMB_RELATIVE;
}

static void write_lines(FILE *out, const fmb_texts *lines, void (*write)(FILE *, const char *),
                        const char *end) {
  for (int k = 0; k < lines->count; k++) {
    write(out, lines->at[k]);
    fputs(end, out);
  }
}

void fmb_write_comparison_table(FILE *out, const void *user) {
  static const int widths[FMB_CELLS] = {10, 10, 8, 18, 10};
  const fmb_comparison *c = user;
  const int columns = fmb_comparison_columns(c);
  write_lines(out, &c->differences, fmb_write_plain, "\n");
  fprintf(out, "%s%-12s", c->differences.count ? "\n" : "", "verdict");
  for (int k = 0; k < columns; k++) fprintf(out, " %*s", widths[k], fmb_cell_names[k]);
  fputs("  case\n", out);
  for (const fmb_judged *j = c->at; j < c->at + c->count; j++) {
    const fmb_cells cells = fmb_judged_cells(c, j);
    fprintf(out, "%-12s", fmb_ruling_names[j->ruling]);
    for (int k = 0; k < columns; k++) fprintf(out, " %*s", widths[k], cells.at[k]);
    fputs("  ", out);
    fmb_write_plain(out, j->name);
    if (j->note) {
      fputs(" [", out);
      fmb_write_plain(out, j->note);
    }
    fputs(j->note ? "]\n" : "\n", out);
  }
  write_lines(out, &c->notes, fmb_write_plain, "\n");
  char *summary = fmb_comparison_summary(c);
  fprintf(out, "%s\n", summary);
  free(summary);
}

static void write_rows(FILE *out, const fmb_comparison *c, int first, int end) {
  const int columns = fmb_comparison_columns(c);
  fputs("| verdict | case |", out);
  for (int k = 0; k < columns; k++) fprintf(out, " %s |", fmb_cell_names[k]);
  fputs(" note |\n|---|---|", out);
  for (int k = 0; k < columns; k++) fputs("--:|", out);
  fputs("---|\n", out);
  for (const fmb_judged *j = c->at + first;
       j < c->at + end && j < c->at + first + MOST_MARKDOWN_ROWS; j++) {
    const fmb_cells cells = fmb_judged_cells(c, j);
    fprintf(out, j->ruling <= FMB_SLOWER ? "| **%s** | " : "| %s | ", fmb_ruling_names[j->ruling]);
    fmb_write_markdown(out, j->name);
    for (int k = 0; k < columns; k++) fprintf(out, " | %s", cells.at[k]);
    fputs(" | ", out);
    fmb_write_markdown(out, j->note ? j->note : "");
    fputs(" |\n", out);
  }
  fprintf(out, end - first > MOST_MARKDOWN_ROWS ? "\nAnd %d more.\n\n" : "\n",
          end - first - MOST_MARKDOWN_ROWS);
}

void fmb_write_comparison_markdown(FILE *out, const void *user) {
  const fmb_comparison *c = user;
  const int same = fmb_comparison_count(c, FMB_SAME);
  char *summary = fmb_comparison_summary(c);
  fprintf(out, "### fieldmark: %s\n\n", summary);
  free(summary);
  write_lines(out, &c->differences, fmb_write_markdown, "\n\n");
  if (same < c->count) write_rows(out, c, 0, c->count - same);
  if (same) {
    fprintf(out, "<details><summary>%d the same</summary>\n\n", same);
    write_rows(out, c, c->count - same, c->count);
    fputs("</details>\n\n", out);
  }
  write_lines(out, &c->notes, fmb_write_markdown, "\n\n");
}
