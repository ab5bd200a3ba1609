/* A kernel's declarations, as a table that the compiler and the planners both read. */
#ifndef FIELDMARK_DETAIL_DECLARATION_H
#define FIELDMARK_DETAIL_DECLARATION_H

#include <fieldmark/launch_limits.h>
#include <fieldmark/reduce.h>

typedef enum fm_access {
  FM_ACCESS_NONE,
  FM_ACCESS_READ,
  FM_ACCESS_WRITE,
  FM_ACCESS_UPDATE,
  FM_ACCESS_REDUCE
} fm_access;

#define FM_NO_OP ((fm_op)0)

/* How a grid's slot meets a particle. Other slots have none. */
typedef enum fm_weights { FM_WEIGHTS_NONE, FM_WEIGHTS_NEAREST, FM_WEIGHTS_LINEAR } fm_weights;

typedef struct fm_declaration {
  fm_access access;
  fm_op op;
  fm_type type;
  int rows, columns; /* 0 means 1 */
  int reach_z, reach_y, reach_x, has_corners, is_anywhere;
  int becomes; /* 1 + the slot, or 0 */
  const int (*pulls)[3];
  int is_position;
  int visited_cells; /* 1 + how many cells away it is read, or 0 */
  fm_weights weights;
  int no_trait;
} fm_declaration;

/* By slot, and then by table. */
typedef struct fm_declarations {
  fm_declaration at[FM_MAX_SLOTS + FM_MAX_TABLES];
} fm_declarations;

FM_CONSTEXPR int fm_declared_rows(const fm_declaration *d) {
  return d->rows ? d->rows : 1;
}
FM_CONSTEXPR int fm_declared_columns(const fm_declaration *d) {
  return d->columns ? d->columns : 1;
}
FM_CONSTEXPR int fm_declared_components(const fm_declaration *d) {
  return fm_declared_rows(d) * fm_declared_columns(d);
}
FM_CONSTEXPR bool fm_declared_output(const fm_declaration *d) {
  return d->access == FM_ACCESS_WRITE || d->access == FM_ACCESS_UPDATE;
}
FM_CONSTEXPR bool fm_declared_neighbours(const fm_declaration *d) {
  return (d->reach_z | d->reach_y | d->reach_x) != 0; /* with ||, GCC 8 crashes on it in C++ */
}

/* Whether the slot has an element for each of the launch's, which the frame moves. */
FM_CONSTEXPR bool fm_declared_per_element(const fm_declaration *d) {
  const bool is_data = d->access != FM_ACCESS_NONE && d->access != FM_ACCESS_REDUCE;
  return is_data && !d->is_anywhere && d->weights == FM_WEIGHTS_NONE;
}

/* Whether the output starts as a copy of the input that it becomes. */
FM_CONSTEXPR bool fm_declared_successor(const fm_declaration *d) {
  return d->access == FM_ACCESS_WRITE && d->becomes;
}

/* A reduction stores nothing, so its terms are of the type that the body computes in. This is a
 * macro, since C needs a constant. */
#define FM_DECLARED_TYPE(access, T)                                                                \
  ((access) == FM_ACCESS_REDUCE && (FM_TYPE_OF(T) == FM_F16 || FM_TYPE_OF(T) == FM_BF16)           \
       ? FM_F32                                                                                    \
       : FM_TYPE_OF(T))

/* A declaration is the list (slot, access, op, T, traits...). FM_DECLARE_ONE makes it a statement
 * in C++, and an initialiser in C. */
#ifdef __cplusplus

namespace fm_detail {
template <class T> struct type_of { static constexpr fm_type value = fm_type(0); };
#define FM_TYPE_OF_CASE(type, name, T, kind)                                                       \
  template <> struct type_of<T> { static constexpr fm_type value = type; };
FM_EACH_TYPE(FM_TYPE_OF_CASE)
#undef FM_TYPE_OF_CASE
template <class T> struct type_of<const T> : type_of<T> {};
} // namespace fm_detail

#define FM_TYPE_OF(T) fm_detail::type_of<T>::value
#define FM_TRAIT(member, value) fm_one.member = (value)
#define FM_DECLARE_ONE(slot, its_access, its_op, T, ...)                                           \
  {                                                                                                \
    static_assert(FM_TYPE_OF(T) != 0, "declare float, double, fm_f16, fm_bf16 or an int*_t");      \
    fm_declaration &fm_one = fm_all.at[slot];                                                      \
    fm_one.access = its_access, fm_one.op = its_op, fm_one.type = FM_DECLARED_TYPE(its_access, T); \
    __VA_ARGS__;                                                                                   \
  }

#else

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define FM_TYPE_OF_CASE(type, name, T, kind) , T * : type, const T * : type
#define FM_TYPE_OF(T) _Generic((T *)0 FM_EACH_TYPE(FM_TYPE_OF_CASE))
/* NOLINTEND(bugprone-macro-parentheses) */
#define FM_TRAIT(member, value) .member = (value)
#define FM_DECLARE_ONE(slot, its_access, its_op, T, ...)                                           \
  [slot] = {.access = (its_access),                                                                \
            .op = (its_op),                                                                        \
            .type = FM_DECLARED_TYPE(its_access, T),                                               \
            __VA_ARGS__},

#endif

#define FM_NO_TRAIT FM_TRAIT(no_trait, 0)

#endif
