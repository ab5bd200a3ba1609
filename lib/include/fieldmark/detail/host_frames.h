/* The loops that are compiled with a kernel for the host. They are macros, since C has no other
 * sure way to inline a body. `body` is its function, and `job`, `args` and `task` are as in
 * fm_body_variant. */
#ifndef FIELDMARK_DETAIL_HOST_FRAMES_H
#define FIELDMARK_DETAIL_HOST_FRAMES_H

#include <fieldmark/declare.h>
#include <fieldmark/detail/insert.h>
#include <fieldmark/detail/preprocessor.h>

/* A kernel that declares nothing has one loop for each addressing. */

#define FM_BY_ADDRESSING(LOOP, body, job, args, task)                                              \
  if ((job)->addressing == FM_ADDRESS_DENSE) {                                                     \
    LOOP(body, job, args, task, FM_ADDRESS_DENSE)                                                  \
  } else if ((job)->addressing == FM_ADDRESS_STRIDED) {                                            \
    LOOP(body, job, args, task, FM_ADDRESS_STRIDED)                                                \
  } else {                                                                                         \
    LOOP(body, job, args, task, FM_ADDRESS_TILED)                                                  \
  }

#define FM_EACH_OF_TASK(task) for (int64_t fm_i = (task)->begin; fm_i < (task)->end; fm_i++)

#define FM_ELEMENT_LOOP(body, job, args, task, how)                                                \
  FM_EACH_OF_TASK(task) body(fm_element_of(job, how, fm_i, fm_no_sheet()), args);

#define FM_ROW_LOOP(body, job, args, task, how)                                                    \
  FM_EACH_OF_TASK(task) body(fm_row_of(job, how, fm_i, fm_no_sheet()), args);

#define FM_INSERT_LOOP(body, job, args, task, how)                                                 \
  FM_EACH_OF_TASK(task) FM_RUN_INSERTS(body, job, args, how, fm_i)

#define FM_BRICK_LOOP(body, job, args, task, how)                                                  \
  FM_EACH_OF_TASK(task) {                                                                          \
    const fm_bricks *fm_all = &(job)->dense.bricks;                                                \
    const fm_cell_box fm_own = fm_brick_cells(fm_all, fm_brick_at(fm_all, (uint32_t)fm_i));        \
    for (int32_t fm_z = fm_own.begin[0]; fm_z < fm_own.end[0]; fm_z++)                             \
      for (int32_t fm_y = fm_own.begin[1]; fm_y < fm_own.end[1]; fm_y++)                           \
        for (int32_t fm_x = fm_own.begin[2]; fm_x < fm_own.end[2]; fm_x++)                         \
          body(fm_dense_cell_of(job, how, &fm_own, fm_z, fm_y, fm_x), args);                       \
  }

#define FM_BLOCK_LOOP(body, job, args, task, how)                                                  \
  FM_EACH_OF_TASK(task) {                                                                          \
    const fm_sparse_view *fm_view_ = &(job)->sparse.view;                                          \
    const int64_t fm_block = fm_sparse_job_block(&(job)->sparse, fm_i);                            \
    for (int32_t fm_c = 0, fm_at[3]; fm_c < 1 << fm_view_->bits; fm_c++) {                         \
      const int64_t fm_own = fm_block << fm_view_->bits | fm_c;                                    \
      if (fm_sparse_locate(&(job)->sparse, fm_block, fm_c, fm_at))                                 \
        body(fm_sparse_cell_of(job, how, fm_view_->ndim, fm_own, fm_at, NULL), args);              \
    }                                                                                              \
  }

#define FM_RUN_FM_OVER_ELEMENTS(...) FM_BY_ADDRESSING(FM_ELEMENT_LOOP, __VA_ARGS__)
#define FM_RUN_FM_OVER_ROWS(...) FM_BY_ADDRESSING(FM_ROW_LOOP, __VA_ARGS__)
#define FM_RUN_FM_OVER_NEW_CELLS(...) FM_BY_ADDRESSING(FM_INSERT_LOOP, __VA_ARGS__)
#define FM_RUN_FM_OVER_ACTIVE_CELLS(...) FM_BLOCK_LOOP(__VA_ARGS__, FM_ADDRESS_TILED)
#define FM_RUN_FM_OVER_CELLS(body, job, args, task)                                                \
  if ((job)->is_sparse) {                                                                          \
    FM_RUN_FM_OVER_ACTIVE_CELLS(body, job, args, task)                                             \
  } else {                                                                                         \
    FM_BY_ADDRESSING(FM_BRICK_LOOP, body, job, args, task)                                         \
  }

/* Attributes of those loops. Those over a dense grid are compiled for processors with FMA too. */
#define FM_CLONES_FM_OVER_ELEMENTS
#define FM_CLONES_FM_OVER_ROWS
#define FM_CLONES_FM_OVER_NEW_CELLS
#define FM_CLONES_FM_OVER_ACTIVE_CELLS
#define FM_CLONES_FM_OVER_CELLS FM_HOST_CLONES

/* A declared kernel's loop is over a sheet. Its outputs are loaded before the body and stored
 * after it, and the compiler drops the loads of what the body overwrites. */

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define FM_EACH_COMPONENT(d) FM_UNROLL for (int fm_c = 0; fm_c < fm_declared_components(d); fm_c++)

