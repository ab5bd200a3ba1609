"""Patterns, settings, suites and exit codes."""
import json
import unittest

from support import ProgramTest, settings, slow


class Selection(ProgramTest):
    def cases(self, *words):
        return self.call("bench", "--dry-run", *words).stdout.split()

    def test_a_name_has_every_axis_in_order_and_in_one_spelling(self):
        self.assertEqual(self.cases("field.copy", *settings(N="16Mi", to="SoA")), [
            "field.copy/backend:host/impl:tuned/ranks:1/record:particle"
            "/from:aos/to:soa/n:16777216"])

    def test_one_number_for_every_axis_is_spelled_out(self):
        (name,) = self.cases("view.fill", *settings(shape="4x5", step="2,2x2"))
        self.assertIn("/step:2x2", name)

    def test_a_warm_cache_shows_in_the_name_and_a_cold_one_does_not(self):
        cold, warm = self.cases("stream.dot", *settings(cache="all"))
        self.assertEqual(warm, cold + "/cache:warm")

    def test_a_setting_applies_to_the_kernels_that_have_the_axis(self):
        names = self.cases("stream.copy", "field.fill", *settings(layout="all"))
        self.assertEqual([n.split("/")[0] for n in names], ["stream.copy"] + 4 * ["field.fill"])

    def test_senseless_combinations_are_left_out(self):
        names = self.cases("view.copy", *settings(shape="4x5,4x5x6", order="10", impl="all"))
        self.assertEqual(len(names), 2)

    def test_patterns_filter_a_suite_and_settings_override_it(self):
        (self.dir / "s").write_bytes(b"\xef\xbb\xbfstream.add n=1,2 type=f32\r\n"
                                     b"view.copy # all\r\nlater.kernel n=1\r\n")
        names = self.cases("stream.*", "--suite", "s", *settings(n=7))
        self.assertEqual(names, ["stream.add/backend:host/impl:tuned/ranks:1/type:f32/n:7"])
        self.assertIn("s:3: no kernel", self.call("bench", "--suite", "s", code=2).stderr)

    def test_bench_alone_runs_the_quick_suite(self):
        self.assertEqual(self.cases(), self.cases("--suite", "quick"))

    @slow
    def test_verify_chooses_the_same_cases_each_time(self):
        first, second = (self.call("verify", "--dry-run", "--seed", s).stdout for s in (1, 2))
        self.assertTrue(first and first == second)

    def test_bad_usage_exits_2_and_says_what_would_be_right(self):
        for words, message in [
            ([], "--help"),
            (["verfy"], "did you mean 'verify'"),
            (["verify", "feild.copy"], "did you mean 'field.copy'"),
            (["verify", "field.copy", "n=5"], "an axis is set with --set"),
            (["bench", "stream.*", "--set", "layout=aos"], "no axis"),
            (["bench", "field.fill", "--set", "layout=oas"], "aos, soa"),
            (["bench", "stream.copy", "--set", "ranks=2"], "mpirun -np 2"),
            (["bench", "--suite", "quik"], "quick"),
            (["bench", "--repetitions", "0"], "from 1 to"),
            (["bench", "--large"], "no option of bench matches 'large'"),
            (["bench", "--out"], "needs F.json"),
            (["run", "view.copy", *settings(shape="4x4", offset="5x0")], "do not lie within"),
            (["verify", "view.copy", *settings(shape="9x9", order=210)], "does not have the 2"),
            (["run", "stream.copy", *settings(n="1,2")], "one case"),
            (["report", "missing.json", "--out", "r"], "cannot read missing.json"),
        ]:
            with self.subTest(words=words):
                done = self.call(*words, code=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_what_cannot_run_exits_3_before_it_starts(self):
        for words in (settings(backend="cuda"), ["--require-gpus", "1"], ["--device", "0"],
                      ["--out", "no/such/folder.json"]):
            with self.subTest(words=words):
                self.assertEqual(self.call("verify", "stream.copy", *words, code=3).stdout, "")

    def test_list_info_and_help(self):
        kinds = {axis["kind"] for kernel in json.loads(self.call("list", "--json").stdout)
                 for axis in kernel["axes"]}
        self.assertLessEqual({"file", "other", "count"}, kinds)
        kernels = json.loads(self.call("list", "field.update", "--json").stdout)
        self.assertEqual([axis["name"] for axis in kernels[0]["axes"]],
                         "backend impl ranks record layout n read write access cache".split())
        self.assertEqual(json.loads(self.call("info", "--json").stdout)["fieldmark_format"], 1)
        for command in "list info verify bench run report".split():
            self.assertIn(f"Example: fieldmark {command}", self.call(command, "--help").stdout)


if __name__ == "__main__":
    unittest.main()
