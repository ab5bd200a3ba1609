#include "report/report.h"

#include "report/advice.h"
#include "report/sections.h"
#include "results/text.h"

static fm_status write_page(fmb_inputs *inputs, const char *directory,
                            const fmb_criteria *criteria) {
  fmb_page page;
  fmb_page_open(&page, directory, criteria);
  fmb_page_findings(&page, inputs);
  if (inputs->given.is_pair) {
    fmb_page_given_changes(&page, inputs);
  } else {
    fmb_page_ab_changes(&page, inputs);
    for (int k = 0; k < inputs->history.count; k++)
      fmb_page_latest_changes(&page, &inputs->history, &inputs->history.at[k]);
    fmb_page_histories(&page, inputs);
  }
  fmb_page_files(&page, inputs);
  for (int k = 0; k < inputs->count; k++)
    if (inputs->runs[k].files) fmb_page_run(&page, &inputs->runs[k]);
  fmb_page_side_by_side(&page, inputs);
  return fmb_page_close(&page);
}

/* Returns whether there was any advice. */
static bool print_run(const fmb_run *run) {
  const fmb_stored *whole = &run->whole;
  int cases[FMV_SKIP + 1] = {0};
  for (int k = 0; k < whole->count; k++) cases[whole->cases[k].verdict]++;
  fmb_write_plain(stdout, whole->label);
  printf(": %d passed, %d failed, %d skipped\n", cases[FMV_PASS], cases[FMV_FAIL], cases[FMV_SKIP]);
  if (run->count < run->shards)
    printf("%d of the %d shards are missing, and may hold better choices.\n",
           run->shards - run->count, run->shards);
  return whole->is_ours && fmb_advice_print(whole, stdout);
}

static fm_status print_advice(fmb_inputs *inputs) {
  bool has_any = false;
  for (fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++) {
    FM_TRY(fmb_run_load(run, &inputs->sources));
    has_any |= print_run(run);
    fmb_run_unload(run);
  }
  FM_REQUIRE(has_any, "these results hold no sweep of decompositions, ranks or layouts to print; "
                      "for a page, report needs --out DIR");
  return FM_OK;
}

fm_status fmb_report(const fmb_texts *operands, const char *directory, const fmb_criteria *criteria,
                     bool by_model) {
  FM_REQUIRE(operands->count > 0, "report needs a result file, such as one from bench --out");
  FM_REQUIRE(directory || criteria->metric.kind != FMB_COUNTER,
             "the best choices go by time; for a page by %s, report needs --out DIR",
             fmb_metric_name(&criteria->metric));
  fmb_inputs inputs = {.operands = operands, .sources.metric = &criteria->metric};
  fm_status status = fmb_sources_find(&inputs.sources, operands->at, operands->count);
  if (status == FM_OK) status = fmb_inputs_read(&inputs);
  fmb_sources_warn(&inputs.sources);
  if (status == FM_OK && !inputs.count)
    status = FM_FAIL(FM_ERROR_FORMAT, "%s holds no result that can be read", *operands->at);
  if (status == FM_OK && directory) status = fmb_inputs_choose(&inputs, by_model);
  if (status == FM_OK)
    status = directory ? write_page(&inputs, directory, criteria) : print_advice(&inputs);
  fmb_inputs_clear(&inputs);
  return status;
}
