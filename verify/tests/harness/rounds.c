/* The rounds of partner=cover, and those of a retest. */
#include "fixture.h"

#include "hardware/rounds.h"

enum { MOST_RANKS = 520 };

/* Where ranks are dealt out to the nodes in turn, xor pairs few ranks of one node in any round, and
 * the rounds may run out before all have met their neighbours. */
static void check_rank(const fmb_rounds *rounds, const int *node, int ranks, int nodes, int rank) {
  bool has_met[MOST_RANKS] = {false};
  int within = 0, other_nodes = 0;
  for (int k = 0; k < rounds->count; k++) {
    const int other = rank ^ rounds->partner[k];
    if (other >= ranks) continue;
    within += node[other] == node[rank];
    other_nodes += node[other] != node[rank] && !has_met[node[other]];
    has_met[node[other]] = true;
  }
  const int neighbours = ranks / nodes - 1;
  assert_true(rounds->count == FMB_MOST_ROUNDS || within >= (neighbours < 3 ? neighbours : 3));
  assert_true(other_nodes >= (nodes - 1 < 3 ? nodes - 1 : 3));
}

/* Returns how many rounds it takes. */
static int cover(int nodes, int ranks_a_node, bool is_round_robin) {
  const int ranks = nodes * ranks_a_node;
  int node[MOST_RANKS] = {0};
  for (int rank = 0; rank < ranks; rank++)
    node[rank] = is_round_robin ? rank % nodes : rank / ranks_a_node;
  const fmb_rounds rounds = fmb_rounds_to_cover(node, ranks);
  for (int rank = 0; rank < ranks; rank++) check_rank(&rounds, node, ranks, nodes, rank);
  return rounds.count;
}

TEST(a_few_rounds_give_every_rank_partners_within_and_beyond_its_node) {
  assert_int_equal(cover(1, 1, false), 0);
  assert_int_equal(cover(1, 8, false), 7);
  assert_int_equal(cover(64, 8, false), 10);
  assert_int_equal(cover(64, 8, true), 10);
  assert_int_equal(cover(65, 8, false), 13);
  for (int ranks_a_node = 1; ranks_a_node <= 8; ranks_a_node++)
    for (int nodes = 1; nodes <= 64; nodes += nodes < 7 ? 1 : 19)
      for (int is_round_robin = 0; is_round_robin < 2; is_round_robin++)
        assert_true(cover(nodes, ranks_a_node, is_round_robin) < FMB_MOST_ROUNDS || is_round_robin);
}

TEST(a_rank_that_has_met_only_bad_partners_gets_good_ones) {
  enum { RANKS = 8, BEYOND = 1 };
  const int node[RANKS] = {0, 1, 2, 3, 4, 5, 6, 7};
  const bool is_done[2 * RANKS] = {[1] = true, [2] = true, [3] = true};
  fmb_link_record records[RANKS] = {0};
  for (int rank = 0; rank < RANKS; rank++) records[rank].has_fast[BEYOND] = true;
  assert_int_equal(fmb_rounds_to_retest(node, RANKS, records, is_done).count, 0);
  for (int rank = 0; rank < 4; rank++) records[rank] = (fmb_link_record){.has_slow[BEYOND] = true};
  const fmb_rounds rounds = fmb_rounds_to_retest(node, RANKS, records, is_done);
  assert_int_equal(rounds.count, 2);
  assert_true(rounds.partner[0] >= 4 && rounds.partner[1] > rounds.partner[0]);
}

GROUP(rounds, CASE(a_few_rounds_give_every_rank_partners_within_and_beyond_its_node),
      CASE(a_rank_that_has_met_only_bad_partners_gets_good_ones))
