/* Fails each allocation of each call in turn, on the last rank. The sanitized build also finds what
 * leaks from the C library. */
#include "lib/grids.h"
#include "lib/rows.h"
#include "lib/shortage.h"
#include "lib/sparse_kernels.h"

#include <fieldmark/comm_mpi.h>

#include <stdio.h>

static const fm_entry entries[] = {{.name = "a", .type = FM_F64},
                                   {.name = "b", .type = FM_I32, .rows = 2}};
static const int64_t shape[] = {13, 22};

/* A call's kind, and what its scene must have: buffered inserts, or shaped ghost rows. */
enum { LOCAL, COLLECTIVE, BUFFERED = 2, SHAPED = 4 };

/* What the calls work on, and what they make. */
static struct scene {
  fm_field *field;
  fm_collection *collection;
  fm_rows *rows, *ghosts;
  fm_ghost_plan *plan;
  fm_grid *grid, *other, *like_sparse;
  fm_sparse *sparse;
  struct made {
    fm_context *ctx;
    fm_buffer *buffer;
    fm_field *field;
    fm_copy_plan *copy;
    fm_decomposition *cut;
    fm_rows *rows;
    fm_ghost_plan *plan;
    fm_grid *grid;
    fm_sparse *sparse;
    fm_exchange *exchange;
  } made;
} s;

static fm_status create_sparse(fm_sparse **grid) {
  const grid_plan plan = plan_of(1, true, 2);
  return fm_sparse_create(
      ctx, 2, shape, entries, 2,
      &(fm_sparse_options){sizeof(fm_sparse_options), comm, &plan.cut, .edge = 4}, grid);
}

static fm_status create_plan(fm_ghost_plan **plan) {
  return fm_ghost_plan_create(
      ctx, 3, LIST(0, 1, 3 * (int64_t)fm_comm_size(comm) - 1), 3,
      &(fm_ghost_plan_options){sizeof(fm_ghost_plan_options), comm, .copies_own = true}, plan);
}

static fm_status speckle_box(int64_t end) {
  return fm_sparse_launch(&insert_speckles, s.sparse, &(fm_box){{0, 0}, {end, 22}}, &(int){1},
                          sizeof(int));
}

static void set_scene(int flags) {
  s = (struct scene){.rows = new_table(stored_as(FM_STORAGE_CSR, 0), 3, LIST(2, 0, 5)),
                     .ghosts = new_table(stored_as(FM_STORAGE_CSR, 0), 1, LIST(4)),
                     .grid = new_grid(plan_of(1, true, 2), 2, shape),
                     .other = new_grid(plan_of(2, true, 3), 2, shape)};
  OK(fm_field_create(ctx, entries, 2,
                     &(fm_field_options){sizeof(fm_field_options), .layout = FM_LAYOUT_SOA},
                     &s.field));
  OK(fm_field_reserve(s.field, 900));
  OK(fm_field_resize(s.field, 70));
  OK(fm_field_fill(s.field, (const void *[]){&(double){3}, NULL}));
  OK(fm_collection_create(ctx, &s.collection));
  OK(create_plan(&s.plan));
  fm_exchange *pull = NULL;
  if (flags & SHAPED) OK(fm_rows_plan_pull(s.plan, s.rows, s.ghosts, &pull));
  fm_exchange_destroy(pull);
  write_cells(s.grid, 0, number_of);
  grid_plan like_sparse = plan_of(0, false, 1);
  like_sparse.entries = entries;
  like_sparse.entry_count = 2;
  s.like_sparse = new_grid(like_sparse, 2, shape);
  OK(fm_grid_fill(s.like_sparse, 0, &(double){2}));
  OK(create_sparse(&s.sparse));
  OK(speckle_box(6));
  OK(fm_sparse_flush(s.sparse, NULL));
  OK(fm_sparse_remove_box(s.sparse, (fm_box){{0, 0}, {4, 8}}));
  if (flags & BUFFERED) OK(speckle_box(9));
  if (flags & BUFFERED)
    OK(fm_sparse_insert(s.sparse, host_view((int64_t[]){12, 21}, FM_I64, SHAPE(1, 2)), NULL));
}

static void clear_scene(void) {
  fm_exchange_destroy(s.made.exchange);
  fm_copy_plan_destroy(s.made.copy);
  fm_context_destroy(s.made.ctx);
  fm_buffer_destroy(s.made.buffer);
  fm_decomposition_destroy(s.made.cut);
  fm_collection_destroy(s.collection);
  fm_rows_destroy(s.ghosts);
  fm_grid_destroy(s.other);
  fm_grid_destroy(s.like_sparse);
  for (int k = 0; k < 2; k++) {
    fm_field_destroy(k ? s.field : s.made.field);
    fm_rows_destroy(k ? s.rows : s.made.rows);
    fm_ghost_plan_destroy(k ? s.plan : s.made.plan);
    fm_grid_destroy(k ? s.grid : s.made.grid);
    fm_sparse_destroy(k ? s.sparse : s.made.sparse);
  }
}

