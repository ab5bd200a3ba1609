"""--shard cuts a selection into even parts that cover it."""
import unittest

from support import ProgramTest, settings

QUICK = ["--no-ceiling", "--repetitions", 1, "--repetition-ms", 0.1, *settings(cache="warm")]


def names(stored):
    return [row["name"] for row in stored.get("cases", stored.get("benchmarks"))]


class Shards(ProgramTest):
    def listed(self, *words):
        return self.call(*words, "--dry-run").stdout.splitlines()

    def test_the_parts_are_disjoint_even_and_cover_the_selection(self):
        whole = self.listed("verify", "stream.*")
        for count in (1, 2, 3, 7):
            parts = [self.listed("verify", "stream.*", "--shard", f"{k + 1}/{count}")
                     for k in range(count)]
            self.assertEqual(sorted(sum(parts, [])), sorted(whole))
            self.assertLessEqual(max(map(len, parts)) - min(map(len, parts)), 1)

    def test_no_shard_gets_all_the_large_cases_and_the_order_is_no_matter(self):
        for shard in ("1/2", "2/2"):
            words = ["bench", "stream.*", "--shard", shard, *settings(type="f32,f64")]
            part = self.listed(*words, *settings(n="1Ki,1Gi"))
            self.assertEqual(sum("n:1073741824" in name for name in part), len(part) / 2)
            self.assertEqual(sorted(self.listed(*words, *settings(n="1Gi,1Ki"))), sorted(part))

    def test_the_files_share_a_digest_and_name_what_yields_no_case_once(self):
        words = ["verify", "user.buggy", *settings(n=9), *settings(n="1,2,3")]
        self.user(*words, "--out", "whole.json")
        for k in (1, 2):
            self.user(*words, "--shard", f"{k}/2", "--out", f"{k}.json")
        self.user(*words, *settings(n="1,2"), "--out", "other.json")
        whole, first, second, other = (self.load(f"{stem}.json")
                                       for stem in ("whole", 1, 2, "other"))
        self.assertEqual([case["status"] for case in whole["cases"]], ["pass"] * 3 + ["skip"])
        self.assertEqual(sorted(names(first) + names(second)), sorted(names(whole)))
        self.assertEqual([stored["context"].get("shard") for stored in (whole, first, second)],
                         [None, "1/2", "2/2"])
        digests = [stored["context"]["selection"] for stored in (whole, first, second, other)]
        self.assertRegex(digests[0], "^[0-9a-f]{16}$")
        self.assertEqual([digest == digests[0] for digest in digests], [True, True, True, False])

    def test_an_empty_shard_says_so_and_leaves_a_file(self):
        for words in (["verify"], ["bench"]):
            words += ["user.buggy", *settings(n=3), "--shard", "2/2", "--out", f"{words[0]}.json"]
            self.assertIn("Shard 2/2 is empty", self.user(*words).stdout)
            self.user(*words, "--resume")
            self.assertEqual(names(self.load(words[-1])), [])
        self.user("bench", "user.buggy", "--shard", "2/2", "--runs", 2, "--out", "runs")
        self.assertEqual(self.load("runs/run-002.json")["context"]["shard"], "2/2")

    def test_again_keeps_the_shards_of_the_first_run(self):
        words = ["bench", "user.buggy", *settings(n="4,5,6", bug="none,short"), *QUICK]
        self.user(*words, "--out", "whole.json", code=1)
        timed = []
        for shard in ("1/2", "2/2"):
            self.user(*words, "--shard", shard, "--out", "own.json", code=1)
            self.user(*words, "--shard", shard, "--again", "own.json", "--out", "a.json")
            self.user(*words, "--shard", shard, "--again", "whole.json", "--out", "b.json")
            self.assertEqual(names(self.load("a.json")), names(self.load("b.json")))
            timed += names(self.load("a.json"))
        passed = [name for name in names(self.load("whole.json")) if "bug:" not in name]
        self.assertEqual(sorted(timed), sorted(passed))

    def test_a_self_tests_shards_plant_the_faults_of_the_whole(self):
        words = ["verify", "stream.copy", "stream.triad", "--small", "--self-test"]
        self.call(*words, "--out", "whole.json")
        planted = []
        for shard in ("1/2", "2/2"):
            self.call(*words, "--shard", shard, "--out", "part.json")
            self.assertTrue(names(self.load("part.json")))
            planted += names(self.load("part.json"))
        self.assertEqual(sorted(planted), sorted(names(self.load("whole.json"))))

    def test_a_limit_may_be_for_a_case_of_another_shard(self):
        self.save("limits", "user.buggy n=4 min=1000TB/s\n")
        words = ["bench", "user.buggy", *settings(n="4,5"), *QUICK, "--expect", "limits"]
        self.user(*words, "--shard", "1/2", code=1)
        self.user(*words, "--shard", "2/2")

    def test_a_malformed_shard_is_refused(self):
        for text in ("0/2", "3/2", "1", "1/", "/2", "1/0", "-1/2", "1/2/3", "1.5/2", "a/b",
                     "1/4294967298"):
            for words in (["verify"], ["bench", "--runs", 2, "--out", "runs"]):
                self.assertIn("from 1 to N", self.user(*words, "--shard", text, code=2).stderr)
        self.assertEqual(list(self.dir.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
