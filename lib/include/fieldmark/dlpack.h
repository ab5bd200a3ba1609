/* Shares views with NumPy, PyTorch, CuPy and others through DLPack 1.x, without a copy. No DLPack
 * header is needed. docs/dlpack.md shows the calls from Python.
 *
 * Booleans are imported as u8, and complex numbers as a further last axis of two reals. */
#ifndef FIELDMARK_DLPACK_H
#define FIELDMARK_DLPACK_H

#include <fieldmark/view.h>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* The Python array API's numbers for streams. Any larger number is a cudaStream_t. */
enum { FM_DLPACK_NO_ORDERING = -1, FM_DLPACK_LEGACY_STREAM = 1, FM_DLPACK_PER_THREAD_STREAM = 2 };

/* The number to pass to a GPU tensor's `__dlpack__(stream=...)`. Its producer then makes the
 * context wait for the work that writes it. 0 on the host back end, where Python passes None. */
FM_API intptr_t fm_dlpack_stream(const fm_context *ctx);

/* A view of the tensor's memory, read-only if the tensor is. The tensor stays the caller's, and the
 * view is valid until it is released. A tensor on a GPU other than the context's is refused.
 * Managed memory counts as being where the context computes. */
FM_API fm_status fm_dlpack_import_versioned(const fm_context *ctx,
                                            const struct DLManagedTensorVersioned *tensor,
                                            fm_view *view);

/* Whether the producer made a copy, so that writing to the tensor leaves the original alone. */
FM_API bool fm_dlpack_is_copy(const struct DLManagedTensorVersioned *tensor);

/* Does fm_context_sync, since queued work may use the tensor, and then calls the tensor's deleter,
 * even after a fault. With a NULL `ctx`, it does not wait. A NULL `tensor` is allowed. */
FM_API fm_status fm_dlpack_release(fm_context *ctx, struct DLManagedTensorVersioned *tensor);

typedef struct fm_dlpack_options {
  size_t size;
  /* The tensor's deleter calls `release(user)`, on the consumer's thread; keep the memory alive
   * until then. The consumer's queued work may outlast that call. */
  void (*release)(void *user);
  void *user;
  int as_complex; /* makes a contiguous last axis of two f16, f32 or f64 one complex number */
  int is_copy;    /* tells the consumer that nothing else uses the memory */
} fm_dlpack_options;

#define FM_DLPACK_OPTIONS FM_SIZED(fm_dlpack_options)

/* A tensor over the view's memory, read-only if the view is. `stream` is what the consumer passed
 * to `__dlpack__`, with 1 for None; 0 is refused. For a view on the context's GPU, that stream
 * waits for the context's queued work. For host or pinned memory, the call blocks instead. With
 * FM_DLPACK_NO_ORDERING, nothing waits. `options` may be NULL.
 *
 * Refused are views on another GPU, across tiles, or with a stride that is not whole scalars. */
FM_API fm_status fm_dlpack_export_versioned(fm_context *ctx, fm_view view, intptr_t stream,
                                            const fm_dlpack_options *options,
                                            struct DLManagedTensorVersioned **tensor);

/* The same for peers from before DLPack 1.0, such as NumPy 1. Their tensor cannot be read-only, so
 * such a view is refused. The importer calls the tensor's deleter itself. An export orders no
 * streams: call fm_stream_wait_for_context. */
FM_API fm_status fm_dlpack_import(const struct DLManagedTensor *tensor, fm_view *view);
FM_API fm_status fm_dlpack_export(fm_view view, void (*release)(void *user), void *user,
                                  struct DLManagedTensor **tensor);

#endif
