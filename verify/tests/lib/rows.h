/* What the tests of tables share. */
#ifndef FMT_ROWS_H
#define FMT_ROWS_H

#include "fixture.h"
#include "lib/row_kernels.h"

static inline fm_rows_options stored_as(fm_storage storage, int width) {
  return (fm_rows_options){.size = sizeof(fm_rows_options), .storage = storage, .width = width};
}

static inline fm_rows_view read_on_host(fm_rows *rows) {
  fm_rows_view view;
  OK(fm_rows_transfer(rows, FM_SPACE_HOST));
  OK(fm_rows_view_in(rows, FM_SPACE_HOST, &view));
  return view;
}

static inline void label(fm_rows *rows, int first) {
  fm_rows_view view;
  OK(fm_rows_transfer(rows, FM_SPACE_DEFAULT));
  OK(fm_rows_view_out(rows, FM_SPACE_DEFAULT, &view));
  OK(fm_rows_launch(ctx, &label_rows, &view, 1, NULL, 0, &first, sizeof first));
}

/* A labelled table of f64. */
static inline fm_rows *new_table(fm_rows_options options, int count, const int64_t *widths) {
  fm_rows *rows;
  OK(fm_rows_create(ctx, FM_F64, &options, &rows));
  OK(fm_rows_set_widths(rows, host_view((void *)widths, FM_I64, SHAPE(count))));
  label(rows, 0);
  return rows;
}

#endif
