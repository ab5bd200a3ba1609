#include "results/formats.h"

#include "results/file.h"

#include <inttypes.h>
#include <string.h>

const char *fmb_verdict_name(fmv_verdict verdict) {
  return verdict == FMV_PASS ? "pass" : verdict == FMV_FAIL ? "fail" : "skip";
}

/* One line for each case, which keeps a file of thousands small and easy to search. */
void fmb_write_verify_json(FILE *out, const void *user) {
  const fmb_results *results = user;
  fputs("{\"context\": ", out);
  json_dumpf(results->context, out, JSON_INDENT(1));
  fputs(",\n\"cases\": [", out);
  for (const fmb_result *result = results->at; result < results->at + results->count; result++) {
    const fmv_outcome *outcome = &result->outcome;
    json_t *row = json_pack(
        "{sssssososf}", "name", result->name, "status", fmb_verdict_name(outcome->verdict),
        "reason", fmb_json_text(outcome->reason), "checksum",
        json_sprintf("%016" PRIx64, outcome->checksum), "max_error", outcome->max_error);
    fputs(result == results->at ? "\n" : ",\n", out);
    json_dumpf(row, out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(row);
  }
  fputs("\n]}\n", out);
}

void fmb_write_verify_junit(FILE *out, const void *user) {
  const fmb_results *results = user;
  int counts[FMV_SKIP + 1] = {0};
  for (int k = 0; k < results->count; k++) counts[results->at[k].outcome.verdict]++;
  fprintf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"fieldmark "
          "verify\" tests=\"%d\" failures=\"%d\" errors=\"0\" skipped=\"%d\">\n",
          results->count, counts[FMV_FAIL], counts[FMV_SKIP]);
  for (const fmb_result *result = results->at; result < results->at + results->count; result++) {
    char kernel[128];
    snprintf(kernel, sizeof kernel, "%.*s", (int)strcspn(result->name, "/"), result->name);
    fputs("<testcase classname=\"", out);
    fmb_write_escaped(out, kernel);
    fputs("\" name=\"", out);
    fmb_write_escaped(out, result->name);
    fputs("\">", out);
    if (result->outcome.verdict != FMV_PASS) {
      fprintf(out, "<%s message=\"", result->outcome.verdict == FMV_FAIL ? "failure" : "skipped");
      fmb_write_escaped(out, result->outcome.reason);
      fputs("\"/>", out);
    }
    fputs("</testcase>\n", out);
  }
  fputs("</testsuite>\n</testsuites>\n", out);
}
