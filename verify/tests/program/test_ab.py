"""ab, on programs that stand in for builds. No verdict here rests on a real time."""
import json
import re
import sys
import unittest

from support import BIN, ProgramTest, settings

# Its times follow from its name and from plan.json, which gives each case the factor of the new
# build and a noise. Both builds skip the case named `skipped`. The load on its machine changes,
# and it logs each call.
FAKE = """
import json, random, sys, time
from pathlib import Path
words = sys.argv[1:]
side = Path(sys.argv[0]).name
log = Path("calls.log")
call = log.read_text().count("\\n")
random.seed(call)
plan = json.loads(Path("plan.json").read_text())
cases = plan["cases"]
if "--again" in words:
    earlier = json.loads(Path(words[words.index("--again") + 1]).read_text())
    cases = {row["name"]: cases[row["name"]] for row in earlier["benchmarks"]}
load = 1 + call // 8 % 3
rows = [{"name": name, "verified": 1, "time_unit": "us",
         "real_time": (factor if side == "new" else 1) * random.lognormvariate(0, noise) * load}
        for name, (factor, noise) in cases.items()]
rows = [{"name": "skipped", "skipped": True, "skip_message": "no room"}
        if row["name"] == "skipped" else row for row in rows]
result = {"context": {"fieldmark_format": 1}, "benchmarks": rows}
if call in plan["crashes"]:
    result |= {"benchmarks": [], "unfinished": rows[0]["name"]}
Path(words[1].removeprefix("--out=")).write_text(json.dumps(result))
with log.open("a") as file:
    print(side, ",".join(cases), *words, file=file)
time.sleep(plan["seconds"])
"""


