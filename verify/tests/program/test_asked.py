"""Nothing that was asked for vanishes."""
import json
import unittest

from support import ProgramTest, settings

ONE_ENTRY = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 {}\n"


class Asked(ProgramTest):
    def skips(self, *words):
        """What a verification leaves out, which only --strict makes a finding."""
        self.call("verify", *words, "--out", "v.json")
        self.call("verify", *words, "--strict", code=1)
        return [case["reason"] for case in self.load("v.json")["cases"] if case["status"] == "skip"]

    def test_a_line_that_yields_no_case_is_reported(self):
        self.save("s", "stream.triad n=8\ngrid.stencil shape=32x32 points=7\n")
        (reason,) = self.skips("--suite", "s")
        self.assertRegex(reason, "^s:2: grid.stencil yields no case: .*7")
        done = self.call("bench", "--suite", "s", "--dry-run", "--strict", code=1)
        self.assertEqual((len(done.stdout.split()), reason in done.stderr), (1, True))

    def test_so_is_a_named_kernel(self):
        (reason,) = self.skips("stream.add", "grid.stencil", *settings(type="i32", n=3))
        self.assertRegex(reason, "^grid.stencil yields no case: .*takes floats")
        self.save("s", "stream.add n=3\n")
        (reason,) = self.skips("stream.add", "stream.dot", "--suite", "s")
        self.assertIn("stream.dot yields no case: the suite has no line for it", reason)

    def test_so_is_a_listed_value_but_not_one_combination_of_several(self):
        (reason,) = self.skips("view.copy", *settings(shape="4x5,4x5x6", order=10, type="u8"))
        self.assertIn("shape=4x5x6 yields no case", reason)
        self.call("verify", "view.copy", *settings(shape="4x5,4x5x6", order="10,210"), "--dry-run",
                  "--strict")

    def test_so_is_a_value_that_is_too_big_for_small(self):
        (reason,) = self.skips("stream.copy", *settings(n="1Ki,1Mi"), "--small")
        self.assertIn("n=1048576 yields no case: it is too big for --small", reason)

    def test_so_is_a_setting_that_a_later_one_replaces(self):
        self.save("s", "stream.copy n=5 n=6\n")
        for words in (["--suite", "s"], ["stream.copy", *settings(n=5), *settings(n=6)]):
            (reason,) = self.skips(*words)
            self.assertIn("n=5 yields no case: a later setting", reason)

    def test_a_type_that_a_matrix_overflows_is_reported_with_the_line(self):
        self.save("a.mtx", ONE_ENTRY.format("1e39"))
        (reason,) = self.skips("rows.spmv", *settings(matrix="a.mtx", type="f32,f64"))
        self.assertRegex(reason, "type=f32 yields no case: a.mtx:3: the value '1e39' overflows f32")
        self.call("run", "rows.spmv", *settings(matrix="a.mtx", type="f32"), code=2)

    def test_two_files_of_one_base_name_are_never_taken_for_one(self):
        self.save("d1/A.mtx", ONE_ENTRY.format(1))
        self.save("d2/A.mtx", ONE_ENTRY.format(2))
        self.save("s", "rows.spmv matrix=d1/A.mtx\nrows.spmv matrix=d2/A.mtx\n")
        for words in (["--suite", "s"], ["rows.spmv", *settings(matrix="d1/A.mtx,d2/A.mtx")]):
            self.assertIn("d1/A.mtx and d2/A.mtx would give cases of one name",
                          self.call("bench", *words, code=2).stderr)
        self.save("s", "rows.spmv matrix=d1/A.mtx\nrows.spmv matrix=./d1/A.mtx\n")
        self.assertEqual(len(self.call("bench", "--suite", "s", "--dry-run").stdout.split()), 1)

    def test_thousands_separators_are_refused_wherever_they_are_typed(self):
        self.save("s", "stream.triad n=1,000,000\n")
        for words in (["--suite", "s"], ["stream.triad", *settings(n="1,000,000")]):
            self.assertIn("thousands separators", self.call("bench", *words, code=2).stderr)

    def test_google_benchmarks_variables_cut_nothing_short(self):
        env = {"BENCHMARK_DRY_RUN": "true", "BENCHMARK_FILTER": "nothing",
               "BENCHMARK_LIST_TESTS": "true", "BENCHMARK_REPORT_AGGREGATES_ONLY": "true"}
        self.user("bench", "user.buggy", "--no-ceiling", "--repetitions", 3, "--out", "b.json",
                  env=env)
        rows = [row for row in self.load("b.json")["benchmarks"] if row["run_type"] == "iteration"]
        self.assertEqual([row["verified"] for row in rows], [1] * 3, json.dumps(rows))


if __name__ == "__main__":
    unittest.main()
