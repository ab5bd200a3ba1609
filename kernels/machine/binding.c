#include "machine/binding.h"

#include <fieldmark/memory.h>

#include <errno.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* CUDA cuts small pinned buffers from larger ones, which may lie on any node. */
enum { LEAST_BYTES = 4 << 20 };

/* Linux reads one bit less of a set of nodes than it is told. A cpu_set_t has the same layout, and
 * room for the most nodes that Linux has. */
typedef cpu_set_t node_set;
#define NODE_BITS (8 * sizeof(node_set) + 1)

static fm_status check(const char *call, long result, int node) {
  if (result == 0) return FM_OK;
  return FM_FAIL(FM_ERROR_UNSUPPORTED,
                 "memory cannot be bound to NUMA node %d (%s: %s); a cpuset or a container may "
                 "forbid it",
                 node, call, strerror(errno));
}

static uintptr_t page_bytes(void) {
  return (uintptr_t)sysconf(_SC_PAGESIZE);
}

static uintptr_t page_of(const void *address) {
  return (uintptr_t)address - (uintptr_t)address % page_bytes();
}

static long set_policy_of(const fmk_bound *memory, long mode, const node_set *nodes, long flags) {
  const uintptr_t first = page_of(memory->data),
                  end = (uintptr_t)memory->data + (uintptr_t)memory->bytes;
  return syscall(SYS_mbind, first, end - first, mode, nodes, NODE_BITS, flags);
}

fm_status fmk_pages_require_node(const void *data, int64_t bytes, int node) {
  const uintptr_t end = (uintptr_t)data + (uintptr_t)bytes;
  const long of_the_page = MPOL_F_NODE | MPOL_F_ADDR;
  for (uintptr_t page = page_of(data); page < end; page += page_bytes()) {
    int found = -1;
    FM_TRY(check("get_mempolicy", syscall(SYS_get_mempolicy, &found, NULL, 0L, page, of_the_page),
                 node));
    if (found != node)
      return FM_FAIL(FM_ERROR_UNSUPPORTED,
                     "memory that is bound to NUMA node %d has a page on node %d", node, found);
  }
  return FM_OK;
}

/* Pinned pages cannot move, so they are allocated while this thread's policy is the node. */
static fm_status allocate_pinned(fm_context *ctx, const node_set *only, int node,
                                 fmk_bound *memory) {
  int old_mode;
  node_set old_nodes;
  FM_TRY(check("get_mempolicy",
               syscall(SYS_get_mempolicy, &old_mode, &old_nodes, NODE_BITS, NULL, 0L), node));
  FM_TRY(
      check("set_mempolicy", syscall(SYS_set_mempolicy, (long)MPOL_BIND, only, NODE_BITS), node));
  const fm_status status = fm_alloc(ctx, memory->space, memory->bytes, &memory->data);
  if (status == FM_OK) memset(memory->data, 0, (size_t)memory->bytes);
  FM_TRY(check("set_mempolicy", syscall(SYS_set_mempolicy, (long)old_mode, &old_nodes, NODE_BITS),
               node));
  return status;
}

/* The heap may give out pages that it has used before. And without a policy of their own, Linux
 * would move pages toward the threads that touch them. */
static fm_status allocate_pageable(fm_context *ctx, const node_set *only, int node,
                                   fmk_bound *memory) {
  FM_TRY(fm_alloc(ctx, memory->space, memory->bytes, &memory->data));
  FM_TRY(check("mbind", set_policy_of(memory, MPOL_BIND, only, MPOL_MF_MOVE), node));
  memset(memory->data, 0, (size_t)memory->bytes);
  return FM_OK;
}

fm_status fmk_bound_alloc(fm_context *ctx, fm_space space, int64_t bytes, int node,
                          fmk_bound *memory) {
  node_set only;
  CPU_ZERO(&only);
  CPU_SET((size_t)node, &only);
  *memory = (fmk_bound){.space = space, .bytes = bytes > LEAST_BYTES ? bytes : LEAST_BYTES};
  FM_TRY(space == FM_SPACE_PINNED ? allocate_pinned(ctx, &only, node, memory)
                                  : allocate_pageable(ctx, &only, node, memory));
  return fmk_pages_require_node(memory->data, memory->bytes, node);
}

void fmk_bound_free(fm_context *ctx, const fmk_bound *memory) {
  if (memory->data && memory->space != FM_SPACE_PINNED)
    set_policy_of(memory, MPOL_DEFAULT, NULL, 0);
  fm_free(ctx, memory->space, memory->data);
}

bool fmk_thread_bind(const cpu_set_t *cores, cpu_set_t *before) {
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof *before, before) != 0) return false;
  CPU_AND(&usable, cores, before);
  return CPU_COUNT(&usable) > 0 && sched_setaffinity(0, sizeof usable, &usable) == 0;
}

void fmk_thread_release(const cpu_set_t *before) {
  sched_setaffinity(0, sizeof *before, before);
}
