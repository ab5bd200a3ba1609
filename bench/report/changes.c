/* What changed between two runs, two builds, or a machine's last two points. */
#include "report/sections.h"

#include "compare/ab_verdict.h"
#include "compare/comparison.h"
#include "compare/judge_sides.h"
#include "compare/latest.h"

#include <fieldmark/main.h>

#include <math.h>
#include <unistd.h>

/* From here on a history knows its noise and its occasional suites better than two points do. */
enum { LONG_HISTORY = 5 };

/* The change comes first, so that a narrow screen shows it. */
static const int cell_order[FMB_CELLS] = {FMB_CHANGE, FMB_OLD_TIME, FMB_NEW_TIME, FMB_INTERVAL,
                                          FMB_RELATIVE};

static void write_row(fmb_page *page, const fmb_comparison *c, const fmb_judged *j,
                      const char *name, int columns) {
  FILE *out = page->out;
  const fmb_metric *metric = &c->criteria->metric;
  const fmb_cells cells = fmb_judged_cells(c, j);
  const double values[FMB_CELLS] = {[FMB_OLD_TIME] = fmb_metric_value(metric, j->seconds[0]),
                                    [FMB_NEW_TIME] = fmb_metric_value(metric, j->seconds[1]),
                                    [FMB_CHANGE] = j->test.change,
                                    [FMB_INTERVAL] = j->test.low,
                                    [FMB_RELATIVE] = j->relative};
  const char *ruling = fmb_ruling_names[j->ruling];
  fmb_html_row(out, name, j->name);
  fprintf(out, "<td data-ruling=\"%s\">%s", ruling, ruling);
  for (int k = 0; k < columns; k++) {
    const int cell = cell_order[k];
    fmb_html_number(out, *cells.at[cell] ? values[cell] : NAN, cells.at[cell]);
  }
  fmb_html_words(out, j->note ? j->note : "");
}

static void write_notes(FILE *out, const fmb_texts *notes) {
  for (int k = 0; k < notes->count; k++) fmb_html_note(out, fmb_format("%s", notes->at[k]));
}

static void write_table(fmb_page *page, const fmb_comparison *c, const fmb_naming *naming) {
  FILE *out = page->out;
  const int columns = fmb_comparison_columns(c);
  fmb_html_shared(out, naming);
  fmb_html_fold(out, "Cases, the worst first", c->count,
                c->count <= FMB_MOST_OPEN_ROWS || fmb_comparison_exit_code(c) == FM_EXIT_FINDING);
  fmb_html_table(out);
  fputs("<th>case<th>verdict", out);
  for (int k = 0; k < columns; k++) fmb_html_head(out, fmb_cell_names[cell_order[k]], true);
  fmb_html_head(out, "note", false);
  fmb_html_body(out);
  for (const fmb_judged *j = c->at; j < c->at + c->count; j++)
    write_row(page, c, j, fmb_naming_short(naming, j->name), columns);
  fmb_html_table_end(out);
  fmb_html_fold_end(out);
}

/* A comparison is advisory where a long history decides, or its machine has no recent run. */
static fmb_level level_of(int exit_code, bool is_advisory) {
  if (exit_code == FM_EXIT_OK) return FMB_LEVEL_CLEAR;
  if (exit_code == FM_EXIT_FINDING) return is_advisory ? FMB_LEVEL_OPEN : FMB_LEVEL_FAILED;
  return is_advisory ? FMB_LEVEL_PLAIN : FMB_LEVEL_OPEN;
}

static char *worst_of(const fmb_comparison *c, const fmb_naming *naming) {
  if (fmb_comparison_exit_code(c) != FM_EXIT_FINDING) return fmb_format("%s", "");
  const fmb_judged *worst = c->at;
  const fmb_cells cells = fmb_judged_cells(c, worst);
  return fmb_format(" The worst: %s, %s.", fmb_naming_short(naming, worst->name),
                    *cells.at[FMB_CHANGE] ? cells.at[FMB_CHANGE] : fmb_ruling_names[worst->ruling]);
}

static void write_section(fmb_page *page, fmb_comparison *c, const char *title, bool is_ours,
                          fmb_level level) {
  fmb_comparison_sort(c);
  fmb_naming naming = is_ours ? FMB_NAMING_OF(c->at, c->count, name) : (fmb_naming){0};
  char *worst = worst_of(c, &naming);
  fmb_page_section(page, "Changes: %s", title);
  fmb_page_state(page, level, fmb_comparison_summary(c), fmb_format(": %s.%s", title, worst));
  write_notes(page->out, &c->differences);
  write_notes(page->out, &c->notes);
  if (c->count) write_table(page, c, &naming);
  fmb_naming_clear(&naming);
  free(worst);
}

