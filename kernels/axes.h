/* Axes that several families have, and their values in the library's terms. */
#ifndef FMK_AXES_H
#define FMK_AXES_H

#include <fieldmark/axes.h>
#include <fieldmark/kernel.h>

/* The axes of the grid solvers, and of the sparse family. */
#define FMK_SOLID_AXES(type)                                                                       \
  FM_GRID_AXES("512x512x512", FM_SOLID_SHAPES, type, FM_FLOAT_TYPES, true)
#define FMK_SPARSE_AXES(exchanges) FM_SPARSE_AXES("512x512x512", "f32", exchanges)

static inline fm_transport fmk_transport_of(const fm_case *c) {
  return fm_case_is(c, "transport", "staged")   ? FM_TRANSPORT_STAGED
         : fm_case_is(c, "transport", "direct") ? FM_TRANSPORT_DIRECT
         : fm_case_is(c, "transport", "ipc")    ? FM_TRANSPORT_IPC
         : fm_case_is(c, "transport", "nccl")   ? FM_TRANSPORT_NCCL
                                                : FM_TRANSPORT_AUTO;
}

static inline fm_plan_options fmk_plan_options(const fm_case *c) {
  fm_plan_options options = FM_PLAN_OPTIONS;
  options.is_plain = fm_case_is(c, "impl", "plain");
  options.transport = fmk_transport_of(c);
  options.forgoes_overlap = fm_case_is(c, "overlap", "off");
  return options;
}

/* Any other value of `op` adds. */
static inline fm_op fmk_op_of(const fm_case *c) {
  return fm_case_is(c, "op", "min")       ? FM_OP_MIN
         : fm_case_is(c, "op", "max")     ? FM_OP_MAX
         : fm_case_is(c, "op", "replace") ? FM_OP_REPLACE
                                          : FM_OP_SUM;
}

/* Random bits for the structure of a generated case. Set-up comes before the seed, so it has none.
 */
FM_INLINE uint64_t fmk_scramble(uint64_t a, uint64_t b) {
  uint64_t bits = (a + 1) * UINT64_C(0x9e3779b97f4a7c15) + b * UINT64_C(0xd1342543de82ef95);
  for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * UINT64_C(0xd6e8feb86659fd93);
  return bits ^ bits >> 32;
}

#endif
