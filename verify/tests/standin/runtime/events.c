/* Events. One is a place in a stream, or in a capture. */
#include "cluster.h"
#include "devices.h"
#include "graphs.h"
#include "streams.h"

#include "core/clock.h"

typedef struct place {
  fms_stream *stream; /* NULL before the first record */
  int64_t count;
} place;

/* A destroyed one is never freed, so that a later use is seen. */
struct CUevent_st {
  int device;
  bool is_timed, is_destroyed;
  place place;
  fms_capture *capture;
  double seconds;
};

static void require_alive(const char *call, cudaEvent_t event) {
  if (!event || event->is_destroyed) fms_fault("%s was given an event that is destroyed", call);
}

static void require_usable(const char *call, cudaEvent_t event) {
  require_alive(call, event);
  fms_require_current(call, "an event", event->device);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  FMS_TRY(fms_open_current());
  *event = fms_new(sizeof **event);
  (*event)->device = fms_current_device();
  (*event)->is_timed = !(flags & cudaEventDisableTiming);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  require_usable(__func__, event);
  event->is_destroyed = true;
  return cudaSuccess;
}

/* On the simulated clock, each record takes a millisecond too. */
static bool run_record(fms_task *task) {
  (*(cudaEvent_t *)task->arguments)->seconds =
      fms_cluster.has_simulated_clock ? 1e-3 * (double)++fms_count.simulated_ms : fmi_seconds();
  return true;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t given) {
  FMS_LOCK();
  require_usable(__func__, event);
  fms_stream *stream = fms_stream_for(__func__, given);
  if (event->is_timed)
    FMS_TRY(fms_queue(stream, fms_task_create(run_record, &event, sizeof(cudaEvent_t), 0)));
  event->capture = stream->capture;
  event->place = (place){stream, stream->capture ? stream->captured : stream->queued};
  return cudaSuccess;
}

static bool run_wait(fms_task *task) {
  const place *awaited = (const place *)task->arguments;
  return fms_stream_advance(awaited->stream, awaited->count);
}

/* The event may be another device's: that is how two devices order their work. */
cudaError_t cudaStreamWaitEvent(cudaStream_t given, cudaEvent_t event, unsigned flags) {
  (void)flags;
  FMS_LOCK();
  require_alive(__func__, event);
  fms_stream *stream = fms_stream_for(__func__, given);
  if (!event->place.stream) return cudaSuccess;
  if (event->capture || stream->capture)
    return fms_capture_wait(stream, event->capture, event->place.stream, event->place.count);
  return fms_queue(stream, fms_task_create(run_wait, &event->place, sizeof event->place, 0));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  FMS_LOCK();
  require_usable(__func__, event);
  fms_count.host_waits++;
  if (event->capture) return fms_capture_spoil(event->capture, cudaErrorCapturedEvent);
  if (event->place.stream) fms_stream_finish(event->place.stream, event->place.count);
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  FMS_LOCK();
  const cudaEvent_t both[] = {start, end};
  for (int k = 0; k < 2; k++) {
    require_usable(__func__, both[k]);
    const place *at = &both[k]->place;
    if (!both[k]->is_timed || !at->stream) return fms_refuse(cudaErrorInvalidResourceHandle);
    if (at->stream->done < at->count) return fms_refuse(cudaErrorNotReady);
  }
  *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
  return cudaSuccess;
}
