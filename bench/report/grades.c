#include "report/grades.h"

#include "hardware/output.h"

static const int least_percents[] = {95, 90, 75, 50, 0};
enum { BANDS = sizeof least_percents / sizeof *least_percents };

static double norm_of(const fmb_figure *figure, const fmb_measurement *m) {
  if (m->short_of == FMB_LIMIT) return m->limit;
  if (m->short_of == FMB_REFERENCE) return figure->reference;
  if (figure->has_peers) return figure->baseline;
  return figure->is_held_to_reference ? figure->reference : m->limit;
}

fmb_grade fmb_grade_of(const fmb_figure *figure, const fmb_measurement *measurement) {
  const double norm = norm_of(figure, measurement);
  return (fmb_grade){figure, measurement,
                     fmb_share_of_norm(figure->unit, measurement->median, norm)};
}

bool fmb_grade_is_worse(fmb_grade a, fmb_grade b) {
  if (!a.measurement || !b.measurement) return a.measurement;
  if (fmb_grade_is_slow(a) != fmb_grade_is_slow(b)) return fmb_grade_is_slow(a);
  if (a.share > 0 || b.share > 0) return a.share > 0 && (b.share == 0 || a.share < b.share);
  return fmb_speed_of(a.figure->unit, a.measurement->median) <
         fmb_speed_of(b.figure->unit, b.measurement->median);
}

void fmb_grade_keep_worse(fmb_grade *worst, fmb_grade grade) {
  if (fmb_grade_is_worse(grade, *worst)) *worst = grade;
}

bool fmb_link_reflects_on(const fmb_measurement *measurement, const fmb_part *node) {
  const fmb_part *link = measurement->part, *cause = link->cause;
  return !measurement->short_of || !cause || cause == link || cause->node == node;
}

/* By the share as it is shown, in whole percent. */
static int band_of(double share) {
  int band = 0;
  while (band + 1 < BANDS && 100 * share + 0.5 < least_percents[band]) band++;
  return band;
}

void fmb_html_grade_classes(FILE *out, fmb_grade grade) {
  if (grade.share > 0)
    fprintf(out, "band%d", band_of(grade.share));
  else
    fputs("unjudged", out);
  if (fmb_grade_is_slow(grade)) fputs(" slow", out);
}

void fmb_html_grade(FILE *out, fmb_grade grade) {
  if (grade.share <= 0) {
    fputs("<td></td>", out);
    return;
  }
  fputs("<td class=\"n ", out);
  fmb_html_grade_classes(out, grade);
  fprintf(out, "\" data-value=%.4g>%s%.0f%%", grade.share,
          fmb_grade_is_slow(grade) ? FMB_SLOW_SIGN " " : "", 100 * grade.share);
}

void fmb_html_grade_key(FILE *out) {
  fputs("<p class=\"note key\">Share of the baseline for the link's own kind: ", out);
  for (int band = 0; band + 1 < BANDS; band++)
    fprintf(out, "<span class=band%d>from %d%%</span> ", band, least_percents[band]);
  fprintf(out,
          "<span class=band%d>less</span> <span class=unjudged>not judged</span>. " FMB_SLOW_SIGN
          " marks a slow link. An empty cell was not measured.</p>\n",
          BANDS - 1);
}
