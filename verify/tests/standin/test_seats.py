"""Which GPU the program gives each rank, and how it counts them. `uses` names the only devices on
which a rank may open a context."""
import json
import unittest

from pretend import StandinTest, uuid
from support import settings

TINY = ["grid.ghost_get", *settings(backend="cuda", shape="8x8x8")]


class Seats(StandinTest):
    def check(self, seats, *words, **cluster):
        """Each seat is a node, a card, and perhaps a MIG instance."""
        done = self.pretend("info", "--json", *words, ranks=len(seats), **cluster)
        info = json.loads(done.stdout)
        self.assertEqual([(seat["host"], seat["gpu_uuid"]) for seat in info["rank_list"]],
                         [(f"node{seat[0]}", uuid(*seat)) for seat in seats])
        self.assertEqual(info["gpus"], len(set(seats)))
        self.assertIn("Stand-in, not a GPU", info["gpu"])

    def test_the_ranks_of_each_node_take_its_gpus_in_turn(self):
        self.check([(0, 0), (0, 1), (0, 0)], visible="01", uses="0,1")
        self.check([(0, 0), (1, 0), (0, 1), (1, 1)], node="0,1", uses="0,0,1,1", mode="exclusive")

    def test_ranks_that_each_see_one_gpu_are_told_apart(self):
        self.check([(0, 2), (0, 0), (0, 2)], visible="2,0")

    def test_mig_instances_of_one_card_are_told_apart(self):
        self.check([(0, 0, 1), (0, 0, 2), (0, 1, 1), (0, 0, 1)], instances=2, visible="0,1,2")

    def test_a_chosen_device_is_the_only_one_opened(self):
        self.check([(0, 3), (0, 3)], "--device", 3, uses="3")
        self.pretend("verify", "--small", "machine.link", "--device", 2, uses="2")
        done = self.pretend("run", *TINY, "--device", 4, uses="none", code=3)
        self.assertIn("there is no CUDA device 4; 4 are visible", done.stderr)

    def test_commands_that_run_nothing_open_no_device(self):
        self.assertIn("grid.heat", self.pretend("list", uses="none").stdout)

    def test_an_exclusive_gpu_refuses_a_second_rank(self):
        done = self.pretend("run", *TINY, ranks=3, visible="01", uses="0,1", mode="exclusive",
                            code=3)
        self.assertRegex(done.stderr, "cannot use a GPU: rank [02]: .*busy or unavailable")

    def test_a_rank_without_a_gpu_is_not_passed_over(self):
        done = self.pretend("run", *TINY, ranks=2, visible="0,none", code=3)
        self.assertIn("only 1 of the 2 ranks see a GPU", done.stderr)

    def test_required_gpus_are_distinct_ones_that_take_part(self):
        three = ["run", *TINY, "--require-gpus", 3]
        self.pretend(*three, ranks=3, visible="0", node="0,1,2")
        done = self.pretend(*three, ranks=3, visible="0,1", code=3)
        self.assertIn("3 distinct GPUs are required, and 2 would take part", done.stderr)
        done = self.pretend(*three, *settings(ranks=2), ranks=3, visible="0,1,2", code=3)
        self.assertIn("3 distinct GPUs are required, and 2 would take part", done.stderr)


class Timing(StandinTest):
    """These time cases only to see what is stored beside the times, which mean nothing."""

    BENCH = ["bench", "--no-ceiling", "--repetitions", 1, "--repetition-ms", 1]

    def test_a_case_shares_a_gpu_only_if_its_own_ranks_do(self):
        self.pretend(*self.BENCH, "grid.heat", "--out", "run.json",
                     *settings(backend="cuda", impl="tuned", shape="8x8x8", steps=2, ranks="2,3",
                               placement="packed,spread"),
                     ranks=4, node="0,0,1,1", visible="0,0,0,1")
        shares = {(row["name"].split("ranks:")[1][0], "spread" in row["name"]): row["shares_gpu"]
                  for row in self.load("run.json")["benchmarks"] if row["run_type"] == "iteration"}
        self.assertEqual(shares, {("2", False): 1, ("2", True): 0, ("3", False): 1, ("3", True): 1})

    def test_timing_waits_for_a_power_cap_to_pass_and_marks_one_that_stays(self):
        for power_cap, throttled in ("passes", 0), ("stays", 1):
            self.pretend(*self.BENCH, "stream.copy", "--out", "run.json",
                         *settings(backend="cuda", impl="tuned", n="64,128"), power_cap=power_cap)
            rows = [row for row in self.load("run.json")["benchmarks"]
                    if row["run_type"] == "iteration"]
            self.assertEqual([row["throttled"] for row in rows], [throttled] * 2)

    def test_fresh_processes_get_an_exclusive_gpu_from_their_parent(self):
        self.pretend(*self.BENCH, *TINY, "--runs", 2, "--out", "runs", mode="exclusive")
        self.assertEqual(len(list((self.dir / "runs").glob("*.json"))), 2)


unittest.main()
