/* What is wrong in any file, or was left out of it. */
#include "report/sections.h"

#include "common/text.h"
#include "report/standing.h"
#include "results/context.h"

enum { MOST_OPEN_TABLES = 3, MOST_NAMED_SHARDS = 10 };

/* The findings of one kind in all files. The verdict quotes the first. */
typedef struct tally {
  int count, tables;
  char *first;
} tally;

typedef struct findings {
  fmb_page *page;
  bool has_section;
  tally cases[FMB_STANDINGS], hardware, undecided, unread, shards, past_shards, unused_gpus,
      past_unused_gpus;
} findings;

static FILE *section_of(findings *f) {
  if (!f->has_section) fmb_page_section(f->page, "Findings");
  f->has_section = true;
  return f->page->out;
}

/* It takes the sentence. */
static void count_in(tally *t, int count, char *sentence) {
  t->count += count;
  if (t->first)
    free(sentence);
  else
    t->first = sentence;
}

/* Writes and takes the sentence. Without a tally it is only a remark. */
static void write_sentence(findings *f, tally *t, int count, char *sentence) {
  FILE *out = section_of(f);
  fputs(t && t != &f->past_shards && t != &f->past_unused_gpus ? "<p class=bad>" : "<p>", out);
  fmb_write_escaped(out, sentence);
  fputs("</p>\n", out);
  if (t)
    count_in(t, count, sentence);
  else
    free(sentence);
}

static void write_ecc_errors(findings *f, const char *label, const json_t *gpu) {
  const char *host = fmb_text_of(gpu, "host"), *uuid = fmb_text_of(gpu, "gpu_uuid");
  const double uncorrected = fmb_number_of(gpu, "uncorrected_errors"),
               corrected = fmb_number_of(gpu, "corrected_errors");
  if (!json_is_number(json_object_get(gpu, "uncorrected_errors")))
    write_sentence(f, NULL, 0,
                   fmb_format("%s: %s %s does not tell its ECC errors.", label, host, uuid));
  else if (uncorrected > 0 || corrected > 0)
    write_sentence(
        f, uncorrected > 0 ? &f->hardware : NULL, 1,
        fmb_format("%s: %s %s had %.0f uncorrected ECC errors during the soak, and %.0f corrected.",
                   label, host, uuid, uncorrected, corrected));
}

static void write_sentences(findings *f, tally *t, const char *label, const json_t *list) {
  const json_t *item;
  size_t k;
  json_array_foreach(list, k, item) {
    const char *sentence = json_is_string(item) ? json_string_value(item) : "";
    write_sentence(f, t, 1, fmb_format("%s: %s", label, sentence));
  }
}

/* A soak of 0.1.0 has no verdict on its hardware, but has its counts of errors. */
static void write_hardware(findings *f, const fmb_stored *stored) {
  const json_t *verdict = json_object_get(stored->root, "hardware"),
               *gpus = json_object_get(json_object_get(stored->root, "soak"), "gpus"), *gpu;
  size_t k;
  write_sentences(f, &f->hardware, stored->label, json_object_get(verdict, "findings"));
  write_sentences(f, &f->undecided, stored->label, json_object_get(verdict, "undecided"));
  if (verdict) return;
  json_array_foreach(gpus, k, gpu) write_ecc_errors(f, stored->label, gpu);
}

static const struct {
  const char *heading, *lead; /* of a file's table, and after the count in the verdict */
  fmb_level level;
  fmv_verdict verdict;
} standings[FMB_STANDINGS] = {
    [FMB_STILL_FAILED] = {"Failed", "failed", FMB_LEVEL_FAILED, FMV_FAIL},
    [FMB_STILL_SKIPPED] = {"Skipped", "skipped", FMB_LEVEL_OPEN, FMV_SKIP},
    [FMB_ONCE_FAILED] = {"Failed, but passed or removed since,",
                         "failed earlier, and passed or removed since", FMB_LEVEL_PLAIN, FMV_FAIL},
    [FMB_ONCE_SKIPPED] = {"Skipped, but passed or removed since,",
                          "skipped earlier, and passed or removed since", FMB_LEVEL_PLAIN,
                          FMV_SKIP},
    [FMB_OLD_BUILD_FAILED] = {"Failed", "failed in the old build", FMB_LEVEL_PLAIN, FMV_FAIL},
    [FMB_OLD_BUILD_SKIPPED] = {"Skipped", "skipped by the old build", FMB_LEVEL_PLAIN, FMV_SKIP},
    [FMB_NEVER_RAN] = {"Never run by their own tool,", "never run by their own tool",
                       FMB_LEVEL_PLAIN, FMV_SKIP}};

