"""A run beside a GPU that it cannot use says so, and is no all-clear."""
import os
import unittest

from support import ProgramTest, result, settings

REASON = "this build has no CUDA back end, since <CUDA> 11.8 is too old"


class UnusedGpu(ProgramTest):
    def beside_gpu(self, *words, visible="99", **options):
        """nvidia-smi lists a GPU, and CUDA sees none."""
        self.save("bin/nvidia-smi", "#!/bin/sh\necho 'GPU 0: Tesla V100'\n")
        (self.dir / "bin/nvidia-smi").chmod(0o755)
        env = {"PATH": f"{self.dir}/bin:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": visible}
        return self.call(*words, env=env, **options)

    def verdict(self, *paths):
        self.call("report", *paths, "--out", "r", env={"PATH": str(self.dir)})
        return (self.dir / "r/index.html").read_text().split("</style>")[1].split("<nav")[0]

    def test_the_output_the_file_and_the_report_say_so_and_why(self):
        done = self.beside_gpu("verify", "field.fill", *settings(n=9), "--out", "v.json")
        reason = self.load("v.json")["context"]["unused_gpu"]
        self.assertRegex(reason, r"no CUDA back end, since \w+|CUDA does not see it")
        self.assertIn(f"a GPU is present and was NOT used: {reason}", done.stderr)
        self.assertIn(f"cannot use a GPU: {reason}", self.beside_gpu("info").stdout)
        verdict = self.verdict("v.json")
        self.assertIn('class="verdict open"', verdict)
        self.assertIn("A GPU was present and not used", verdict)

    def test_a_gpu_that_the_user_hides_does_not_count(self):
        done = self.beside_gpu("verify", "field.fill", *settings(n=9), "--out", "v.json",
                               visible="")
        self.assertNotIn("NOT used", done.stderr)
        self.assertIn('class="verdict clear"', self.verdict("v.json"))

    def test_a_verdict_on_the_hardware_is_undecided(self):
        done = self.beside_gpu("bench", "machine.latency", *settings(bytes="4Ki"), "--no-ceiling",
                               "--repetitions", 2, "--tolerance", 50, code=4)
        self.assertIn("A GPU was present and not used on", done.stdout)

    def test_in_a_history_only_the_latest_run_leaves_it_open(self):
        for unused_on, words in (2, "Earlier runs did not use"), (4, "present and not used"):
            for day in 2, 3, 4:
                context = {"unused_gpu": REASON} if day == unused_on else {}
                self.save(f"d/{day}.json", result({"k": [10]}, host_name="a", commit=f"c{day}",
                                                  date=f"2026-03-0{day}T12:00:00+00:00", **context))
            verdict = self.verdict("d")
            self.assertIn(words, verdict)
            self.assertEqual("present and not used" in verdict, unused_on == 4)
            self.assertIn("since &#60;CUDA&#62; 11.8 is too old", verdict)


if __name__ == "__main__":
    unittest.main()
