"""machine.collective on pretended clusters."""
import unittest

import numpy as np
from pretend import StandinTest
from support import settings

THREE = {"ranks": 3, "node": "0,0,1", "visible": "0,1,0"}
TWO = {"ranks": 2, "uses": "0,1"}


class Collectives(StandinTest):
    def verify(self, library, *words, op="all", types="u32", **options):
        axes = settings(backend="cuda", library=library, op=op, type=types, bytes="4,1004", calls=2)
        return self.pretend("verify", "machine.collective", *axes, *words, **options).stdout

    def test_they_verify_whether_or_not_mpi_takes_device_memory(self):
        for mpi in "aware", "unaware", "aware,unaware":
            with self.subTest(mpi):
                said = self.verify("all", mpi=mpi, **THREE)
                self.assertIn("20 passed, 0 failed, 0 skipped", said)

    def test_they_verify_on_other_types(self):
        said = self.verify("all", types="f32,f16,bf16,i64", **THREE)
        self.assertIn("80 passed, 0 failed, 0 skipped", said)

    def test_they_verify_alone(self):
        for ranks in 0, 1:
            self.assertIn("20 passed, 0 failed, 0 skipped", self.verify("all", ranks=ranks))

    def test_the_library_sums_every_type(self):
        done = self.pretend("collectives,half_operations", "cuda", program="fieldmark_tests",
                            mpi="aware", **THREE)
        self.assertNotIn("SKIPPED", done.stdout + done.stderr)

    def test_planted_faults_are_caught(self):
        said = self.verify("nccl", "--self-test", "--strict", op="all_reduce", **THREE)
        self.assertRegex(said, r"\d\d passed, 0 failed")

    def test_the_outputs_are_what_numpy_gives(self):
        def by_ranks(u):
            return u.reshape(3, 2, 3, -1)

        def total(u):
            return u.sum(axis=0, dtype=np.uint32)

        rows_of = {"all_reduce": lambda u: [total(u)] * 3,
                   "all_gather": lambda u: [np.hstack(u)] * 3,
                   "reduce_scatter": lambda u: total(by_ranks(u)).swapaxes(0, 1),
                   "broadcast": lambda u: [u[0]] * 3,
                   "all_to_all": lambda u: by_ranks(u).swapaxes(0, 2).reshape(u.shape)}
        for op, rows in rows_of.items():
            with self.subTest(op):
                self.pretend("run", "machine.collective", *settings(op=op, bytes=1004, calls=2),
                             "--dump", op, **THREE)
                given, found = (np.load(self.dir / op / f"{side}.u.npy") for side in ("in", "out"))
                np.testing.assert_array_equal(found, rows(given))

    def test_direct_is_refused_to_an_mpi_that_is_not_aware(self):
        said = self.verify("all", env={"FIELDMARK_TRANSPORT": "direct"}, **TWO)
        self.assertIn("needs a CUDA-aware MPI", said)
        self.assertIn("10 passed, 0 failed, 10 skipped", said)

    def test_an_nccl_that_does_not_work_is_skipped_and_never_waited_for(self):
        reasons = {"missing": "NCCL cannot be loaded", "stalls": "did not start within",
                   "mute": "did not connect the ranks within"}
        for nccl, reason in reasons.items():
            with self.subTest(nccl):
                env = {"FIELDMARK_NCCL_TIMEOUT": "2", "FIELDMARK_TRANSPORT": "nccl"}
                said = self.verify("all", nccl=f"works,{nccl}", env=env, **TWO)
                self.assertIn(reason, said)
                self.assertIn("10 passed, 0 failed, 10 skipped", said)

    def test_a_network_that_breaks_fails_the_case(self):
        said = self.verify("nccl", op="all_reduce", nccl="breaks", code=1, **TWO)
        self.assertIn("the network has failed", said)

    def test_the_bandwidths_are_those_of_nccl_tests(self):
        done = self.pretend("bench", "machine.collective", "--no-ceiling", "--out", "a.json",
                            *settings(op="all", bytes="8,100000", calls=2), "--repetitions", 1,
                            "--repetition-ms", 1, **THREE)
        cut = 3 * 33328  # the largest piece of whole vectors
        expected = [(8, 4 / 3), (100000, 4 / 3), (12, 2 / 3), (cut, 2 / 3), (12, 2 / 3),
                    (cut, 2 / 3), (8, 1), (100000, 1), (12, 2 / 3), (cut, 2 / 3)]
        for row, (size, factor) in zip(self.load("a.json")["benchmarks"], expected, strict=True):
            algorithm = size / (row["real_time"] / 2 * 1e-6)
            self.assertAlmostEqual(row["bytes_per_second"] / algorithm, 1)
            self.assertAlmostEqual(row["bus_bytes_per_second"] / algorithm, factor)
        self.assertEqual(done.stdout.count("[bus: "), 10)
        self.assertEqual(done.stdout.count(" each]"), 5)


unittest.main()
