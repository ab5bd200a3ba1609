/* Preloaded into MPICH's ranks, so that a waiting rank gives up its core. MPICH polls UCX without a
 * pause, and with more ranks than cores each message would then take a whole time slice. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker) {
  static unsigned (*progress)(void *worker);
  if (!progress) *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
  const unsigned events = progress(worker);
  if (!events) sched_yield();
  return events;
}
