#include "sparse/ghosts.h"

#include <stddef.h>
#include <string.h>

/* Some cells of one block that a rank lends to another, or to itself across a period. */
typedef struct loan {
  int64_t rank, lender, key, shift[FM_MAX_GRID_DIMS];
  int64_t directions; /* as in fmi_cell_parcel */
  uint32_t mask[];
} loan;

typedef struct survey {
  const fm_sparse *grid;
  fm_ghost_reach reach;
  bool by_direction;
  fmi_mirror mirror;
  fmi_points loans;
} survey;

static loan *loan_at(const survey *s, int64_t k) {
  return (loan *)fmi_point(&s->loans, k);
}

/* Ghosts before a patch are read only by offsets that point back, and so on for each axis. */
static uint32_t directions_to(const fm_ghost_region *region, int ndim) {
  uint32_t directions = 1U << FMI_ANY_DIRECTION;
  for (int direction = 0; direction < FMI_ANY_DIRECTION; direction++) {
    const int sign[] = {direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1};
    bool reaches = true;
    for (int axis = 0, at = 3 - ndim; at < 3; axis++, at++) {
      if (region->ghosts.end[axis] <= region->to.owned.begin[axis]) reaches &= sign[at] < 0;
      if (region->ghosts.begin[axis] >= region->to.owned.end[axis]) reaches &= sign[at] > 0;
    }
    directions |= (uint32_t)reaches << direction;
  }
  return directions;
}

/* From a cell to its ghost, leaving out the axes along which the two are stored as one. */
static bool find_shift(const fm_sparse_view *v, const fm_ghost_region *region, int64_t *shift) {
  bool moves = false;
  for (int axis = 0, at = 3 - v->ndim; at < 3; axis++, at++) {
    shift[axis] =
        fmi_is_seamless(v, at) ? 0 : region->ghosts.begin[axis] - region->source.begin[axis];
    moves |= shift[axis] != 0;
  }
  return moves;
}

static fm_status lend_block(survey *s, const fm_ghost_region *region, const fm_sparse_job *f,
                            uint32_t directions, int64_t block) {
  const fm_sparse_view *v = &s->mirror.view;
  int64_t origin[3] = {0, 0, 0};
  int32_t begin[3], end[3];
  loan *l = (loan *)fmi_points_add(&s->loans, NULL);
  if (!l) return FM_ERROR_MEMORY;
  l->rank = region->to.rank;
  l->lender = region->from.rank;
  l->key = v->keys[block];
  l->directions = directions;
  find_shift(v, region, l->shift);
  fmi_sparse_index(v, l->key << v->bits, origin + 3 - v->ndim);
  for (int at = 0; at < 3; at++) {
    begin[at] = (int32_t)fmi_max(f->begin[at], origin[at]);
    end[at] = (int32_t)fmi_min(f->end[at], origin[at] + (1 << v->shift[at]));
  }
  for (int32_t z = begin[0]; z < end[0]; z++)
    for (int32_t y = begin[1]; y < end[1]; y++)
      for (int32_t x = begin[2], c = fm_sparse_cell_in_block(v, z, y, x); x < end[2]; x++, c++)
        l->mask[c / 32] |= v->own[block * v->words + c / 32] & 1U << (c & 31);
  return FM_OK;
}

/* Skips from key to key, so an empty stretch costs one search. */
static fm_status lend_region(void *user, const fm_ghost_region *region) {
  survey *s = user;
  const fm_sparse_view *v = &s->mirror.view;
  fm_sparse_job f;
  int64_t shift[FM_MAX_GRID_DIMS];
  if ((region->to.rank == region->from.rank && !find_shift(v, region, shift)) ||
      !fmi_sparse_job(s->grid, &region->source, &f))
    return FM_OK;
  const uint32_t directions = s->by_direction ? directions_to(region, v->ndim) : FMI_ALL_DIRECTIONS;
  const int64_t low = fm_sparse_key(v, f.begin[0], f.begin[1], f.begin[2]),
                high = fm_sparse_key(v, f.end[0] - 1, f.end[1] - 1, f.end[2] - 1),
                plane = v->key_pitch[0], row = v->key_pitch[1];
  for (int64_t block = fm_sparse_block_before(v, low - 1) + 1;
       block < v->slots && v->keys[block] <= high;) {
    int64_t key = v->keys[block], y = key % plane / row, x = key % row, next = key;
    if (y < low % plane / row)
      next = key - key % plane + low % plane;
    else if (y > high % plane / row)
      next = key - key % plane + plane + low % plane;
    else if (x < low % row)
      next = key - x + low % row;
    else if (x > high % row)
      next = key - x + row + low % row;
    if (next == key)
      FM_TRY(lend_block(s, region, &f, directions, block++));
    else
      block = fm_sparse_block_before(v, next - 1) + 1;
  }
  return FM_OK;
}

