/* The checker's own reading of a sparse grid. It takes each block's origin and masks, and looks
 * every cell up in the sorted list of those that should be active. */
#include "engine/trial.h"

#include "engine/host_memory.h"
#include "number.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OWN, GHOST, ABSENT, KINDS };

typedef struct reading {
  fm_sparse_view view; /* with copies on the host */
  const fm_geometry *grid;
  const int64_t *cells;
  int64_t cell_count, *before; /* for each block, the cells of each kind in those before it */
  int64_t *listed[KINDS];
} reading;

static int kind_of(const reading *r, int64_t block, int32_t c) {
  int64_t word = block * r->view.words + c / 32;
  return r->view.own[word] >> c % 32 & 1       ? OWN
         : r->view.present[word] >> c % 32 & 1 ? GHOST
                                               : ABSENT;
}

/* The position of a cell or of its periodic image; -1 if it should not be active. */
static int64_t position_of(const reading *r, int64_t block, int32_t c, bool is_ghost,
                           int64_t guess) {
  int64_t index[FM_MAX_GRID_DIMS];
  for (int axis = r->grid->ndim - 1, at = 2; axis >= 0; c >>= r->view.shift[at--], axis--) {
    int64_t n = r->grid->shape[axis];
    index[axis] = r->view.table[block * FM_TABLE_ROW + FM_TABLE_ORIGIN + at] +
                  (c & ((1 << r->view.shift[at]) - 1));
    if (is_ghost && r->grid->periodic[axis]) index[axis] = (index[axis] % n + n) % n;
  }
  return fmv_find_cell(r->cells, r->cell_count, r->grid->ndim, index, guess);
}

static void count_kinds(const reading *r) {
#pragma omp parallel for if (r->view.slots > 256)
  for (int64_t block = 0; block < r->view.slots; block++)
    for (int32_t c = 0; c < 1 << r->view.bits; c++)
      r->before[(block + 1) * KINDS + kind_of(r, block, c)]++;
  for (int64_t k = KINDS; k < (r->view.slots + INT64_C(1)) * KINDS; k++)
    r->before[k] += r->before[k - KINDS];
}

/* Returns how many cells should not be there. A block out of order could repeat another's cells. */
static int64_t list_cells(const reading *r) {
  int64_t strays = 0;
#pragma omp parallel for reduction(+ : strays) if (r->view.slots > 256)
  for (int64_t block = 0; block < r->view.slots; block++) {
    const int32_t *origin = r->view.table + block * FM_TABLE_ROW + FM_TABLE_ORIGIN,
                  *last = origin - (block > 1 ? FM_TABLE_ROW : 0);
    int64_t next[KINDS], position = 0, row_start = 0, row_step = 0;
    int at = origin[0] != last[0] ? 0 : origin[1] != last[1] ? 1 : 2;
    strays += (block > 1 && origin[at] <= last[at]) || origin[at] % (1 << r->view.shift[at]);
    memcpy(next, r->before + block * KINDS, sizeof next);
    for (int32_t c = 0; c < 1 << r->view.bits; c++) {
      int kind = kind_of(r, block, c);
      const bool starts_row = (c & ((1 << r->view.shift[2]) - 1)) == 0;
      if (kind != ABSENT)
        position = position_of(r, block, c, kind == GHOST,
                               starts_row ? row_start + row_step : position + 1);
      if (starts_row) {
        row_step = position - row_start;
        row_start = position;
      }
      strays += kind != ABSENT && (position < 0 || block == 0);
      r->listed[kind][2 * next[kind]] = block << r->view.bits | c;
      r->listed[kind][2 * next[kind]++ + 1] = position;
    }
  }
  return strays;
}

static fm_status read_blocks(const fmv_trial *trial, reading *r) {
  const int64_t blocks = r->view.slots, masks = blocks * r->view.words * (int64_t)sizeof(uint32_t),
                table = blocks * FM_TABLE_ROW * (int64_t)sizeof(int32_t);
  r->before =
      calloc(1, (size_t)((blocks + 1) * KINDS * (int64_t)sizeof *r->before + table + 2 * masks));
  if (!r->before) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  char *copy = (char *)(r->before + (blocks + 1) * KINDS);
  FM_TRY(fmv_arena_copy(&trial->site->arena, copy, r->view.table, table));
  FM_TRY(fmv_arena_copy(&trial->site->arena, copy + table, r->view.own, masks));
  FM_TRY(fmv_arena_copy(&trial->site->arena, copy + table + masks, r->view.present, masks));
  r->view.table = (int32_t *)copy;
  r->view.own = (uint32_t *)(copy + table);
  r->view.present = (uint32_t *)(copy + table + masks);
  count_kinds(r);
  for (int kind = 0; kind < KINDS; kind++)
    FM_TRY(fmv_host_alloc(2 * r->before[blocks * KINDS + kind] * (int64_t)sizeof(int64_t),
                          (void **)&r->listed[kind]));
  int64_t strays = list_cells(r);
  FM_REQUIRE(strays == 0,
             "the sparse grid has %" PRId64
             " cells that should not be active, or blocks out of order",
             strays);
  return FM_OK;
}

static fm_status add_entry(fmv_trial *trial, int k, const fm_placement *p, bool is_twin) {
  const fm_array *array = &trial->problem.array[k];
  reading r = {.view = *p->sparse,
               .grid = p->grid,
               .cells = trial->values->expected[p->cells] ? trial->values->expected[p->cells]
                                                          : trial->values->input[p->cells],
               .cell_count = trial->problem.array[p->cells].shape[0]};
  FM_REQUIRE((array->ndim == 1 || array->ndim == 3) && *array->shape == r.cell_count &&
                 (int64_t)r.view.slots << r.view.bits <= p->capacity,
             "the kernel places %s in a sparse grid, so it needs an axis for the cells, and then "
             "none or those of its rows and columns",
             array->name);
  fm_status status = read_blocks(trial, &r);
  for (int kind = 0; kind < KINDS; kind++) {
    fmv_box box = {.array = k,
                   .kind = kind == ABSENT ? FMV_ZERO_GHOSTS
                           : is_twin      ? FMV_WORK_SPACE
                           : kind == OWN  ? FMV_ELEMENTS
                                          : fmv_ghost_kind(array),
                   .is_face = kind == GHOST};
    if (status != FM_OK) {
      free(r.listed[kind]);
      continue;
    }
    fmv_locate_listed(array, p, r.listed[kind], r.before[(int64_t)r.view.slots * KINDS + kind],
                      &box.locator);
    status = fmv_trial_add_box(trial, box);
  }
  free(r.before);
  return status;
}

fm_status fmv_trial_locate_sparse(fmv_trial *trial, int array, const fm_placement *placement) {
  fm_placement twin = *placement;
  twin.entry = twin.twin_entry;
  FM_TRY(add_entry(trial, array, placement, false));
  return twin.entry == placement->entry ? FM_OK : add_entry(trial, array, &twin, true);
}