class Ab(ProgramTest):
    def program(self, name, text):
        self.save(name, text)
        (self.dir / name).chmod(0o755)
        return self.dir / name

    def contest(self, cases, *words, code, crashes=(), seconds=0, budget=500):
        self.save("calls.log", "")
        self.save("plan.json", {"cases": cases, "crashes": crashes, "seconds": seconds})
        sides = [self.program(side, f"#!{sys.executable} -S\n{FAKE}") for side in ("old", "new")]
        done = self.call("ab", *sides, *words, "--budget", budget, "--json", code=code)
        self.all = json.loads(done.stdout)
        self.cases = {case["name"]: case for case in self.all["cases"]}
        self.calls = [line.split() for line in (self.dir / "calls.log").read_text().splitlines()]
        return {name: case["verdict"] for name, case in self.cases.items()}

    def test_runs_go_to_the_cases_that_need_them(self):
        cases = {"steady": (1, 0.001), "slowed": (1.25, 0.08), "noisy": (1, 0.5),
                 "quick": (0.5, 0.01)}
        self.assertEqual(
            self.contest(cases, "k.*", "--set", "n=1", "--max-runs", 24, "--out", "kept", code=1),
            {"steady": "same", "slowed": "slower", "noisy": "inconclusive", "quick": "faster"})
        runs = {name: case["new_observations"] for name, case in self.cases.items()}
        self.assertEqual((runs["steady"], runs["quick"], runs["noisy"]), (6, 10, 24))
        self.assertEqual([call[0] for call in self.calls[2:6]], ["old", "new", "new", "old"])
        self.assertEqual(["--again" in call for call in self.calls[:3]], [False, False, True])
        self.assertEqual(self.calls[-1][1], "noisy")
        self.assertEqual(self.calls[-1][-3:], ["--set=n=1", "--", "k.*"])
        self.assertIn("--max-runs allows more", self.all["notes"][-1])
        self.assertEqual(self.all["significance"], 0.01)
        self.assertEqual(len(list(self.dir.glob("kept/*-runs/run-*.json"))), 48)

    def reported(self):
        """The class of the verdict on the folder `kept`, and the verdict of each case."""
        self.call("report", "kept", "--out", "r")
        self.page = (self.dir / "r/index.html").read_text()
        [kind] = re.findall(r'<div class="verdict (\w+)">', self.page)
        return kind, re.findall(r'<td data-ruling="([a-z ]+)"', self.page)

    def test_the_report_shows_the_verdict_that_ab_gave(self):
        self.save("waivers.txt", "k waive=accepted\n")
        for cases, words, code, kind in [
                ({"k": (1.25, 0.001)}, ["--threshold", 50], 0, "clear"),
                ({"k": (1.25, 0.001), "j": (1, 0.001)}, ["--thresholds=waivers.txt"], 0, "clear"),
                ({"k": (1.03, 0.001)}, ["--threshold", 1], 1, "failed"),
                ({"k": (1, 0.5)}, ["--max-runs", 6], 4, "open")]:
            verdicts = self.contest(cases, *words, "--out", "kept", code=code)
            self.assertEqual(self.reported(), (kind, list(verdicts.values())))
            self.assertNotIn("need not be", self.page)
            self.assertNotIn("was skipped", self.page)
        self.contest({"k": (1, 0.001)}, "--out", "kept", crashes=[3], code=1)
        self.assertEqual(self.reported()[0], "failed")

    def test_the_report_counts_a_failure_of_the_old_build_as_past(self):
        self.contest({"k": (1, 0.001)}, "--out", "kept", code=0)
        for side, kind in (("old", "clear"), ("new", "failed")):
            checked = self.load(f"kept/{side}-checked.json")
            checked["benchmarks"].append({"name": "j", "error_occurred": True, "verified": 0})
            self.save(f"kept/{side}-checked.json", checked)
            self.assertEqual(self.reported()[0], kind)

    def test_the_report_says_why_a_skip_that_ab_passes_is_no_all_clear(self):
        self.contest({"k": (1, 0.001), "skipped": (1, 0)}, "--out", "kept", code=0)
        self.assertEqual(self.reported(), ("open", ["same"]))
        self.assertIn("ab exited 0 although a case was skipped", self.page)
        self.assertIn("1 skipped by the old build", self.page)
        self.assertNotIn("passed or removed since", self.page)

    def test_a_damaged_verdict_is_no_all_clear(self):
        self.contest({"k": (1.25, 0.001)}, "--out", "kept", code=1)
        whole = (self.dir / "kept/ab.verdict").read_text()
        for text in (whole[:50], "[]", whole.replace('"slower"', '"odd"'),
                     json.dumps(json.loads(whole) | {"exit_code": 0})):
            self.save("kept/ab.verdict", text)
            self.assertEqual(self.reported(), ("open", []))
            self.assertIn("kept/ab.verdict is damaged", self.page)

    def test_a_case_that_may_be_faster_passes(self):
        self.assertEqual(self.contest({"k": (0.97, 0.025)}, "--max-runs", 6, code=0),
                         {"k": "not slower"})

    def test_the_budget_ends_the_runs_and_gives_no_all_clear(self):
        self.contest({"noisy": (1, 0.5)}, seconds=0.1, budget=2, code=4)
        self.assertLessEqual(len(self.calls), 20)
        self.assertIn("--budget allows more", self.all["notes"][-1])
        self.assertEqual(self.contest({"steady": (1, 0)}, budget=0.001, code=4),
                         {"steady": "inconclusive"})
        self.assertEqual(len(self.calls), 2)

    def test_thresholds_and_waivers_hold_and_save_runs(self):
        self.save("limits", 'loose threshold=40\nnoisy waive="its disk"\nslowed waive="issue #7"')
        cases = {"loose": (1.2, 0.01), "noisy": (1, 0.5), "slowed": (2, 0.01)}
        self.assertEqual(self.contest(cases, "--thresholds", "limits", code=0),
                         {"loose": "same", "noisy": "waived", "slowed": "waived"})
        self.assertEqual(self.cases["slowed"]["note"], "slower; waived: issue #7")
        self.assertEqual(self.cases["noisy"]["new_observations"], 10)

    def test_a_crash_of_either_build_hides_nothing(self):
        cases = {"first": (1, 0.001), "slowed": (30, 0.001)}
        self.assertEqual(self.contest(cases, crashes=[7], code=1),
                         {"first": "failed", "slowed": "missing"})
        self.assertEqual(self.contest(cases, crashes=[2], code=1)["slowed"], "slower")
        self.assertEqual(self.contest(cases, crashes=[0], code=2), dict.fromkeys(cases, "new"))

    def test_a_wrong_build_fails_and_a_missing_one_is_named(self):
        good = BIN / "fieldmark_user_kernels"
        bad = self.program("bad", f'#!/bin/sh\nBREAK_KERNEL=1 exec "{good}" "$@"\n')
        out = self.call("ab", good, bad, "user.buggy", *settings(n="1,9"), "--runs", 2,
                        "--max-runs", 2, "--launcher", "mpirun -np 1", code=1).stdout
        self.assertRegex(out, r"failed.*n=9 \[out.y\[1\]")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["bad"])
        self.save("v.md", "an earlier all-clear")
        done = self.call("ab", "./none", good, "--markdown", "v.md", code=2)
        self.assertIn("cannot start ./none", done.stderr)
        self.assertRegex((self.dir / "v.md").read_text(), r"^### fieldmark: no verdict\s+./none")
        self.assertIn("write ./bad", self.call("ab", "bad", good, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