static void write_comparison(fmb_page *page, fmb_comparison *c, const char *title, bool is_ours,
                             bool is_advisory) {
  write_section(page, c, title, is_ours, level_of(fmb_comparison_exit_code(c), is_advisory));
}

static void add_file(fmb_page *page, fmb_sources *sources, int source, fmb_side *side) {
  if (page->status != FM_OK) return;
  fmb_stored stored;
  page->status = fmb_sources_read(sources, source, &stored);
  if (page->status == FM_OK && stored.root) fmb_side_add(side, &stored);
  fmb_stored_clear(&stored);
}

/* Loads an operand just as compare does. Returns the side's name for people. */
static const char *load_given(fmb_page *page, fmb_inputs *inputs, int which, fmb_side *side) {
  const char *operand = inputs->given.operands[which], *label = NULL;
  if (operand && page->status == FM_OK)
    page->status = fmb_side_load(side, operand, &page->criteria->metric);
  for (const fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++)
    for (const fmb_input *input = run->inputs; input < run->inputs + run->count; input++) {
      if (input->side != which) continue;
      const fmb_source *source = &inputs->sources.at[input->source];
      if (!operand) add_file(page, &inputs->sources, input->source, side);
      label = !operand ? run->whole.label : source->is_in_folder ? operand : source->label;
    }
  return label;
}

/* Whether the sides are of one commit and hold mostly different work, and so are no old and new
 * run. Every suite has the ceiling's cases. */
static bool are_suites_of_one_run(const fmb_side *sides, const fmb_comparison *c) {
  const json_t *old = fmb_side_context(&sides[0]), *new = fmb_side_context(&sides[1]);
  const bool is_one_selection =
      json_object_get(old, "selection") && FMB_AGREE_IN(old, new, "selection", "shard");
  if (is_one_selection || !FMB_AGREE_IN(old, new, "commit", "gpu", "cpu")) return false;
  int shared = 0, only_old = 0, only_new = 0;
  for (const fmb_judged *j = c->at; j && j < c->at + c->count; j++) {
    if (j->is_in_both)
      shared += !fmb_name_is(j->name, "stream.copy/");
    else if (j->ruling == FMB_NEW || j->ruling == FMB_FAILED)
      only_new++;
    else
      only_old++;
  }
  return shared < only_old && shared < only_new;
}

static bool has_slower_case(const fmb_comparison *c) {
  for (int k = 0; k < c->count; k++)
    if (c->at[k].ruling == FMB_SLOWER && !fmb_name_is(c->at[k].name, "stream.copy/")) return true;
  return false;
}

static void compare_given(fmb_page *page, const fmb_side *sides, const char *old, const char *new) {
  fmb_comparison c = fmb_compare(&sides[0], &sides[1], page->criteria);
  char *title = fmb_format("%s against %s", new, old);
  const bool is_ours = sides[0].origin == FMB_FIELDMARK && sides[1].origin == FMB_FIELDMARK;
  if (are_suites_of_one_run(sides, &c) && !has_slower_case(&c))
    fmb_page_remark(
        page, FMB_LEVEL_PLAIN, fmb_format("Not compared"),
        fmb_format(": %s and %s hold different cases, and count as one run.", old, new));
  else
    write_comparison(page, &c, title, is_ours, false);
  free(title);
  fmb_comparison_clear(&c);
}

void fmb_page_given_changes(fmb_page *page, fmb_inputs *inputs) {
  fmb_side sides[2] = {{0}};
  const char *old = load_given(page, inputs, 0, &sides[0]);
  const char *new = load_given(page, inputs, 1, &sides[1]);
  if (page->status == FM_OK) compare_given(page, sides, old, new);
  for (int k = 0; k < 2; k++) fmb_side_clear(&sides[k]);
}

static bool new_build_has_skipped(const fmb_inputs *inputs, int folder) {
  FMB_EACH_INPUT(input, inputs) {
    const bool is_in_folder = inputs->history.ab.files[input->source].folder == folder;
    if (is_in_folder && !input->is_of_old_build && input->cases[FMV_SKIP]) return true;
  }
  return false;
}

