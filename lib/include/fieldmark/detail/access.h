/* The addresses behind the accessor macros: in memory for a kernel that declares nothing, and in a
 * sheet for a declared kernel on the host. */
#ifndef FIELDMARK_DETAIL_ACCESS_H
#define FIELDMARK_DETAIL_ACCESS_H

#include <fieldmark/detail/job.h>
#include <fieldmark/scalar.h>

/* In a declared kernel, a neighbour's index is the cell's plus its packed offset. The compiler
 * takes the cell's away again, and so knows where each access goes. */
typedef struct fm_offset {
  int z, y, x;
} fm_offset;

enum { FM_OFFSET_BITS = 21, FM_OFFSET_RANGE = 1 << FM_OFFSET_BITS };

FM_INLINE int64_t fm_offset_pack(int z, int y, int x) {
  return ((int64_t)z * FM_OFFSET_RANGE + y) * FM_OFFSET_RANGE + x;
}

FM_INLINE fm_offset fm_offset_unpack(int64_t packed) {
  const int64_t half = FM_OFFSET_RANGE / 2;
  const int64_t rows = (packed + half) >> FM_OFFSET_BITS, planes = (rows + half) >> FM_OFFSET_BITS;
  const fm_offset offset = {(int)planes, (int)(rows - planes * FM_OFFSET_RANGE),
                            (int)(packed - rows * FM_OFFSET_RANGE)};
  return offset;
}

FM_INLINE bool fm_is_within(int offset, int reach) {
  return (unsigned)offset + (unsigned)reach <= 2 * (unsigned)reach;
}

/* One use of an accessor macro. */
typedef struct fm_use {
  int slot;
  int64_t i, row, column;
  fm_type type;
  size_t size;
  bool writes;
} fm_use;

FM_INLINE fm_use fm_use_of(int slot, int64_t i, int64_t row, int64_t column, fm_type type,
                           size_t size, bool writes) {
  const fm_use use = {slot, i, row, column, type, size, writes};
  return use;
}

#define FM_REFUSE(bad, kind, value, limit)                                                         \
  if (bad) return fm_fault_raise(job->faults, kind, use.slot, value, limit)

/* For FM_CHECKED. NULL if the use is sound. */
FM_INLINE void *fm_refuse_in_memory(const fm_job *job, fm_use use) {
  FM_REFUSE(use.slot < 0 || use.slot >= job->slot_count, FM_FAULT_SLOT, use.slot, job->slot_count);
  const fm_slot *s = &job->slot[use.slot];
  const int size = fm_type_size(s->type);
  FM_REFUSE(use.i < 0 || use.i >= s->count, FM_FAULT_INDEX, use.i, s->count);
  FM_REFUSE(use.row < 0 || use.row >= s->rows, FM_FAULT_ROW, use.row, s->rows);
  FM_REFUSE(use.column < 0 || use.column >= s->columns, FM_FAULT_COLUMN, use.column, s->columns);
  FM_REFUSE((int)use.size != size, FM_FAULT_SIZE, (int)use.size, size);
  FM_REFUSE(use.writes && s->read_only, FM_FAULT_READ_ONLY, 0, 0);
  return NULL;
}

#undef FM_REFUSE

/* The kind of fault in a use of a declared slot at the offset `to`, or 0. With constant indices
 * these tests compile to nothing, so every build makes them. */
FM_INLINE int fm_fault_in_use(const fm_declaration *d, const fm_use *use, fm_offset to) {
  const int axes = (to.z != 0) + (to.y != 0) + (to.x != 0);
  if (d->access == FM_ACCESS_NONE || d->access == FM_ACCESS_REDUCE) return FM_FAULT_UNDECLARED;
  if (use->writes && !fm_declared_output(d)) return FM_FAULT_READ_ONLY;
  if (use->type != fm_compute_type(d->type)) return FM_FAULT_TYPE;
  if ((uint64_t)use->row >= (uint64_t)fm_declared_rows(d)) return FM_FAULT_COMPONENT;
  if ((uint64_t)use->column >= (uint64_t)fm_declared_columns(d)) return FM_FAULT_COMPONENT;
  if (d->is_anywhere) return 0;
#ifdef FM_CHECKED
  const int *pulled = d->pulls ? d->pulls[use->row * fm_declared_columns(d) + use->column] : NULL;
  if (pulled && axes && (to.z != pulled[0] || to.y != pulled[1] || to.x != pulled[2]))
    return FM_FAULT_REACH;
#endif
  const bool is_near = fm_is_within(to.z, d->reach_z) && fm_is_within(to.y, d->reach_y) &&
                       fm_is_within(to.x, d->reach_x);
  return is_near && (d->has_corners || axes <= 1) ? 0 : FM_FAULT_REACH;
}