static double sum_of(fm_view view) {
  double sum;
  OK(fm_reduce(ctx, host_view(&sum, FM_F64, 0, NULL), view, FM_OP_SUM));
  return sum;
}

/* It flushes, so that it covers the buffered cells too. */
enum { FACTS = 10 };
static void describe_scene(double *facts) {
  fm_view view;
  fm_rows_view table;
  int64_t cells;
  OK(fm_field_entry_at(s.field, 0, &view));
  *facts++ = sum_of(view);
  *facts++ = (double)fm_field_count(s.field) + 1000 * fm_collection_count(s.collection);
  for (int k = 0; k < 2; k++) {
    OK(fm_rows_view_in(k ? s.rows : s.ghosts, FM_SPACE_DEFAULT, &table));
    OK(fm_rows_flat(table, &view));
    *facts++ = sum_of(view);
    *facts++ = (double)(100 * table.count + table.scalars);
  }
  *facts++ = total_of(s.grid, 0, NULL, FM_OP_SUM);
  *facts++ = total_of(s.like_sparse, 0, NULL, FM_OP_SUM);
  OK(fm_sparse_flush(s.sparse, (fm_op[]){FM_OP_SUM, FM_OP_SUM}));
  OK(fm_sparse_total(s.sparse, NULL, &cells, NULL));
  OK(fm_field_entry_at(fm_sparse_field(s.sparse), 0, &view));
  *facts++ = sum_of(view);
  *facts = (double)cells;
}

static fm_status plan_copy(void) {
  fm_copy_pair pair;
  OK(fm_field_entry_at(s.field, 1, &pair.dst));
  OK(fm_view_step(pair.dst, 0, -1, &pair.src));
  return fm_copy_plan_create(ctx, &pair, 1, NULL, &s.made.copy);
}

static fm_status remove_row(void) {
  int64_t points[22][2];
  for (int k = 0; k < 22; k++) memcpy(points[k], LIST(5, k), sizeof *points);
  return fm_sparse_remove(s.sparse, host_view(points, FM_I64, SHAPE(22, 2)));
}

// clang-format off
#define CALLS(DO)                                                                                  \
  DO(LOCAL, fm_context_create(NULL, &s.made.ctx))                                                  \
  DO(LOCAL, fm_buffer_create(ctx, FM_F32, 2, shape, NULL, &s.made.buffer))                         \
  DO(LOCAL, plan_copy())                                                                           \
  DO(LOCAL, fm_field_create(ctx, entries, 2, NULL, &s.made.field))                                 \
  DO(LOCAL, fm_field_resize(s.field, 800))                                                         \
  DO(LOCAL, fm_field_resize(s.field, 5000))                                                        \
  DO(LOCAL, fm_field_reserve(s.field, 5000))                                                       \
  DO(LOCAL, fm_field_shrink_to_fit(s.field))                                                       \
  DO(LOCAL, fm_collection_add(s.collection, "f", entries, 2, NULL, NULL))                          \
  DO(LOCAL, fm_decomposition_create(2, shape, 6, NULL, &s.made.cut))                               \
  DO(LOCAL, fm_rows_create(ctx, FM_F64, NULL, &s.made.rows))                                       \
  DO(LOCAL, fm_rows_clone(s.rows, &s.made.rows))                                                   \
  DO(LOCAL, fm_rows_resize(s.rows, 900))                                                           \
  DO(LOCAL, fm_rows_set_widths(s.rows, host_view((int[]){9, 1}, FM_I32, SHAPE(2))))                \
  DO(LOCAL, fm_rows_convert(s.rows, &padded))                                                      \
  DO(COLLECTIVE, create_plan(&s.made.plan))                                                        \
  DO(COLLECTIVE, fm_rows_plan_pull(s.plan, s.rows, s.ghosts, &s.made.exchange))                    \
  DO(COLLECTIVE | SHAPED, fm_rows_plan_push(s.plan, s.rows, s.ghosts, FM_OP_MAX, &s.made.exchange))\
  DO(COLLECTIVE, try_grid(plan_of(1, true, 2), 2, shape, &s.made.grid))                            \
  DO(COLLECTIVE, fm_grid_create_like(s.grid, entries, 2, NULL, &s.made.grid))                      \
  DO(COLLECTIVE, fm_grid_plan_get(s.grid, NULL, &s.made.exchange))                                 \
  DO(COLLECTIVE, fm_grid_plan_put(s.grid, FM_OP_SUM, NULL, &s.made.exchange))                      \
  DO(COLLECTIVE, fm_grid_plan_remap(s.other, s.grid, NULL, &s.made.exchange))                      \
  DO(COLLECTIVE, create_sparse(&s.made.sparse))                                                    \
  DO(LOCAL | BUFFERED, speckle_box(13))                                                            \
  DO(COLLECTIVE, fm_sparse_insert(s.sparse, corner, NULL))                                         \
  DO(COLLECTIVE, fm_sparse_insert_mask(s.sparse, NULL, corner))                                    \
  DO(COLLECTIVE, fm_sparse_from_grid(s.sparse, s.like_sparse, -1))                                 \
  DO(COLLECTIVE, fm_sparse_to_grid(s.like_sparse, s.sparse))                                       \
  DO(COLLECTIVE, remove_row())                                                                     \
  DO(COLLECTIVE | BUFFERED, fm_sparse_flush(s.sparse, (fm_op[]){FM_OP_MAX, FM_OP_OR}))             \
  DO(LOCAL, fm_sparse_reclaim(s.sparse))                                                           \
  DO(COLLECTIVE, fm_sparse_reduce(total, s.sparse, 1, &(fm_box){{2, 2}, {9, 9}}, FM_OP_MAX))       \
  DO(COLLECTIVE, fm_sparse_ghost_get(s.sparse, NULL))                                              \
  DO(COLLECTIVE, fm_sparse_plan_get(s.sparse, NULL, &s.made.exchange))                             \
  DO(COLLECTIVE, fm_sparse_plan_put(s.sparse, FM_OP_SUM, NULL, &s.made.exchange))                  \
  DO(COLLECTIVE, fm_sparse_rebalance(s.sparse))
