"""Every call is checked, timed or not. These run on both back ends."""
import unittest

from support import BACKEND, ProgramTest, require_backend, settings

# Verification makes calls 1 to 4, so with this many repetitions all up to 16 are sure to be made.
TIMED = ["--no-ceiling", "--repetitions", 12, "--repetition-ms", 1]


class Calls(ProgramTest):
    def sly(self, *words, code=0, **axes):
        return self.call(*words, *settings(backend=BACKEND, **axes), code=code, on_gpu=True,
                         program="fieldmark_sly_kernels")

    def failures(self, command, code=1, **axes):
        """The reason of each case, which is None for a pass. Only a pass may have a time."""
        self.sly(command, "sly.copy", *(TIMED if command == "bench" else []), "--out", "r.json",
                 code=code, **axes)
        stored = self.load("r.json")
        if command == "verify":
            return [c["reason"] if c["status"] == "fail" else None for c in stored["cases"]]
        rows = {row["run_name"]: row for row in stored["benchmarks"]}.values()
        self.assertFalse(any(row["real_time"] for row in rows if row.get("error_occurred")))
        return [row.get("error_message") for row in rows]

    def test_a_kernel_that_leans_on_the_call_before_fails(self):
        for command in ("verify", "bench"):
            converged, memo, dirty = self.failures(command, trick="converged,memo,dirty")
            self.assertIn("in a call on new inputs, over old outputs, out.y[", converged)
            self.assertIn("in a second call on the same inputs, out.y[0]", memo)
            self.assertIn("in a call over the outputs of the one before, out.y[1]", dirty)

    def test_a_slip_on_any_one_call_fails(self):
        calls = ",".join(map(str, range(1, 17)))
        for trick, message in [("wrong", "out.y[1]"), ("input", "in.x[1] on rank 0 was changed"),
                               ("guard", "guard band was written"), ("jitter", "out.y[1]")]:
            reasons = self.failures("bench", trick=trick, call=calls)
            are_caught = [message in (reason or "") for reason in reasons]
            self.assertEqual(are_caught, [True] * 16, reasons)
        self.assertIn("in timed call 6, ", self.failures("bench", trick="wrong", call=10)[0])

    def test_an_idle_timed_call_fails(self):
        for reason in self.failures("bench", trick="idle", call="5..16,7,9", cache="all"):
            self.assertRegex(reason or "", r"in timed call \d+, out.y\[0\]")

    def test_bits_that_differ_from_call_to_call_are_held_to_the_bound(self):
        self.assertEqual(self.failures("bench", code=0, trick="none,jitter"), [None, None])

    def test_a_late_failure_is_repeated_by_the_command_that_it_gives(self):
        out = self.sly("bench", "sly.copy", *TIMED, trick="wrong", call="1,2,9", code=1).stdout
        commands = [line.split()[4] for line in out.splitlines() if "to repeat it" in line]
        self.assertEqual(commands, ["run", "verify", "bench"])

    def test_a_warm_probe_of_the_caches_is_checked_on_its_one_set_of_inputs(self):
        right, *wrong = self.failures("bench", trick="none,wrong,idle,input", call=9, cache="warm")
        self.assertIsNone(right)
        self.assertEqual([reason[:16] for reason in wrong], ["in timed call 5,"] * 3)

    def test_a_cold_case_that_beats_the_hardware_fails(self):
        cold, warm = self.failures("bench", trick="boast", cache="cold,warm")
        self.assertIn("faster than the hardware can be", cold)
        self.assertIsNone(warm)

    def test_a_check_that_could_not_fail_is_an_error(self):
        tricks = "nan_bound,infinite_bound,nan_magnitude,lazy_reference,nan_bytes"
        reasons = self.failures("verify", trick=tricks)
        messages = ["bound", "bound", "magnitude nan", "wrote nothing", "nan useful bytes"]
        for reason, message in zip(reasons, messages, strict=True):
            self.assertIn(message, reason)

    def test_a_kernel_cannot_end_the_run_with_success(self):
        for trick in ("exit", "quick_exit"):
            for words, call in [(["run"], 1), (["verify"], 2), (["bench", *TIMED], 9)]:
                done = self.sly(*words, "sly.copy", trick=trick, call=call, code=1)
                self.assertIn(f"call:{call} ended the process with exit", done.stderr)

    def test_a_nan_or_an_infinity_is_right_only_where_the_reference_has_it(self):
        right, dropped, made = self.failures("bench", trick="odd_inputs,drop_nan,make_nan")
        self.assertIsNone(right)
        self.assertRegex(dropped, r"out.y\[1\].*expected nan")
        self.assertRegex(made, r"out.y\[1\].*actual nan")

    def test_the_self_test_plants_real_faults_where_a_nan_is_right(self):
        self.assertIn(" 0 failed", self.sly("verify", "sly.copy", "--self-test",
                                            trick="odd_inputs", n=9).stdout)

    def test_zero_rows_and_columns_mean_one_in_every_layout(self):
        self.assertIn("4 passed, 0 failed", self.sly("verify", "sly.fill").stdout)


if __name__ == "__main__":
    require_backend()
    unittest.main()
