"""Real bugs are found, on one rank and on several."""
import shlex
import unittest
from xml.etree import ElementTree

from support import ProgramTest, settings


class Checks(ProgramTest):
    def test_each_bug_is_named(self):
        for bug, message in [("short", "out.y[999] on rank 0: expected"),
                             ("past", "guard band was written, at byte 4000"),
                             ("before", "guard band was written, at byte -4"),
                             ("input", "in.x[3] on rank 0 was changed")]:
            with self.subTest(bug=bug):
                self.assertIn(message, self.user("run", "user.buggy", *settings(bug=bug),
                                                 code=1).stdout)

    def test_steps_that_go_wrong_only_later_are_found(self):
        self.user("run", "steps.triple")
        for bug, message in [("stale", "in single step 5"), ("later", "against single steps")]:
            self.assertIn(message, self.user("run", "steps.triple", *settings(bug=bug),
                                             code=1).stdout)

    def test_a_write_beside_an_empty_output_is_found(self):
        out = self.user("run", "user.spread", *settings(n=0, bug="stray"), code=1).stdout
        self.assertIn("byte 0 of the buffer of y was written", out)

    def test_a_failure_is_stored_and_gives_the_command_that_repeats_it(self):
        out = self.user("verify", "user.buggy", *settings(bug="none,short", n=9), "--seed", 5,
                        "--out", "v.json", "--junit", "v.xml", code=1).stdout
        good, bad = self.load("v.json")["cases"]
        self.assertEqual((good["status"], bad["status"]), ("pass", "fail"))
        self.assertRegex(good["checksum"], "^[0-9a-f]{16}$")
        failure = ElementTree.parse(self.dir / "v.xml").find(".//failure")
        self.assertEqual(failure.get("message"), bad["reason"])
        command = shlex.split(out.split("to repeat it: ")[1].splitlines()[0])
        self.assertIn(bad["reason"], self.user(*command[1:], code=1).stdout)

    def test_a_kernel_without_a_reference_is_refused(self):
        done = self.user("verify", code=2, env={"FORGET_REFERENCE": "1"})
        self.assertIn("user.buggy has no reference", done.stderr)

    def test_a_run_of_skips_is_no_success_and_strict_makes_one_a_finding(self):
        self.user("verify", "user.buggy", *settings(bug="unsupported"), code=3)
        self.user("verify", "user.buggy", *settings(bug="unsupported,none"))
        self.user("verify", "user.buggy", *settings(bug="unsupported,none"), "--strict", code=1)

    def test_a_case_too_large_for_memory_is_skipped(self):
        out = self.call("verify", "stream.copy", *settings(n="4,2^44", type="f64")).stdout
        self.assertRegex(out, r"needs about \d+ bytes of host memory, and \d+ are free")

    def test_a_hung_case_is_ended_and_named(self):
        done = self.user("run", "user.buggy", *settings(bug="hang"), "--timeout", 1, code=1)
        self.assertIn("bug:hang did not finish", done.stderr)

    def test_the_checksum_follows_the_values_and_not_the_layout(self):
        for seed in (1, 2):
            self.call("verify", "field.copy", "--seed", seed, "--out", f"{seed}.json",
                      *settings(record="particle", n=77))
        first, second = ({c["checksum"] for c in self.load(f"{s}.json")["cases"]} for s in (1, 2))
        self.assertEqual((len(first), len(second), len(first | second)), (1, 1, 2))


class Ranks(ProgramTest):
    def test_every_rank_count_gives_one_checksum(self):
        self.user("verify", "user.*", *settings(ranks="1,2,3", n="2,1001"), "--out", "v.json",
                  ranks=3)
        cases = self.load("v.json")["cases"]
        self.assertEqual((len(cases), len({case["checksum"] for case in cases})), (12, 2))

    def test_a_failure_on_one_rank_ends_them_all_with_its_message(self):
        for bug, message in [("wrong", "out.y[666] on rank 2"), ("gap", "hold 999 elements"),
                             ("error", "rank 2: the last rank broke")]:
            with self.subTest(bug=bug):
                out = self.user("run", "user.spread", *settings(bug=bug), ranks=3, code=1).stdout
                self.assertIn(message, out)

    def test_wrong_elements_are_counted_out_of_those_that_were_compared(self):
        for ranks, among in [(1, "1000 elements"), (2, "500 elements in that part of the array")]:
            done = self.user("run", "user.spread", *settings(bug="wrong"), ranks=ranks, code=1)
            self.assertRegex(done.stdout, rf"; \d+ of {among} are wrong")

    def test_a_rank_that_fails_while_the_others_wait_for_it_ends_the_job(self):
        done = self.user("run", "user.spread", *settings(bug="desert"), ranks=3, code=1)
        self.assertIn("bug:desert: rank 2: the last rank broke", done.stderr)

    def test_planted_faults_are_caught_on_several_ranks(self):
        out = self.user("verify", "user.*", "--self-test", ranks=2).stdout
        self.assertIn("24 passed, 0 failed", out)

    def test_a_dump_is_the_same_on_any_number_of_ranks(self):
        self.user("run", "user.spread", "--dump", "one")
        self.user("run", "user.spread", "--dump", "three", ranks=3)
        for name in ("in.x.npy", "out.y.npy"):
            self.assertEqual((self.dir / "one" / name).read_bytes(),
                             (self.dir / "three" / name).read_bytes())


if __name__ == "__main__":
    unittest.main()
