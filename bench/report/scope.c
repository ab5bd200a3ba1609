/* What a verdict on hardware rests on, and what it says nothing about: a fleet's verdict, or the
 * one that a run stored. */
#include "report/fleet.h"

#include "hardware/output.h"
#include "report/sections.h"

#define TITLE "What was judged"

static void write_lists(fmb_page *page, const fmb_texts *undecided, const fmb_texts *gaps,
                        const fmb_texts *notes) {
  fmb_html_list(page->out, "Undecided, which forbids an all-clear", undecided);
  fmb_html_list(page->out, "Not measured or not judged", gaps);
  fmb_html_list(page->out, "Notes", notes);
}

/* It takes the lead. */
static void state_first(fmb_page *page, char *lead, const fmb_texts *sentences) {
  if (sentences->count)
    fmb_page_state(
        page, FMB_LEVEL_PLAIN, lead,
        fmb_format("%s %s", sentences->count > 1 ? ". Among them:" : ":", *sentences->at));
  else
    free(lead);
}

static void state_gaps_and_notes(fmb_page *page, const fmb_texts *gaps, const fmb_texts *notes) {
  state_first(page, fmb_format("%d gap%s", gaps->count, fmb_plural(gaps->count)), gaps);
  state_first(page, fmb_format("%d note%s", notes->count, fmb_plural(notes->count)), notes);
}

static void write_overruled(fmb_page *page, const fmb_texts *overruled) {
  enum { MOST_LISTED = 2000 };
  fmb_texts listed = *overruled;
  if (listed.count > MOST_LISTED) listed.count = MOST_LISTED;
  state_first(page,
              fmb_format("%d result%s of single runs' own verdicts, which the fleet's replaces",
                         overruled->count, fmb_plural(overruled->count)),
              overruled);
  fmb_html_list(page->out,
                "What single runs found by their own standards, on nodes that are not bad here",
                &listed);
  if (listed.count < overruled->count)
    fmb_html_note(page->out, fmb_format("%d more are left out.", overruled->count - listed.count));
}

void fmb_page_scope(fmb_page *page, const fmb_fleet_verdict *fleet) {
  const fmb_hardware_verdict *verdict = &fleet->verdict;
  const bool is_clear = fmb_hardware_exit_code(verdict) == FM_EXIT_OK;
  char *counts = fmb_hardware_counts_text(verdict);
  fmb_page_section(page, TITLE);
  for (int k = 0; k < verdict->undecided.count; k++)
    fmb_page_state(page, FMB_LEVEL_OPEN, fmb_format("Undecided"),
                   fmb_format(": %s", verdict->undecided.at[k]));
  fmb_page_state(page, is_clear ? FMB_LEVEL_CLEAR : FMB_LEVEL_PLAIN,
                 fmb_format("%s", is_clear ? "No bad part" : TITLE), fmb_format(". %s", counts));
  state_gaps_and_notes(page, &verdict->gaps, &verdict->notes);
  write_lists(page, &verdict->undecided, &verdict->gaps, &verdict->notes);
  write_overruled(page, &fleet->overruled);
  fprintf(page->out, "<p>%s The tolerance is %g%%.</p>\n", counts, 100 * verdict->tolerance);
  free(counts);
}

static fmb_texts texts_of(const json_t *verdict, const char *key) {
  fmb_texts texts = {0};
  const json_t *item;
  size_t k;
  json_array_foreach(json_object_get(verdict, key), k, item) {
    if (json_is_string(item)) fmb_texts_add(&texts, "%s", json_string_value(item));
  }
  return texts;
}

static void write_stored_counts(FILE *out, const json_t *verdict) {
  static const struct {
    const char *key, *label;
  } kinds[] = {{"nodes", "Nodes"},
               {"gpus", "GPUs"},
               {"ranks", "Ranks"},
               {"ports", "Ports"},
               {"links", "Links"}};
  fputs("<dl>", out);
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
    const double present = fmb_number_of(json_object_get(verdict, "present"), kinds[k].key),
                 judged = fmb_number_of(json_object_get(verdict, "judged"), kinds[k].key);
    if (present > 0)
      fprintf(out, "<div><dt>%s whose speed was judged<dd>%.0f of %.0f</div>\n", kinds[k].label,
              judged, present);
  }
  fputs("</dl>\n", out);
}

/* findings.c states what is undecided, since it does so for every file. 0.1.0 stored none of this.
 */
void fmb_page_stored_scope(fmb_page *page, const fmb_stored *stored) {
  const json_t *verdict = json_object_get(stored->root, "hardware");
  if (!json_object_get(verdict, "present")) return;
  fmb_texts undecided = texts_of(verdict, "undecided"), gaps = texts_of(verdict, "gaps"),
            notes = texts_of(verdict, "notes");
  fmb_page_subsection(page, TITLE);
  state_gaps_and_notes(page, &gaps, &notes);
  write_lists(page, &undecided, &gaps, &notes);
  write_stored_counts(page->out, verdict);
  fmb_texts_clear(&undecided);
  fmb_texts_clear(&gaps);
  fmb_texts_clear(&notes);
}
