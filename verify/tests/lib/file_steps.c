#include "lib/file_steps.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

static _Thread_local step_watcher watching;

void watch_file_steps(step_watcher watcher) {
  watching = watcher;
}

static bool may_take(const char *step) {
  if (!watching || watching(step)) return true;
  errno = EIO;
  return false;
}

/* The linker's --wrap sends the program's own calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_fsync(int file);
int __real_rename(const char *from, const char *to);
int __real_unlink(const char *path);
int __wrap_fsync(int file) {
  return may_take("fsync") ? __real_fsync(file) : -1;
}
int __wrap_rename(const char *from, const char *to) {
  return may_take("rename") ? __real_rename(from, to) : -1;
}
int __wrap_unlink(const char *path) {
  return may_take("unlink") ? __real_unlink(path) : -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void limit_file_size(unsigned long bytes) {
  struct rlimit limit;
  signal(SIGXFSZ, SIG_IGN);
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  setrlimit(RLIMIT_FSIZE, &limit);
}
