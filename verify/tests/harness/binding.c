/* Binding memory and threads, on the nodes that this machine has. */
#include "fixture.h"

#include "machine/binding.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { ABSENT_NODE = 1000 };

static int policy_of_this_thread(void) {
  int mode = -1;
  if (syscall(SYS_get_mempolicy, &mode, NULL, 0L, NULL, 0L) != 0) skip();
  return mode;
}

/* That of the core which this thread is on, so that a cpuset allows it. */
static int own_node(void) {
  unsigned core, node;
  assert_int_equal(syscall(SYS_getcpu, &core, &node, NULL), 0);
  return (int)node;
}

TEST(bound_memory_lies_on_its_node_and_on_no_other) {
  const int policy = policy_of_this_thread(), node = own_node();
  for (fm_space space = FM_SPACE_HOST; space <= FM_SPACE_PINNED; space++) {
    fmk_bound memory;
    OK(fmk_bound_alloc(ctx, space, 5000003, node, &memory));
    FAILS(fmk_pages_require_node(memory.data, 1, node + 1), FM_ERROR_UNSUPPORTED, "has a page on");
    fmk_bound_free(ctx, &memory);
    assert_int_equal(policy_of_this_thread(), policy);
  }
}

TEST(a_node_that_cannot_be_had_is_unsupported) {
  for (fm_space space = FM_SPACE_HOST; space <= FM_SPACE_PINNED; space++) {
    fmk_bound memory;
    FAILS(fmk_bound_alloc(ctx, space, 1, ABSENT_NODE, &memory), FM_ERROR_UNSUPPORTED, "node 1000");
    fmk_bound_free(ctx, &memory);
  }
}

static bool has_affinity(const cpu_set_t *cores) {
  cpu_set_t now;
  return sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, cores);
}

TEST(a_thread_is_bound_only_within_its_affinity_and_gets_that_back) {
  cpu_set_t all, one, others, before, unused;
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  CPU_ZERO(&one);
  CPU_SET((size_t)sched_getcpu(), &one);
  CPU_XOR(&others, &all, &one);
  assert_true(fmk_thread_bind(&one, &before));
  assert_false(fmk_thread_bind(&others, &unused));
  assert_true(has_affinity(&one));
  fmk_thread_release(&before);
  assert_true(has_affinity(&all));
}

GROUP(binding, CASE(bound_memory_lies_on_its_node_and_on_no_other),
      CASE(a_node_that_cannot_be_had_is_unsupported),
      CASE(a_thread_is_bound_only_within_its_affinity_and_gets_that_back))
