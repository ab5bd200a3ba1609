"""Nothing that is stored is lost to a mistake on the command line."""
import unittest

from support import ProgramTest, result, settings

SMALL = ["user.buggy", "--no-ceiling", "--repetitions", 1, "--repetition-ms", 1]


class Outputs(ProgramTest):
    def contents(self):
        return {str(path.relative_to(self.dir)): path.read_bytes()
                for path in self.dir.rglob("*") if path.is_file()}

    def test_an_output_that_is_an_input_or_another_output_is_refused(self):
        self.save("s.suite", "stream.copy n=4\n")
        self.save("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n")
        self.save("runs/0.json", result({"k": [1, 1]}))
        (self.dir / "link").symlink_to("s.suite")
        self.call("run", "stream.copy", *settings(n=4), "--dump", "d")
        before = self.contents()
        for words, message in [
            (["verify", "--suite", "s.suite", "--out", "./s.suite"], "is an input"),
            (["bench", "--suite", "s.suite", "--csv", "link"], "is an input"),
            (["verify", "rows.spmv", *settings(matrix="a.mtx"), "--junit", "a.mtx"], "is an input"),
            (["compare", "runs", "runs", "--markdown", "runs/0.json"], "is an input"),
            (["run", "stream.copy", "--load", "a=d/out.c.npy", "--dump", "d"], "is an input"),
            (["verify", "stream.copy", "--out", "new", "--junit", "d/../new"], "are one file"),
        ]:
            with self.subTest(words=words):
                self.assertIn(message, self.call(*words, code=2).stderr)
                self.assertEqual(self.contents(), before)

    def test_a_result_goes_through_a_link_and_keeps_the_mode(self):
        self.save("kept/v.json", "old")
        (self.dir / "kept/v.json").chmod(0o600)
        (self.dir / "v.json").symlink_to("kept/v.json")
        self.user("verify", "user.buggy", "--out", "v.json")
        self.assertTrue((self.dir / "v.json").is_symlink() and self.load("kept/v.json")["cases"])
        self.assertEqual((self.dir / "kept/v.json").stat().st_mode & 0o777, 0o600)
        self.assertEqual(set(self.contents()), {"v.json", "kept/v.json"})

    def test_old_runs_stay_until_the_new_ones_exist_and_then_all_go(self):
        for name in ("run-002.json", "run-007.json", "run-1000.json", "notes.json"):
            self.save(f"base/{name}", result({"old": [1]}))
        before = self.contents()
        for mistake, code in [(["user.bugy"], 2), ([*SMALL, "--set", "n=x"], 2),
                              ([*SMALL, "--launcher", "./no-such-launcher"], 2),
                              ([*SMALL, "--require-gpus", 1], 3)]:
            self.user("bench", *mistake, "--runs", 2, "--out", "base", code=code)
            self.assertEqual(self.contents(), before)
        self.user("bench", *SMALL, "--runs", 1, "--out", "base")
        self.assertEqual(set(self.contents()), {"base/run-001.json", "base/notes.json"})


class Launchers(ProgramTest):
    def test_tasks_that_mpi_has_not_joined_are_refused_with_the_remedy(self):
        srun = {"SLURM_PROCID": "0", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "4",
                "SLURM_STEP_NUM_TASKS": "4"}
        for env, remedy in [(srun, "srun --mpi=pmix"),
                            ({"PMI_RANK": "0", "PMI_SIZE": "2"}, "the mpirun of the MPI")]:
            done = self.user("verify", "user.buggy", "--out", "v.json", env=env, code=3)
            self.assertIn(remedy, done.stderr)
            self.assertEqual(list(self.dir.iterdir()), [])
        self.user("verify", "user.buggy", env=srun | {"FIELDMARK_ALONE": "1"})

    def test_a_batch_script_and_a_step_of_one_task_run(self):
        batch = {"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
        for env in (batch, batch | {"SLURM_STEP_ID": "3", "SLURM_STEP_NUM_TASKS": "1"}):
            self.user("verify", "user.buggy", env=env)


if __name__ == "__main__":
    unittest.main()
