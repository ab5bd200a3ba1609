/* How a write-once kernel reaches its slots.
 *
 * With FM_CHECKED defined (CMake's FIELDMARK_CHECKED), every access checks its slot, its indices,
 * the size of T, and that a written view is not read-only. In every build, an access of a declared
 * kernel is held against its declaration. A bad access touches no data and is a fault: see
 * fm_context_sync. */
#ifndef FIELDMARK_ACCESSOR_H
#define FIELDMARK_ACCESSOR_H

#include <fieldmark/declare.h>
#include <fieldmark/detail/access.h>

/* A scalar of element i of the view in `slot`. */
#define FM_IN(T, it, slot, i) FM_ACCESS_IN(T, it, slot, i, 0, 0)
#define FM_IN1(T, it, slot, i, row) FM_ACCESS_IN(T, it, slot, i, row, 0)
#define FM_IN2(T, it, slot, i, row, column) FM_ACCESS_IN(T, it, slot, i, row, column)

/* The same scalars, as lvalues. */
#define FM_OUT(T, it, slot, i) FM_ACCESS_OUT(T, it, slot, i, 0, 0)
#define FM_OUT1(T, it, slot, i, row) FM_ACCESS_OUT(T, it, slot, i, row, 0)
#define FM_OUT2(T, it, slot, i, row, column) FM_ACCESS_OUT(T, it, slot, i, row, column)

/* Gives a term to a slot that is declared with FM_REDUCES. */
#define FM_REDUCE(T, it, slot, term) FM_ACCESS_REDUCTION(T, it, slot, term)

/* A pointer to a slot's `count`, `rows`, `columns` and `type`. */
#define fm_element_slot(it, number) (&(it).launch->slot[number])

#endif
