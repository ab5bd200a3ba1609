/* Binds memory and threads to a NUMA node, through Linux's own calls. A node is given by its
 * number. What a cpuset or a container forbids is FM_ERROR_UNSUPPORTED. */
#ifndef FMK_BINDING_H
#define FMK_BINDING_H

#include <fieldmark/context.h>

#include <sched.h>

/* Allocates pageable or pinned memory of which every page is found to lie on the node. It holds
 * zeros. Free it with fmk_bound_free, even if this fails. */
typedef struct fmk_bound {
  fm_space space;
  void *data;
  int64_t bytes; /* at least as many as were asked for */
} fmk_bound;

fm_status fmk_bound_alloc(fm_context *ctx, fm_space space, int64_t bytes, int node,
                          fmk_bound *memory);
void fmk_bound_free(fm_context *ctx, const fmk_bound *memory);

/* Fails unless all pages of the memory, which has been written, lie on the node. */
fm_status fmk_pages_require_node(const void *data, int64_t bytes, int node);

/* Keeps this thread to those of `cores` that it may use, if there are any. It returns whether it
 * did, and then `before` is for fmk_thread_release. */
bool fmk_thread_bind(const cpu_set_t *cores, cpu_set_t *before);
void fmk_thread_release(const cpu_set_t *before);

#endif
