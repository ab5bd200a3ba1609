/* The kernels of stepping_kernels.h as loops over whole arrays, on every rank. */
#ifndef FMT_STEPPING_MODEL_H
#define FMT_STEPPING_MODEL_H

#include "lib/grids.h"
#include "lib/stepping_kernels.h"

enum { KEPT_VALUE = 77, SALT = 12345 };

/* The dimensions choose the kernel. Arrays by axis are the grid's own. */
typedef struct model {
  int ndim;
  int64_t shape[3], cells;
  int periodic[3];
  fm_boundaries boundaries;
  uint32_t *entry[GIVEN + 1];
  uint8_t *is_active; /* NULL on a dense grid; absent cells read as KEPT_VALUE */
  uint32_t salt;      /* the kernel's argument, which starts as SALT */
  uint64_t sum, most;
} model;

/* Its shape is set. This gives it random entries. */
void model_start(model *m, bool is_sparse);
void model_step(model *m, int steps);
void model_clear(model *m);

const fm_cell_kernel *model_kernel(const model *m);
int model_reach(const model *m);
int64_t model_position(const model *m, const int64_t *index);

#endif