static void write_cases(findings *f, const fmb_input *input, const fmb_stored *stored,
                        fmb_standing standing) {
  fmb_group group = {0};
  for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++)
    if (c->verdict != FMV_PASS && fmb_standing_of(input, c, f->page->criteria) == standing)
      fmb_group_add(&group, c);
  if (!group.count) return;
  FILE *out = section_of(f);
  tally *t = &f->cases[standing];
  fmb_naming naming = fmb_naming_of_file(stored);
  char *summary = fmb_format("%s in %s", standings[standing].heading, stored->label);
  const bool counts = standings[standing].level != FMB_LEVEL_PLAIN;
  fmb_html_fold(out, summary, group.count, counts && ++t->tables <= MOST_OPEN_TABLES);
  fmb_html_table(out);
  fputs("<th>Case<th>Reason", out);
  fmb_html_body(out);
  for (int k = 0; k < group.count; k++) {
    const fmb_stored_case *c = group.cases[k];
    const char *name = fmb_naming_short(&naming, c->name);
    fmb_html_row(out, name, c->name);
    fmb_html_words(out, c->reason);
    count_in(t, 1, fmb_format("%s in %s: %s", name, stored->label, c->reason));
  }
  fmb_html_table_end(out);
  fmb_html_fold_end(out);
  fmb_naming_clear(&naming);
  free(summary);
  free(group.cases);
}

/* Reads a file again, if it has cases of that verdict. The hardware goes with the failures. */
static void write_file(findings *f, fmb_sources *sources, const fmb_input *input,
                       fmv_verdict verdict) {
  const bool has_hardware = verdict == FMV_FAIL && input->has_hardware;
  if (f->page->status != FM_OK || (!input->cases[verdict] && !has_hardware)) return;
  fmb_stored stored;
  f->page->status = fmb_sources_read(sources, input->source, &stored);
  if (f->page->status == FM_OK && has_hardware) write_hardware(f, &stored);
  for (fmb_standing standing = 0; f->page->status == FM_OK && standing < FMB_STANDINGS; standing++)
    if (standings[standing].verdict == verdict) write_cases(f, input, &stored, standing);
  fmb_stored_clear(&stored);
}

static int latest_first(const void *left, const void *right) {
  const fmb_input *a = *(const fmb_input *const *)left, *b = *(const fmb_input *const *)right;
  if (a->side != b->side) return b->side - a->side;
  return a->time != b->time ? (a->time < b->time) - (a->time > b->time) : b->source - a->source;
}

/* A fleet's verdict covers the failures and skips of the files that test its hardware. */
static void write_files(findings *f, fmb_inputs *inputs) {
  const fmb_input **files = fmb_must(calloc((size_t)inputs->sources.count, sizeof(fmb_input *)));
  int count = 0;
  for (const fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++)
    for (int k = 0; k < run->count; k++)
      if (!inputs->is_fleet || !run->inputs[k].tests_hardware) files[count++] = &run->inputs[k];
  qsort(files, (size_t)count, sizeof(fmb_input *), latest_first);
  for (fmv_verdict verdict = FMV_FAIL; verdict <= FMV_SKIP; verdict++)
    for (int k = 0; k < count; k++) write_file(f, &inputs->sources, files[k], verdict);
  free(files);
}