#define FM_LOAD_OUTPUT(number, its_access, its_op, T, ...)                                         \
  {                                                                                                \
    const fm_declaration *fm_d = &fm_at.declared->at[number];                                      \
    const int fm_source = fm_declared_successor(fm_d) ? fm_d->becomes - 1 : (number);              \
    const fm_sheet_slot *fm_s = &fm_at.sheet->slot[fm_source % FM_MAX_SLOTS];                      \
    fm_values *fm_own = &fm_at.values[(number) % FM_MAX_SLOTS];                                    \
    const int fm_columns = fm_declared_columns(fm_d);                                              \
    if (fm_d->access == FM_ACCESS_REDUCE) fm_own->total = ((fm_scalar *)fm_s->to)[fm_at.x];        \
    if (fm_declared_output(fm_d)) FM_EACH_COMPONENT(fm_d) {                                        \
        const T *fm_old = (const T *)fm_sheet_input(fm_s, fm_at, fm_here, fm_c / fm_columns,       \
                                                    fm_c % fm_columns, sizeof(T));                 \
        if (fm_type_is_half(FM_TYPE_OF(T)))                                                        \
          fm_own->f32[fm_c] = fm_half_load(FM_TYPE_OF(T), fm_old);                                 \
        else                                                                                       \
          ((T *)fm_own)[fm_c] = *fm_old;                                                           \
      }                                                                                            \
  }

#define FM_STORE_OUTPUT(number, its_access, its_op, T, ...)                                        \
  {                                                                                                \
    const fm_declaration *fm_d = &fm_at.declared->at[number];                                      \
    const fm_sheet_slot *fm_s = &fm_at.sheet->slot[(number) % FM_MAX_SLOTS];                       \
    const fm_values *fm_own = &fm_at.values[(number) % FM_MAX_SLOTS];                              \
    const int fm_columns = fm_declared_columns(fm_d);                                              \
    if (fm_d->access == FM_ACCESS_REDUCE) ((fm_scalar *)fm_s->to)[fm_at.x] = fm_own->total;        \
    if (fm_declared_output(fm_d)) FM_EACH_COMPONENT(fm_d) {                                        \
        T *fm_row_ = (T *)fm_sheet_output(fm_s, fm_at.y, fm_c / fm_columns, fm_c % fm_columns);    \
        if (fm_type_is_half(FM_TYPE_OF(T)))                                                        \
          fm_half_store(FM_TYPE_OF(T), &fm_row_[fm_at.x], fm_own->f32[fm_c]);                      \
        else                                                                                       \
          fm_row_[fm_at.x] = ((const T *)fm_own)[fm_c];                                            \
      }                                                                                            \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

FM_INLINE char *fm_sheet_output(const fm_sheet_slot *s, int64_t y, int64_t row, int64_t column) {
  return s->to + y * s->to_row_pitch + row * s->to_row_stride + column * s->to_column_stride;
}

/* The loops of each domain. With one of its own, a dense grid never asks which cells are present.
 */
#define FM_SHEET_FM_OVER_ELEMENTS(job, ...)                                                        \
  FM_SHEET_LOOP(fm_element_in_sheet(job, fm_at), __VA_ARGS__)
#define FM_SHEET_FM_OVER_ROWS(job, ...) FM_SHEET_LOOP(fm_row_in_sheet(job, fm_at), __VA_ARGS__)
#define FM_SHEET_FM_OVER_ACTIVE_CELLS(job, ...)                                                    \
  FM_SHEET_LOOP(fm_cell_in_sheet(job, fm_at, true), __VA_ARGS__)
#define FM_SHEET_FM_OVER_CELLS(job, ...)                                                           \
  if ((job)->is_sparse) {                                                                          \
    FM_SHEET_FM_OVER_ACTIVE_CELLS(job, __VA_ARGS__)                                                \
  } else {                                                                                         \
    FM_SHEET_LOOP(fm_cell_in_sheet(job, fm_at, false), __VA_ARGS__)                                \
  }

/* Clang fuses only within an expression, and so alike everywhere. GCC needs to be told. It also
 * needs leave to compute both sides of a branch, and to vectorise at -O2. */
#if defined(__clang__)
#define FM_SHEET_OPTIONS
#define FM_INDEPENDENT
#else
#define FM_SHEET_OPTIONS                                                                           \
  __attribute__((optimize("fp-contract=off", "no-trapping-math", "no-math-errno",                  \
                          "tree-vectorize", "vect-cost-model=dynamic")))
#if defined(__CUDACC__) && __GNUC__ < 12 /* which would move it: see FM_UNROLL */
#define FM_INDEPENDENT
#else
#define FM_INDEPENDENT _Pragma("GCC ivdep")
#endif
#endif

/* It takes the declarations, whose table must be `fm_declared`. */
#define FM_RUN_SHEET(domain, body, job, args, sheet, ...)                                          \
  const fm_offset fm_here = {0, 0, 0};                                                             \
  fm_offset fm_reach = fm_here;                                                                    \
  FM_EACH(FM_WIDEN_REACH, __VA_ARGS__)                                                             \
  const int64_t fm_height = (sheet)->height, fm_width = (sheet)->width;                            \
  FM_SHEET_##domain(job, body, args, sheet, __VA_ARGS__)

#define FM_SHEET_LOOP(it, body, args, sheet, ...)                                                  \
  for (int64_t fm_y = 0; fm_y < fm_height; fm_y++) {                                               \
    FM_INDEPENDENT for (int64_t fm_x = 0; fm_x < fm_width; fm_x++) {                               \
      fm_values fm_outputs[FM_MAX_SLOTS];                                                          \
      const fm_sheet_place fm_at = {sheet, fm_declared, fm_reach, fm_outputs, fm_y, fm_x};         \
      FM_EACH(FM_LOAD_OUTPUT, __VA_ARGS__)                                                         \
      body(it, args);                                                                              \
      FM_EACH(FM_STORE_OUTPUT, __VA_ARGS__)                                                        \
    }                                                                                              \
  }

#define FM_WIDEN_REACH(number, ...) fm_reach = fm_reach_with(fm_reach, &fm_declared->at[number]);

#endif
