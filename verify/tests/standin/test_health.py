"""What results store of each GPU's health, and of its clocks and power in each case."""
import unittest
from unittest.mock import ANY

from pretend import FAULT, StandinTest, uuid
from support import settings

COPY = ["stream.copy", *settings(backend="cuda", impl="tuned", n=64), "--out", "run.json"]
BENCH = ["bench", "--no-ceiling", "--repetitions", 2, "--repetition-ms", 1, *COPY]
PAIR = {"ranks": 2, "visible": "0,1"}

HEALTHY = {"lowest_sm_clock_mhz": 1000, "lowest_memory_clock_mhz": 500, "hottest_celsius": 50,
           "reasons": [], "sw_thermal_ms": 0,
           "corrected_errors": 0, "uncorrected_errors": 0, "retired_pages": None,
           "remapped_rows": 0, "repair_pending": False, "remapping_failed": False, "pcie_width": 16,
           "pcie_generation": 4, "pcie_max_width": 16, "pcie_max_generation": 4, "nvlinks": 18,
           "max_nvlinks": 18, "nvlinks_to_switches": 18}
SLOWED, HOT = {"lowest_sm_clock_mhz": 500}, {"hottest_celsius": 90}
SIGNS = {"sw_thermal": SLOWED | HOT | {"reasons": ["sw_thermal"]},
         "hw_thermal": SLOWED | HOT | {"reasons": ["hw_thermal", "hw_slowdown"]},
         "hw_slowdown": SLOWED | {"reasons": ["hw_slowdown"]},
         "power_brake": SLOWED | {"reasons": ["hw_slowdown", "power_brake"]},
         "clock_setting": SLOWED | {"reasons": ["clock_setting"]},
         "brief_thermal": {"reasons": ["sw_thermal"], "sw_thermal_ms": ANY},
         "clock_changes": {},
         "corrected": {"corrected_errors": 5},
         "uncorrected": {"uncorrected_errors": 2},
         "new_uncorrected": {"uncorrected_errors": 1},
         "repair_pending": {"remapped_rows": 3, "repair_pending": True},
         "remapping_failed": {"remapping_failed": True},
         "narrow_pcie": {"pcie_width": 8},
         "slow_pcie": {"pcie_generation": 3},
         "lost_nvlinks": {"nvlinks": 16, "nvlinks_to_switches": 16}}


def healthy(card):
    return {"host": "node0", "gpu_uuid": uuid(0, card), "peak_watts": 80 + card} | HEALTHY


class Health(StandinTest):
    def health(self, *words, **cluster):
        self.pretend(*words or BENCH, **cluster)
        return self.load("run.json")["health"]

    def test_each_fault_shows_on_its_own_gpu_alone(self):
        for faults in zip(*[iter(SIGNS)] * 3, strict=True):
            with self.subTest(faults):
                found = self.health(ranks=4, visible="0,1,2,3", fault=",".join(["none", *faults]))
                self.assertEqual(found, [healthy(0)] + [healthy(card + 1) | SIGNS[fault]
                                                        for card, fault in enumerate(faults)])

    def test_the_power_cap_is_a_reason_like_the_others(self):
        found = self.health(**PAIR, power_cap="no,stays")
        self.assertEqual([gpu["reasons"] for gpu in found], [[], ["power_cap"]])

    def test_an_older_card_retires_pages_and_has_other_timers(self):
        _, worn, hot = self.health(ranks=3, visible="0,1,2", nvml="old",
                                   fault="none,repair_pending,brief_thermal")
        self.assertEqual(worn, healthy(1) | {"retired_pages": 3, "repair_pending": True,
                                             "remapped_rows": None, "remapping_failed": None})
        self.assertEqual(hot["reasons"], ["sw_thermal"])

    def test_bridges_and_unused_links_are_told_from_switches(self):
        for peers, counts in ("pairs", [12, 12, 0]), ("none", [0, 12, 0]):
            (gpu,) = self.health(nvml="works", peers=peers)
            self.assertEqual([gpu["nvlinks"], gpu["max_nvlinks"], gpu["nvlinks_to_switches"]],
                             counts)

    def test_the_clocks_and_link_of_an_idle_card_are_not_taken(self):
        (gpu,) = self.health(fault="idle")
        self.assertEqual([gpu["reasons"], gpu["lowest_sm_clock_mhz"]], [[], None])
        (gpu,) = self.health("verify", *COPY, fault="idle")
        self.assertIsNone(gpu["pcie_generation"])

    def test_without_nvml_all_is_null(self):
        self.assertEqual(self.health(**PAIR)[1],
                         healthy(1) | dict.fromkeys([*HEALTHY, "peak_watts"]))
        self.assertNotIn("rank_readings", self.load("run.json")["benchmarks"][0])

    def test_a_verification_has_each_gpu_once(self):
        found = self.health("verify", *COPY, ranks=3, visible="0,0,1",
                            fault="none,none,narrow_pcie")
        self.assertEqual([(gpu["gpu_uuid"], gpu["pcie_width"]) for gpu in found],
                         [(uuid(0, 0), 16), (uuid(0, 1), 8)])

    def test_an_unfinished_file_has_it_and_a_resumed_run_keeps_it(self):
        """A rank may not open its second GPU, so the stand-in ends the run in the second case."""
        self.save("two.suite", "stream.copy impl=tuned n=64\nmachine.peer bytes=64 ranks=2\n")
        words = [*BENCH[:6], "--suite", "two.suite", "--out", "run.json", "--resume"]
        cluster = {"ranks": 2, "visible": "01"}
        self.pretend(*words, **cluster, uses="0,1", fault="none,sw_thermal", code=FAULT)
        earlier = self.load("run.json")
        self.assertIn("machine.peer", earlier["unfinished"])
        self.assertEqual(earlier["health"], [healthy(0), healthy(1) | SIGNS["sw_thermal"]])
        found = self.health(*words, **cluster, uses="01", fault="corrected,power_brake")
        reasons = {"reasons": ["sw_thermal", "hw_slowdown", "power_brake"]}
        self.assertEqual(found, [healthy(0) | SIGNS["corrected"],
                                 healthy(1) | SLOWED | HOT | reasons])
        self.assertEqual(self.load("run.json")["benchmarks"][0], earlier["benchmarks"][0])
        earlier["health"][1]["reasons"] = "none"
        self.save("run.json", earlier)
        done = self.pretend(*words, **cluster, uses="01", nvml="works", code=2)
        self.assertIn("damaged in its health", done.stderr)


