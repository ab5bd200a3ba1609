#include "report/report.h"

#include "alloc.h"
#include "report/advice.h"
#include "report/page.h"
#include "resources.h"
#include "results/context.h"
#include "results/file.h"

#include <string.h>

#define BODY_MARK "<!-- body -->"
#define NO_GNUPLOT                                                                                 \
  "The plots are missing because gnuplot is not installed: apt-get install gnuplot-nox"

enum { MOST_OPEN_ROWS = 200, MOST_SHOWN = 7 };

/* Every file's failures and findings are shown. Up to a few files are all shown in full; of more,
 * only each machine's latest timings and its latest hardware evaluation are. */
typedef struct report {
  fmb_sources sources;
  fmb_history history;
  fmb_stored *shown;
  int count;
  int readable;
  fmb_tally total;
} report;

static void write_fact(void *out, const char *label, const char *text) {
  fprintf(out, "<div><dt>%s<dd>", label);
  fmb_write_escaped(out, text);
  fputs("</div>\n", out);
}

static void write_tables(fmb_page *page, const fmb_stored *stored) {
  fmb_groups kernels = {0};
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    fmb_groups_add(&kernels, fmb_format("%.*s", (int)strcspn(c->name, "./"), c->name), c);
  fputs("<h3>Every case</h3>\n", page->out);
  for (int k = 0; k < kernels.count; k++)
    fmb_page_table(page, &kernels.at[k], kernels.at[k].key, stored->count <= MOST_OPEN_ROWS);
  fmb_groups_clear(&kernels);
}

static void write_section(fmb_page *page, const fmb_stored *stored) {
  fputs("<h2>", page->out);
  fmb_write_escaped(page->out, stored->label);
  fputs("</h2>\n<h3>The machine</h3>\n<dl>\n", page->out);
  fmb_context_describe(stored->context, write_fact, page->out);
  fputs("</dl>\n", page->out);
  if (!stored->is_timed) return;
  fmb_page_hardware(page, stored);
  fmb_page_advice(page, stored);
  fmb_page_roofline(page, stored);
  fmb_page_hierarchy(page, stored);
  fmb_page_layouts(page, stored);
  fmb_page_sizes(page, stored);
  fmb_page_scaling(page, stored);
  fmb_page_decompositions(page, stored);
  fmb_page_fill(page, stored);
  fmb_page_implementations(page, stored);
  write_tables(page, stored);
}

/* Two files of timings are compared as given; otherwise each machine's last two commits are. */
static void write_regressions(fmb_page *page, const report *r) {
  fmb_side sides[2] = {{0}};
  const char *names[2] = {"", ""};
  int timed = 0;
  for (int k = 0; k < r->count && r->count == r->readable; k++)
    if (r->shown[k].is_timed && timed++ < 2) {
      fmb_side_add(&sides[timed - 1], &r->shown[k]);
      names[timed - 1] = r->shown[k].label;
    }
  for (int k = 0; k < (timed == 2 ? 1 : r->history.count); k++) {
    const fmb_series *s = &r->history.at[k];
    if (timed != 2 && s->count < 2) continue;
    const fmb_point *last = &s->points[s->count - 1];
    char *title = timed == 2
                      ? fmb_format("%s against %s", names[1], names[0])
                      : fmb_format("%s against %s, on %s", last->label, last[-1].label, s->machine);
    fmb_page_regressions(page, timed == 2 ? &sides[0] : &last[-1].side,
                         timed == 2 ? &sides[1] : &last->side, title);
    free(title);
  }
  for (int k = 0; k < 2; k++) fmb_side_clear(&sides[k]);
}

static bool is_shown(const report *r, const fmb_stored *stored) {
  for (int k = 0; k < r->history.count; k++) {
    const char *const *latest = r->history.at[k].last_path;
    if (latest[0] == stored->path || latest[1] == stored->path) return true;
  }
  return r->readable <= MOST_SHOWN || !stored->is_timed;
}

/* The files with failures, findings or skips come first. It keeps those that are shown in full, and
 * holds only one other in memory at a time. */
static fm_status write_boxes(fmb_page *page, report *r) {
  fm_status status = FM_OK;
  if (r->readable > 1 || r->total.unread)
    fmb_page_total(page, r->total, r->readable, &r->sources.passed_over);
  for (int k = 0; status == FM_OK && k < r->sources.count; k++) {
    fmb_stored stored;
    status = fmb_sources_read(&r->sources, k, &stored);
    if (status == FM_OK && !fmb_tally_is_clear(fmb_tally_of(&stored)))
      fmb_page_verdict(page, &stored);
    if (status == FM_OK && stored.count && is_shown(r, &stored))
      *FMB_GROW(r->shown, r->count) = stored;
    else
      fmb_stored_clear(&stored);
  }
  for (int k = 0; k < r->count; k++)
    if (fmb_tally_is_clear(fmb_tally_of(&r->shown[k]))) fmb_page_verdict(page, &r->shown[k]);
  return status;
}