/* Returns where the access lands instead. */
FM_INLINE void *fm_raise_for_use(const fm_job *job, int kind, const fm_use *use, int64_t own) {
  const bool is_component = kind == FM_FAULT_COMPONENT;
  return fm_fault_raise(job->faults, kind, use->slot, is_component ? use->row : use->i - own,
                        is_component ? use->column : (int64_t)use->type);
}

FM_INLINE void *fm_address_in_memory(const fm_job *job, fm_addressing addressing, fm_use use) {
#ifdef FM_CHECKED
  void *sink = fm_refuse_in_memory(job, use);
  if (sink) return sink;
#endif
  return fm_slot_at(&job->slot[use.slot], addressing, use.i, use.row, use.column, use.size);
}

/* Combines two widened values of `type`. NaN wins a minimum and a maximum, and -0 is below 0. */
FM_INLINE fm_scalar fm_scalar_combine(fm_op op, fm_type type, fm_scalar a, fm_scalar b) {
  if (op == FM_OP_SUM) {
    if (fm_type_is_float(type))
      a.f += b.f;
    else
      a.u += b.u;
    return a;
  }
  const bool is_min = op == FM_OP_MIN;
  if (fm_type_is_float(type) && a.f == b.f) b.u = a.u = is_min ? a.u | b.u : a.u & b.u; /* zeros */
  if (fm_type_is_float(type)) return (is_min ? b.f < a.f : b.f > a.f) || b.f != b.f ? b : a;
  if (fm_type_is_unsigned(type)) return (is_min ? b.u < a.u : b.u > a.u) ? b : a;
  return (is_min ? b.i < a.i : b.i > a.i) ? b : a;
}

/* The result of no terms. */
FM_INLINE fm_scalar fm_scalar_identity(fm_op op, fm_type type) {
  const double value = op == FM_OP_SUM ? 0 : op == FM_OP_MIN ? (double)INFINITY : -(double)INFINITY;
  fm_scalar identity;
  if (fm_type_is_float(type))
    identity.f = value;
  else
    identity.u = fm_scalar_saturate(type, value);
  return identity;
}

/* A cell's own outputs and reductions, which the compiler keeps in registers. Halves are f32 here.
 */
#define FM_VALUES_OF(type, name, T, kind) T name[FM_MAX_COMPONENTS];
typedef union fm_values {
  FM_EACH_TYPE(FM_VALUES_OF)
  fm_scalar total;
} fm_values;
#undef FM_VALUES_OF

/* A declared kernel's place on the host. Without a sheet, the kernel declares nothing. */
typedef struct fm_sheet_place {
  const fm_sheet *sheet;
  const fm_declarations *declared;
  fm_offset reach;   /* of all slots */
  fm_values *values; /* by slot */
  int64_t y, x;
} fm_sheet_place;

FM_INLINE const char *fm_sheet_input(const fm_sheet_slot *s, fm_sheet_place at, fm_offset to,
                                     int64_t row, int64_t column, size_t size) {
  const int64_t unwrapped = s->plane + to.z,
                turns = (unwrapped >= s->ring_planes) - (unwrapped < 0);
  const int64_t plane = unwrapped - turns * s->ring_planes;
  const char *line = s->from + plane * s->plane_pitch + (at.y + to.y) * s->row_pitch +
                     row * s->row_stride + column * s->column_stride;
  return line + (at.x + to.x) * (int64_t)size;
}

/* An input that is stored as a half is read from `widened`, a temporary of the caller's. */
FM_INLINE void *fm_address_in_sheet(const fm_job *job, fm_sheet_place at, int64_t own, fm_use use,
                                    float *widened) {
  if (use.slot < 0 || use.slot >= FM_MAX_SLOTS)
    return fm_fault_raise(job->faults, FM_FAULT_UNDECLARED, use.slot, 0, 0);
  const fm_declaration *d = &at.declared->at[use.slot];
  const fm_offset to = fm_offset_unpack(use.i - own);
  const int fault = fm_fault_in_use(d, &use, to);
  if (fault) return fm_raise_for_use(job, fault, &use, own);
  const int64_t component = use.row * fm_declared_columns(d) + use.column;
  if (fm_declared_output(d) && !d->is_anywhere)
    return (char *)&at.values[use.slot] + component * (int64_t)use.size;
  const bool is_half = fm_type_is_half(d->type);
  if (is_half) use.size = sizeof(fm_f16);
  const void *stored = d->is_anywhere ? fm_address_in_memory(job, FM_ADDRESS_TILED, use)
                                      : fm_sheet_input(&at.sheet->slot[use.slot], at, to, use.row,
                                                       use.column, use.size);
  if (!is_half) return (void *)stored;
  *widened = fm_half_load(d->type, stored);
  return widened;
}

