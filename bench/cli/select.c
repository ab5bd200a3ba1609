/* Matches the command line and a suite against the kernels. */
#include "cli/session.h"

#include "cli/asked.h"
#include "common/alloc.h"
#include "describe/case.h"
#include "describe/suggest.h"

#include <string.h>

fm_status fmb_pattern_check(const fmb_session *session, const char *pattern) {
  for (int k = 0; k < session->count; k++)
    if (fmb_pattern_matches(pattern, session->list[k].kernel->name)) return FM_OK;
  FM_REQUIRE(!strchr(pattern, '='),
             "no kernel matches '%.80s'; on the command line, an axis is set with --set", pattern);
  const char **names = fmb_must(calloc((size_t)session->count + 1, sizeof *names));
  for (int k = 0; k < session->count; k++) names[k] = session->list[k].kernel->name;
  fm_status status = fmk_unknown("kernel", pattern, names, session->count);
  free(names);
  return status;
}

bool fmb_patterns_allow(const fmb_session *session, const char *name) {
  const fmb_texts *patterns = &session->options.operands;
  for (int k = 0; k < patterns->count; k++)
    if (fmb_pattern_matches(patterns->at[k], name)) return true;
  return patterns->count == 0;
}

/* Refuses a setting that none of the `chosen` kernels has. */
static fm_status check_axes(const fmb_session *session, const bool *chosen, const fmb_line *line) {
  fm_status status = FM_OK;
  for (int s = 0; status == FM_OK && s < line->setting_count; s++) {
    fmb_texts names = {0};
    bool found = false;
    for (int k = 0; k < session->count; k++) {
      const fm_kernel *kernel = session->list[k].kernel;
      found |= chosen[k] && fmk_axis_find(kernel, line->settings[s].axis) >= 0;
      for (int a = 0; chosen[k] && a < fmk_axis_count(kernel); a++) {
        int seen = 0;
        while (seen < names.count && strcmp(names.at[seen], fmk_axis_at(kernel, a).name) != 0)
          seen++;
        if (seen == names.count) *FMB_GROW(names.at, names.count) = fmk_axis_at(kernel, a).name;
      }
    }
    if (!found)
      status = fmk_unknown("axis of the selected kernels", line->settings[s].axis, names.at,
                           names.count);
    free(names.at);
  }
  return status;
}

typedef struct selecting {
  fmb_session *session;
  const char *source; /* the suite; NULL without one */
  fmb_line overrides;
  bool *chosen,
      *matched;        /* by kernel: whether any line has taken it, and whether this one matches */
  fmb_asked *patterns; /* for those of the command line */
} selecting;

static fm_status select_kernel(selecting *s, const fm_checked_kernel *kernel, const fmb_line *line,
                               fmb_asked *by_line) {
  fmb_session *session = s->session;
  const fmb_texts *patterns = &session->options.operands;
  /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
  fmb_asked **askers = fmb_must(calloc((size_t)patterns->count + 2, sizeof *askers)),
            **next = askers;
  *next++ = by_line;
  for (int k = 0; k < patterns->count; k++)
    if (fmb_pattern_matches(patterns->at[k], kernel->kernel->name)) *next++ = &s->patterns[k];
  const fmb_request request = {.machine = &session->machine,
                               .assumed_ranks = (int)session->options.assumed_ranks,
                               .kernel = kernel,
                               .overrides = &s->overrides,
                               .line = line,
                               .covers = session->options.command == FMB_VERIFY,
                               .large = session->options.large,
                               .small = session->options.small,
                               .askers = askers};
  const fm_status status = fmb_expand(&request, &session->selection);
  free(askers);
  return status;
}

/* Without a suite, the one line `*` asks for something only if there are no patterns. */
static void report_line(const selecting *s, const fmb_line *line, const fmb_asked *asked) {
  if (!s->source && s->session->options.operands.count) return;
  char *where = s->source ? fmb_format("%s:%d: ", s->source, line->number) : NULL;
  fmb_asked_report(asked, line->pattern, line, &s->overrides, where ? where : "",
                   &s->session->selection);
  free(where);
}

