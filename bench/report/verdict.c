/* What the page opens with: what failed, what regressed, and how near the ceiling the rest is. */
#include "report/page.h"

#include "results/file.h"
#include "results/units.h"

#include <string.h>

enum { MOST_LISTED = 20 };

static bool is_bound_by_memory(const char *name) {
  return !fmb_name_is(name, "machine.") && !fmb_name_is(name, "view.upload/") &&
         !fmb_name_is(name, "view.download/");
}

/* Baselines and cases that fit in the cache say nothing of how well the kernels are tuned. */
static void write_nearness(fmb_page *page, const fmb_stored *stored) {
  double *shares = fmb_must(calloc((size_t)stored->count, sizeof *shares));
  const fmb_stored_case *worst = NULL;
  int count = 0;
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++) {
    if (fmb_stored_share(c) == 0 || c->fits_in_cache || !strstr(c->name, "/impl:tuned") ||
        !is_bound_by_memory(c->name))
      continue;
    shares[count++] = fmb_stored_share(c);
    if (!worst || fmb_stored_share(c) < fmb_stored_share(worst)) worst = c;
  }
  if (worst && count > 1) {
    fprintf(page->out,
            " The %d tuned cases beyond the cache reach a median of <b>%.0f%%</b> of it. The "
            "lowest, at %.0f%%, is <span class=case>",
            count, 100 * fmb_median(shares, count), 100 * fmb_stored_share(worst));
    fmb_page_name(page, worst->name);
    fputs("</span>.", page->out);
  }
  free(shares);
}

static void write_ceilings(FILE *out, const fmb_stored *stored) {
  static const char *const backends[] = {"/backend:cuda", "/backend:host"};
  for (int b = 0; b < 2; b++) {
    double ceiling = 0;
    for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
      if (strstr(c->name, backends[b]) && c->ceiling > ceiling) ceiling = c->ceiling;
    if (ceiling > 0)
      fprintf(out, " The ceiling on %s is <b>%s GB/s</b>.", strchr(backends[b], ':') + 1,
              fmb_speed_text(ceiling).text);
  }
}

void fmb_page_verdict(fmb_page *page, const fmb_stored *stored) {
  FILE *out = page->out;
  const fmb_tally tally = fmb_tally_of(stored);
  const int *counts = tally.cases;
  fprintf(out, "<div class=\"%s\"><code>", fmb_tally_class(tally));
  fmb_write_escaped(out, stored->label);
  fprintf(out, "</code>: %d cases %s, <b>%d failed</b>, %d skipped.", counts[FMV_PASS],
          stored->is_timed ? "verified and timed" : "verified", counts[FMV_FAIL], counts[FMV_SKIP]);
  write_ceilings(out, stored);
  write_nearness(page, stored);
  fmb_page_findings(page, stored);
  fputs("</div>\n", out);
}

static void write_changes(fmb_page *page, const fmb_comparison *c) {
  fputs("<details><summary>All changes</summary><table><tr><th>Verdict<th>Case", page->out);
  for (int k = 0; k < fmb_comparison_columns(c); k++)
    fprintf(page->out, "<th class=n>%s", fmb_cell_names[k]);
  for (int j = 0; j < c->count && c->at[j].ruling != FMB_SAME; j++) {
    const fmb_cells cells = fmb_judged_cells(c, &c->at[j]);
    fprintf(page->out, "\n<tr><td>%s<td class=case>", fmb_ruling_names[c->at[j].ruling]);
    fmb_page_name(page, c->at[j].name);
    for (int k = 0; k < fmb_comparison_columns(c); k++)
      fprintf(page->out, "<td class=n>%s", cells.at[k]);
  }
  fputs("</table></details>", page->out);
}

void fmb_page_regressions(fmb_page *page, const fmb_side *old, const fmb_side *new,
                          const char *title) {
  FILE *out = page->out;
  fmb_comparison c = fmb_compare(old, new, page->criteria);
  int timed = 0, slower = fmb_comparison_count(&c, FMB_SLOWER), listed = 0;
  for (int k = 0; k < c.count; k++) timed += fmb_judged_is_timed(&c.at[k]);
  /* Runs of different suites are no comparison. */
  if (2 * timed > fmb_comparison_count(&c, FMB_MISSING)) {
    char *summary = fmb_comparison_summary(&c);
    fmb_comparison_sort(&c);
    const fmb_ruling worst = c.at->ruling;
    fprintf(out, "<div class=\"verdict%s\">",
            worst <= FMB_SLOWER         ? " failed"
            : worst == FMB_INCONCLUSIVE ? " open"
                                        : "");
    fmb_write_escaped(out, title);
    fprintf(out, ": <b>%s</b>.", summary);
    for (int k = 0; k < c.differences.count; k++) {
      fputc(' ', out);
      fmb_write_escaped(out, c.differences.at[k]);
    }
    for (const fmb_judged *j = c.at; j < c.at + c.count && listed < MOST_LISTED; j++) {
      if (j->ruling != FMB_SLOWER) continue;
      fprintf(out, "%s<li>Slower, %s: <span class=case>", listed++ ? "" : "<ul>",
              fmb_judged_cells(&c, j).at[FMB_CHANGE]);
      fmb_page_name(page, j->name);
      fputs("</span>", out);
    }
    fputs(listed < slower ? "<li>and more</ul>" : listed ? "</ul>" : "", out);
    if (c.at->ruling != FMB_SAME) write_changes(page, &c);
    fputs("</div>\n", out);
    free(summary);
  }
  fmb_comparison_clear(&c);
}
