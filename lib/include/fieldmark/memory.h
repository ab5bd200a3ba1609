/* Raw memory from a context's allocator. */
#ifndef FIELDMARK_MEMORY_H
#define FIELDMARK_MEMORY_H

#include <fieldmark/context.h>

/* Allocates uninitialised memory. Device memory may be used by work queued on the context's stream
 * from now on, and by other streams after fm_context_sync. Zero bytes give NULL. */
FM_API fm_status fm_alloc(fm_context *ctx, fm_space space, int64_t bytes, void **data);

/* Frees memory once queued work is done with it; for host and pinned memory that blocks.
 * `space` is the one it was allocated in. NULL is allowed. */
FM_API void fm_free(fm_context *ctx, fm_space space, void *data);

/* Copies bytes between any two spaces, in stream order. The ranges must not overlap. It may block
 * if either is unpinned host memory; call fm_context_sync before reading a host destination. */
FM_API fm_status fm_copy_bytes(fm_context *ctx, void *dst, const void *src, int64_t bytes);

#endif
