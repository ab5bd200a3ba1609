"""scripts/scaling.sbatch, with an srun that hands its tasks to mpirun."""
import os
import subprocess
import unittest
from pathlib import Path

from support import BIN, CROWDED, ProgramTest, slow

SCRIPT = Path(__file__).parents[3] / "scripts" / "scaling.sbatch"

# It logs each step. BREAK names a command whose step then ends with a finding, or dies.
SRUN = """#!/usr/bin/env bash
while [[ $1 == --* ]]; do shift; done
echo "${*:2}" >>steps.log
[[ ${BREAK:-} != "$2 dies" ]] || exit 137
mpirun --bind-to none -np "$SLURM_NTASKS" "$@" || exit
[[ ${BREAK:-} != "$2 finds" ]]
"""
SMALL = ["grid.heat", "--set", "shape=8x8x8", "--set", "steps=1", "--set", "cache=warm",
         "--set", "split=auto,slabs", "--repetitions", "2", "--repetition-ms", "1", "--no-ceiling"]


@slow
class Job(ProgramTest):
    def submit(self, *words, code, **variables):
        self.save("bin/srun", SRUN)
        (self.dir / "bin" / "srun").chmod(0o755)
        env = os.environ | CROWDED | {
            "PATH": f"{self.dir / 'bin'}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "",
            "SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "FIELDMARK": str(BIN / "fieldmark"),
            "FIELDMARK_GPUS": "0", "FIELDMARK_VERIFY": "grid.launch"} | variables
        done = subprocess.run([SCRIPT, *SMALL, *words], cwd=self.dir, env=env, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=600)
        self.assertEqual(done.returncode, code, done.stdout[-3000:])
        return done.stdout

    def page(self):
        return (self.dir / "fieldmark-7" / "report" / "index.html").read_text()

    def test_it_sweeps_the_transports_that_work_and_names_the_others(self):
        out = self.submit(code=0)
        self.assertRegex(out, r"Left out: the transport \w+, .*: \w")
        table = (self.dir / "fieldmark-7" / "best.txt").read_text()
        self.assertRegex(table, r"ranks +split +transport +overlap.*\n +1 .*baseline.*\n +2 .*%")
        self.assertIn(table, out)
        self.assertIn("Left out: the transport", table)
        self.assertIn("The best decomposition", self.page())
        names = " ".join(row["name"] for row in self.load("fieldmark-7/bench.json")["benchmarks"])
        for value in ("transport:staged", "transport:ipc", "overlap:off", "split:slabs"):
            self.assertIn(value, names)

    def test_a_skipped_case_fails_it(self):
        out = self.submit("--set", "shape=8x8x8,200000x200000x20000", code=1,
                          FIELDMARK_TRANSPORTS="staged")
        self.assertIn("The sweep failed", out)
        self.assertIn("<li>Skipped", self.page())

    def test_a_transport_that_was_asked_for_must_work(self):
        self.assertRegex(self.submit(code=1, FIELDMARK_TRANSPORTS="staged,nccl"),
                         "Skipped .*transport=nccl: ")

    def test_a_finding_still_gets_its_sweep_and_its_report(self):
        self.submit(code=1, BREAK="verify finds", FIELDMARK_TRANSPORTS="staged")
        self.assertIn("The best decomposition", self.page())

    def test_a_sweep_that_dies_leaves_the_report_of_the_verification(self):
        self.save("fieldmark-7/bench.json", "from before the job was requeued")
        self.submit(code=137, BREAK="bench dies", FIELDMARK_TRANSPORTS="staged")
        self.assertIn("verify.json", self.page())

    def test_too_few_gpus_end_it_before_the_sweep(self):
        self.assertIn("cannot use a GPU", self.submit(code=3, FIELDMARK_GPUS=""))
        self.assertNotIn("bench", (self.dir / "steps.log").read_text())


if __name__ == "__main__":
    unittest.main()
