"""The peers' script, with NumPy as the peer."""
import subprocess
import sys
import unittest
from pathlib import Path

from support import BIN, ProgramTest, result

PEERS = Path(__file__).parents[3] / "bench" / "peers"
sys.path.insert(0, str(PEERS))

import race  # noqa: E402
from clocks import HostClock  # noqa: E402
from frameworks import NumPy  # noqa: E402
from problems import Problem  # noqa: E402

SUITE = """
field.copy from=aos,soa to=aos,soa n=100
view.copy shape=9x10x11 order=201 offset=1x2x1 extent=5x6x7 into=all
view.copy shape=9x10x11 step=2
view.fill shape=9x10x11 offset=1
grid.stencil shape=12x13x14 points=25 boundary=all
grid.heat shape=8x9x10 steps=3
"""


class Peers(ProgramTest):
    def test_a_peer_gets_the_cases_it_can_state_and_their_useful_bytes(self):
        self.save("s.suite", SUITE)
        subprocess.run([sys.executable, PEERS / "race.py", "--fieldmark", BIN / "fieldmark",
                        "--peers", "numpy", "--jobs", "3", "--out", "r.json", "--suite", "s.suite",
                        "--set", "backend=host", "--no-ceiling", "--repetitions", "1",
                        "--repetition-ms", "1"],
                       cwd=self.dir, check=True, stdout=subprocess.DEVNULL)
        sizes = {row["name"]: row["useful_bytes"] for row in self.load("r.json")["benchmarks"]}
        theirs = [name for name in sizes if "/impl:numpy/" in name]
        self.assertEqual(len(theirs), 8)
        for name in theirs:
            self.assertEqual(sizes[name], sizes[name.replace(":numpy/", ":tuned/")])
        self.call("report", "r.json", "--out", "r")
        self.assertIn("<th class=n>numpy", (self.dir / "r/index.html").read_text())

    def test_a_wrong_peer_gets_no_time(self):
        framework = NumPy("host")
        ones = framework.xp.ones(4)
        for tolerance, error in ((0, 1e-15), (1e-9, 1e-8), (1e-9, float("nan"))):
            problem = Problem(lambda f: f.pack, [ones + error], ones, tolerance=tolerance)
            rows = race.peer_rows({"run_name": "k/impl:tuned/n:4"}, "numpy", problem,
                                  HostClock(framework, 64))
            self.assertEqual([(row["verified"], row["real_time"]) for row in rows], [(0, 0)])

    def test_the_report_counts_losses_beyond_the_noise(self):
        self.save("r.json", result({
            "k/impl:tuned/n:1": [10, 10], "k/impl:jax/n:1": [9, 9],
            "k/impl:tuned/n:2": [9, 11], "k/impl:torch/n:2": [9, 9],
            "k/impl:tuned/n:3": [10, 10], "k/impl:vendor/n:3": [20, 20],
            "k/impl:tuned/n:4": [10, 10]}))
        self.call("report", "r.json", "--out", "r")
        self.assertIn("ahead of the tuned one in 1 of 3", (self.dir / "r/index.html").read_text())


if __name__ == "__main__":
    unittest.main()
