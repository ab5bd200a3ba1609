/* The spread of each figure over the parts of a fleet. */
#include "report/fleet.h"

#include "hardware/output.h"
#include "report/grades.h"

#include <math.h>

enum { MOST_ROWS = 1000 };

/* The histogram's scale in percent, and its picture in pixels. The outer bins take all beyond. */
enum { LEAST = 50, MOST = 110, BIN_PERCENT = 2, BINS = (MOST - LEAST) / BIN_PERCENT + 1 };
enum { MARGIN = 3, BIN_WIDTH = 4, FLOOR = 22, LOWEST_BAR = 3, HIGHEST_BAR = 14 };

typedef struct histogram {
  int all[BINS], slow[BINS], highest;
} histogram;

static int slow_count(const fmb_figure *figure) {
  int count = 0;
  for (int k = 0; k < figure->count; k++) count += figure->at[k].short_of != FMB_NOT_SHORT;
  return count;
}

static int bin_of(double share) {
  return (int)lround((fmin(fmax(100 * share, LEAST), MOST) - LEAST) / BIN_PERCENT);
}

static histogram histogram_of(const fmb_figure *figure, double median) {
  histogram h = {0};
  for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++) {
    const double graded = fmb_grade_of(figure, m).share;
    const int bin =
        bin_of(graded > 0 ? graded : fmb_share_of_norm(figure->unit, m->median, median));
    h.slow[bin] += m->short_of != FMB_NOT_SHORT;
    if (++h.all[bin] > h.highest) h.highest = h.all[bin];
  }
  return h;
}

/* One part among thousands must still show, so heights go by the square root, from a least one. */
static void write_bars(FILE *out, const char *class, const int *counts, int highest) {
  fprintf(out, "<path class=%s d=\"", class);
  for (int bin = 0; bin < BINS; bin++) {
    if (!counts[bin]) continue;
    const double height =
        LOWEST_BAR + (HIGHEST_BAR - LOWEST_BAR) * sqrt((double)counts[bin] / highest);
    fprintf(out, "M%d %dv-%.0fh%dV%dz", MARGIN + bin * BIN_WIDTH, FLOOR, height, BIN_WIDTH - 1,
            FLOOR);
  }
  fputs("\"/>", out);
}

static void write_crosses(FILE *out, const int *slow) {
  fputs("<path class=mark d=\"", out);
  for (int bin = 0; bin < BINS; bin++)
    if (slow[bin]) fprintf(out, "M%d 1l5 5m0-5l-5 5", MARGIN + bin * BIN_WIDTH - 1);
  fputs("\"/>", out);
}

/* It sorts by the lowest share. */
static void write_histogram(FILE *out, const fmb_figure *figure, double median, int slow) {
  const histogram h = histogram_of(figure, median);
  int lowest = 0;
  while (lowest + 1 < BINS && !h.all[lowest]) lowest++;
  fprintf(out,
          "<td data-value=%d><svg class=strip role=img aria-label=Histogram>"
          "<path class=axis d=\"M0 %d.5h%dM%d.5 0V%d\"/>",
          lowest, FLOOR, 2 * MARGIN + BINS * BIN_WIDTH, MARGIN + bin_of(1) * BIN_WIDTH + 1, FLOOR);
  write_bars(out, "all", h.all, h.highest);
  if (slow) {
    write_bars(out, "slow", h.slow, h.highest);
    write_crosses(out, h.slow);
  }
  fputs("</svg>", out);
}

static void write_row(FILE *out, const fmb_naming *naming, const fmb_figure *f, int slow) {
  const fmb_spread spread = fmb_figure_spread(f);
  fmb_html_row(out, fmb_naming_short(naming, f->name), f->name);
  write_histogram(out, f, spread.median, slow);
  fmb_html_words(out, f->kind);
  fprintf(out, "<td class=n>%d", f->count);
  fprintf(out, slow ? "<td class=\"n bad\"><b>%d</b>" : "<td class=n>%d", slow);
  const double values[] = {spread.least, spread.median, spread.greatest,
                           f->has_peers ? f->baseline : 0, f->reference};
  for (size_t k = 0; k < sizeof values / sizeof *values; k++)
    fmb_html_value(out, f->unit, values[k]);
  fmb_html_percent(out, f->has_peers ? f->tolerance : NAN, 1);
}

/* Writes the figures that have slow parts, or the others. Returns the room that is left. */
static int write_rows(FILE *out, const fmb_hardware_verdict *verdict, bool have_slow, int room) {
  FMB_EACH_FIGURE(figure, verdict->survey) {
    const int slow = slow_count(figure);
    if ((slow > 0) != have_slow || !room) continue;
    write_row(out, &verdict->naming, figure, slow);
    room--;
  }
  return room;
}

void fmb_page_spreads(fmb_page *page, const fmb_hardware_verdict *verdict) {
  const int figures = verdict->survey->figure_count;
  if (!figures) return;
  FILE *out = page->out;
  fmb_page_section(page, "The spread of each figure");
  fmb_html_note(
      out,
      fmb_format("A figure is one case on parts of one kind; those with slow parts come first. "
                 "Every histogram shows speed from %d%% to %d%% of the baseline, which is the "
                 "line. Values beyond that lie at its ends, and a cross marks slow parts. "
                 "Without a baseline, the line is the reference, the limit or the median.",
                 LEAST, MOST));
  fmb_html_shared(out, &verdict->naming);
  fmb_html_dense_table(out);
  fputs("<th>Figure<th>Spread<th>Kind of part<th class=n>Values<th class=n>Slow<th class=n>Least"
        "<th class=n>Median<th class=n>Greatest<th class=n>Baseline<th class=n>Reference"
        "<th class=n>Tolerance",
        out);
  fmb_html_body(out);
  const int room = write_rows(out, verdict, true, MOST_ROWS);
  write_rows(out, verdict, false, room);
  fmb_html_table_end(out);
  if (figures > MOST_ROWS)
    fmb_html_note(out,
                  fmb_format("%d more figures are left out. fieldmark fleet --json has them all.",
                             figures - MOST_ROWS));
}
