"""The report's one verdict, for each kind of input; and what its plots name."""
import html
import re
import shutil
import unittest

from support import ProgramTest, result

WRONG = {"error_occurred": True, "error_message": "a wrong value", "verified": 0}
needs_gnuplot = unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")


def steady(time):
    return [time * factor for factor in (0.999, 1, 1.001, 1, 1)]


def foreign(times, **context):
    run = result(times, **context)
    del run["context"]["fieldmark_format"]
    for row in run["benchmarks"]:
        del row["useful_bytes"], row["verified"]
    return run


class Verdict(ProgramTest):
    def verdict(self, *words):
        """Its class and its text."""
        self.call("report", *words, "--out", "r")
        self.page = (self.dir / "r/index.html").read_text()
        [(kind, box)] = re.findall(r'<div class="verdict (\w+)">(.*?)</div>', self.page, re.S)
        return kind, html.unescape(re.sub("<[^>]*>", "", box))

    def check(self, words, kind, *phrases):
        found, text = self.verdict(*words)
        self.assertEqual(found, kind, text)
        for phrase in phrases:
            self.assertIn(phrase, text)

    def plotted(self, name):
        [picture] = (self.dir / "r/plots").glob(f"{name}-*.svg")
        return re.findall(r">([^<>]+)</(?:tspan|text)>", picture.read_text())

    def nights(self, levels):
        for day, level in enumerate(levels, 1):
            times = {"k/n:1024": WRONG if level is None else steady(level), "k/n:2": steady(5)}
            self.save(f"d/{day}.json", result(times, host_name="a", commit=f"c{day}",
                                              date=f"2026-03-{day:02}T02:00:00+00:00"))

    def test_a_slowdown_is_red_unless_it_is_waived_and_then_still_shown(self):
        self.save("old.json", result({"k/n:1024": steady(10), "k/n:2": steady(5)}))
        self.save("new.json", result({"k/n:1024": steady(1000), "k/n:2": steady(5)}))
        self.check(["old.json", "old.json"], "clear", "4 cases verified")
        self.check(["old.json", "new.json"], "failed", "1 slower", "k n=1Ki, 100× slower")
        self.save("rules", 'k n=1Ki waive="a <new> algorithm"')
        self.check(["old.json", "new.json", "--thresholds", "rules"], "clear", "1 waived")
        self.assertIn("a <new> algorithm", html.unescape(self.page))

    def test_shards_are_one_run_and_a_missing_one_is_no_all_clear(self):
        for shard in (1, 2, 3):
            self.save(f"d/{shard}.json", result({f"k/n:{shard}": steady(shard)},
                                                shard=f"{shard}/3", selection="s"))
        self.check(["d"], "clear", "3 cases verified")
        self.assertEqual(self.page.count(">Every case</h3>"), 1)
        self.check(["d/1.json", "d/3.json"], "open", "1 shard missing", "lacks shard 2/3")
        self.assertNotIn("Changes", self.page)
        self.save("d/2.json", result({}, shard="2/3", selection="s"))
        self.check(["d"], "clear", "2 cases verified in 3 files")

    def test_suites_are_one_run(self):
        ceiling = {"stream.copy/impl:tuned": [1], "stream.copy/impl:vendor": [1]}
        for suite in "ab":
            self.save(f"d/{suite}.json", result(ceiling | {suite: [9]}, ceiling=100, commit="c"))
        for words in (["d"], ["d/a.json", "d/b.json"]):
            self.check(words, "clear")
            self.assertNotRegex(self.page, "Changes|Side by side")

    def test_the_history_has_its_say(self):
        self.nights([10] * 12)
        self.check(["d"], "clear", "No step")
        self.nights([10] * 11 + [20])
        self.check(["d"], "failed", "1 current regression", "k n=1Ki, step", "at c12")
        self.nights([10 * 1.01 ** day for day in range(28)])
        self.check(["d"], "failed", "k n=1Ki, drift")
        self.nights([10] * 25 + [None] * 3)
        self.check(["d"], "failed", "3 failed", "began to fail at c26")

    def test_two_folders_of_one_run_each_are_compared_in_the_order_given(self):
        for side, time, hour in (("old", 10, 9), ("new", 70, 8)):
            for run in range(1, 6):
                self.save(f"{side}/{run}.json", result({"k": steady(time + run / 100)}, commit="c",
                                                       date=f"2026-03-01T0{hour}:0{run}:00"))
        self.check(["old", "new/"], "failed", "1 slower")
        self.check(["old/1.json", "new"], "failed", "1 slower")
        self.check(["new", "old"], "clear", "1 faster")
        self.save("old/6.json", result({"k": steady(10)}, commit="c", date="2026-03-05"))
        self.check(["old", "new"], "open", "Ordered by date")

    def test_a_selection_that_lost_a_case_is_still_compared(self):
        self.save("old.json", result({"a": [1], "b": [1]}, commit="c", selection="ab"))
        self.save("new.json", result({"a": [1]}, commit="c", selection="a"))
        self.check(["old.json", "new.json"], "failed", "1 missing")

    def test_the_folder_of_ab_is_compared_old_against_new(self):
        for folder, stages in (("now", ["runs"]), ("released", ["screen", "confirm"])):
            for factor, kind, phrase in ((7, "failed", "1 slower, 1 same"), (1, "clear", "2 same")):
                for side, time in (("old", 10), ("new", 10 * factor)):
                    names = [f"{stage}/run-00{run}" for stage in stages for run in range(1, 9)]
                    for k, name in enumerate(["checked"] + names):
                        times = {"k": [time + k / 100]} | ({"settled": [5]} if k < 6 else {})
                        self.save(f"{folder}/{side}-{name}.json",
                                  result(times, selection="s", date="2026-03-01", commit=side))
                self.check([folder], kind, phrase, "need not be ab's own verdict")
        self.nights([10] * 6)
        shutil.move(self.dir / "now", self.dir / "d/ab")
        self.check(["d"], "open", "d/ab holds the runs that ab made")

    def test_a_night_on_a_new_host_is_no_all_clear(self):
        late = result({"k/n:2": steady(50)}, host_name="b", commit="z", date="2026-03-09")
        for nights in (1, 6):
            self.nights([10] * nights)
            self.save("d/9.json", late)
            self.check(["d"], "open", "b: there is only one point")
        self.check(["d/9.json"], "clear")

    def test_a_failure_that_was_mended_is_listed_and_no_longer_red(self):
        self.nights([10, None] + [10] * 6)
        self.check(["d"], "clear", "1 failed earlier", "a wrong value")
        for run, row in enumerate((WRONG, steady(10)), 1):
            for name in (f"9/run-00{run}", f"again-{run}"):
                self.save(f"{name[0]}/{name}.json",
                          result({"k/n:1024": row, "k/n:2": steady(5)}, host_name="a", commit="c9",
                                 date=f"2026-03-09T02:0{run}:00"))
        for repeated_runs in "9a":
            self.check(["d", repeated_runs], "failed", "1 failed:", "1 failed earlier")

    def test_a_failure_that_vanished_is_red_until_it_is_declared_removed(self):
        self.nights([10] * 5 + [None])
        for day in (7, 8):
            self.save(f"d/{day}.json", result({"k/n:2": steady(5)}, host_name="a",
                                              date=f"2026-03-0{day}"))
        self.check(["d"], "failed", "1 failed")
        self.save("rules", 'k n=1Ki waive="removed"')
        self.check(["d", "--thresholds", "rules"], "clear", "1 failed earlier")

    def test_the_latest_failures_come_first_and_are_open(self):
        self.nights([10] + [None] * 5)
        self.verdict("d")
        self.assertEqual(re.findall(r"<details( open|)><summary>Failed in (\d)", self.page),
                         [(" open", "6"), (" open", "5"), (" open", "4"), ("", "3"), ("", "2")])

    def test_in_a_history_only_the_latest_shards_count_and_one_may_be_all_there_is(self):
        def store(day, shard):
            self.save(f"d/{day}-{shard}.json",
                      result({f"k/n:{shard}": steady(1)}, shard=f"{shard}/2", selection="s",
                             commit=f"c{day}", date=f"2026-03-0{day}"))
        for day in range(1, 7):
            store(day, 1)
        self.check(["d"], "clear", "lacks shard 2/2")
        store(4, 2)
        self.check(["d"], "open", "has only shard 1/2")
        store(5, 2)
        store(6, 2)
        self.check(["d"], "clear")

    def test_what_another_tool_always_skips_is_no_open_question(self):
        skip = {"skipped": True, "skip_message": "not for this type"}
        self.save("old.json", foreign({"a": steady(10), "b": skip}))
        self.check(["old.json", "old.json"], "clear", "2 never run by their own tool")
        self.save("ran.json", foreign({"a": steady(10), "b": steady(10)}))
        self.check(["ran.json", "old.json"], "failed", "1 missing", "1 skipped")

    def test_a_counter_that_is_a_time_has_its_unit(self):
        self.save("b.json", result({"k": {"real_time": 3000, "wait_time": 1001}}))
        self.verdict("b.json", "--metric", "wait_time")
        self.assertIn(">1.001 ms", self.page)

    def test_an_old_slowdown_is_open_until_it_is_undone_or_waived(self):
        self.nights([10] * 8 + [20] * 20)
        self.check(["d"], "open", "1 lasting slowdown", "at c9")
        self.save("rules", 'k n=1Ki waive="a new algorithm"')
        self.check(["d", "--thresholds", "rules"], "clear", "1 waived event")
        self.assertIn("a new algorithm", self.page)
        self.nights([10] * 8 + [20] * 10 + [10] * 10)
        self.check(["d"], "clear", "2 other events")

    @needs_gnuplot
    def test_the_history_has_dates_and_marks_failures_only_if_there_are_any(self):
        for last, has_failed in [(10, False), (None, True)]:
            self.nights([10] * 5 + [last])
            self.verdict("d")
            texts = self.plotted("history")
            self.assertLessEqual({"2026-03-01", "2026-03-06", "c6", "k n=1Ki"}, set(texts))
            self.assertEqual("failed" in texts, has_failed)

    @needs_gnuplot
    def test_legends_name_only_what_is_drawn(self):
        axes = "backend:host/impl:tuned/ranks:1/transport:auto"
        row = {"real_time": 2, "flops": 500}
        self.save("b.json", result(
            {f"k/{axes}/patches:{k}": row | {"transfer_time": 1} for k in (1, 2)}
            | {f"sparse.stencil/domain:porous/fill:{k}": [k] for k in (1, 2)}, ceiling=1000))
        self.verdict("b.json")
        self.assertNotRegex(" ".join(self.plotted("roofline")), "f32|f64")
        self.assertNotIn("dense", self.plotted("fill"))
        self.assertEqual({"compute", "pack", "transfer", "wait"} & set(self.plotted("phases")),
                         {"transfer"})

    def test_another_tools_results_are_not_called_verified(self):
        name = "BM_Copy/size:1024/threads:2"
        self.save("old.json", foreign({name: steady(10)}))
        self.check(["old.json"], "plain", "Nothing was judged")
        self.assertNotRegex(self.page, "verified|ceiling|GB/s")
        self.assertIn(f">{name}<", self.page)
        self.save("new.json", foreign({name: steady(30)}))
        self.check(["old.json", "new.json"], "failed", f"{name}, 3.0× slower")

    @needs_gnuplot
    def test_a_counter_that_was_zero_is_plotted_and_one_that_always_is_has_no_legend(self):
        for day, misses in enumerate([0, 0, 5, 50], 1):
            rows = {name: {"real_time": 1, "misses": count}
                    for name, count in [("BM<int>/8", misses), ("never", 0)]}
            self.save(f"d/{day}.json", foreign(rows, date=f"2026-03-0{day}"))
        self.assertEqual(self.call("report", "d", "--metric", "misses:lower", "--out", "r").stderr,
                         "")
        self.assertIn("BM‹int›/8", self.plotted("history"))
        self.assertNotIn("never", self.plotted("history"))

    def test_a_counter_is_shown_as_itself(self):
        for file, misses in [("old.json", 250), ("new.json", 750)]:
            self.save(file, foreign({"BM": {"real_time": 10, "misses": misses}}))
        self.check(["old.json", "new.json", "--metric", "misses:lower"], "failed", "3.0×")
        self.assertRegex(self.page, r"<th class=n>misses(.|\n)*data-value=750>750")
        self.assertIn("go by time", self.call("report", "old.json", "--metric", "misses:lower",
                                              code=2).stderr)


if __name__ == "__main__":
    unittest.main()
