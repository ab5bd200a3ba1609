#include "exchange/nccl_team.h"

#include "core/clock.h"
#include "core/list.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define TIMEOUT_VARIABLE "FIELDMARK_NCCL_TIMEOUT"

enum { DEFAULT_TIMEOUT = 120, MOST_TIMEOUT = 86400, ABORT_SECONDS = 10, POLL_MICROSECONDS = 50 };

/* All that it takes to end a communicator, on any thread and after its contexts are gone. */
typedef struct handle {
  fmi_nccl_library nccl;
  void *communicator; /* NULL once the team has failed */
  int device;
  int (*enter_device)(int device);
  void (*leave_device)(int device, int previous);
} handle;

typedef struct fmi_nccl_team {
  handle h;
  double timeout;
  char failure[512];
  struct fmi_nccl_team *next;
} team;

static void *abort_and_free(void *given) {
  handle *h = given;
  h->enter_device(h->device);
  h->nccl.abort(h->communicator);
  free(h);
  return NULL;
}

/* An abort ends the communicator's kernels at once. But then it waits until all graphs that hold
 * them are destroyed, and at times for other ranks, so it runs on a thread that can be left behind.
 */
static void end_communicator(team *t) {
  handle *copy = t->h.communicator ? malloc(sizeof *copy) : NULL;
  if (copy) *copy = t->h;
  t->h.communicator = NULL;
  pthread_t thread;
  if (!copy || pthread_create(&thread, NULL, abort_and_free, copy) != 0) {
    free(copy);
    return;
  }
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += fmi_min((int64_t)t->timeout + 1, ABORT_SECONDS);
  if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) pthread_detach(thread);
}

/* A failure ends the team for good, and its message stays as the reason. */
static fm_status end_if_failed(team *t, fm_status status) {
  if (status == FM_OK) return FM_OK;
  if (!*t->failure) snprintf(t->failure, sizeof t->failure, "%s", fm_error_message());
  end_communicator(t);
  return status;
}

void fmi_nccl_teams_clear(const fm_comm *comm) {
  if (comm->nccl->first) MPI_Barrier(comm->mpi); /* no rank has work left that an abort would end */
  while (comm->nccl->first) {
    team *t = comm->nccl->first;
    comm->nccl->first = t->next;
    end_communicator(t);
    free(t);
  }
}

/* Whether NCCL is done with the calls so far, which is not to say that their kernels are. */
static fm_status poll_calls(const team *t, const char *what, bool *is_done) {
  if (*t->failure) return FM_FAIL(FM_ERROR_UNSUPPORTED, "%s", t->failure);
  fmi_nccl_result state = FMI_NCCL_SUCCESS;
  FM_TRY(fmi_nccl_status(&t->h.nccl, what, t->h.nccl.get_state(t->h.communicator, &state)));
  *is_done = state == FMI_NCCL_SUCCESS;
  return fmi_nccl_status(&t->h.nccl, what, state);
}

static fm_status check_time(const team *t, const char *what, double start) {
  if (fmi_seconds() - start < t->timeout) return FM_OK;
  return FM_FAIL(FM_ERROR_UNSUPPORTED,
                 "NCCL did not %s within %g s; " TIMEOUT_VARIABLE " sets that limit, and "
                 "NCCL_DEBUG=INFO shows where it stalls",
                 what, t->timeout);
}

/* Collective. Waits for NCCL's calls, and for the stream if one is given. The ranks poll in step,
 * so that all stop as soon as one fails. */
static fm_status await_all(team *t, fm_context *ctx, const fm_comm *comm, const char *what,
                           fm_status status, const fmi_side_stream *stream) {
  enum { DONE, PENDING, FAILED };
  const double start = fmi_seconds();
  for (;; usleep(POLL_MICROSECONDS)) {
    bool is_done = false;
    if (status == FM_OK) status = poll_calls(t, what, &is_done);
    if (status == FM_OK && is_done && stream && stream->handle)
      status = ctx->ops->transit->poll(ctx, stream, &is_done);
    if (status == FM_OK && !is_done) status = check_time(t, what, start);
    int64_t worst = status != FM_OK ? FAILED : is_done ? DONE : PENDING;
    FM_TRY(fmi_comm_max(comm, &worst));
    if (worst == DONE) return FM_OK;
    if (worst == FAILED) return end_if_failed(t, fmi_comm_agree(comm, status));
  }
}

static fm_status read_timeout(double *seconds) {
  const char *text = getenv(TIMEOUT_VARIABLE);
  char *end;
  *seconds = DEFAULT_TIMEOUT;
  if (!text || !*text) return FM_OK;
  *seconds = strtod(text, &end);
  FM_REQUIRE(!*end && *seconds > 0 && *seconds <= MOST_TIMEOUT,
             TIMEOUT_VARIABLE " is '%.64s'; it must be a number of seconds, above 0 and up to %d",
             text, MOST_TIMEOUT);
  return FM_OK;
}

static fm_status prepare(const fm_context *ctx, team *t) {
  t->h.device = ctx->device;
  t->h.enter_device = ctx->ops->transit->enter_device;
  t->h.leave_device = ctx->ops->transit->leave_device;
  FM_TRY(read_timeout(&t->timeout));
  return fmi_nccl_load(&t->h.nccl);
}

