#include "engine/outcome.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

fmv_outcome fmv_outcome_of(fm_status status) {
  const bool is_skip = status == FM_ERROR_MEMORY || status == FM_ERROR_UNSUPPORTED;
  fmv_outcome outcome = {.verdict = is_skip ? FMV_SKIP : FMV_FAIL};
  snprintf(outcome.reason, sizeof outcome.reason, "%s", fm_error_message());
  return outcome;
}

void fmv_outcome_fail(fmv_outcome *outcome, const char *format, ...) {
  if (outcome->verdict == FMV_FAIL) return;
  outcome->verdict = FMV_FAIL;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(outcome->reason, sizeof outcome->reason, format, arguments);
  va_end(arguments);
}

void fmv_outcome_preface(fmv_outcome *outcome, const char *format, ...) {
  const fmv_outcome was = *outcome;
  va_list values;
  va_start(values, format);
  vsnprintf(outcome->reason, sizeof outcome->reason, format, values);
  va_end(values);
  const size_t used = strlen(outcome->reason), room = sizeof outcome->reason - used;
  snprintf(outcome->reason + used, room, "%.*s", (int)room - 1, was.reason);
}