static void show_ab_verdict(fmb_page *page, const char *path, const char *title, bool has_skips) {
  fmb_ab_verdict verdict;
  if (fmb_ab_verdict_load(path, &verdict) == FM_OK) {
    write_section(page, &verdict.comparison, title, true, level_of(verdict.exit_code, false));
    if (verdict.exit_code != fmb_comparison_exit_code(&verdict.comparison))
      fmb_page_remark(page, FMB_LEVEL_FAILED, fmb_format("A process of the new build failed"),
                      fmb_format(": %s. It crashed, or under --strict skipped a case.", title));
    if (verdict.exit_code == FM_EXIT_OK && has_skips)
      fmb_page_remark(page, FMB_LEVEL_PLAIN, fmb_format("ab exited 0 although a case was skipped"),
                      fmb_format(": %s. An all-clear here needs every case to have run. With "
                                 "--strict, ab fails on a skip too.",
                                 title));
  } else {
    fmb_page_remark(page, FMB_LEVEL_OPEN, fmb_format("The verdict of ab cannot be read"),
                    fmb_format(": %s.", fm_error_message()));
  }
  fmb_ab_verdict_clear(&verdict);
}

/* For a folder without a verdict, as 0.1.0 writes it. A case that is settled leaves the later runs
 * of both sides, so it is not taken for missing. */
static void judge_ab_runs(fmb_page *page, fmb_inputs *inputs, int folder, const char *title) {
  const fmb_ab_folders *ab = &inputs->history.ab;
  fmb_side sides[2] = {{0}};
  for (int k = 0; k < inputs->sources.count; k++)
    if (ab->files[k].folder == folder)
      add_file(page, &inputs->sources, k, &sides[ab->files[k].side]);
  if (page->status == FM_OK) {
    fmb_comparison c = fmb_compare(&sides[0], &sides[1], page->criteria);
    write_comparison(page, &c, title, true, false);
    fmb_page_remark(page, FMB_LEVEL_PLAIN, fmb_format("This need not be ab's own verdict"),
                    fmb_format(". %s has no ab.verdict, so its runs are judged here as stored "
                               "results, in one test and by this report's thresholds.",
                               ab->paths.at[folder]));
    fmb_comparison_clear(&c);
  }
  for (int k = 0; k < 2; k++) fmb_side_clear(&sides[k]);
}

void fmb_page_ab_changes(fmb_page *page, fmb_inputs *inputs) {
  const fmb_texts *folders = &inputs->history.ab.paths;
  for (int folder = 0; folder < folders->count; folder++) {
    char *title = fmb_format("the new build against the old, in %s", folders->at[folder]);
    char *path = fmb_ab_verdict_path(folders->at[folder]);
    if (access(path, F_OK) == 0)
      show_ab_verdict(page, path, title, new_build_has_skipped(inputs, folder));
    else
      judge_ab_runs(page, inputs, folder, title);
    free(path);
    free(title);
  }
}

/* Whether the new point has at least a third of the old one's cases. */
static bool are_alike(const fmb_comparison *c) {
  int in_both = 0;
  for (int k = 0; k < c->count; k++) in_both += c->at[k].is_in_both;
  return 2 * in_both > fmb_comparison_count(c, FMB_MISSING);
}

typedef struct latest {
  const fmb_history *history;
  const fmb_series *series;
} latest;

static void compare_latest(fmb_page *page, void *user) {
  const fmb_history *history = ((latest *)user)->history;
  const fmb_series *series = ((latest *)user)->series;
  const fmb_point *new = &series->points[series->count - 1], *old = new - 1;
  const bool is_advisory = series->count >= LONG_HISTORY || !fmb_series_is_active(history, series);
  fmb_comparison c = fmb_compare(&old->side, &new->side, page->criteria);
  char *machine = fmb_series_title(series);
  char *title = fmb_format("%s against %s, on %s", new->label, old->label, machine);
  if (are_alike(&c))
    write_comparison(page, &c, title, series->origin == FMB_FIELDMARK, is_advisory);
  else
    fmb_page_remark(page, is_advisory ? FMB_LEVEL_PLAIN : FMB_LEVEL_OPEN,
                    fmb_format("Not compared"),
                    fmb_format(": %s. Most of the earlier cases did not run again.", title));
  free(title);
  free(machine);
  fmb_comparison_clear(&c);
}

void fmb_page_latest_changes(fmb_page *page, const fmb_history *history, const fmb_series *series) {
  if (series->count > 1) fmb_page_if_notable(page, compare_latest, &(latest){history, series});
}