/* Collective. No rank enters NCCL's start-up unless all can. */
static fm_status agree_to_start(const fm_comm *comm, const handle *h, fmi_nccl_id *id) {
  int64_t oldest, newest;
  FM_TRY(fmi_comm_range(comm, h->nccl.version, &oldest, &newest));
  if (oldest != newest)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "the ranks have different versions of NCCL, from %d to %d",
                   (int)oldest, (int)newest);
  fm_status status = FM_OK;
  if (comm->rank == 0) status = fmi_nccl_status(&h->nccl, "start", h->nccl.make_id(id));
  FM_TRY(fmi_comm_agree(comm, status));
  return fmi_comm_broadcast(comm, id, sizeof *id);
}

static fm_status start(team *t, fm_context *ctx, const fm_comm *comm) {
  handle *h = &t->h;
  fmi_nccl_id id = {0};
  fmi_nccl_config config = fmi_nccl_non_blocking();
  FM_TRY(end_if_failed(t, agree_to_start(comm, h, &id)));
  const fmi_nccl_result result =
      h->nccl.init(&h->communicator, comm->size, id, comm->rank, &config);
  return await_all(t, ctx, comm, "start", fmi_nccl_status(&h->nccl, "start", result), NULL);
}

/* Collective. The new team is kept even if it fails to start, so that the wait is not repeated. */
static fm_status add_team(fm_context *ctx, const fm_comm *comm, team **added) {
  team *t = fmi_calloc(1, sizeof *t);
  fm_status status = t ? prepare(ctx, t) : FM_ERROR_MEMORY;
  status = fmi_agreed(status, fmi_comm_agree(comm, status));
  if (status != FM_OK) {
    free(t);
    return status;
  }
  t->next = comm->nccl->first;
  *added = comm->nccl->first = t;
  const int previous = t->h.enter_device(t->h.device);
  status = start(t, ctx, comm);
  t->h.leave_device(t->h.device, previous);
  return status;
}

/* Collective. Gives NULL unless a team has every rank on its context's device. */
static fm_status find_team(const fm_context *ctx, const fm_comm *comm, team **found) {
  for (*found = comm->nccl->first; *found; *found = (*found)->next) {
    int64_t differs = (*found)->h.device != ctx->device;
    FM_TRY(fmi_comm_max(comm, &differs));
    if (!differs) break;
  }
  return FM_OK;
}

static fm_status check_health(void *given) {
  bool is_done;
  return end_if_failed(given, poll_calls(given, "exchange messages", &is_done));
}

fm_status fmi_nccl_join(fm_context *ctx, const fm_comm *comm, fmi_nccl_seat *seat) {
  fm_status status = FM_OK;
  if (!ctx->ops->transit->open_stream)
    status = FM_FAIL(FM_ERROR_UNSUPPORTED,
                     "the nccl transport needs a GPU, and the context computes on the host");
  FM_TRY(fmi_comm_agree(comm, status));
  team *t;
  FM_TRY(find_team(ctx, comm, &t));
  FM_TRY(t ? end_if_failed(t, fmi_comm_agree(comm, check_health(t))) : add_team(ctx, comm, &t));
  *seat = (fmi_nccl_seat){.ctx = ctx, .team = t};
  return FM_OK;
}

void fmi_nccl_leave(fmi_nccl_seat *seat) {
  if (seat->watch.check) {
    fmi_watch **link = &seat->ctx->watches;
    while (*link != &seat->watch) link = &(*link)->next;
    *link = seat->watch.next;
  }
  *seat = (fmi_nccl_seat){0};
}

static fm_status call_group(const team *t, const char *what, void *stream, fmi_nccl_calls *calls,
                            const void *work) {
  const handle *h = &t->h;
  if (*t->failure) return FM_FAIL(FM_ERROR_UNSUPPORTED, "%s", t->failure);
  const int previous = h->enter_device(h->device);
  fmi_nccl_result result = h->nccl.start_group();
  if (!fmi_nccl_has_failed(result)) {
    result = calls(&h->nccl, h->communicator, stream, work);
    const fmi_nccl_result ended = h->nccl.end_group();
    if (!fmi_nccl_has_failed(result)) result = ended;
  }
  h->leave_device(h->device, previous);
  return fmi_nccl_status(&h->nccl, what, result);
}

/* Work that was queued before may hold NCCL up, and must not count against the time limit. */
fm_status fmi_nccl_connect(const fmi_nccl_seat *seat, const fm_comm *comm, fm_status status,
                           const fmi_side_stream *stream, fmi_nccl_calls *calls, const void *work) {
  const char *what = "connect the ranks";
  if (status == FM_OK) status = fm_context_sync(seat->ctx);
  FM_TRY(fmi_comm_agree(comm, status));
  if (stream->handle) status = call_group(seat->team, what, stream->handle, calls, work);
  return await_all(seat->team, seat->ctx, comm, what, status, stream);
}

/* NCCL may queue the group from a thread of its own, and nothing may follow on the stream before it
 * has. That waits for neither the device nor another rank. */
static fm_status queue_group(const team *t, void *stream, fmi_nccl_calls *calls, const void *work) {
  const char *what = "queue messages";
  FM_TRY(call_group(t, what, stream, calls, work));
  for (bool is_done = false;; sched_yield()) {
    FM_TRY(poll_calls(t, what, &is_done));
    if (is_done) return FM_OK;
  }
}

/* A team's failure is a fault only of the contexts that have queued work on it. */
fm_status fmi_nccl_queue(fmi_nccl_seat *seat, void *stream, fmi_nccl_calls *calls,
                         const void *work) {
  if (!seat->watch.check) {
    seat->watch = (fmi_watch){check_health, seat->team, seat->ctx->watches};
    seat->ctx->watches = &seat->watch;
  }
  const fm_status status = end_if_failed(seat->team, queue_group(seat->team, stream, calls, work));
  return status == FM_OK ? FM_OK : fmi_context_fail(seat->ctx);
}
