"""compare on folders of shards and suites, and on verifications."""
import unittest
from pathlib import Path

from comparing import STEADY, CompareTest, scaled
from support import result, settings

RESULTS = Path(__file__).parents[3] / "results"
CEILING = {"stream.copy/impl:tuned": STEADY}


def verification(cases, seed=1, ranks=1):
    """`cases` has for each name its checksum, or else its status."""
    rows = [{"name": name, "status": "pass", "checksum": f"{given:016x}"} if isinstance(given, int)
            else {"name": name, "status": given, "reason": "why"} for name, given in cases.items()]
    return {"context": {"fieldmark_format": 1, "seed": seed, "ranks": ranks}, "cases": rows}


class Folders(CompareTest):
    def test_the_recorded_results_are_the_same_as_themselves(self):
        self.assertEqual(set(self.verdicts(RESULTS / "h200", RESULTS / "h200", code=0).values()),
                         {"same"})
        self.assertEqual({case["kind"] for case in self.all["cases"]}, {"timing", "verification"})

    def test_several_suites_are_one_run(self):
        self.save("old.json", result(CEILING | dict.fromkeys("abc", STEADY)))
        self.save("new/1.json", result(CEILING | {"a": STEADY, "b": STEADY}))
        self.save("new/2.json", result(CEILING | {"c": scaled(2)}))
        self.assertEqual(self.verdicts("old.json", "new", code=1),
                         dict.fromkeys([*CEILING, "a", "b"], "same") | {"c": "slower"})

    def test_a_case_that_one_of_the_repeated_runs_lacks_is_missing(self):
        for context in ({}, {"selection": "1f"}):
            for k in range(3):
                self.save(f"old/{k}.json", result(dict.fromkeys("ab", STEADY), **context))
                self.save(f"new/{k}.json", result(dict.fromkeys("ab"[:k + 1], STEADY), **context))
            self.assertEqual(self.verdicts("old", "new", code=1), {"a": "same", "b": "missing"})

    def test_a_lost_shard_gives_no_all_clear(self):
        for side in ("old", "new"):
            for k, name in enumerate("abc"):
                self.save(f"{side}/{k}.json",
                          result({name: STEADY}, selection="1f", shard=f"{k + 1}/3", date=side))
        self.verdicts("old", "new", code=0)
        self.verdicts("old/1.json", "new/1.json", code=0)
        self.assertIn("only shard 2/3", " ".join(self.all["notes"]))
        (self.dir / "old/2.json").unlink()
        self.assertEqual(self.verdicts("old", "new", code=4)["c"], "new")
        self.assertEqual(self.verdicts("new", "old", code=1)["c"], "missing")
        (self.dir / "new/2.json").unlink()
        self.verdicts("old", "new", code=4)
        self.assertIn("only 2 of 3 shards", " ".join(self.all["notes"]))

    def test_real_shards_hold_all_the_cases_of_the_whole(self):
        words = ["bench", "stream.*", *settings(n=99, cache="warm"), "--no-ceiling",
                 "--repetitions", 1, "--repetition-ms", 0.1]
        self.call(*words, "--out", "whole.json")
        (self.dir / "shards").mkdir()
        for k in (1, 2):
            self.call(*words, "--shard", f"{k}/2", "--out", f"shards/{k}.json")
        self.save("limits", '* waive="no verdict here rests on a real time"')
        self.verdicts("whole.json", "shards", "--thresholds", "limits", code=0)
        self.assertEqual([case["new_observations"] for case in self.all["cases"]], [1] * 6)

    def test_runs_that_were_cut_short_leave_the_earlier_ones_in_doubt(self):
        for side in ("old", "new"):
            self.save(f"{side}/run-001.json", result({"k": STEADY}))
        self.save("new/.new-runs/run-001.json", result({"k": scaled(2)}))
        self.assertEqual(self.verdicts("old", "new", code=4), {"k": "same"})
        self.assertIn("new/.new-runs holds runs that were cut short", self.all["notes"][0])

    def test_an_unfinished_baseline_clears_no_case_that_it_did_not_reach(self):
        old = result({"a": STEADY}) | {"unfinished": "b"}
        self.judge(old, result(dict.fromkeys("ab", STEADY)), code=0)
        self.judge(old, result(dict.fromkeys("abc", STEADY)), code=4)


class Verifications(CompareTest):
    def test_each_verdict_and_its_exit_code(self):
        for old, new, verdict, code in [(7, 7, "same", 0), (7, 8, "different", 1),
                                        (7, "fail", "failed", 1), (7, "skip", "missing", 1),
                                        (7, None, "missing", 1), ("fail", 7, "new", 0),
                                        (None, 7, "new", 0), ("skip", "skip", None, 0)]:
            with self.subTest(old=old, new=new):
                sides = [verification({"other": 1} | ({"k": k} if k else {})) for k in (old, new)]
                self.assertEqual(self.judge(*sides, code=code).get("k"), verdict)

    def test_checksums_of_other_inputs_decide_nothing(self):
        self.judge(verification({"k": 7}), verification({"k": 8}, seed=2), code=4)
        self.assertIn("--seed 1", self.cases["k"]["note"])

    def test_the_back_end_and_the_ranks_may_differ_where_the_problem_is_the_same(self):
        def on(backend, ranks):
            return verification({f"k/backend:{backend}/ranks:{ranks}/scaling:strong": 7,
                                 f"k/backend:{backend}/ranks:{ranks}/scaling:weak": ranks},
                                ranks=ranks)

        self.assertEqual(sorted(self.judge(on("host", 1), on("cuda", 4), code=1).values()),
                         ["missing", "new", "same"])

    def test_a_failure_in_a_folder_counts_without_a_baseline(self):
        self.save("old.json", result({"k": STEADY}))
        self.save("new/bench.json", result({"k": STEADY}))
        self.save("new/verify.json", verification({"u": 1, "v": "fail"}))
        self.assertEqual(self.verdicts("old.json", "new", code=1), {"k": "same", "v": "failed"})

    def test_real_runs_agree_on_any_ranks(self):
        words = ["verify", "grid.ghost_get", *settings(shape="9x8", type="f32", split="auto",
                                                       scaling="strong", transport="auto")]
        self.call(*words, "--out", "one.json")
        self.call(*words, "--out", "two.json", ranks=2)
        self.assertEqual(set(self.verdicts("one.json", "two.json", code=0).values()), {"same"})


if __name__ == "__main__":
    unittest.main()