static void write_missing_shards(findings *f, const fmb_run *run, const char *label, bool is_open) {
  const int missing = run->shards - run->count;
  bool *is_there = fmb_must(calloc((size_t)run->shards + 1, sizeof *is_there));
  for (int k = 0; k < run->count; k++) is_there[run->inputs[k].shard] = true;
  char *sentence;
  size_t length;
  FILE *out = fmb_must(open_memstream(&sentence, &length));
  fprintf(out, "The run of %s lacks shard%s", label, fmb_plural(missing));
  for (int shard = 1, named = 0; shard <= run->shards && named < MOST_NAMED_SHARDS; shard++)
    if (!is_there[shard]) fprintf(out, "%s %d/%d", named++ ? "," : "", shard, run->shards);
  fputs(missing > MOST_NAMED_SHARDS ? " and more." : ".", out);
  fclose(out);
  write_sentence(f, is_open ? &f->shards : &f->past_shards, missing, sentence);
  free(is_there);
}

/* It stays open unless a later run of its history has taken its place. */
static void write_unused_gpu(findings *f, const fmb_inputs *inputs, const fmb_input *input) {
  const char *reason = fmb_text_of(input->context, FMB_UNUSED_GPU);
  if (!*reason) return;
  const bool is_past =
      !inputs->given.is_pair && input->series && input->point < input->series->count - 1;
  write_sentence(f, is_past ? &f->past_unused_gpus : &f->unused_gpus, 1,
                 fmb_format("%s says nothing of the GPU: %s.",
                            inputs->sources.at[input->source].label, reason));
}

/* It takes the lead, and clears the tally. */
static void state(fmb_page *page, fmb_level level, tally *t, char *lead) {
  if (t->count)
    fmb_page_state(page, level, lead,
                   fmb_format("%s %s", t->count > 1 ? ". Among them:" : ":", t->first));
  else
    free(lead);
  free(t->first);
}

static void state_findings(findings *f) {
  fmb_page *page = f->page;
  const int parts = f->hardware.count, files = f->unread.count, shards = f->shards.count;
  state(page, FMB_LEVEL_OPEN, &f->unused_gpus, fmb_format("A GPU was present and not used"));
  state(page, FMB_LEVEL_PLAIN, &f->past_unused_gpus,
        fmb_format("Earlier runs did not use their GPU"));
  for (fmb_standing k = 0; k < FMB_STANDINGS; k++)
    state(page, standings[k].level, &f->cases[k],
          fmb_format("%d %s", f->cases[k].count, standings[k].lead));
  state(page, FMB_LEVEL_FAILED, &f->hardware,
        fmb_format("%d finding%s in the hardware", parts, fmb_plural(parts)));
  state(page, FMB_LEVEL_OPEN, &f->undecided, fmb_format("The hardware was not judged in full"));
  state(page, FMB_LEVEL_OPEN, &f->unread,
        fmb_format("%d file%s not read", files, fmb_plural(files)));
  state(page, FMB_LEVEL_OPEN, &f->shards,
        fmb_format("%d shard%s missing", shards, fmb_plural(shards)));
  state(page, FMB_LEVEL_PLAIN, &f->past_shards,
        fmb_format("Shards that only earlier runs lack, or that never run"));
}

void fmb_page_findings(fmb_page *page, fmb_inputs *inputs) {
  findings f = {.page = page};
  fmb_sources *sources = &inputs->sources;
  const fmb_run *const end = inputs->runs + inputs->count;
  for (int k = 0; k < sources->passed_over.count; k++)
    write_sentence(&f, &f.unread, 1, fmb_format("%s", sources->passed_over.at[k]));
  for (const fmb_run *run = inputs->runs; run < end; run++)
    if (run->count < run->shards)
      write_missing_shards(&f, run, sources->at[run->inputs->source].label,
                           fmb_lack_of_shards_is_open(inputs, run));
  FMB_EACH_INPUT(input, inputs) write_unused_gpu(&f, inputs, input);
  write_files(&f, inputs);
  state_findings(&f);
}
