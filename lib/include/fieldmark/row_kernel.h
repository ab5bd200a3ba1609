/* Write-once kernels over the rows of tables. They are built as element.h says.
 *
 *   FM_ROW_KERNEL(row_sum, int, it, unused) {
 *     float sum = 0;
 *     for (int j = 0; j < fm_row_width(it.table[0], it.index); j++)
 *       sum += FM_ROW_IN(float, it.table[0], it.index, j);
 *     FM_OUT(float, it, 0, it.index) = sum;
 *   } */
#ifndef FIELDMARK_ROW_KERNEL_H
#define FIELDMARK_ROW_KERNEL_H

#include <fieldmark/element.h>
#include <fieldmark/rows_view.h>

#define FM_MAX_TABLES 6
#define FM_MAX_ROW_ARGS_BYTES 480

/* What FM_ROW_KERNEL defines. Its members are for the library. */
typedef struct fm_row_kernel {
  const fm_element_kernel *element;
  size_t args_bytes;
} fm_row_kernel;

/* fm_launch for each row of tables[0]. The tables are `it.table`, and the views the slots. */
FM_API fm_status fm_rows_launch(fm_context *ctx, const fm_row_kernel *kernel,
                                const fm_rows_view *tables, int table_count, const fm_view *views,
                                int view_count, const void *args, size_t args_bytes);

typedef struct fm_row {
  int64_t index;
  fm_rows_view table[FM_MAX_TABLES];

  /* For the accessors. */
  const fm_element_launch *launch;
  fm_addressing addressing;
} fm_row;

/* For the macros. */
FM_INLINE fm_row fm_row_of(fm_element element, const fm_rows_view *t) {
  fm_row it = {
      element.index, {t[0], t[1], t[2], t[3], t[4], t[5]}, element.launch, element.addressing};
#ifdef FM_CHECKED
  for (int k = 0; k < FM_MAX_TABLES; k++) it.table[k].launch = element.launch;
#endif
  return it;
}

#define FM_DECLARE_ROW_KERNEL(name) FM_EXTERN const fm_row_kernel name

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared. */
#define FM_ROW_BODY(name, args_type, it, args)                                                     \
  FM_INLINE void name##_row(const fm_row it __attribute__((unused)),                               \
                            const args_type *args __attribute__((unused)))

#ifdef __CUDACC__
#define FM_ROW_DEFINE(name, args_type)
#else
#define FM_ROW_DEFINE(name, args_type)                                                             \
  const fm_row_kernel name = {&name##_element, sizeof(args_type)};
#endif

#define FM_ROW_KERNEL(name, args_type, it, args)                                                   \
  FM_ROW_BODY(name, args_type, it, args);                                                          \
  typedef struct {                                                                                 \
    fm_rows_view table[FM_MAX_TABLES];                                                             \
    args_type given;                                                                               \
  } name##_args;                                                                                   \
  FM_ELEMENT_KERNEL(name##_element, name##_args, fm_it, fm_both) {                                 \
    name##_row(fm_row_of(fm_it, fm_both->table), &fm_both->given);                                 \
  }                                                                                                \
  FM_ROW_DEFINE(name, args_type)                                                                   \
  FM_ROW_BODY(name, args_type, it, args)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