static fm_status lend_patch(void *user, const fm_patch *patch) {
  const survey *s = user;
  return fm_decomposition_each_outgoing(s->grid->decomposition, patch->number, s->reach,
                                        lend_region, user);
}

static int in_loan_order(const void *a, const void *b) {
  for (size_t k = 0; k < offsetof(loan, directions) / sizeof(int64_t); k++)
    if (((const int64_t *)a)[k] != ((const int64_t *)b)[k])
      return fmi_by_number((const int64_t *)a + k, (const int64_t *)b + k);
  return 0;
}

static int in_message_order(const void *left, const void *right) {
  const loan *a = left, *b = right;
  if (a->rank != b->rank || a->directions == b->directions) return in_loan_order(a, b);
  return fmi_compare(a->directions, b->directions);
}

/* Two patches of a rank may want the same ghost, which it gets once. */
static void merge_loans(survey *s) {
  int64_t kept = 0;
  if (s->loans.count == 0) return;
  qsort(s->loans.at, (size_t)s->loans.count, (size_t)s->loans.bytes, in_loan_order);
  for (int64_t k = 0; k < s->loans.count; k++) {
    if (!kept || in_loan_order(loan_at(s, kept - 1), loan_at(s, k)))
      memmove(loan_at(s, kept++), loan_at(s, k), (size_t)s->loans.bytes);
    loan_at(s, kept - 1)->directions |= loan_at(s, k)->directions;
    for (int word = 0; word < s->mirror.view.words; word++)
      loan_at(s, kept - 1)->mask[word] |= loan_at(s, k)->mask[word];
  }
  s->loans.count = kept;
  if (s->by_direction) qsort(s->loans.at, (size_t)kept, (size_t)s->loans.bytes, in_message_order);
}

static fm_status count_in_run(fmi_cell_list *list, int rank, uint32_t directions) {
  fmi_cell_run *last = list->runs.count ? &list->runs.at[list->runs.count - 1] : NULL;
  if (!last || last->rank != rank || last->directions != directions)
    return FMI_APPEND(&list->runs, (&(fmi_cell_run){rank, directions, 1}));
  last->count++;
  return FM_OK;
}

/* Lists the ids of the loans' cells: as the lender has them, or as ghosts. */
static fm_status list_cells(const survey *s, bool as_ghosts, fmi_cell_list *list) {
  const fm_sparse_view *v = &s->grid->store.view;
  list->elements.bytes = sizeof(int64_t);
  for (int64_t k = 0; k < s->loans.count; k++) {
    const loan *l = loan_at(s, k);
    int64_t origin[FM_MAX_GRID_DIMS], index[FM_MAX_GRID_DIMS];
    fmi_sparse_index(v, l->key << v->bits, origin);
    for (int32_t word = 0; word < v->words; word++)
      for (uint32_t bits = l->mask[word]; bits; bits &= bits - 1) {
        int32_t c = 32 * word + __builtin_ctz(bits);
        for (int axis = 0, at = 3 - v->ndim; as_ghosts && at < 3; axis++, at++)
          index[axis] = fm_sparse_wrap(
              v, at, (int32_t)(origin[axis] + l->shift[axis] + fm_sparse_place(v, c, at)));
        if (!fmi_points_add(&list->elements, &(int64_t){as_ghosts ? fmi_sparse_id(v, index)
                                                                  : l->key << v->bits | c}))
          return FM_ERROR_MEMORY;
        FM_TRY(count_in_run(list, (int)(as_ghosts ? l->lender : l->rank), (uint32_t)l->directions));
      }
  }
  return FM_OK;
}

