"""Fresh processes: bench --runs, bench --again, and ab. No verdict here rests on a real time."""
import json
import sys
import unittest

from support import BIN, ProgramTest, settings

# Stands in for a build. Its times follow from its name, one of them under a changing
# load, and it logs each call.
FAKE = """
import json, random, sys
from pathlib import Path
words = sys.argv[1:]
side = Path(sys.argv[0]).name
log = Path("calls.log")
random.seed(len(log.read_text()) if log.exists() else 0)
cases = {"steady": (1, 0.001), "slowed": (1.25, 0.08), "noisy": (1, 0.5), "flash": (1, 0.001)}
if "--again" in words:
    earlier = json.loads(Path(words[words.index("--again") + 1]).read_text())
    cases = {row["name"]: cases[row["name"]] for row in earlier["benchmarks"]}
out = Path(words[1].removeprefix("--out="))
if "screen" in out.parent.name:
    cases["flash"] = (2, 0.001)
load = 1 + log.read_text().count("\\n") // 8 % 3 if log.exists() else 1
rows = [{"name": name, "verified": 1, "time_unit": "us",
         "real_time": (factor if side == "new" else 1) * random.lognormvariate(0, noise)
         * (load if name == "slowed" else 1)}
        for name, (factor, noise) in cases.items()]
out.write_text(json.dumps({"context": {"fieldmark_format": 1}, "benchmarks": rows}))
with log.open("a") as file:
    print(side, ",".join(cases), *words, file=file)
"""

SMALL = ["user.buggy", "--no-ceiling", "--repetitions", 1]


class Fresh(ProgramTest):
    def program(self, name, text):
        self.save(name, text)
        (self.dir / name).chmod(0o755)
        return self.dir / name

    def test_runs_replace_those_of_the_folder_on_any_ranks(self):
        for runs, ranks, more in [(3, 0, []), (2, 2, []),
                                  (1, 0, ["--launcher", "mpirun -np '2'"])]:
            self.user("bench", *SMALL, "--runs", runs, "--out", "my runs", *more, ranks=ranks)
            files = sorted((self.dir / "my runs").iterdir())
            self.assertEqual([self.load(file)["context"]["ranks"] for file in files],
                             [1 if runs == 3 else 2] * runs)

    def test_a_crash_in_a_run_is_a_finding_that_compare_names(self):
        self.user("bench", *SMALL, *settings(bug="none,crash"), "--runs", 2, "--out", "r", code=1)
        self.assertRegex(self.call("compare", "r", "r", code=1).stdout, "failed.*bug:crash")

    def test_a_rank_that_does_not_finish_ends_the_runs_and_keeps_the_old_ones(self):
        self.user("bench", *SMALL, "--runs", 1, "--out", "r")
        old = self.load("r/run-001.json")
        for bug in ("crash", "hang"):
            done = self.user("bench", *SMALL, *settings(bug=bug), "--timeout", 2, "--runs", 2,
                             "--out", "r", ranks=2, code=None)
            self.assertIn("did not finish run 1", done.stderr)
            self.assertNotIn("Run 2", done.stdout)
            self.assertEqual(self.load("r/run-001.json"), old)

    def test_a_later_run_is_checked_by_its_checksums(self):
        self.user("bench", *SMALL, *settings(n="5,7"), "--out", "first.json")
        again = ["bench", *SMALL, *settings(n="5,7,9"), "--again", "first.json"]
        self.assertIn("2 passed", self.user(*again).stdout)
        self.assertIn("out.y[1]", self.user(*again, env={"BREAK_KERNEL": "1"}, code=1).stdout)

    def test_ab_screens_all_and_confirms_the_suspects_on_new_runs(self):
        sides = [self.program(side, f"#!{sys.executable} -S\n{FAKE}") for side in ("old", "new")]
        done = self.call("ab", *sides, "k.*", "--set", "n=1", "--json", "--max-runs", 32, code=1)
        cases = {case["name"]: case for case in json.loads(done.stdout)["cases"]}
        self.assertEqual({name: case["verdict"] for name, case in cases.items()},
                         {"steady": "same", "slowed": "slower", "noisy": "inconclusive",
                          "flash": "same"})
        self.assertGreater(cases["slowed"]["new_observations"], cases["flash"]["new_observations"])
        calls = [line.split() for line in (self.dir / "calls.log").read_text().splitlines()]
        self.assertEqual([call[0] for call in calls[2:6]], ["old", "new", "new", "old"])
        self.assertEqual(["--again" in call for call in calls[:3]], [False, False, True])
        self.assertNotIn("steady", calls[12][1])
        self.assertEqual(calls[-1][-3:], ["--set=n=1", "--", "k.*"])

    def test_ab_fails_a_wrong_build_and_names_a_missing_one(self):
        good = BIN / "fieldmark_user_kernels"
        bad = self.program("bad", f'#!/bin/sh\nBREAK_KERNEL=1 exec "{good}" "$@"\n')
        out = self.call("ab", good, bad, "user.buggy", *settings(n="1,9"), "--runs", 2,
                        "--max-runs", 2, "--launcher", "mpirun -np 1", code=1).stdout
        self.assertRegex(out, r"failed.*n:9 \[out.y\[1\]")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["bad"])
        self.assertIn("cannot start ./none", self.call("ab", "./none", good, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
