/* The arithmetic of reductions and ghost puts, shared by both back ends. */
#ifndef FMI_COMBINE_H
#define FMI_COMBINE_H

#include "core/arithmetic.h"

#include <fieldmark/detail/access.h>

/* Combines one stored scalar into another. A sum of two f32 that is rounded through f64 is the same
 * as one that is rounded once. */
FM_INLINE void fmi_combine_into(fm_op op, fm_type type, void *to, const void *from) {
  int size = fm_type_size(type);
  if (op == FM_OP_REPLACE) type = size == 8 ? FM_U64 : size == 4 ? FM_U32 : type;
  if (op == FM_OP_KEEP) return;
  fm_scalar value = fm_scalar_load(type, from);
  if (op == FM_OP_OR) value.u |= fm_scalar_load(type, to).u;
  fm_scalar_store(type, to, type,
                  op == FM_OP_REPLACE || op == FM_OP_OR
                      ? value
                      : fm_scalar_combine(op, type, fm_scalar_load(type, to), value));
}

/* The value at `a`, times the one at `b` if `multiplies`. */
FM_INLINE fm_scalar fmi_term(fm_type type, bool multiplies, const void *a, const void *b) {
  fm_scalar term = fm_scalar_load(type, a);
  if (multiplies && fm_type_is_float(type)) term.f *= fm_scalar_load(type, b).f;
  if (multiplies && !fm_type_is_float(type)) term.u *= fm_scalar_load(type, b).u;
  return term;
}

#endif
