#include "cli/endings.h"

#include <fieldmark/main.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t guarded; /* not a child that a kernel has forked */
static const char *running;
static char overdue[1024];

static void tell_parent(void) {
  const char *number = getenv(FMB_ENDING_FD);
  if (number && write((int)strtol(number, NULL, 10), "", 1) < 0)
    perror("fieldmark: " FMB_ENDING_FD);
}

static void on_exiting(void) {
  if (!guarded) tell_parent();
  if (getpid() != guarded) return;
  fprintf(stderr, "fieldmark: %s ended the process with exit, so the run is not complete\n",
          running ? running : "a kernel's own code");
  fflush(NULL);
  _exit(FM_EXIT_FINDING);
}

void fmb_endings_forbid_exit(bool is_forbidden) {
  static bool is_registered;
  if (!is_registered) is_registered = atexit(on_exiting) == 0 && at_quick_exit(on_exiting) == 0;
  guarded = is_forbidden ? getpid() : 0;
}

static void give_up(int signal_number) {
  (void)signal_number;
  _exit(write(STDERR_FILENO, overdue, strlen(overdue)) < 0 ? FM_EXIT_CANNOT_RUN : FM_EXIT_FINDING);
}

void fmb_endings_watch(const char *name, unsigned seconds) {
  alarm(0);
  running = name;
  if (!name || !seconds) return;
  snprintf(overdue, sizeof overdue, "\nfieldmark: %.900s did not finish in %u seconds\n", name,
           seconds);
  signal(SIGALRM, give_up);
  alarm(seconds);
}
