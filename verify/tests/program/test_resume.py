"""--resume goes on with a run that ended early, and with no other."""
import csv
import json
import os
import signal
import subprocess
import time
import unittest
from xml.etree import ElementTree

from support import BIN, ProgramTest, settings, slow

TIMING = ["--repetitions", 2, "--repetition-ms", 0.1, *settings(cache="warm")]
BENCH = ["bench", "user.buggy", "--no-ceiling", *TIMING]
VERIFY = ["verify", "user.buggy"]
RESUME = ["--resume", "--out", "r.json"]
BREAKS_NEW_CASES = {"BREAK_KERNEL": "1"}


def rows(stored):
    return stored.get("cases", stored.get("benchmarks"))


def name_of(row):
    return row.get("run_name", row["name"])


def names(stored):
    return list(dict.fromkeys(map(name_of, rows(stored))))


class Resuming(ProgramTest):
    def text(self, name):
        return (self.dir / name).read_text()

    def cut(self, name, finished):
        """Makes a complete file what it was during a case, and returns that."""
        whole = self.load(name)
        kept = [row for row in rows(whole) if name_of(row) in names(whole)[:finished]]
        stored = {"context": whole["context"], "cases" if "cases" in whole else "benchmarks": kept,
                  "unfinished": names(whole)[finished]}
        self.save(name, stored)
        return stored

    def assert_goes_on_from(self, earlier, whole, name="r.json"):
        resumed = self.load(name)
        self.assertEqual(rows(resumed)[:len(rows(earlier))], rows(earlier))
        self.assertEqual(resumed["context"], earlier["context"])
        self.assertEqual(list(map(name_of, rows(resumed))), list(map(name_of, rows(whole))))
        self.assertNotIn("unfinished", resumed)


