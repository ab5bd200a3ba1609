"""Which cases compare judges, and by what: patterns, settings, thresholds and waivers."""
import unittest
from xml.etree import ElementTree

from comparing import FAILED, STEADY, CompareTest, scaled
from support import result

SMALL, LARGE = "a.copy/shape:8x1024/n:1024", "a.copy/shape:8x8/n:1048576"
OTHER = "b.sum/threshold:3"
ALL = [SMALL, LARGE, OTHER]


class Criteria(CompareTest):
    def with_rules(self, text, new, *words, code):
        (self.dir / "limits").write_bytes(text.encode())
        return self.judge(result(dict.fromkeys(ALL, STEADY)), result(new), "--thresholds",
                          "limits", *words, code=code)

    def test_a_short_run_is_held_against_a_full_baseline(self):
        full, short = result(dict.fromkeys(ALL, STEADY)), result({SMALL: STEADY, OTHER: STEADY})
        self.judge(full, short, code=1)
        self.assertEqual(self.judge(full, short, "B.*", code=0), {OTHER: "same"})
        self.assertEqual(set(self.judge(full, short, "--set", "n=1Ki", code=0)), {SMALL, OTHER})
        self.assertEqual(self.judge(full, short, "a.copy", code=1)[LARGE], "missing")
        self.assertEqual(self.judge(full, short, "a.*", "--set", "n=2Ki..1Gi", code=1),
                         {LARGE: "missing"})

    def test_a_pattern_or_a_value_that_fits_nothing_is_refused(self):
        self.save("r.json", result(dict.fromkeys(ALL, STEADY)))
        for words, message in [(["a.*", "c.*"], "'c.*' fits no case"),
                               (["--set", "n=1Ki,2Ki"], "has n=2Ki"),
                               (["--set", "m=1"], "has m=1")]:
            self.assertIn(message, self.call("compare", "r.json", "r.json", *words, code=2).stderr)

    def test_the_last_threshold_that_fits_a_case_counts(self):
        text = "\ufeff# all\r\n* threshold = 20%\r\nA.copy  N=1Mi,4Mi threshold=2 # tight\r\n"
        self.assertEqual(self.with_rules(text, dict.fromkeys(ALL, scaled(1.04)), code=1),
                         {SMALL: "same", LARGE: "slower", OTHER: "same"})
        self.assertEqual([self.cases[name]["threshold"] for name in ALL], [0.2, 0.02, 0.2])
        text = "a.copy shape=8x1Ki threshold=1\nb.sum threshold=3 threshold=2\n"
        self.assertEqual(self.with_rules(text, dict.fromkeys(ALL, scaled(1.04)), code=1),
                         {SMALL: "slower", LARGE: "same", OTHER: "slower"})

    def test_a_waived_case_passes_and_is_still_shown(self):
        text = 'a.copy waive="see <#7>"\nb.sum waive=gone\nc.* waive=stale\n'
        self.assertEqual(self.with_rules(text, {SMALL: scaled(3), LARGE: STEADY}, "--markdown",
                                         "v.md", "--junit", "v.xml", code=0),
                         {SMALL: "waived", LARGE: "same", OTHER: "waived"})
        self.assertIn("limits:3 fits none of these cases.", self.all["notes"])
        table = self.call("compare", "old.json", "new.json", "--thresholds", "limits").stdout
        self.assertRegex(table, r"waived .* 3.0× slower .*\[slower; waived: see <#7>\]")
        markdown = (self.dir / "v.md").read_text()
        self.assertIn(r"passes without its waiver: see \<\#7\>", markdown)
        self.assertNotIn("<details>", markdown)
        suite = ElementTree.parse(self.dir / "v.xml").find("testsuite")
        self.assertEqual((suite.get("failures"), suite.get("skipped")), ("0", "2"))

    def test_no_waiver_covers_a_wrong_result(self):
        new = {SMALL: FAILED, LARGE: STEADY, OTHER: STEADY}
        self.assertEqual(self.with_rules("* waive=all", new, code=1)[SMALL], "failed")

    def test_a_waiver_lets_the_fix_of_a_wrong_baseline_pass(self):
        self.judge(result({"k": FAILED}), result({"k": STEADY}), code=2)
        self.assertIn("waive it", self.call("compare", "old.json", "new.json", code=2).stderr)
        self.save("limits", 'k waive="the fix"')
        self.verdicts("old.json", "new.json", "--thresholds", "limits", code=0)

    def test_a_bad_line_is_named(self):
        self.save("r.json", result({"k": STEADY}))
        for line, message in [("k", "must end with"), ("k threshold=7,5", "such as 7.5"),
                              ("k threshold=0", "above 0"), ("k waive=", "needs its reason"),
                              ("k waive=it is slow", "with the quotes"), ("k 8%", "threshold="),
                              ("k waive=x threshold=3", "its own line"),
                              ("k threshold=3 n=1", "must end with")]:
            self.save("limits", f"\n{line}\n")
            done = self.call("compare", "r.json", "r.json", "--thresholds", "limits", code=2)
            self.assertRegex(done.stderr, f"limits:2: .*{message}")
        self.save("limits", "k threshold=3")
        self.call("compare", "r.json", "r.json", "--thresholds", "limits", "--junit", "limits",
                  code=2)


if __name__ == "__main__":
    unittest.main()
