"""Timed results, and the report that is drawn from them."""
import csv
import json
import re
import shutil
import statistics
import unittest

from support import ProgramTest, settings, slow


class Bench(ProgramTest):
    def bench(self, *words, **options):
        return self.user("bench", *words, "--out", "b.json", has_little_memory=True, **options)

    def repetitions(self, part):
        return [row for row in self.load("b.json")["benchmarks"]
                if part in row["name"] and row["run_type"] == "iteration"]

    def test_a_wrong_case_gets_no_time(self):
        out = self.bench("user.buggy", *settings(bug="none,cached,past_once"),
                         "--repetitions", 3, "--csv", "b.csv", code=1).stdout
        self.assertNotRegex(out, r"%.*bug=")
        self.assertRegex(out, r"%  user.buggy( \[|\n)")
        for bug in ("cached", "past_once"):
            (row,) = self.repetitions(bug)
            self.assertEqual((row["error_occurred"], row["verified"], row["real_time"]),
                             (True, 0, 0))
        with open(self.dir / "b.csv", newline="") as file:
            rows = [(r["status"], bool(r["median_seconds"])) for r in csv.DictReader(file)]
        self.assertEqual(rows, 3 * [("pass", True)] + 2 * [("fail", False)])

        speeds = [statistics.median(r["bytes_per_second"] for r in self.repetitions(impl))
                  for impl in ("impl:tuned", "impl:vendor")]
        good = [row for row in self.repetitions("user.buggy") if row["verified"]]
        self.assertEqual([row["repetition_index"] for row in good], [0, 1, 2])
        for row in good:
            self.assertEqual(row["name"], "user.buggy/backend:host/impl:plain/ranks:1/n:1000")
            self.assertAlmostEqual(row["ceiling_fraction"] * max(speeds) * row["real_time"],
                                   8000e6, delta=1e3)

    def test_the_table_shows_what_differs_and_the_file_keeps_full_names(self):
        out = self.call("bench", "stream.copy", *settings(n="1Ki,3000", cache="warm"),
                        "--no-ceiling", "--repetitions", 1, "--out", "b.json").stdout
        self.assertIn("All selected cases: stream.copy backend=host impl=tuned ranks=1", out)
        self.assertEqual(re.findall(r"-  (stream.*?)(?: \[|$)", out, re.M),
                         ["stream.copy n=1Ki", "stream.copy n=3000"])
        self.assertEqual(len(self.repetitions("/n:1024/cache:warm")), 1)

    @slow
    def test_one_launch_times_several_rank_counts(self):
        self.bench(*settings(ranks="1,2"), "--repetitions", 1, ranks=2)
        self.assertEqual([row["useful_bytes"] for row in self.repetitions("user.")],
                         [8000, 8000, 8000, 16000])
        self.assertEqual(self.load("b.json")["context"]["ranks"], 2)


class Report(ProgramTest):
    def store(self, names):
        rows = [{"name": name, "run_type": "iteration", "real_time": 2.0, "time_unit": "us",
                 "useful_bytes": 1000 * (k + 1), "ceiling_fraction": (k + 1) / 20, "verified": 1}
                for k, name in enumerate(names)]
        rows.append({"name": "bad/n:1", "error_occurred": True, "error_message": "<wrong>"})
        (self.dir / "b.json").write_text(json.dumps(
            {"context": {"fieldmark_format": 1, "gpu": "<b>card</b>"}, "benchmarks": rows}))

    def page(self, **options):
        self.call("report", "b.json", "--out", "a report", **options)
        return (self.dir / "a report" / "index.html").read_text()

    @unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
    def test_the_page_stands_alone_and_text_stays_text(self):
        hostile = "`touch hit`'\"<script>"
        self.store([f"k/from:{a}/to:{b}" for a in ("aos", hostile) for b in ("aos", "soa")]
                   + [f"k/type:{t}/n:{n}" for t in ("f32", hostile) for n in (1, 2, 4)])
        page = self.page()
        self.assertEqual(page.count("<svg"), 2)
        self.assertIn("ceiling, 10 GB/s", page)
        self.assertIn("<b>1 failed</b>", page)
        self.assertNotRegex(page, "<wrong>|<b>card")
        self.assertEqual(page.count("<script"), 1)
        self.assertEqual(re.findall(r"(?:src|href)=['\"](?!#)", page), [])
        self.assertEqual(list(self.dir.rglob("hit")), [])

    def test_without_gnuplot_the_tables_remain(self):
        self.store([f"k/n:{n}" for n in (1, 2, 4)])
        page = self.page(env={"PATH": str(self.dir)})
        self.assertIn("gnuplot-nox", page)
        self.assertIn("15.0%", page)

    def test_a_file_that_is_not_a_result_is_refused(self):
        for text, message in [("{", "not valid JSON"), ("[]", "not a fieldmark result"),
                              ('{"context": {"fieldmark_format": 2}}', "format 2"),
                              ('{"context": {"fieldmark_format": 1}}', "no cases")]:
            (self.dir / "b.json").write_text(text)
            self.assertIn(message, self.call("report", "b.json", "--out", "r", code=2).stderr)

    @slow
    def test_results_too_large_for_the_cache_are_right(self):
        self.save("s.suite", """
            view.copy type=u8 shape=2003x3701,370001x19 order=10
            view.copy type=i16,f32,f64 shape=131x173x179 order=201,120 offset=1 into=window
            view.convert type=f32 to_type=f64 shape=1003x1001 order=10
            field.copy record=particle,19u8+9i16+5f64 from=aos,soa,aosoa8 to=aos,soa n=100003
            field.fill record=3x3f32 layout=aos n=200003
            grid.stencil type=f32,f64 shape=119x121x123 points=7,25 patches=1,3
            """)
        out = self.call("bench", "--suite", "s.suite", "--no-ceiling", "--repetitions", 1,
                        "--repetition-ms", 1, "--strict").stdout
        self.assertIn("30 passed", out)


if __name__ == "__main__":
    unittest.main()
