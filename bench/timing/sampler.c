#include "timing/sampler.h"

#include "machine/monitor.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { PERIOD_MILLISECONDS = 100 };

typedef struct sampler {
  fmb_monitor *monitor;
  int pipe[2]; /* closing its second end stops the thread */
} sampler;

static void *sample_until_stopped(void *user) {
  const sampler *s = user;
  struct pollfd stop = {.fd = s->pipe[0], .events = POLLIN};
  while (poll(&stop, 1, PERIOD_MILLISECONDS) == 0) fmb_monitor_sample(s->monitor);
  return NULL;
}

/* If no thread can be started, the sample after the run has to do. */
fm_status fmb_time_and_sample(fmb_stopwatch *watch, const fmb_machine *machine, double *seconds) {
  sampler s = {.monitor = machine->monitor};
  pthread_t thread;
  const bool has_pipe = s.monitor->card && pipe(s.pipe) == 0,
             has_thread = has_pipe && pthread_create(&thread, NULL, sample_until_stopped, &s) == 0;
  const fm_status status = fmb_stopwatch_time(watch, seconds);
  if (has_pipe) close(s.pipe[1]);
  if (has_thread) pthread_join(thread, NULL);
  if (has_pipe) close(s.pipe[0]);
  fmb_monitor_sample(s.monitor);
  return status;
}
