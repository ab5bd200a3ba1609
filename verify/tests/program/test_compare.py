"""Verdicts on stored results: ours, and other projects'."""
import json
import subprocess
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from comparing import FAILED, SKIPPED, STEADY, CompareTest, scaled
from scipy import stats
from support import result, settings

TOOLS = Path("/usr/share/benchmark")


class Compare(CompareTest):
    def test_one_wrong_old_run_hides_no_slowdown(self):
        for k, time in enumerate(STEADY):
            self.save(f"old/{k}.json", result({"k": [time]}))
            self.save(f"new/{k}.json", result({"k": [2 * time]}))
        self.save("old/wrong.json", result({"k": FAILED}))
        self.assertEqual(self.verdicts("old", "new", code=1), {"k": "slower"})

    def test_each_verdict_and_its_exit_code(self):
        for old, new, verdict, code in [
                (STEADY, scaled(1.02), "same", 0), (STEADY, scaled(1.06), "slower", 1),
                (STEADY, scaled(0.9), "faster", 0), (STEADY, scaled(1.049), "inconclusive", 4),
                (STEADY, [70, 92, 82, 90, 76], "not slower", 0),
                (STEADY, [70, 160, 100, 130, 90], "inconclusive", 4), (STEADY, None, "missing", 1),
                (STEADY, SKIPPED, "missing", 1), (STEADY, FAILED, "failed", 1),
                (None, FAILED, "failed", 1), (None, STEADY, "new", 0), (FAILED, STEADY, "new", 0),
                (SKIPPED, SKIPPED, None, 0)]:
            with self.subTest(old=old, new=new):
                sides = [result({"other": STEADY} | ({"k": k} if k else {})) for k in (old, new)]
                self.assertEqual(self.judge(*sides, code=code).get("k"), verdict)
                if verdict == "inconclusive":
                    self.assertRegex(self.cases["k"]["note"], "run both sides")

    def test_a_noisy_file_is_the_same_as_itself_and_as_its_copy(self):
        noisy = result({"k": [70, 160, 100, 130, 90]}, date="2026-01-01")
        self.assertEqual(self.judge(noisy, noisy, code=0), {"k": "same"})
        self.assertIn("Both sides hold the same measurements of 1 case(s).", self.all["notes"])
        later = result({"k": [70, 160, 100, 130, 90]}, date="2026-01-02")
        self.assertEqual(self.judge(noisy, later, code=4), {"k": "inconclusive"})

    def test_stored_runs_claim_no_rate_of_false_alarms(self):
        for k, time in enumerate(STEADY):
            self.save(f"old/{k}.json", result({"k": [time]}))
            self.save(f"new/{k}.json", result({"k": [1.2 * time]}))
        self.verdicts("old", "new", code=1)
        self.assertIsNone(self.all["significance"])
        self.assertIn("ab tells them apart", self.all["notes"][-1])

    def test_names_are_short_and_large_changes_are_factors(self):
        names = [f"k/backend:host/type:f64/n:{n}" for n in (1024, 2**30)]
        self.judge(result(dict.fromkeys(names, STEADY)),
                   result({names[0]: scaled(0.25), names[1]: scaled(100)}), code=1)
        self.assertEqual(set(self.cases), set(names))
        lines = self.call("compare", "old.json", "new.json", code=1).stdout.splitlines()
        self.assertRegex(lines[1], r"^slower .* 100× slower .* k n=1Gi$")
        self.assertRegex(lines[2], r"^faster .* 4.0× faster .* k n=1Ki$")
        self.assertEqual(lines[1].index(" k n="), lines[0].index(" case"))

    def test_advice_fits_the_tool_that_wrote_the_files(self):
        def foreign(times):
            return {"benchmarks": result({"k": times})["benchmarks"]}

        self.judge(foreign(STEADY), foreign([90, 110, 100, 95, 105]), code=4)
        advice = " ".join([self.cases["k"]["note"], *self.all["notes"]])
        self.assertIn("--benchmark_out", advice)
        self.assertNotRegex(advice, r"bench --runs|\bab\b")

    def test_a_finding_outranks_a_doubt(self):
        self.judge(result({"a": STEADY, "b": STEADY}),
                   result({"a": scaled(1.049), "b": scaled(2)}), code=1)
        self.judge(result({"a": STEADY}), result({"a": scaled(1.06)}), "--threshold", "10", code=0)

    def test_nothing_to_compare_is_bad_input(self):
        for old, new in [({"a": SKIPPED}, {"a": SKIPPED}), ({"a": STEADY}, {"b": STEADY}),
                         ({"a": FAILED}, {"a": STEADY})]:
            self.judge(result(old), result(new), "--junit", "v.xml", code=2)
            self.assertIsNotNone(ElementTree.parse(self.dir / "v.xml").find(".//failure"))

    def test_benchmarks_that_share_a_name_are_never_pooled(self):
        def namesakes(*times, first=0, program="a.out"):
            return {"context": {"executable": program},
                    "benchmarks": [{"name": "a", "family_index": first + k, "real_time": time,
                                    "time_unit": "us"} for k, time in enumerate(times)]}

        old, new = namesakes(1000, 1, 9), namesakes(1000, 100, 9, first=8)
        self.assertEqual(self.judge(old, new, code=1),
                         {"a (1 of 3)": "same", "a (2 of 3)": "slower", "a (3 of 3)": "same"})
        for first, second, message in [
                (namesakes(1), namesakes(100, program="b.out"), "from the program b.out"),
                (result({"a": [1]}), result({"a": {"real_time": 9, "useful_bytes": 7}}),
                 "stands for two benchmarks")]:
            self.save("d/1.json", first)
            self.save("d/2.json", second)
            self.assertIn(message, self.call("compare", "d", "d", code=2).stderr)

    def test_the_statistics_are_scipys(self):
        random = np.random.default_rng(3)
        sides = [{f"k{k}": list(np.exp(random.normal(side * k / 200, 0.002 * (1 + k * side),
                                                     2 + (k * (7 + side)) % 60) + 4))
                  for k in range(40)} for side in (0, 1)]
        self.judge(*map(result, sides), code=1)
        for name, case in self.cases.items():
            old, new = (np.log(side[name]) for side in sides)
            self.assertAlmostEqual(case["p"] / stats.ttest_ind(new, old, equal_var=False).pvalue, 1)
            a, b = stats.sem(old) ** 2, stats.sem(new) ** 2
            degrees = (a + b) ** 2 / (a * a / (len(old) - 1) + b * b / (len(new) - 1))
            interval = stats.t.ppf([0.01 / 40 / 2, 1 - 0.01], degrees, new.mean() - old.mean(),
                                   np.sqrt(a + b))
            np.testing.assert_allclose([case["change_low"], case["change_high"]],
                                       np.expm1(interval), rtol=1e-5, atol=1e-8)

    def test_from_ten_runs_on_a_few_disturbed_ones_hide_nothing(self):
        random = np.random.default_rng(4)
        times = {"old": random.normal(100, 2, 14), "new": random.normal(115, 3, 20)}
        times["old"][:2] = 900
        for side, values in times.items():
            for k, time in enumerate(values):
                self.save(f"{side}/{k}.json", result({"k": [time]}))
        self.assertEqual(self.verdicts("old", "new", code=1), {"k": "slower"})
        yuen = stats.ttest_ind(*map(np.log, times.values()), equal_var=False, trim=0.2)
        self.assertAlmostEqual(self.cases["k"]["p"] / yuen.pvalue, 1)

    def test_a_process_is_one_observation(self):
        for side, levels in (("old", (0.85, 1, 1.15)), ("new", (0.95, 1.1, 1.25))):
            for k, level in enumerate(levels):
                self.save(f"{side}/{k}.json", result({"k": scaled(level) * 20}))
        self.assertEqual(self.verdicts("old", "new", code=4), {"k": "inconclusive"})
        self.assertEqual(self.cases["k"]["old_observations"], 3)
        self.save("new/3.json", result({"other": STEADY}) | {"unfinished": "k"})
        self.assertEqual(self.verdicts("old", "new", code=1), {"k": "failed", "other": "new"})

    def test_another_machine_is_shown_first_with_the_change_by_its_ceiling(self):
        self.judge(result({"k/ranks:1": STEADY}, ceiling=20, gpu="A", ranks=1),
                   result({"k/ranks:2": scaled(2)}, ceiling=10, gpu="B", ranks=2), code=1)
        self.assertAlmostEqual(self.cases["k/ranks:2"]["change_by_ceiling"], 0)
        lines = self.call("compare", "old.json", "new.json", code=1).stdout.splitlines()
        self.assertEqual(lines[:2], ["The GPU differs: A, and now B.",
                                     "The number of ranks differs: 1, and now 2."])

    def test_files_as_google_benchmark_writes_them(self):
        def aggregates(mean, deviation):
            return [{"name": f"agg_{kind}", "run_name": "agg", "run_type": "aggregate",
                     "aggregate_name": kind, "repetitions": 9, "real_time": time, "time_unit": "ms",
                     "zero": float("nan"), "huge": -float("inf")}
                    for kind, time in (("mean", mean), ("stddev", deviation), ("cv", 0.01))]

        def row(name, time, unit="ns", **keys):
            return {"name": name, "real_time": time, "time_unit": unit} | keys

        old = aggregates(10, 0.1) + [row("NaN \"inf", 2000), row("n/iterations:5", 7),
                                     row("late", 5), row("gone", 5)]
        new = aggregates(12, 0.1) + [row("NaN \"inf", 2, "us"), row("n/iterations:9", 8),
                                     row("late", 5), row("late", 0, error_occurred=True),
                                     row("gone", 0, skipped=True)]
        texts = ["\ufeff" + json.dumps({"benchmarks": rows}, indent=1).replace("\n", "\r\n")
                 for rows in (old, new)]
        self.assertEqual(self.judge(*texts, code=1),
                         {"agg": "slower", "NaN \"inf": "same", "n/iterations:9": "slower",
                          "late": "failed", "gone": "missing"})
        self.assertEqual(self.cases["agg"]["new_observations"], 9)
        self.assertIn("threshold alone", self.cases["n/iterations:9"]["note"])

    @unittest.skipUnless(TOOLS.exists(), "libbenchmark-tools is not installed")
    def test_googles_samples_are_read_and_its_script_reads_ours(self):
        verdicts = self.verdicts(*sorted(TOOLS.glob("gbench/Inputs/test1_run?.json")), code=1)
        self.assertEqual([verdicts[f"BM_{name}"] for name in ("2xFaster", "2xSlower", "SameTimes")],
                         ["faster", "slower", "same"])
        self.call("bench", "stream.add", *settings(n=99), "--no-ceiling", "--out", "b.json")
        out = subprocess.check_output([sys.executable, TOOLS / "compare.py", "benchmarks",
                                       "b.json", "b.json"], cwd=self.dir, text=True)
        self.assertRegex(out, r"n:99_median.*\+0\.0000")

    def test_text_stays_text(self):
        name = "<b>|`x`](y) & \"\x1b[2J\n\uffff"
        self.judge(result({name: STEADY, "b": STEADY}), result({name: scaled(2), "b": STEADY}),
                   "--markdown", "v.md", "--junit", "v.xml", code=1)
        suite = ElementTree.parse(self.dir / "v.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures")), ("2", "1"))
        self.assertTrue(suite.find("testcase").get("name").startswith("<b>|`x`](y) & \""))
        self.assertIn(r"| **slower** | \<b\>\|\`x\`\]\(y\) \& ", (self.dir / "v.md").read_text())
        self.assertNotIn("\x1b", self.call("compare", "old.json", "new.json", code=1).stdout)

    def test_bad_input_is_refused(self):
        self.save("v.json", {"context": {"fieldmark_format": 1}, "cases": [{"name": "k"}]})
        self.save("t.json", result({"k": STEADY}))
        (self.dir / "empty").mkdir()
        for words, message in [(["v.json", "t.json"], "t.json holds timings and v.json"),
                               (["empty"] * 2, "no .json"),
                               (["v.json"], "OLD and NEW"), (["a", "b"], "cannot read a"),
                               (["a", "b", "--threshold", "-1"], "above 0")]:
            self.assertIn(message, self.call("compare", *words, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
