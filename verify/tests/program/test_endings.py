"""However a run ends, its files are valid and hold the finished cases."""
import csv
import os
import resource
import signal
import subprocess
import time
import unittest
from xml.etree import ElementTree

from support import BIN, ProgramTest, settings


class Endings(ProgramTest):
    def start(self, *words, **options):
        return subprocess.Popen([BIN / "fieldmark_user_kernels", *words], cwd=self.dir, text=True,
                                env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)

    def wait_for(self, name, text):
        for _ in range(6000):
            if (self.dir / name).exists() and text in (self.dir / name).read_text():
                return
            time.sleep(0.01)
        self.fail(f"{name} never held {text}")

    def test_a_signal_leaves_the_finished_cases(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            stem = number.name
            with self.start("bench", "user.buggy", *settings(bug="none,hang"), "--no-ceiling",
                            "--out", f"{stem}.json", "--csv", f"{stem}.csv",
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
                self.wait_for(f"{stem}.csv", "hang")
                run.send_signal(number)
            self.assertEqual(run.returncode, -number)
            stored = self.load(f"{stem}.json")
            self.assertEqual([row["verified"] for row in stored["benchmarks"]], [1] * 9)
            self.assertIn("bug:hang", stored["unfinished"])
            with open(self.dir / f"{stem}.csv", newline="") as file:
                self.assertEqual([row["status"] for row in csv.DictReader(file)],
                                 ["pass", "unfinished"])

    def test_a_time_out_fails_its_case_in_every_file(self):
        self.user("verify", "user.buggy", *settings(bug="none,hang", n=3), "--timeout", 1,
                  "--out", "v.json", "--junit", "v.xml", code=1)
        self.assertEqual([case["status"] for case in self.load("v.json")["cases"]], ["pass"])
        cases = ElementTree.parse(self.dir / "v.xml").findall(".//testcase")
        self.assertEqual([len(case) for case in cases], [0, 1])
        self.call("report", "v.json", "--out", "r")
        self.assertIn("<b>1 failed", (self.dir / "r" / "index.html").read_text())

    def test_a_finished_run_leaves_no_mark(self):
        self.user("verify", "user.buggy", "--out", "v.json")
        self.assertEqual(list(self.load("v.json")), ["context", "cases", "health"])
        self.assertEqual([path.name for path in self.dir.iterdir()], ["v.json"])

    def test_a_full_disk_is_an_error_that_tears_no_file(self):
        for room, kept in [(100, "old"), (4000, "cases")]:
            self.save("v.json", {"old": [1]})
            counts = ",".join(map(str, range(99)))
            with self.start("verify", "user.buggy", *settings(n=counts), "--out", "v.json",
                            preexec_fn=lambda most=room: resource.setrlimit(
                                resource.RLIMIT_FSIZE, (most, most))) as run:
                self.assertIn("cannot write v.json", run.communicate()[1])
            self.assertEqual(run.returncode, 3)
            self.assertTrue(self.load("v.json")[kept])


if __name__ == "__main__":
    unittest.main()
