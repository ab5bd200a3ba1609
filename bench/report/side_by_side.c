/* Several machines or runs, in the cases that they share. */
#include "report/sections.h"

#include "results/units.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 7, MOST_KERNELS = 40 };

typedef struct columns {
  const fmb_stored *files[MOST_COLUMNS];
  int count;
  fmb_groups cases; /* a GPU and a host go side by side, so the keys leave out the back end */
} columns;

static const fmb_stored_case *case_in(const fmb_group *group, const fmb_stored *file) {
  for (int k = 0; k < group->count; k++)
    if ((uintptr_t)group->cases[k] - (uintptr_t)file->cases <
        (size_t)file->count * sizeof *file->cases)
      return group->cases[k];
  return NULL;
}

static int files_with(const columns *all, const fmb_group *group) {
  int count = 0;
  for (int f = 0; f < all->count; f++) count += case_in(group, all->files[f]) != NULL;
  return count;
}

static char *label_of(const columns *all, int f) {
  const json_t *context = all->files[f]->context;
  return fmb_format("%d. %s %s", f + 1, all->files[f]->label,
                    fmb_text_of(context, *fmb_text_of(context, "gpu") ? "gpu" : "cpu"));
}

/* A kernel's point is the geometric mean over the cases that every file has. */
static int write_kernels(FILE *out, const columns *all) {
  char *names[MOST_KERNELS];
  fmb_sample speeds[MOST_KERNELS][MOST_COLUMNS] = {0};
  int count = 0;
  for (const fmb_group *group = all->cases.at; group < all->cases.at + all->cases.count; group++) {
    const int length = (int)strcspn(group->key, "/");
    int k = 0;
    while (k < count && (strncmp(names[k], group->key, (size_t)length) != 0 || names[k][length]))
      k++;
    if (files_with(all, group) < all->count || k == MOST_KERNELS) continue;
    if (k == count) names[count++] = fmb_format("%.*s", length, group->key);
    for (int f = 0; f < all->count; f++)
      fmb_sample_add(&speeds[k][f], fmb_stored_speed(case_in(group, all->files[f])) / 1e9);
  }
  for (int k = 0; k < count; free(names[k++])) {
    fmb_plot_label(out, names[k]);
    for (int f = 0; f < all->count; f++) fprintf(out, "%.6g ", fmb_sample_value(speeds[k][f]));
    fputc('\n', out);
  }
  return count;
}

static void draw(fmb_page *page, const columns *all) {
  char *data;
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length));
  fputs("kernel ", out);
  for (int f = 0; f < all->count; f++) {
    char *label = label_of(all, f);
    fmb_plot_label(out, label);
    free(label);
  }
  fputc('\n', out);
  const int kernels = write_kernels(out, all);
  fclose(out);
  char *variables = fmb_format("files = %d\nkernels = %d", all->count, kernels);
  if (kernels) fmb_page_plot(page, "side_by_side.gp", variables, data);
  free(variables);
  free(data);
}

static void write_cell(FILE *out, const fmb_stored_case *c) {
  const double speed = c ? fmb_stored_speed(c) : NAN;
  fmb_html_number(out, speed, fmb_speed_text(speed).text);
  if (c && c->ceiling > 0)
    fprintf(out, " <span class=note>%.0f%%</span>", 100 * fmb_stored_share(c));
}

static void write_table(FILE *out, const columns *all, int shared) {
  fmb_naming naming = FMB_NAMING_OF(all->cases.at, all->cases.count, key);
  fmb_html_fold(out, "GB/s, and the share of each one's ceiling", shared,
                shared <= FMB_MOST_OPEN_ROWS);
  fmb_html_table(out);
  fmb_html_head(out, "Case", false);
  for (int f = 0; f < all->count; f++) {
    char *label = label_of(all, f);
    fmb_html_head(out, label, true);
    free(label);
  }
  fmb_html_body(out);
  for (const fmb_group *group = all->cases.at; group < all->cases.at + all->cases.count; group++) {
    if (files_with(all, group) < 2) continue;
    fmb_html_row(out, fmb_naming_short(&naming, group->key), group->key);
    for (int f = 0; f < all->count; f++) write_cell(out, case_in(group, all->files[f]));
  }
  fmb_html_table_end(out);
  fmb_html_fold_end(out);
  fmb_naming_clear(&naming);
}

static bool has_speeds(const fmb_stored *run) {
  return run->is_ours && run->is_timed;
}

/* Its names as a set, but for the ceiling's kernel, which every run has. */
static json_t *own_names(const fmb_stored *stored) {
  json_t *names = fmb_must(json_object());
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    if (!fmb_name_is(c->name, "stream.copy/"))
      json_object_set_new_nocheck(names, c->name, json_true());
  return names;
}

/* Whether two files are of one commit and have different selections. Those that do not record their
 * selections are told apart by their cases. */
static bool are_other_suites(const fmb_stored *a, const fmb_stored *b) {
  if (!FMB_AGREE_IN(a->context, b->context, "commit", "gpu", "cpu")) return false;
  const bool is_recorded =
      json_object_get(a->context, "selection") && json_object_get(b->context, "selection");
  if (is_recorded) return !FMB_AGREE_IN(a->context, b->context, "selection");
  json_t *first = own_names(a), *second = own_names(b), *value;
  const char *name;
  size_t shared = 0;
  json_object_foreach(first, name, value) shared += json_object_get(second, name) != NULL;
  const bool are_apart =
      2 * shared < json_object_size(first) && 2 * shared < json_object_size(second);
  json_decref(first);
  json_decref(second);
  return are_apart;
}

/* Whether another run is shown that is more than another suite of the same one. */
static bool has_rival(const fmb_inputs *inputs, const fmb_stored *run) {
  for (int k = 0; k < inputs->count; k++) {
    const fmb_stored *other = &inputs->runs[k].whole;
    if (other != run && has_speeds(other) && !are_other_suites(run, other)) return true;
  }
  return false;
}

void fmb_page_side_by_side(fmb_page *page, const fmb_inputs *inputs) {
  if (page->criteria->metric.kind == FMB_COUNTER) return;
  columns all = {0};
  int shared = 0, fewest = INT_MAX;
  for (int k = 0; k < inputs->count && all.count < MOST_COLUMNS; k++) {
    const fmb_stored *file = &inputs->runs[k].whole;
    if (!has_speeds(file) || !has_rival(inputs, file)) continue;
    all.files[all.count++] = file;
    if (file->count < fewest) fewest = file->count;
    for (const fmb_stored_case *c = file->cases; c < file->cases + file->count; c++)
      if (fmb_stored_speed(c) > 0)
        fmb_groups_add(&all.cases, fmb_name_without(c->name, "backend"), c);
  }
  for (int k = 0; k < all.cases.count; k++) shared += files_with(&all, &all.cases.at[k]) > 1;
  /* Different suites have little more than the ceiling in common. */
  if (shared && 2 * shared >= fewest) {
    fmb_page_section(page, "Side by side");
    draw(page, &all);
    write_table(page->out, &all, shared);
  }
  fmb_groups_clear(&all.cases);
}
