/* Targets for stored results, and the commands that read them. */
#include "fuzz/scratch.h"
#include "fuzz/targets.h"

#include "compare/ab_verdict.h"
#include "compare/comparison.h"
#include "compare/judge_sides.h"
#include "hardware/judge.h"
#include "hardware/output.h"
#include "results/load.h"
#include "results/readers.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_FILES = 16 };

/* Whatever is read can be compared with itself, and is then never slower or faster. */
bool fuzz_results(const char *text, size_t size) {
  (void)size;
  fmb_stored stored;
  const bool is_accepted = fmb_stored_parse("fuzz", text, &stored) == FM_OK;
  if (is_accepted) {
    fmb_side side = {0};
    fmb_side_add(&side, &stored);
    const fmb_criteria criteria = {.threshold = 0.05};
    fmb_comparison c = fmb_compare(&side, &side, &criteria);
    FILE *nowhere = fmb_must(fopen("/dev/null", "w"));
    PROMISE(!fmb_comparison_count(&c, FMB_SLOWER) && !fmb_comparison_count(&c, FMB_FASTER));
    fmb_comparison_sort(&c);
    fmb_write_comparison_markdown(nowhere, &c);
    fmb_write_comparison_json(nowhere, &c);
    fmb_write_comparison_junit(nowhere, &c);
    fclose(nowhere);
    fmb_comparison_clear(&c);
    fmb_side_clear(&side);
  }
  fmb_stored_clear(&stored);
  return is_accepted;
}

/* Whatever is read can be judged, and every finding has its line. */
bool fuzz_hardware(const char *text, size_t size) {
  (void)size;
  char *brief = fmb_format("%s", text);
  fmb_json_cut_repeats(brief);
  fmb_stored stored;
  const bool is_accepted = fmb_stored_parse("fuzz", brief, &stored) == FM_OK;
  if (is_accepted) {
    fmb_survey survey = {0};
    fmb_hardware_verdict verdict;
    const fmb_standards standards = {.tolerance = 0.05, .reference = "", .is_fleet = true};
    fmb_survey_add(&survey, &stored);
    PROMISE(fmb_hardware_judge(&survey, &standards, &verdict) == FM_OK);
    for (int k = 0; k < verdict.count; k++)
      PROMISE(verdict.findings[k].faults.count + verdict.findings[k].slow_count > 0);
    json_decref(fmb_hardware_json(&verdict));
    fmb_hardware_verdict_clear(&verdict);
    fmb_survey_clear(&survey);
  }
  fmb_stored_clear(&stored);
  free(brief);
  return is_accepted;
}

/* Writes the input's files into the folder `runs`. */
static void write_runs(const char *text) {
  PROMISE(mkdir("runs", S_IRWXU) == 0);
  for (int k = 0; k < MOST_FILES && *text; k++) {
    const size_t length = strcspn(text, FUZZ_NEXT_FILE);
    char *path = fmb_format("runs/%02d.json", k);
    fuzz_write(path, text, length);
    free(path);
    text += length + (text[length] != '\0');
  }
}

static bool is_json_file(const char *path) {
  json_t *root = json_load_file(path, 0, NULL);
  const bool is_json = root != NULL;
  json_decref(root);
  return is_json;
}

/* A history is valid JSON, and has the same verdict as text. */
bool fuzz_history(const char *text, size_t size) {
  (void)size;
  write_runs(text);
  const int exit_code = FUZZ_COMMAND("history", "runs", "--check", "--json");
  PROMISE(exit_code != FM_EXIT_CANNOT_RUN);
  if (exit_code == FM_EXIT_USAGE) return false;
  PROMISE(is_json_file(FUZZ_OUTPUT));
  PROMISE(FUZZ_COMMAND("history", "runs", "--check") == exit_code);
  return true;
}

/* A page is valid UTF-8, and shows the files' text as text. The caller frees it. */
static char *read_sound_page(void) {
  char *page = fuzz_read("report/index.html", NULL);
  json_t *as_utf8 = json_string(page);
  PROMISE(as_utf8 && !strstr(page, FUZZ_MARKUP));
  json_decref(as_utf8);
  return page;
}

