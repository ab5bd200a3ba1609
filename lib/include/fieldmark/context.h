/* A context is a back end, a device, a stream and an allocator. One thread uses it at a time.
 *
 * On the CUDA back end, calls queue their work on the context's stream and return at once unless
 * their comment says that they block. On the host back end, work is done when the call returns. */
#ifndef FIELDMARK_CONTEXT_H
#define FIELDMARK_CONTEXT_H

#include <fieldmark/status.h>

typedef struct fm_context fm_context;

typedef enum fm_backend {
  FM_BACKEND_AUTO = 0, /* CUDA if there is a GPU, else the host */
  FM_BACKEND_HOST = 1,
  FM_BACKEND_CUDA = 2
} fm_backend;

typedef enum fm_space {
  FM_SPACE_DEFAULT = 0, /* where the context computes: FM_SPACE_HOST or FM_SPACE_DEVICE */
  FM_SPACE_HOST = 1,
  FM_SPACE_PINNED = 2, /* page-locked host memory; plain host memory on the host back end */
  FM_SPACE_DEVICE = 3
} fm_space;

/* Every allocation starts on a multiple of this. */
#define FM_ALIGNMENT 256

/* A caller's allocator for data and work space. `allocate` returns memory aligned to FM_ALIGNMENT,
 * or NULL. Work queued on `stream` may still use the device memory passed to `release`. */
typedef struct fm_allocator {
  void *(*allocate)(void *user, fm_space space, size_t bytes, void *stream);
  void (*release)(void *user, fm_space space, void *data, void *stream);
  void *user;
} fm_allocator;

/* CUDA's two default streams: cudaStreamLegacy, which the handle 0 also names, and
 * cudaStreamPerThread. A context on the second belongs to the thread that made it. */
#define FM_STREAM_LEGACY ((void *)1)
#define FM_STREAM_PER_THREAD ((void *)2)

typedef struct fm_context_options {
  size_t size;
  fm_backend backend;
  int device;                    /* CUDA device; with AUTO, 0 is the first that is not too old */
  void *stream;                  /* a borrowed cudaStream_t; NULL makes a non-blocking one */
  const fm_allocator *allocator; /* copied; NULL uses a stream-ordered pool */
  /* Borrows `stream` even if it is NULL, which then is the legacy default stream. Set this whenever
   * the handle comes from another library: PyTorch's and CuPy's default streams are NULL. */
  int borrow_stream;
  int reserved;
} fm_context_options;

#define FM_CONTEXT_OPTIONS FM_SIZED(fm_context_options)

/* Counts the CUDA devices: 0 without a GPU, a driver, or CUDA in this build. A driver that is
 * present but fails is FM_ERROR_DEVICE. */
FM_API fm_status fm_device_count(int *count);

/* Whether this build has the back end, whatever the machine has. */
FM_API bool fm_backend_is_built(fm_backend backend);

/* `options` may be NULL. No call leaves the caller's current CUDA device changed, unless that is
 * device 0 and the process has not used it: going back would open it. */
FM_API fm_status fm_context_create(const fm_context_options *options, fm_context **ctx);

/* Waits for queued work. Destroy the context's fields, buffers and plans first. NULL is allowed. */
FM_API void fm_context_destroy(fm_context *ctx);

/* Blocks until queued work is done. Returns the first fault in that work, such as an index out of
 * range. A fault stays on the context: every later call that queues work returns it too.
 * While the stream is being captured into a graph, it is FM_ERROR_UNSUPPORTED, and no fault. */
FM_API fm_status fm_context_sync(fm_context *ctx);

/* These order the context and another cudaStream_t, on the GPU: neither blocks. NULL is the legacy
 * default stream of the context's device. After the first, the context's later work waits for what
 * `stream` holds now. After the second, that stream's later work waits for what the context holds.
 * The host back end has no streams: it takes only NULL, and does nothing. */
FM_API fm_status fm_context_wait_for_stream(fm_context *ctx, void *stream);
FM_API fm_status fm_stream_wait_for_context(fm_context *ctx, void *stream);

/* Blocks, then gives the pool's unused memory back to the system. */
FM_API fm_status fm_context_trim(fm_context *ctx);

FM_API fm_backend fm_context_backend(const fm_context *ctx);
FM_API fm_space fm_context_space(const fm_context *ctx);
FM_API int fm_context_device(const fm_context *ctx);

/* The cudaStream_t, with FM_STREAM_LEGACY for the handle 0. NULL only on the host back end. */
FM_API void *fm_context_stream(const fm_context *ctx);

#endif