/* What every kernel's `it` has for the accessors. */
#define FM_ACCESSOR_MEMBERS                                                                        \
  const fm_job *launch;                                                                            \
  fm_addressing addressing;                                                                        \
  fm_sheet_place place

/* Only the host has sheets. If a GPU's address could be `widened`, nvcc would drop stores in a body
 * that keeps `it` in memory, as one with it.local[axis] does. */
FM_INLINE void *fm_address(const fm_job *job, fm_addressing addressing, fm_sheet_place at,
                           int64_t own, fm_use use, float *widened) {
#ifndef __CUDA_ARCH__
  if (at.declared) return fm_address_in_sheet(job, at, own, use, widened);
#endif
  return fm_address_in_memory(job, addressing, use);
}

/* `term` is a value of `type`. */
FM_INLINE void fm_reduce_in_sheet(const fm_job *job, fm_sheet_place at, int slot, fm_type type,
                                  const void *term) {
  const bool is_slot = at.declared && slot >= 0 && slot < FM_MAX_SLOTS;
  if (!is_slot || at.declared->at[slot].access != FM_ACCESS_REDUCE) {
    fm_fault_raise(job->faults, FM_FAULT_UNDECLARED, slot, 0, 0);
    return;
  }
  const fm_declaration *d = &at.declared->at[slot];
  fm_scalar *total = &at.values[slot].total;
  if (type == d->type)
    *total = fm_scalar_combine(d->op, type, *total, fm_scalar_load(type, term));
  else
    fm_fault_raise(job->faults, FM_FAULT_TYPE, slot, 0, type);
}

#ifdef __cplusplus

namespace fm_detail {

/* The frames of a GPU overload these for their own kinds of `it`. */
template <class T, int known_slot, class It>
FM_INLINE auto output(const It &it, int slot, int64_t i, int64_t row, int64_t column,
                      float &&widened = 0) -> decltype((void)it.place, *(T *)nullptr) {
  const fm_use use = {slot, i, row, column, FM_TYPE_OF(T), sizeof(T), true};
  return *(T *)fm_address(it.launch, it.addressing, it.place, it.index, use, &widened);
}

template <class T, int known_slot, class It>
FM_INLINE auto input(const It &it, int slot, int64_t i, int64_t row, int64_t column,
                     float &&widened = 0) -> decltype((void)it.place, *(const T *)nullptr) {
  const fm_use use = {slot, i, row, column, FM_TYPE_OF(T), sizeof(T), false};
  return *(const T *)fm_address(it.launch, it.addressing, it.place, it.index, use, &widened);
}

template <class T, class It>
FM_INLINE auto reduce(const It &it, int slot, T term) -> decltype((void)it.place) {
  fm_reduce_in_sheet(it.launch, it.place, slot, FM_TYPE_OF(T), &term);
}

} // namespace fm_detail

/* A slot that is a constant spares the compiler a search through all the slots. */
#ifdef __CUDA_ARCH__
#define FM_KNOWN(slot) (__builtin_constant_p(slot) ? (int)(slot) : -1)
#else
#define FM_KNOWN(slot) (-1)
#endif
#define FM_ACCESS_IN(T, it, slot, ...) (fm_detail::input<T, FM_KNOWN(slot)>(it, slot, __VA_ARGS__))
#define FM_ACCESS_OUT(T, it, slot, ...)                                                            \
  (fm_detail::output<T, FM_KNOWN(slot)>(it, slot, __VA_ARGS__))
#define FM_ACCESS_REDUCTION(T, it, slot, term) fm_detail::reduce<T>(it, slot, (T)(term))

#else

/* A kernel that declares nothing may use any type of the right size. */
#define FM_ANY_TYPE_OF(T) _Generic((T *)0 FM_EACH_TYPE(FM_TYPE_OF_CASE), default : (fm_type)0)
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define FM_ACCESS(T, it, writes, ...)                                                              \
  fm_address((it).launch, (it).addressing, (it).place, (it).index,                                 \
             fm_use_of(__VA_ARGS__, FM_ANY_TYPE_OF(T), sizeof(T), writes), &(float){0})
#define FM_ACCESS_IN(T, it, ...) (*(const T *)FM_ACCESS(T, it, false, __VA_ARGS__))
#define FM_ACCESS_OUT(T, it, ...) (*(T *)FM_ACCESS(T, it, true, __VA_ARGS__))
#define FM_ACCESS_REDUCTION(T, it, slot, term)                                                     \
  fm_reduce_in_sheet((it).launch, (it).place, slot, FM_TYPE_OF(T), &(T){(T)(term)})
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

#endif