static fm_status select_line(selecting *s, const fmb_line *line) {
  fmb_session *session = s->session;
  /* A suite may name kernels that this program lacks, as long as the patterns leave them out. */
  if (fmb_pattern_check(session, line->pattern) != FM_OK)
    return fmb_patterns_allow(session, line->pattern) ? FM_ERROR_ARGUMENT : FM_OK;
  for (int k = 0; k < session->count; k++)
    s->matched[k] = fmb_pattern_matches(line->pattern, session->list[k].kernel->name);
  FM_TRY(check_axes(session, s->matched, line));
  fmb_asked asked = {0};
  fm_status status = FM_OK;
  bool is_allowed = false;
  for (int k = 0; status == FM_OK && k < session->count; k++) {
    if (!s->matched[k] || !fmb_patterns_allow(session, session->list[k].kernel->name)) continue;
    is_allowed = s->chosen[k] = true;
    status = select_kernel(s, &session->list[k], line, &asked);
  }
  if (status == FM_OK && is_allowed) report_line(s, line, &asked);
  fmb_asked_clear(&asked);
  return status;
}

static fm_status select_lines(selecting *s, const fmb_suite *suite) {
  fmb_session *session = s->session;
  fmb_selection *selection = &session->selection;
  const fmb_texts *patterns = &session->options.operands;
  for (int k = 0; k < suite->count; k++) {
    fm_status status = select_line(s, &suite->lines[k]);
    if (status == FM_ERROR_ARGUMENT && s->source)
      fm_error_set("%s:%d: %s", s->source, suite->lines[k].number, fm_error_message());
    FM_TRY(status);
  }
  FM_REQUIRE(memchr(s->chosen, true, (size_t)session->count), "the suite %s has no line%s",
             s->source, suite->count ? " that the patterns match" : "s");
  FM_TRY(check_axes(session, s->chosen, &s->overrides));
  /* A suite's lines have spoken for their own values. */
  for (int k = 0; k < patterns->count; k++)
    if (!s->source || !s->patterns[k].has_case)
      fmb_asked_report(&s->patterns[k], patterns->at[k], NULL, &s->overrides, "", selection);
  FM_REQUIRE(selection->count, "no selected case makes sense. %s", selection->left_out->reason);
  return FM_OK;
}

/* A node that has lost a GPU selects fewer copies between GPUs, so the message names the nodes. */
static fm_status check_alike(const fmb_session *session) {
  const fmb_machine *machine = &session->machine;
  int richest = 0, poorest = 0;
  const double most = fmv_team_max(&machine->world.all, session->selection.count, &richest),
               least = -fmv_team_max(&machine->world.all, -session->selection.count, &poorest);
  FM_REQUIRE(
      most == least,
      "the ranks select different cases: %.0f on %s and %.0f on %s; do they see the same files, "
      "and as many GPUs and NUMA nodes?",
      least, machine->seats[poorest].host, most, machine->seats[richest].host);
  return FM_OK;
}

fm_status fmb_select(fmb_session *session, const char *suite_name) {
  const fmb_options *options = &session->options;
  FM_TRY(fmb_shard_parse(options->shard, &session->shard));
  for (int k = 0; k < options->operands.count; k++)
    FM_TRY(fmb_pattern_check(session, options->operands.at[k]));
  fmb_suite suite = {0};
  selecting s = {.session = session,
                 .source = suite_name,
                 .chosen = fmb_must(calloc((size_t)session->count, sizeof *s.chosen)),
                 .matched = fmb_must(calloc((size_t)session->count, sizeof *s.matched)),
                 .patterns =
                     fmb_must(calloc((size_t)options->operands.count + 1, sizeof *s.patterns))};
  fm_status status =
      suite_name ? fmb_suite_load(suite_name, &suite) : fmb_suite_parse("", "*", true, &suite);
  for (int k = 0; status == FM_OK && k < options->settings.count; k++)
    status = fmb_line_set(&s.overrides, options->settings.at[k]);
  if (status == FM_OK) status = select_lines(&s, &suite);
  for (int k = 0; k < options->operands.count; k++) fmb_asked_clear(&s.patterns[k]);
  free(s.patterns);
  free(s.matched);
  free(s.chosen);
  fmb_line_clear(&s.overrides);
  fmb_suite_clear(&suite);
  const fmv_team *all = &session->machine.world.all;
  FM_TRY(fmv_team_agree(all, status));
  FM_TRY(check_alike(session));
  session->selection_digest = fmb_selection_digest(&session->selection);
  fmb_shard_mark(session->shard, options->self_test, &session->selection);
  return FM_OK;
}
