"""What sparse grids copy between device and host while they change."""
import unittest

from pretend import StandinTest

SIDE = 48
CELLS = SIDE**3
FEW_BYTES = 1024  # even a bit for each cell would be 13,824


class SparseChanges(StandinTest):
    def host_bytes(self, **cluster):
        facts = self.facts(str(SIDE), program="sparse_changes", **cluster)
        cells = {fact["call"]: fact["cells"] for fact in facts}
        self.assertEqual(cells, {"insert": CELLS, "rebalance": CELLS, "to_grid": CELLS, "remove": 0,
                                 "from_grid": CELLS, "clear": 0, "insert_mask": CELLS,
                                 "ghost_get": CELLS, "plan_get": CELLS, "plan_put": CELLS})
        return {fact["call"]: fact["host_bytes"] for fact in facts}

    def check_few(self, **cluster):
        for call, count in self.host_bytes(**cluster).items():
            self.assertLess(count, FEW_BYTES, call)

    def test_only_counts_reach_the_host_of_a_lone_rank(self):
        self.check_few(ranks=1)

    def test_only_counts_and_histograms_reach_the_hosts_of_peers(self):
        self.check_few(ranks=3, visible="0,1,2")

    def test_nccl_keeps_the_cells_on_the_devices_of_two_nodes(self):
        self.check_few(ranks=2, node="0,1", env={"FIELDMARK_TRANSPORT": "nccl"})

    def test_the_staged_transport_does_not(self):
        counts = self.host_bytes(ranks=2, visible="0,1", env={"FIELDMARK_TRANSPORT": "staged"})
        for call in "insert", "rebalance", "to_grid", "remove", "from_grid", "insert_mask":
            self.assertGreater(counts[call], CELLS, call)
        self.assertGreater(counts["ghost_get"], SIDE**2)


if __name__ == "__main__":
    unittest.main()