class Resume(Resuming):
    def test_a_verification_keeps_its_cases_and_its_failure(self):
        words = [*VERIFY, *settings(n=9), *settings(n="4,5", bug="short,none"), *RESUME]
        first = self.user(*words, "--junit", "whole.xml", code=1)
        whole = self.load("r.json")
        earlier = self.cut("r.json", 3)
        self.assertEqual(self.user(*words, "--dry-run").stdout.split(), [earlier["unfinished"]])
        done = self.user(*words, "--junit", "r.xml", code=1)
        self.assert_goes_on_from(earlier, whole)
        self.assertEqual(self.text("r.xml"), self.text("whole.xml"))
        self.assertEqual(done.stdout.splitlines()[-1], first.stdout.splitlines()[-1])
        self.assertEqual(done.stdout.count("FAIL "), 2)

    def test_finished_cases_do_not_run_again(self):
        for command in (VERIFY, BENCH):
            words = [*command, *settings(n="4,5,6"), *RESUME]
            self.user(*words)
            self.cut("r.json", 2)
            done = self.user(*words, env=BREAKS_NEW_CASES, code=1)
            self.assertIn("2 passed, 1 failed", done.stdout)
            self.save("r.json", "")

    def test_a_complete_file_stays_as_it_is_and_gives_the_same_outputs(self):
        words = [*BENCH, *settings(n=9), *settings(n="4,5", bug="none,short,unsupported"), *RESUME]
        self.user(*words, "--csv", "a.csv", code=1)
        before = self.text("r.json")
        done = self.user(*words, "--csv", "b.csv", code=1)
        self.assertIn("2 passed, 2 failed, 3 skipped", done.stdout)
        self.assertEqual(self.text("r.json"), before)
        self.assertEqual(self.text("b.csv"), self.text("a.csv"))

    def test_a_file_that_another_tool_has_rewritten_is_the_same_run(self):
        words = [*BENCH, *settings(n="4,5"), "--repetition-ms", 1, *RESUME]
        self.user(*words)
        stored = self.cut("r.json", 1)
        stored["context"]["seed"] = 1.0
        stored["context"]["options"]["repetition-ms"] = 1
        self.save("r.json", "\ufeff" + json.dumps(stored, indent="\t", sort_keys=True))
        self.assertIn("holds 1 finished case", self.user(*words).stdout)

    def test_a_case_gets_a_second_attempt_and_the_first_is_not_forgotten(self):
        words = [*BENCH, *settings(n="4,5"), *RESUME]
        self.user(*words)
        name = self.cut("r.json", 0)["unfinished"]
        for _ in range(2):
            self.assertIn(f"NOTE {name}\n", self.user(*words).stdout)
            self.assertEqual(self.load("r.json")["interruptions"], {name: 1})

    def test_a_case_that_ends_the_run_twice_fails_and_the_sweep_goes_on(self):
        words = [*VERIFY, *settings(n="4,5", bug="crash,none"), *RESUME, "--junit", "r.xml"]
        for _ in range(4):
            self.user(*words, code=-signal.SIGKILL)
        self.assertIn("2 passed, 2 failed", self.user(*words, code=1).stdout)
        for case in self.load("r.json")["cases"]:
            self.assertEqual("ended during this case twice" in case["reason"],
                             "bug:crash" in case["name"])
        self.assertEqual(len(ElementTree.parse(self.dir / "r.xml").findall(".//failure")), 2)

    def test_a_kill_during_the_resumed_run_loses_nothing(self):
        words = [*BENCH, *settings(n=4, bug="none,hang,slow"), *RESUME, "--csv", "r.csv"]
        self.user(*words, "--timeout", 1, code=1)
        earlier = self.load("r.json")
        with subprocess.Popen([BIN / "fieldmark_user_kernels", *map(str, words)], cwd=self.dir,
                              env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
                              stdout=subprocess.DEVNULL) as run:
            while run.poll() is None and "interruptions" not in self.text("r.json"):
                time.sleep(0.01)
            run.terminate()
        self.assertEqual(rows(self.load("r.json")), rows(earlier))
        self.user(*words, code=1)
        with open(self.dir / "r.csv", newline="") as file:
            self.assertEqual([row["status"] for row in csv.DictReader(file)],
                             ["pass", "fail", "pass"])

    @slow
    def test_later_cases_are_held_against_the_first_ceiling(self):
        words = ["bench", "stream.triad", *settings(n="4,5"), *TIMING, *RESUME]
        self.call(*words, has_little_memory=True)
        whole = self.load("r.json")
        earlier = self.cut("r.json", 3)
        self.call(*words, has_little_memory=True)
        self.assert_goes_on_from(earlier, whole)
        ceilings = [row["bytes_per_second"] / row["ceiling_fraction"]
                    for row in rows(self.load("r.json")) if row["run_type"] == "iteration"]
        self.assertAlmostEqual(min(ceilings) / max(ceilings), 1)

    def test_a_self_test_plants_each_fault_once(self):
        words = [*VERIFY, "--self-test", *RESUME]
        self.user(*words)
        whole = self.load("r.json")
        earlier = self.cut("r.json", 2)
        self.user(*words)
        self.assert_goes_on_from(earlier, whole)

    def test_the_best_choices_and_the_hardware_cover_the_earlier_cases(self):
        self.save("limits", "grid.heat split=slabs min=1000TB/s\n")
        words = ["bench", "grid.heat", *settings(shape="8x8x8", split="slabs,boxes"), *TIMING,
                 "--no-ceiling", "--expect", "limits", *RESUME]
        first = self.call(*words, ranks=2, code=1)
        whole = self.load("r.json")
        again = self.call(*words, ranks=2, code=1)
        self.assertIn("efficiency", first.stdout)
        self.assertEqual(again.stdout.split("\n", 1)[1], first.stdout)
        self.cut("r.json", 1)
        self.call(*words, ranks=2, code=1)
        self.assertEqual(self.load("r.json")["hardware"]["findings"], whole["hardware"]["findings"])

    def test_only_rank_0_needs_to_see_the_file(self):
        words = [*BENCH, *settings(n="4,5,6"), "--tolerance", 100, *RESUME]
        self.user(*words, ranks=2)
        whole = self.load("r.json")
        earlier = self.cut("r.json", 2)
        self.save("elsewhere/r.json", "not for rank 1")
        self.user(*words, ":", "-np", 1, "-wdir", self.dir / "elsewhere",
                  BIN / "fieldmark_user_kernels", *words, ranks=1)
        self.assert_goes_on_from(earlier, whole)
        figures = self.load("r.json")["hardware"]["figures"]
        self.assertEqual(figures[:2], whole["hardware"]["figures"][:2])
        self.assertEqual([len(figure["parts"]) for figure in figures], [2, 2, 2])


