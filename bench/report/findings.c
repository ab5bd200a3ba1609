/* What is wrong in a file, or was left out of it. The page opens with that, for every file. */
#include "report/page.h"

#include "results/text.h"

enum { MOST_UNFOLDED = 20 };

static const json_t *slow_parts(const fmb_stored *stored) {
  return json_object_get(json_object_get(stored->root, "hardware"), "findings");
}

static const json_t *soaked_gpus(const fmb_stored *stored) {
  return json_object_get(json_object_get(stored->root, "soak"), "gpus");
}

fmb_tally fmb_tally_of(const fmb_stored *stored) {
  fmb_tally tally = {.findings = (int)json_array_size(slow_parts(stored))};
  const json_t *gpu;
  size_t k;
  for (int c = 0; c < stored->count; c++) tally.cases[stored->cases[c].verdict]++;
  json_array_foreach(soaked_gpus(stored), k, gpu) {
    tally.findings += fmb_number_of(gpu, "uncorrected_errors") > 0;
  }
  return tally;
}

bool fmb_tally_is_clear(fmb_tally tally) {
  return !tally.cases[FMV_FAIL] && !tally.cases[FMV_SKIP] && !tally.findings && !tally.unread;
}

const char *fmb_tally_class(fmb_tally tally) {
  if (tally.cases[FMV_FAIL] || tally.findings || !tally.cases[FMV_PASS]) return "verdict failed";
  return fmb_tally_is_clear(tally) ? "verdict" : "verdict open";
}

static void write_slow_parts(FILE *out, const fmb_stored *stored) {
  const json_t *finding;
  size_t k;
  json_array_foreach(slow_parts(stored), k, finding) {
    fputs(k ? "<br><span class=bad>" : "<br><b>Slow parts:</b><br><span class=bad>", out);
    fmb_write_escaped(out, json_is_string(finding) ? json_string_value(finding) : "");
    fputs("</span>", out);
  }
}

static void write_ecc_errors(FILE *out, const fmb_stored *stored) {
  const json_t *gpu;
  size_t k;
  json_array_foreach(soaked_gpus(stored), k, gpu) {
    const bool is_known = json_is_number(json_object_get(gpu, "uncorrected_errors"));
    const double uncorrected = fmb_number_of(gpu, "uncorrected_errors"),
                 corrected = fmb_number_of(gpu, "corrected_errors");
    if (is_known && uncorrected <= 0 && corrected <= 0) continue;
    fputs(uncorrected > 0 ? "<br><span class=bad>" : "<br><span>", out);
    fmb_write_escaped(out, fmb_text_of(gpu, "host"));
    fputc(' ', out);
    fmb_write_escaped(out, fmb_text_of(gpu, "gpu_uuid"));
    if (is_known)
      fprintf(out, ": %.0f uncorrected ECC errors during the soak, and %.0f corrected.</span>",
              uncorrected, corrected);
    else
      fputs(" does not tell its ECC errors.</span>", out);
  }
}

static void write_cases(fmb_page *page, const fmb_stored *stored) {
  const fmb_tally tally = fmb_tally_of(stored);
  const int total = tally.cases[FMV_FAIL] + tally.cases[FMV_SKIP];
  int listed = 0;
  if (!total) return;
  fputs("<ul>", page->out);
  for (fmv_verdict verdict = FMV_FAIL; verdict <= FMV_SKIP; verdict++)
    for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++) {
      if (c->verdict != verdict) continue;
      if (listed++ == MOST_UNFOLDED)
        fprintf(page->out, "</ul><details><summary>and %d more</summary><ul>",
                total - MOST_UNFOLDED);
      fprintf(page->out, "<li>%s <span class=case>", verdict == FMV_FAIL ? "Failed" : "Skipped");
      fmb_page_name(page, c->name);
      fputs("</span>: ", page->out);
      fmb_write_escaped(page->out, c->reason);
    }
  fputs(total > MOST_UNFOLDED ? "</ul></details>" : "</ul>", page->out);
}

void fmb_page_findings(fmb_page *page, const fmb_stored *stored) {
  write_slow_parts(page->out, stored);
  write_ecc_errors(page->out, stored);
  write_cases(page, stored);
}

void fmb_page_total(fmb_page *page, fmb_tally total, int files, const fmb_texts *passed_over) {
  FILE *out = page->out;
  fprintf(
      out,
      "<div class=\"%s\">In all, of %d file(s): %d cases verified, <b>%d failed</b>, %d skipped",
      fmb_tally_class(total), files, total.cases[FMV_PASS], total.cases[FMV_FAIL],
      total.cases[FMV_SKIP]);
  fprintf(out, total.findings ? ", and <b>%d finding(s) in the hardware</b>." : ".",
          total.findings);
  for (int k = 0; k < passed_over->count; k++) {
    fputs("<br><span class=bad>", out);
    fmb_write_escaped(out, passed_over->at[k]);
    fputs("</span>", out);
  }
  fputs("</div>\n", out);
}