static void write_body(fmb_page *page, report *r) {
  page->status = write_boxes(page, r);
  write_regressions(page, r);
  for (int k = 0; k < r->history.count; k++) fmb_page_history(page, &r->history.at[k]);
  for (int k = 0; k < r->count; k++)
    if (r->shown[k].is_timed || !r->history.count) write_section(page, &r->shown[k]);
  fmb_page_side_by_side(page, r->shown, r->count);
}

static fm_status write_page(report *r, const char *directory, const fmb_criteria *criteria) {
  FM_TRY(fmb_directory_make(directory));
  char *html, *path = fmb_format("%s/index.html", directory);
  size_t length;
  fmb_page page = {.out = fmb_must(open_memstream(&html, &length)),
                   .directory = directory,
                   .criteria = criteria};
  const char *frame = fmb_resource_text("report.html"), *mark = strstr(frame, BODY_MARK);
  fwrite(frame, 1, (size_t)(mark - frame), page.out);
  write_body(&page, r);
  if (page.lacks_gnuplot) {
    fputs("<p class=bad>" NO_GNUPLOT "</p>\n", page.out);
    fputs("fieldmark: " NO_GNUPLOT "\n", stderr);
  }
  fputs(mark + strlen(BODY_MARK), page.out);
  fclose(page.out);
  fm_status status =
      page.status == FM_OK ? fmb_file_write(path, fmb_write_text, html) : page.status;
  if (status == FM_OK) puts(path);
  free(path);
  free(html);
  return status;
}

static fm_status print_advice(report *r) {
  fm_status status = FM_OK;
  bool has_any = false;
  for (int k = 0; status == FM_OK && k < r->sources.count; k++) {
    fmb_stored stored;
    status = fmb_sources_read(&r->sources, k, &stored);
    if (status == FM_OK && stored.count) {
      const fmb_tally tally = fmb_tally_of(&stored);
      fmb_write_plain(stdout, stored.label);
      printf(": %d passed, %d failed, %d skipped\n", tally.cases[FMV_PASS], tally.cases[FMV_FAIL],
             tally.cases[FMV_SKIP]);
      has_any |= fmb_advice_print(&stored, stdout);
    }
    fmb_stored_clear(&stored);
  }
  FM_TRY(status);
  FM_REQUIRE(has_any, "these results hold no sweep of decompositions, ranks or layouts to print; "
                      "for a page, report needs --out DIR");
  return FM_OK;
}

static fm_status count_in(report *r, int k) {
  fmb_stored stored;
  fm_status status = fmb_sources_read(&r->sources, k, &stored);
  if (status == FM_OK && stored.count && !stored.is_ours) {
    fm_error_set("%s is not a fieldmark result, so nothing in it is verified; compare and history "
                 "read it",
                 stored.path);
    status = fmb_sources_reject(&r->sources, k);
  } else if (status == FM_OK && stored.count) {
    const fmb_tally tally = fmb_tally_of(&stored);
    for (fmv_verdict verdict = FMV_PASS; verdict <= FMV_SKIP; verdict++)
      r->total.cases[verdict] += tally.cases[verdict];
    r->total.findings += tally.findings;
    r->readable++;
  }
  fmb_stored_clear(&stored);
  return status;
}

fm_status fmb_report(const fmb_texts *operands, const char *directory, const fmb_criteria *criteria,
                     bool by_model) {
  FM_REQUIRE(operands->count > 0, "report needs a result file, such as one from bench --out");
  report r = {.sources.metric = &criteria->metric};
  fm_status status = fmb_sources_find(&r.sources, operands->at, operands->count);
  for (int k = 0; status == FM_OK && k < r.sources.count; k++) status = count_in(&r, k);
  r.total.unread = r.sources.passed_over.count;
  fmb_sources_warn(&r.sources);
  if (status == FM_OK && !r.readable)
    status = FM_FAIL(FM_ERROR_FORMAT, "%s holds no fieldmark result", *operands->at);
  if (status == FM_OK && directory) status = fmb_history_load(&r.sources, by_model, &r.history);
  if (status == FM_OK) status = directory ? write_page(&r, directory, criteria) : print_advice(&r);
  for (int k = 0; k < r.count; k++) fmb_stored_clear(&r.shown[k]);
  free(r.shown);
  fmb_history_clear(&r.history);
  fmb_sources_clear(&r.sources);
  return status;
}
