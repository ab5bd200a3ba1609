#include "lib/rows.h"

enum { OWN = 7, WANTED = 12, MOST_WIDTH = 40 };

/* Every third rank owns nothing. */
static int64_t own_count(int rank) {
  return rank % 3 == 1 ? 0 : OWN;
}

static int64_t width_of(int64_t row, int round) {
  return row == 2 ? MOST_WIDTH : (row + round) % 4;
}

static int64_t all_rows(void) {
  int64_t count = own_count(0);
  for (int rank = 1; rank < fm_comm_size(comm); rank++) count += own_count(rank);
  return count;
}

static int64_t wanted_by(int rank, int k) {
  return (rank * 5 + k % 9 * 11 + 2) % all_rows();
}

static bool wants(int rank, int64_t row) {
  for (int k = 0; k < WANTED; k++)
    if (wanted_by(rank, k) == row) return true;
  return false;
}

static fm_ghost_plan *new_plan(bool copies_own) {
  int64_t wanted[WANTED];
  fm_ghost_plan *plan;
  for (int k = 0; k < WANTED; k++) wanted[k] = wanted_by(fm_comm_rank(comm), k);
  OK(fm_ghost_plan_create(ctx, own_count(fm_comm_rank(comm)), wanted, WANTED,
                          &(fm_ghost_plan_options){.size = sizeof(fm_ghost_plan_options),
                                                   .comm = comm,
                                                   .copies_own = copies_own},
                          &plan));
  return plan;
}

static fm_rows *new_own(const fm_ghost_plan *plan, fm_storage storage) {
  int64_t widths[OWN], first = fm_ghost_plan_first(plan, fm_comm_rank(comm));
  for (int i = 0; i < OWN; i++) widths[i] = width_of(first + i, 0);
  fm_rows *own =
      new_table(stored_as(storage, MOST_WIDTH), (int)own_count(fm_comm_rank(comm)), widths);
  label(own, (int)first);
  return own;
}

static void expect_ghosts(const fm_ghost_plan *plan, fm_rows *ghosts, int round) {
  fm_rows_view view = read_on_host(ghosts);
  assert_int_equal(view.count, fm_ghost_plan_count(plan));
  for (int64_t k = 0; k < view.count; k++) {
    int64_t row = fm_ghost_plan_rows(plan)[k];
    assert_int_equal(fm_row_width(view, k), width_of(row, round));
    for (int j = 0; j < fm_row_width(view, k); j++)
      assert_true(FM_ROW_IN(double, view, k, j) == (double)(10 * row + j + 1));
  }
}

TEST(a_plan_numbers_the_distinct_rows_of_other_ranks) {
  int rank = fm_comm_rank(comm);
  fm_ghost_plan *plan = new_plan(false), *none = NULL;
  int64_t first = fm_ghost_plan_first(plan, rank), ghosts = 0;
  assert_int_equal(fm_ghost_plan_first(plan, fm_comm_size(comm)), all_rows());
  for (int64_t row = -1; row <= all_rows(); row++) {
    bool is_own = row >= first && row < first + own_count(rank);
    assert_int_equal(fm_ghost_plan_local(plan, row), is_own             ? row - first
                                                     : wants(rank, row) ? own_count(rank) + ghosts++
                                                                        : -1);
  }
  assert_int_equal(fm_ghost_plan_count(plan), ghosts);
  REFUSED(fm_ghost_plan_create(
              ctx, 1, LIST(0, rank ? 0 : 99), 2,
              &(fm_ghost_plan_options){.size = sizeof(fm_ghost_plan_options), .comm = comm}, &none),
          "wanted[1] is 99");
  fm_ghost_plan_destroy(plan);
}

TEST(ghosts_are_found_where_they_crowd_and_where_they_are_far_apart) {
  enum { ROWS = 100000, SQUARES = 300 };
  const int64_t lender = (int64_t)((fm_comm_rank(comm) + 1) % fm_comm_size(comm)) * ROWS;
  const bool is_alone = fm_comm_size(comm) == 1;
  int64_t wanted[SQUARES];
  fm_ghost_plan *plan;
  for (int64_t k = 0; k < SQUARES; k++) wanted[k] = lender + k * k;
  OK(fm_ghost_plan_create(
      ctx, ROWS, wanted, SQUARES,
      &(fm_ghost_plan_options){.size = sizeof(fm_ghost_plan_options), .comm = comm}, &plan));
  for (int64_t row = 0, ghosts = 0; row < ROWS; row++) {
    const bool is_wanted = ghosts < SQUARES && row == ghosts * ghosts;
    const int64_t as_ghost = is_wanted ? ROWS + ghosts++ : -1;
    assert_int_equal(fm_ghost_plan_local(plan, lender + row), is_alone ? row : as_ghost);
  }
  fm_ghost_plan_destroy(plan);
}