// clang-format on

#define DESCRIBE(flags, call) {flags, #call},
static const struct {
  int flags;
  const char *text;
} calls[] = {CALLS(DESCRIBE)};

static fm_status make_call(size_t number) {
  const fm_rows_options padded = stored_as(FM_STORAGE_PADDED, 0);
  const fm_view corner = host_view((int64_t[]){12, 21}, FM_I64, SHAPE(1, 2));
  const fm_view total = host_view(&(double){0}, FM_F64, 0, NULL);
#define MAKE(flags, call)                                                                          \
  if (number-- == 0) return call;
  CALLS(MAKE)
  return FM_ERROR_ARGUMENT;
}

/* Whether the allocation was reached. A call may get by without it. A local call is made only where
 * it fails. */
static bool fail_once(size_t number, int64_t successes, const double *before) {
  const bool is_short = fm_comm_rank(comm) == fm_comm_size(comm) - 1,
             is_collective = calls[number].flags & COLLECTIVE;
  double after[FACTS];
  set_scene(calls[number].flags);
  begin_shortage(is_short ? successes : -1);
  const fm_status status = is_short || is_collective ? make_call(number) : FM_OK;
  struct {
    bool was_reached;
    fm_status status;
  } last = {end_shortage(), status};
  const bool is_explained =
      status == FM_OK || (status == FM_ERROR_MEMORY && strstr(fm_error_message(), "memory"));
  if (!is_explained)
    fail_msg("%s, allocation %d: %s", calls[number].text, (int)successes, fm_error_message());
  if (comm) MPI_Bcast(&last, sizeof last, MPI_BYTE, fm_comm_size(comm) - 1, fm_comm_mpi(comm));
  if (is_collective) assert_int_equal(status, last.status);
  if (last.status != FM_OK) {
    assert_memory_equal(&s.made, &(struct made){0}, sizeof s.made);
    describe_scene(after);
    for (int k = 0; k < FACTS; k++)
      if (after[k] != before[k])
        fail_msg("%s, allocation %d: fact %d changed", calls[number].text, (int)successes, k);
  }
  clear_scene();
  return last.was_reached;
}

TEST(a_failed_allocation_is_reported_and_changes_and_leaks_nothing) {
  fm_context *plain = ctx;
  int64_t failures = 0;
  for (size_t number = 0; number < sizeof calls / sizeof *calls; number++) {
    double before[FACTS];
    ctx = new_counted_context();
    set_scene(calls[number].flags);
    describe_scene(before);
    clear_scene();
    for (int64_t successes = 0; fail_once(number, successes, before); successes++) failures++;
    fm_context_destroy(ctx);
    ctx = plain;
    if (blocks_held()) fail_msg("%s leaks", calls[number].text);
  }
  assert_true(failures > 100);
}

GROUP(allocations, CASE(a_failed_allocation_is_reported_and_changes_and_leaks_nothing))
