"""Which transport serves each neighbour. The ranks form a ring, and check every ghost."""
import unittest

from pretend import StandinTest
from support import settings

ONE_NODE = {"ranks": 4, "uses": "0,1,2,3"}
TWO_NODES = {"ranks": 4, "node": "0,0,1,1", "uses": "0,1"}
ONE_GPU_EACH = {"ranks": 3, "visible": "0,1,2"}


class ExchangeTest(StandinTest):
    def exchange(self, *words, **cluster):
        facts = self.facts(*words, program="exchange", **cluster)
        self.assertEqual(len(facts), cluster["ranks"])
        return facts

    def check(self, transport, served, **cluster):
        """`served` is the same for each rank, or a list. Only staging goes through the host."""
        for rank, own in enumerate(self.exchange(transport, **cluster)):
            expected = served[rank] if isinstance(served, list) else served
            used = {name: own[name] for name in ("staged", "direct", "ipc", "nccl") if own[name]}
            self.assertEqual(own["refused"], "")
            self.assertEqual(used, expected, f"rank {rank}")
            self.assertEqual(own["host_bytes"] > 0, "staged" in expected, f"rank {rank}")

    def check_refused(self, transport, reason, **cluster):
        for own in self.exchange(transport, **cluster):
            self.assertIn(reason, own["refused"])


class Transports(ExchangeTest):
    def test_ipc_serves_a_node_whose_gpus_are_peers(self):
        self.check("auto", {"ipc": 2}, mode="exclusive", **ONE_NODE)
        self.check("auto", {"ipc": 2}, **ONE_GPU_EACH)

    def test_ipc_serves_ranks_on_one_gpu_without_peer_access(self):
        self.check("ipc", {"ipc": 1}, ranks=2, visible="0", peers="none")

    def test_ipc_stops_at_the_edge_of_a_pair(self):
        self.check("auto", {"ipc": 1, "staged": 1}, peers="pairs", **ONE_NODE)
        self.check_refused("ipc", "no peer access", peers="pairs", **ONE_NODE)

    def test_ipc_stops_at_the_edge_of_a_node(self):
        self.check("ipc", {"ipc": 1, "staged": 1}, **TWO_NODES)
        self.check("auto", {"staged": 2}, ranks=4, node="0,1", uses="0,0,1,1")

    def test_gpus_that_refuse_ipc_fall_back_on_staging(self):
        self.check("auto", {"staged": 2}, peers="none", **ONE_GPU_EACH)
        self.check("auto", {"staged": 2}, instances=4, **ONE_GPU_EACH)

    def test_a_link_that_only_one_end_can_map_is_staged_at_both(self):
        mixed = {"ipc": 1, "staged": 1}
        self.check("auto", [mixed, {"staged": 2}, mixed], peers="all,none,all", **ONE_GPU_EACH)

    def test_staging_is_kept_when_it_is_asked_for(self):
        self.check("staged", {"staged": 2}, mpi="aware", pools="no", **TWO_NODES)

    def test_only_an_aware_mpi_gets_device_memory(self):
        self.check("direct", {"direct": 2}, mpi="aware", **TWO_NODES)
        self.check_refused("direct", "needs a CUDA-aware MPI", ranks=2, uses="0,1")

    def test_mpi_is_not_aware_unless_it_is_on_every_rank(self):
        self.check("auto", {"staged": 1}, ranks=2, node="0,1", mpi="aware,unaware")

    def test_all_ranks_take_the_same_winner_of_the_race_between_nodes(self):
        facts = self.exchange("auto", mpi="aware", **TWO_NODES)
        self.assertIn({(own["ipc"], own["staged"], own["direct"]) for own in facts},
                      [{(1, 1, 0)}, {(1, 0, 1)}])

    def test_the_environment_takes_the_place_of_the_default_alone(self):
        two = {"ranks": 2, "uses": "0,1", "env": {"FIELDMARK_TRANSPORT": "nccl"}}
        self.check("auto", {"nccl": 1}, **two)
        self.check("ipc", {"ipc": 1}, **two)


class Nccl(ExchangeTest):
    def test_the_host_waits_for_neither_its_device_nor_another_rank(self):
        for own in self.exchange("nccl", mode="exclusive", **TWO_NODES):
            self.assertEqual(own["nccl"], 2)
            self.assertEqual((own["host_waits"], own["host_bytes"], own["mpi_buffers"]), (0, 0, 0))
        for own in self.exchange("ipc", ranks=2, uses="0,1"):
            self.assertGreater(min(own["host_waits"], own["mpi_buffers"]), 0)

    def test_a_user_can_replay_an_exchange_in_a_graph(self):
        for own in self.exchange("nccl", "captured", ranks=3, uses="0,1,2"):
            self.assertEqual(own["nccl"], 2)

    def test_all_ranks_are_refused_at_once_if_one_cannot_start(self):
        reasons = {"works,missing": "rank 1: NCCL cannot be loaded",
                   "old,works": "rank 0: libnccl.so.2 is NCCL 2.10",
                   "works,newer": "the ranks have different versions of NCCL",
                   "works,refuses": "rank 1: NCCL failed to start: no network interface",
                   "fails,works": "rank 0: NCCL failed to start: the connection was refused"}
        for nccl, reason in reasons.items():
            with self.subTest(nccl):
                self.check_refused("nccl", reason, nccl=nccl, ranks=2, uses="0,1")

    def test_ranks_on_one_gpu_are_told_what_they_need(self):
        self.check_refused("nccl", "each need their own NCCL_HOSTID", ranks=2, visible="0")

    def test_a_stall_ends_at_the_time_limit(self):
        for nccl, seconds, task in ("stalls", "0.3", "start"), ("mute", "2", "connect the ranks"):
            self.check_refused("nccl", f"did not {task} within {seconds} s", nccl=f"works,{nccl}",
                               ranks=2, uses="0,1", env={"FIELDMARK_NCCL_TIMEOUT": seconds})

    def test_a_network_that_fails_later_is_an_error_and_no_hang(self):
        done = self.pretend("nccl", program="exchange", nccl="breaks", ranks=2, uses="0,1", code=1)
        self.assertIn("the network has failed", done.stderr)
        done = self.pretend("run", "grid.heat",
                            *settings(backend="cuda", transport="nccl", shape="8x8x8"),
                            nccl="breaks", ranks=2, uses="0,1", code=1)
        self.assertRegex(done.stdout, r"FAIL .*\n.*the network has failed")

    def test_the_program_skips_its_cases_with_the_reason_and_runs_the_rest(self):
        done = self.pretend("verify", "--small", "grid.ghost_get",
                            *settings(backend="cuda", transport="nccl,staged", shape="8x8x8"),
                            nccl="works,fails", ranks=2, uses="0,1")
        self.assertRegex(done.stdout, r"SKIP .*transport:nccl.*\n.*the connection was refused")
        self.assertRegex(done.stdout, r"[1-9]\d* passed, 0 failed, [1-9]\d* skipped")


unittest.main()