class Readings(StandinTest):
    def test_a_case_has_the_clocks_of_each_rank(self):
        self.pretend(*BENCH, **PAIR, fault="none,sw_thermal")
        first, second, *_ = self.load("run.json")["benchmarks"]
        self.assertEqual([reading[:3] for reading in first["rank_readings"]],
                         [[0, 1000, 500], [1, 500, 500]])
        self.assertEqual([first["sm_clock_mhz"], first["memory_clock_mhz"]], [500, 500])
        self.assertNotIn("sm_clock_mhz", second)

    def test_a_long_case_has_its_power_and_the_energy_of_each_card_once(self):
        self.pretend("bench", "--no-ceiling", "--repetitions", 2, "--repetition-ms", 1500,
                     "stream.copy", *settings(backend="cuda", impl="tuned", n="256Ki"),
                     "--out", "run.json", ranks=3, instances=2, visible="0,1,2", nvml="works")
        row = self.load("run.json")["benchmarks"][0]
        _, _, _, watts, joules = zip(*row["rank_readings"], strict=True)
        self.assertEqual((row["watts"], watts), (81, (80, 80, 81)))
        self.assertAlmostEqual(row["joules"], joules[0] + joules[2], places=6)
        self.assertAlmostEqual(row["joules"] / row["joules_seconds"] / (80 + 81), 1, delta=0.25)

    def test_a_comparison_does_not_take_them_for_counters(self):
        self.pretend(*BENCH, nvml="works")
        done = self.pretend("compare", "run.json", "run.json", "--metric", "sm_clock_mhz:higher",
                            code=2)
        self.assertIn("has no counter 'sm_clock_mhz'", done.stderr)


class Soak(StandinTest):
    SOAK = ["soak", "--minutes", 0.001, "--memory", 0.2, "--out", "soak.json"]

    def test_an_error_on_any_gpu_during_a_soak_is_a_finding(self):
        out = self.pretend(*self.SOAK, **PAIR, fault="uncorrected,new_uncorrected",
                           power_cap="no,passes", code=1).stdout
        stored = self.load("soak.json")
        self.assertEqual([gpu["uncorrected_errors"] for gpu in stored["health"]], [2, 1])
        first, second = stored["soak"]["gpus"]
        self.assertEqual(first, {"host": "node0", "gpu_uuid": uuid(0, 0), "corrected_errors": 0,
                                 "uncorrected_errors": 0, "hottest_celsius": 50,
                                 "throttled_share": 0})
        self.assertTrue(0 < second["throttled_share"] < 1)
        self.assertRegex(out, uuid(0, 1) + r": throttled in \d+ of \d+ looks, degrees C at most 50,"
                                           " corrected ECC errors 0, uncorrected 1")
        (tensor,) = [case for case in stored["soak"]["cases"] if "machine.tensor" in case["name"]]
        self.assertIn("/n:128/products:4", tensor["name"])
        self.assertEqual([tensor["flops"], tensor["useful_bytes"], tensor["trips"]],
                         [2 * 4 * 2 * 128**3, 2 * 8 * 128**2, 0])
        times = tensor["rank_times"]
        self.assertEqual([(rank, median >= best > 0) for rank, median, best in times],
                         [(0, True), (1, True)])

    def test_without_cublas_the_products_are_a_named_skip(self):
        self.assertIn("SKIP machine.tensor", self.pretend(*self.SOAK, cublas="missing").stdout)
        soak = self.load("soak.json")["soak"]
        self.assertEqual([case["right"] for case in soak["cases"] if "rank_times" not in case], [0])
        self.assertIsNone(soak["gpus"][0]["throttled_share"])


unittest.main()