bool fuzz_report(const char *text, size_t size) {
  (void)size;
  write_runs(text);
  const int exit_code = FUZZ_COMMAND("report", "runs", "--out", "report");
  PROMISE(exit_code == FM_EXIT_OK || exit_code == FM_EXIT_USAGE);
  if (exit_code != FM_EXIT_OK) return false;
  free(read_sound_page());
  return true;
}

/* Writes the folder `runs` as ab does, for two builds that have passed their checks. */
static void write_ab_folder(const char *verdict, size_t size) {
  static const char checked[] =
      "{\"context\": {\"fieldmark_format\": 1}, \"benchmarks\": "
      "[{\"name\": \"k\", \"verified\": 1, \"time_unit\": \"us\", \"real_time\": 1}]}";
  PROMISE(mkdir("runs", S_IRWXU) == 0);
  fuzz_write("runs/old-checked.json", checked, strlen(checked));
  fuzz_write("runs/new-checked.json", checked, strlen(checked));
  fuzz_write("runs/ab.verdict", verdict, size);
}

static bool says_that_ab_passed(const char *verdict) {
  json_t *root = json_loads(verdict, 0, NULL);
  const json_t *exit_code = json_object_get(root, "exit_code");
  const bool has_passed = json_is_integer(exit_code) && json_integer_value(exit_code) == FM_EXIT_OK;
  json_decref(root);
  return has_passed;
}

/* Any verdict gives a page. That is an all-clear just if the verdict is sound, and ab passed. */
bool fuzz_ab_verdict(const char *text, size_t size) {
  write_ab_folder(text, size);
  fmb_ab_verdict verdict;
  const bool is_accepted = fmb_ab_verdict_load("runs/ab.verdict", &verdict) == FM_OK;
  fmb_ab_verdict_clear(&verdict);
  PROMISE(FUZZ_COMMAND("report", "runs", "--out", "report") == FM_EXIT_OK);
  char *page = read_sound_page();
  const bool is_all_clear = strstr(page, "<div class=\"verdict clear\">") != NULL;
  PROMISE(is_all_clear == (is_accepted && says_that_ab_passed(text)));
  free(page);
  return is_accepted;
}

static int resume(bool is_timed) {
  if (is_timed)
    return FUZZ_COMMAND("bench", "stream.triad", "--set=backend=host", "--set=n=8,9",
                        "--set=cache=warm", "--repetitions=2", "--repetition-ms=0.001",
                        "--no-ceiling", "--resume", "--out=run.json", "--csv=run.csv");
  return FUZZ_COMMAND("verify", "stream.triad", "--set=backend=host", "--set=impl=tuned",
                      "--set=type=f64", "--set=n=8,9", "--resume", "--out=run.json",
                      "--junit=run.xml");
}

/* Only the same build and machine may resume a run, so the input's context is laid over that of a
 * real run. Returns the text, for the caller to free, or NULL if the input has no context. */
static char *with_real_context(json_t *root, bool is_timed) {
  static json_t *real_runs[2];
  if (!real_runs[is_timed]) {
    PROMISE(resume(is_timed) == FM_EXIT_OK);
    real_runs[is_timed] = fmb_must(json_load_file("run.json", 0, NULL));
  }
  json_t *real_context = json_object_get(real_runs[is_timed], "context");
  if (json_object_update_missing(json_object_get(root, "context"), real_context) != 0) return NULL;
  return fmb_must(json_dumps(root, 0));
}

/* A file that is refused stays as it is. One that is resumed becomes a result that can be read. */
bool fuzz_resume(const char *text, size_t size) {
  (void)size;
  json_t *root = json_loads(text, 0, NULL);
  const bool is_timed = json_object_get(root, "benchmarks");
  char *completed = with_real_context(root, is_timed);
  json_decref(root);
  if (completed) text = completed;
  fuzz_write("run.json", text, strlen(text));
  const int exit_code = resume(is_timed);
  const bool is_accepted = exit_code != FM_EXIT_USAGE;
  if (is_accepted) {
    fmb_stored stored;
    PROMISE(fmb_stored_load("run.json", &stored) == FM_OK);
    fmb_stored_clear(&stored);
  } else {
    PROMISE(fuzz_file_holds("run.json", text, strlen(text)));
  }
  free(completed);
  return is_accepted;
}
