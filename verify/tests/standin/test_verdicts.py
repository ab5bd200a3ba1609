"""Verdicts on whole runs of the stand-in, from the topology and the health that they record."""
import unittest

from pretend import StandinTest, uuid
from support import settings

QUICK = ["--no-ceiling", "--repetitions", 2, "--repetition-ms", 0.001, "--out", "run.json"]
PEERS = ["bench", "machine.peer", *settings(bytes="4Ki", peer="all", cache="warm"), *QUICK]
COPY = ["bench", "stream.copy", *settings(n=64, cache="warm"), *QUICK]
SOAK = ["soak", "--minutes", 0.0001, "--memory", 0.2, "--out", "run.json"]
NODE = {"ranks": 4, "uses": "0123", "clock": "simulated"}
PAIR = {"ranks": 2, "visible": "0,1", "clock": "simulated"}


class Verdicts(StandinTest):
    def judge(self, *words, code=1, **cluster):
        """Returns the names of the bad parts."""
        self.out = self.pretend(*words, code=code, **cluster).stdout
        self.hardware = self.load("run.json")["hardware"]
        return [part["part"] for part in self.hardware["bad_parts"]]

    def test_healthy_gpus_with_bridges_in_pairs_pass(self):
        """Without NVML and sysfs, only the bridges are known."""
        for nvml, links in [("works", "6"), ("missing", "2 of 6")]:
            self.judge(*PEERS, "--tolerance", 5, **NODE, peers="pairs", nvml=nvml, code=0)
            speeds = [figure["median"] for figure in self.hardware["figures"]]
            self.assertGreater(max(speeds), 4 * min(speeds))
            self.assertIn(f"Judged the speed of 1 node, 4 GPUs, {links} links", self.out)

    def test_a_gpu_whose_links_are_all_slow_is_one_line(self):
        self.assertEqual(self.judge(*PEERS, "--tolerance", 5, **NODE, nvml="works", slow_gpu=2),
                         [f"node0 {uuid(0, 2)}"])

    def test_the_health_of_a_gpu_other_than_the_first(self):
        for fault, phrase in [("brief_thermal", "degrees C, for "), ("narrow_pcie", "x8 of x16"),
                              ("lost_nvlinks", "16 of 18"), ("uncorrected", "2 uncorrected")]:
            self.assertEqual(self.judge(*COPY, "--tolerance", 5, **PAIR, fault=f"none,{fault}"),
                             [f"node0 {uuid(0, 1)}"])
            self.assertIn(phrase, self.out)

    def test_the_power_cap_and_the_one_lane_of_grace_are_no_findings(self):
        self.judge(*COPY, "--tolerance", 5, **PAIR, power_cap="passes", host_link="c2c", code=0)
        self.assertIn("and the health of 2 GPUs. No finding.", self.out)

    def test_a_soak_is_judged_by_health_and_by_limits(self):
        self.assertEqual(self.judge(*SOAK, **PAIR, fault="none,hw_thermal"),
                         [f"node0 {uuid(0, 1)}"])
        self.assertIn("thermal slowdown", self.pretend("fleet", "run.json", code=1).stdout)
        for limit, code in [("1MB/s", 0), ("900TB/s", 1)]:
            self.save("e.txt", f"stream.triad min={limit}\n")
            self.judge(*SOAK, "--expect", "e.txt", **PAIR, code=code)
        self.assertRegex(self.out, "SLOW node0: .* short of the expected")


unittest.main()