class Refusals(Resuming):
    WORDS = ["bench", "stream.copy", *settings(n="4,5"), "--no-ceiling", *TIMING, *RESUME]

    def assert_refused(self, words, *causes, **options):
        before = self.text("r.json")
        done = self.call(*words, "--csv", "r.csv", code=2, **options)
        for cause in causes:
            self.assertIn(cause, done.stderr)
        self.assertEqual(self.text("r.json"), before)
        self.assertFalse((self.dir / "r.csv").exists())

    def test_another_selection_method_or_label(self):
        self.call(*self.WORDS)
        self.cut("r.json", 1)
        for words, cause in [(["stream.triad"], "another selection"),
                             (["--shard", "1/2"], '--shard was not set, and is now "1/2"'),
                             (["--seed", 2], "--seed was 1, and is now 2"),
                             (["--repetitions", 3], "--repetitions was 2, and is now 3"),
                             (["--repetition-ms", 1], "--repetition-ms was 0.1"),
                             (["--tolerance", 3], "--tolerance was not set"),
                             (["--commit", "x"], "another build"),
                             (["--label", "a=b"], "the label a was not set")]:
            self.assert_refused(self.WORDS + words, cause)
        self.assert_refused([word for word in self.WORDS if word != "--no-ceiling"],
                            "--no-ceiling was set")

    def test_another_build_of_the_same_commit(self):
        words = [*self.WORDS, "--commit", "abc-dirty"]
        self.call(*words)
        self.assert_refused(words, "another build", "digest of the program",
                            program="fieldmark_planted")

    def test_another_machine(self):
        self.call(*self.WORDS, env={"OMP_NUM_THREADS": "1"})
        self.assert_refused(self.WORDS, "another machine", "threads of rank 0 was 1",
                            env={"OMP_NUM_THREADS": "2"})
        stored = self.load("r.json")
        stored["context"]["rank_list"][0]["host"] = "node17"
        self.save("r.json", stored)
        self.assert_refused(self.WORDS, "another machine", '"node17"', "other nodes")

    def test_a_file_that_this_command_did_not_write(self):
        self.call("verify", "stream.copy", "--small", "--out", "r.json")
        self.assert_refused(self.WORDS, "not from fieldmark bench")
        for content, cause in [({"context": {"fieldmark_format": 1}, "benchmarks": []}, "older"),
                               ({"context": {}, "benchmarks": []}, "not a result of fieldmark"),
                               ([], "not a result of fieldmark"), ("name,time", "not valid JSON")]:
            self.save("r.json", content)
            self.assert_refused(self.WORDS, cause)

    def test_a_damaged_file(self):
        words = [*self.WORDS, "--tolerance", 5]
        self.call(*words)
        whole = self.load("r.json")
        for damage in ({"verified": 0}, {"real_time": "1"}, {"rank_times": [[7, 1, 1]]},
                       {"rank_times": None}, {"repetitions": 3}):
            self.save("r.json", whole | {"benchmarks": [rows(whole)[0] | damage, *rows(whole)[1:]]})
            self.assert_refused(words, "is damaged in the rows of stream.copy")

    def test_it_needs_a_file(self):
        self.assertIn("--out", self.user(*VERIFY, "--resume", code=2).stderr)
        self.assertIn("not a regular file",
                      self.user(*VERIFY, "--resume", "--out", os.devnull, code=2).stderr)


class Series(Resuming):
    WORDS = [*BENCH, *settings(n="4,5"), "--resume", "--out", "runs"]

    def test_a_series_goes_on_within_the_run_that_ended(self):
        self.user(*self.WORDS, "--runs", 2)
        first, whole = self.text("runs/run-001.json"), self.load("runs/run-002.json")
        earlier = self.cut("runs/run-002.json", 1)
        self.user(*self.WORDS, "--runs", 3)
        self.assertEqual(self.text("runs/run-001.json"), first)
        self.assert_goes_on_from(earlier, whole, "runs/run-002.json")
        self.assertEqual(names(self.load("runs/run-003.json")), names(whole))

    def test_a_series_that_was_to_replace_older_runs_does_so(self):
        self.user(*self.WORDS, "--runs", 1)
        whole = self.load("runs/run-001.json")
        earlier = self.cut("runs/run-001.json", 1)
        self.save("runs/.new-runs/run-001.json", earlier)
        for k in (1, 2, 3):
            self.save(f"runs/run-00{k}.json", "older")
        self.user(*self.WORDS, "--runs", 2)
        self.assert_goes_on_from(earlier, whole, "runs/run-001.json")
        self.assertEqual(sorted(os.listdir(self.dir / "runs")), ["run-001.json", "run-002.json"])

    def test_another_series_is_refused(self):
        self.user(*self.WORDS, "--runs", 2)
        self.assertIn("--seed was 1",
                      self.user(*self.WORDS, "--runs", 3, "--seed", 2, code=2).stderr)
        self.assertIn("more than --runs 1", self.user(*self.WORDS, "--runs", 1, code=2).stderr)
        (self.dir / "runs/run-001.json").unlink()
        self.assertIn("no runs/run-001.json", self.user(*self.WORDS, "--runs", 2, code=2).stderr)
        self.assertEqual(os.listdir(self.dir / "runs"), ["run-002.json"])

    def test_under_a_launcher(self):
        self.user(*self.WORDS, "--runs", 1, ranks=2)
        whole = self.load("runs/run-001.json")
        earlier = self.cut("runs/run-001.json", 1)
        self.user(*self.WORDS, "--runs", 2, ranks=2)
        self.assert_goes_on_from(earlier, whole, "runs/run-001.json")
        self.assertEqual(self.load("runs/run-002.json")["context"]["ranks"], 2)


if __name__ == "__main__":
    unittest.main()
