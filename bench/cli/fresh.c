#include "cli/fresh.h"

#include <fieldmark/main.h>

#include <errno.h>
#include <fcntl.h>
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
static fm_status run_words(const char *const *words, const fmb_fresh *fresh, int *ending) {
  if (fresh->relay) FM_TRY(fmb_relay_prepare(fresh->relay));
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(nothing, STDIN_FILENO);
    if (fresh->is_quiet) dup2(nothing, STDOUT_FILENO);
    execvp(*words, (char *const *)words);
    dprintf(STDERR_FILENO, "fieldmark: cannot start %s: %s\n", *words, strerror(errno));
    if (!strchr(*words, '/') && access(*words, X_OK) == 0)
      dprintf(STDERR_FILENO, "A bare name is looked up in PATH. For the file here, write ./%s\n",
              *words);
    _exit(NOT_STARTED);
  }
  const fm_status served = child > 0 && fresh->relay ? fmb_relay_serve(fresh->relay) : FM_OK;
  if (served != FM_OK) kill(child, SIGKILL);
  if (child > 0 && waitpid(child, ending, 0) == child) return served;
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
  if (status == FM_OK) status = run_words(words.at, &fresh, &ending);
  fmb_texts_clear(&words);
  return status == FM_OK ? read_ending(&fresh, ending, has_finding) : status;
}
