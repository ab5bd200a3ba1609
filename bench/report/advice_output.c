/* The best choices, laid out for a terminal and for the page. */
#include "report/advice.h"

#include "report/page.h"
#include "results/text.h"

#include <string.h>

#define HEADING "The best decomposition at each rank count"

static void print_lines(FILE *out, const char *indent, const fmb_texts *lines) {
  for (int k = 0; k < lines->count; k++) {
    fputs(indent, out);
    fmb_write_plain(out, lines->at[k]);
    fputc('\n', out);
  }
}

static void print_table(FILE *out, const fmb_advice_table *table) {
  const fmb_texts *cells = &table->cells;
  size_t *widths = fmb_must(calloc((size_t)table->columns, sizeof *widths));
  for (int k = 0; k < cells->count; k++) {
    const size_t length = strlen(cells->at[k]);
    if (length > widths[k % table->columns]) widths[k % table->columns] = length;
  }
  fputc('\n', out);
  fmb_write_plain(out, table->title);
  fputc('\n', out);
  for (int k = 0; k < cells->count; k++) {
    const int column = k % table->columns;
    const bool is_last = column == table->columns - 1;
    const int padding = is_last ? 0 : (int)(widths[column] - strlen(cells->at[k]));
    fprintf(out, "  %*s", padding, "");
    fmb_write_plain(out, cells->at[k]);
    if (is_last) fputc('\n', out);
  }
  print_lines(out, "  ", &table->notes);
  free(widths);
}

bool fmb_advice_print(const fmb_stored *stored, FILE *out) {
  fmb_advice advice = fmb_advice_of(stored);
  const bool has_any = advice.count || advice.layouts.count;
  if (advice.count) {
    fputs("\n" HEADING "\n", out);
    print_lines(out, "", &advice.notes);
    for (int k = 0; k < advice.count; k++) print_table(out, &advice.tables[k]);
    fputc('\n', out);
  }
  print_lines(out, "", &advice.layouts);
  fmb_advice_clear(&advice);
  return has_any;
}

static void write_list(FILE *out, const fmb_texts *lines) {
  for (int k = 0; k < lines->count; k++) {
    fputs(k ? "<li>" : "<ul class=remarks><li>", out);
    fmb_write_escaped(out, lines->at[k]);
  }
  if (lines->count) fputs("</ul>\n", out);
}

static void write_table(FILE *out, const fmb_advice_table *table) {
  fputs("<figure><figcaption>", out);
  fmb_write_escaped(out, table->title);
  fputs("</figcaption>\n<table class=best>", out);
  for (int k = 0; k < table->cells.count; k++) {
    const int column = k % table->columns;
    if (column == 0) fputs("\n<tr>", out);
    fprintf(out, "<%s%s>", k < table->columns ? "th" : "td",
            column < table->columns - 1 ? " class=n" : "");
    fmb_write_escaped(out, table->cells.at[k]);
  }
  fputs("\n</table>", out);
  write_list(out, &table->notes);
  fputs("</figure>\n", out);
}

void fmb_page_advice(fmb_page *page, const fmb_stored *stored) {
  fmb_advice advice = fmb_advice_of(stored);
  if (advice.count) fputs("<h3>" HEADING "</h3>\n", page->out);
  write_list(page->out, &advice.notes);
  for (int k = 0; k < advice.count; k++) write_table(page->out, &advice.tables[k]);
  if (advice.layouts.count) fputs("<h3>The best layouts</h3>\n", page->out);
  write_list(page->out, &advice.layouts);
  fmb_advice_clear(&advice);
}