TEST(tables_share_a_plan_and_padded_widths_travel_with_every_run) {
  fm_ghost_plan *plan = new_plan(true);
  int64_t first = fm_ghost_plan_first(plan, fm_comm_rank(comm));
  fm_rows *own[] = {new_own(plan, FM_STORAGE_CSR), new_own(plan, FM_STORAGE_PADDED)}, *ghosts[2];
  fm_exchange *pull[2];
  for (int k = 0; k < 2; k++) {
    OK(fm_rows_create(ctx, FM_U8, NULL, &ghosts[k]));
    OK(fm_rows_plan_pull(plan, own[k], ghosts[k], &pull[k]));
  }
  for (int round = 0; round < 3; round++) {
    for (int64_t i = 0; i < fm_rows_count(own[1]); i++)
      OK(fm_rows_resize_row(own[1], i, width_of(first + i, round)));
    label(own[1], (int)first);
    for (int k = 0; k < 2; k++) OK(fm_exchange_begin(pull[k]));
    for (int k = 0; k < 2; k++) OK(fm_exchange_end(pull[k]));
    for (int k = 0; k < 2; k++) expect_ghosts(plan, ghosts[k], k * round);
  }
  OK(fm_rows_resize(*own, OWN + 1));
  REFUSED(fm_exchange_begin(*pull), "plan it again");
  REFUSED(fm_rows_plan_pull(plan, *own, *ghosts, pull), "own has 8 rows");
  for (int k = 0; k < 2; k++) {
    fm_exchange_destroy(pull[k]);
    fm_rows_destroy(own[k]);
    fm_rows_destroy(ghosts[k]);
  }
  fm_ghost_plan_destroy(plan);
}

/* Rank r's ghosts hold r + 1 scalars of r + 1. */
static void expect_pushed(fm_rows_view view, int64_t i, int64_t row, fm_op op) {
  int64_t width = width_of(row, 0);
  double expected[MOST_WIDTH] = {0};
  for (int j = 0; j < width; j++) expected[j] = (double)(10 * row + j + 1);
  for (int rank = 0; rank < fm_comm_size(comm); rank++) {
    if (!wants(rank, row)) continue;
    for (int j = 0; j <= rank; j++) expected[j] = (op == FM_OP_SUM ? expected[j] : 0) + rank + 1;
    if (op == FM_OP_REPLACE || rank + 1 > width) width = rank + 1;
  }
  assert_int_equal(fm_row_width(view, i), width);
  assert_memory_equal(FM_ROW(double, view, i), expected, (size_t)width * sizeof(double));
}

TEST(padded_rows_are_pushed_with_their_widths_in_the_order_of_the_ranks) {
  int rank = fm_comm_rank(comm);
  fm_ghost_plan *plan = new_plan(true);
  for (fm_op op = FM_OP_SUM; op <= FM_OP_REPLACE; op += FM_OP_REPLACE - FM_OP_SUM) {
    fm_rows *own = new_own(plan, FM_STORAGE_PADDED),
            *ghosts = new_table(stored_as(FM_STORAGE_PADDED, MOST_WIDTH), 0, NULL);
    fm_rows_view view;
    fm_exchange *push;
    OK(fm_rows_resize(ghosts, fm_ghost_plan_count(plan)));
    OK(fm_rows_plan_push(plan, own, ghosts, op, &push));
    OK(fm_rows_transfer(ghosts, FM_SPACE_HOST));
    OK(fm_rows_view_out(ghosts, FM_SPACE_HOST, &view));
    for (int64_t k = 0; k < view.count; k++) {
      OK(fm_rows_resize_row(ghosts, k, rank + 1));
      for (int j = 0; j <= rank; j++) FM_ROW_OUT(double, view, k, j) = rank + 1;
    }
    if (fm_context_backend(ctx) == FM_BACKEND_CUDA)
      REFUSED(fm_exchange_begin(push), "device side is stale");
    OK(fm_rows_transfer(ghosts, FM_SPACE_DEFAULT));
    OK(fm_exchange_run(push));
    view = read_on_host(own);
    for (int64_t i = 0; i < view.count; i++)
      expect_pushed(view, i, fm_ghost_plan_first(plan, rank) + i, op);
    fm_exchange_destroy(push);
    fm_rows_destroy(own);
    fm_rows_destroy(ghosts);
  }
  fm_ghost_plan_destroy(plan);
}

TEST(csr_ghosts_of_other_widths_cannot_be_pushed) {
  fm_ghost_plan *plan = new_plan(true);
  fm_rows *own = new_own(plan, FM_STORAGE_CSR),
          *ghosts = new_table(stored_as(FM_STORAGE_CSR, 0), 0, NULL);
  fm_exchange *push;
  REFUSED(fm_rows_plan_push(plan, own, ghosts, FM_OP_MIN, &push), "fm_rows_plan_pull shapes it");
  OK(fm_rows_resize(ghosts, fm_ghost_plan_count(plan)));
  REFUSED(fm_rows_plan_push(plan, own, ghosts, FM_OP_MIN, &push), "and its ghost 0");
  fm_rows_destroy(own);
  fm_rows_destroy(ghosts);
  fm_ghost_plan_destroy(plan);
}

GROUP(ghost_rows, CASE(a_plan_numbers_the_distinct_rows_of_other_ranks),
      CASE(ghosts_are_found_where_they_crowd_and_where_they_are_far_apart),
      CASE(tables_share_a_plan_and_padded_widths_travel_with_every_run),
      CASE(padded_rows_are_pushed_with_their_widths_in_the_order_of_the_ranks),
      CASE(csr_ghosts_of_other_widths_cannot_be_pushed))