static fm_status add_blocks(fm_sparse *g, survey *s, const fmi_points *ids) {
  const fm_sparse_view *v = &s->mirror.view;
  fmi_points keys = {.bytes = sizeof(int64_t)};
  fm_status status = FM_OK;
  fmi_store next = {0};
  for (int64_t k = 0, latest = -1, key; status == FM_OK && k < ids->count; k++, latest = key)
    if ((key = *fmi_point(ids, k) >> v->bits) != latest &&
        v->keys[fm_sparse_block_before(v, key)] != key && !fmi_points_add(&keys, &key))
      status = FM_ERROR_MEMORY;
  if (status == FM_OK)
    status = fmi_store_with_blocks(g, NULL, 0, (int64_t *)keys.at, keys.count, NULL, NULL, &next);
  const bool moved = status == FM_OK && next.field;
  if (moved) status = fmi_store_adopt(g, &next);
  fmi_store_clear(g, &next);
  free(keys.at);
  if (moved) fmi_mirror_clear(&s->mirror);
  return moved && status == FM_OK ? fmi_mirror_read(g, false, &s->mirror) : status;
}

static void ids_to_elements(const fm_sparse_view *v, const fmi_points *ids) {
  for (int64_t k = 0, block = 0, *id; k < ids->count; k++) {
    if (v->keys[block] != *(id = fmi_point(ids, k)) >> v->bits)
      block = fm_sparse_block_before(v, *id >> v->bits);
    *id = block << v->bits | (*id & ((1 << v->bits) - 1));
  }
}

/* It spoils the mirror: `own` becomes the new mask of present cells, and `present` those that go.
 */
static fm_status mark_ghosts(fm_sparse *g, const fm_sparse_view *v, const fmi_points *ghosts) {
  uint32_t *wanted = (uint32_t *)v->own, *doomed = (uint32_t *)v->present, *copy;
  int64_t words = (int64_t)v->slots * v->words, bytes = words * (int64_t)sizeof *copy;
  for (int64_t k = 0; k < ghosts->count; k++) {
    int64_t element = *fmi_point(ghosts, k), c = element & ((1 << v->bits) - 1);
    wanted[(element >> v->bits) * v->words + c / 32] |= 1U << (c & 31);
  }
  if (memcmp(wanted, doomed, (size_t)bytes) == 0) return FM_OK;
  for (int64_t k = 0; k < words; k++) doomed[k] &= ~wanted[k];
  FM_TRY(fm_alloc(g->ctx, FM_SPACE_DEFAULT, bytes, (void **)&copy));
  fm_status status = fmi_copy_now(g->ctx, copy, doomed, bytes);
  if (status == FM_OK) status = fmi_sparse_erase(g, copy);
  fm_free(g->ctx, FM_SPACE_DEFAULT, copy);
  return status == FM_OK ? fmi_copy_now(g->ctx, (void *)g->store.view.present, wanted, bytes)
                         : status;
}

static int borrower_of(void *user, const int64_t *item) {
  (void)user;
  return (int)*item;
}

fm_status fmi_sparse_find_ghosts(fm_sparse *g, fm_ghost_reach reach, bool by_direction,
                                 fm_status status, fmi_cell_list *lists) {
  survey s = {.grid = g,
              .reach = reach,
              .by_direction = by_direction,
              .loans.bytes = fmi_round_up((int64_t)sizeof(loan) +
                                              g->store.view.words * (int64_t)sizeof(uint32_t),
                                          sizeof(int64_t))};
  if (status == FM_OK) status = fmi_mirror_read(g, false, &s.mirror);
  if (status == FM_OK)
    status = fm_decomposition_each_owned(g->decomposition, fm_comm_rank(g->comm), lend_patch, &s);
  if (status == FM_OK) merge_loans(&s);
  if (status == FM_OK) status = list_cells(&s, false, &lists[FMI_LENT]);
  status = fmi_points_send(g->comm, status, borrower_of, NULL, &s.loans);
  if (status == FM_OK) status = list_cells(&s, true, &lists[FMI_GHOSTS]);
  if (status == FM_OK) status = add_blocks(g, &s, &lists[FMI_GHOSTS].elements);
  for (int k = 0; status == FM_OK && k < 2; k++)
    ids_to_elements(&s.mirror.view, &lists[k].elements);
  if (status == FM_OK) status = mark_ghosts(g, &s.mirror.view, &lists[FMI_GHOSTS].elements);
  fmi_mirror_clear(&s.mirror);
  free(s.loans.at);
  return status;
}

void fmi_cell_lists_clear(fmi_cell_list *lists) {
  for (int k = 0; k < 2; k++) {
    free(lists[k].elements.at);
    free(lists[k].runs.at);
  }
}
