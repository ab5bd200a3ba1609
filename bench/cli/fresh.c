#include "cli/fresh.h"

#include "cli/outputs.h"
#include "engine/launcher.h"
#include "results/file.h"
#include "results/runs.h"
#include "results/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_STARTED = 127 };

/* Splits at blanks, but not within quotes. */
static fm_status add_launcher(fmb_texts *words, const char *command) {
  for (const char *at = command + strspn(command, " \t"); *at; at += strspn(at, " \t")) {
    char *word = fmb_must(calloc(strlen(at) + 1, 1)), *end = word, quote = 0;
    for (; *at && (quote || !strchr(" \t", *at)); at++) {
      if (quote ? *at == quote : *at == '"' || *at == '\'')
        quote = (char)(quote ? 0 : *at);
      else
        *end++ = *at;
    }
    fmb_texts_add(words, "%s", word);
    free(word);
    FM_REQUIRE(!quote, "--launcher has a quote that is not closed");
  }
  return FM_OK;
}

/* The child ends with its parent. */
static fm_status run_words(const char *const *words, bool is_quiet, int *ending) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(nothing, STDIN_FILENO);
    if (is_quiet) dup2(nothing, STDOUT_FILENO);
    execvp(*words, (char *const *)words);
    dprintf(STDERR_FILENO, "fieldmark: cannot start %s: %s\n", *words, strerror(errno));
    _exit(NOT_STARTED);
  }
  if (child > 0 && waitpid(child, ending, 0) == child) return FM_OK;
  return FM_FAIL(FM_ERROR_IO, "cannot start %s: %s", *words, strerror(errno));
}

/* A launcher reports a signal as 128 and its number. */
static fm_status read_ending(const fmb_fresh *fresh, int ending, bool *has_finding) {
  const int code = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
  if (code > 128)
    fprintf(stderr, "fieldmark: %s ended with signal %d\n", fresh->program, code - 128);
  *has_finding |= code == FM_EXIT_FINDING || code > 128;
  if (code == FM_EXIT_OK || code == FM_EXIT_FINDING || code > 128) return FM_OK;
  return FM_FAIL(code == FM_EXIT_USAGE || code == NOT_STARTED ? FM_ERROR_ARGUMENT : FM_ERROR_IO,
                 "%s could not run the cases (exit code %d)", fresh->program, code);
}

fm_status fmb_fresh_run(const fmb_options *options, fmb_fresh fresh, bool *has_finding) {
  fmb_texts words = {0};
  int ending = 0;
  fm_status status = add_launcher(&words, options->launcher ? options->launcher : "");
  fmb_texts_add(&words, "%s", fresh.program);
  fmb_texts_add(&words, "bench");
  fmb_texts_add(&words, "--out=%s", fresh.out);
  for (const char *const *word = fresh.more; word && *word; word++)
    fmb_texts_add(&words, "%s", *word);
  for (int k = 0; k < options->passed_on.count; k++)
    fmb_texts_add(&words, "%s", options->passed_on.at[k]);
  fmb_texts_add(&words, "--");
  for (int k = fresh.first_pattern; k < options->operands.count; k++)
    fmb_texts_add(&words, "%s", options->operands.at[k]);
  if (status == FM_OK) status = run_words(words.at, fresh.is_quiet, &ending);
  fmb_texts_clear(&words);
  return status == FM_OK ? read_ending(&fresh, ending, has_finding) : status;
}

/* A process can end with exit code 0 and no word, as by _exit in a kernel. */
static fm_status check_run(const char *path, bool *has_finding) {
  fmb_stored run;
  fm_status status = fmb_stored_load(path, &run);
  if (status != FM_OK)
    status = FM_FAIL(FM_ERROR_IO, "a run left no result: %s", fm_error_message());
  const char *unfinished = fmb_text_of(run.root, "unfinished");
  if (*unfinished) fprintf(stderr, "fieldmark: the run ended during %s\n", unfinished);
  *has_finding |= *unfinished != '\0';
  fmb_stored_clear(&run);
  return status;
}

static fm_status make_runs(fmb_session *session, const char *folder) {
  const fmb_options *options = &session->options;
  char program[PATH_MAX] = "";
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
    snprintf(program, sizeof program, "%s", options->program);
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < options->runs; k++) {
    char *path = fmb_run_path(folder, k);
    if (session->speaks) printf("Run %d of %d\n", k + 1, (int)options->runs);
    status =
        fmb_fresh_run(options, (fmb_fresh){.program = program, .out = path}, &session->has_finding);
    if (status == FM_OK && session->speaks) status = check_run(path, &session->has_finding);
    free(path);
  }
  return status;
}

static bool has_runs(const char *folder) {
  fmb_texts runs = {0};
  fmb_runs_list(folder, &runs);
  const bool has_any = runs.count > 0;
  fmb_texts_clear(&runs);
  return has_any;
}

static fm_status replace_runs(fmb_session *session) {
  const char *folder = session->options.out;
  char *draft = fmb_runs_draft(folder);
  fmb_scratch_remove(draft);
  fm_status status = fmb_directory_make(draft);
  if (status == FM_OK) status = make_runs(session, draft);
  if (status != FM_OK)
    fm_error_set("%s; the runs in %s are as they were%s%s", fm_error_message(), folder,
                 has_runs(draft) ? ", and the new ones so far are in " : "",
                 has_runs(draft) ? draft : "");
  if (status == FM_OK) status = fmb_runs_replace(folder, draft);
  if (status == FM_OK || !has_runs(draft)) fmb_scratch_remove(draft);
  free(draft);
  return status;
}

/* Under a launcher, each rank starts its own process, and those make up each run. Only rank 0's
 * writes a file. */
fm_status fmb_bench_runs(fmb_session *session) {
  const fmb_options *options = &session->options;
  FM_REQUIRE(options->runs && options->out, "fresh processes need both --runs N and --out DIR");
  FM_REQUIRE(!options->csv, "--csv is for a single run, not for --runs");
  FM_REQUIRE(!options->launcher || fmv_launched_rank() < 0,
             "--launcher cannot be used under a launcher");
  /* PMIx's default store lets a rank start MPI only once. */
  if (fmv_launched_rank() >= 0) setenv("PMIX_MCA_gds", "hash", false);
  if (!session->speaks) return make_runs(session, options->out);

  fmb_texts old = {0};
  fmb_runs_list(options->out, &old);
  fm_status status = fmb_outputs_check(session, &old);
  if (status == FM_OK) status = fmb_directory_make(options->out);
  if (status == FM_OK)
    status = old.count ? replace_runs(session) : make_runs(session, options->out);
  if (status == FM_OK) printf("%d run(s) are in %s\n", (int)options->runs, options->out);
  fmb_texts_clear(&old);
  return status;
}
