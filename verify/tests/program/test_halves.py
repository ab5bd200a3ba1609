"""f16 and bf16 on the type axis, with NumPy as a second opinion."""
import unittest

import numpy as np
from support import ProgramTest, settings


class Halves(ProgramTest):
    def dumped(self, kernel, names, *words, **axes):
        self.call("run", kernel, *settings(**axes), *words, "--dump", "d")
        return [np.load(self.dir / "d" / f"{name}.npy") for name in names.split()]

    def test_a_conversion_to_f16_is_numpys(self):
        for source in "f32", "f64":
            src, dst = self.dumped("view.convert", "in.src out.dst", type=source, to_type="f16",
                                   shape=5000)
            with np.errstate(over="ignore"):
                self.assertEqual(dst.tobytes(), src.astype(np.float16).tobytes())

    def test_a_file_of_halves_gives_the_type(self):
        values = np.array([1, -0.5, 384, 2**-14], np.float32)
        upper_bits = (values.view(np.uint32) >> 16).astype(np.uint16)
        for stored in values.astype(np.float16), upper_bits.view("V2"):
            np.save(self.dir / "x.npy", stored)
            (dst,) = self.dumped("view.convert", "out.dst", "--load", "src=x.npy", to_type="f32")
            np.testing.assert_array_equal(dst, values)

    def test_a_triad_computes_in_f32_and_may_overflow_or_be_subnormal(self):
        a = np.array([60000, 2**-24, 1, -60000], np.float16)
        b = np.array([3000, 2**-23, 2**-11, 30000], np.float16)
        np.save(self.dir / "a.npy", a)
        np.save(self.dir / "b.npy", b)
        (c,) = self.dumped("stream.triad", "out.c", "--load", "a=a.npy", "--load", "b=b.npy")
        np.testing.assert_array_equal(c, [np.inf, 7 * 2**-24, 1 + 2**-9, 30000])

    def test_a_kernel_that_does_not_round_once_to_the_nearest_fails(self):
        for half in "f16", "bf16":
            for rounding, code in ("once", 0), ("twice", 1), ("down", 1):
                said = self.call("verify", "sly.square", *settings(type=half, rounding=rounding),
                                 program="fieldmark_sly_kernels", code=code).stdout
                self.assertEqual("before rounding" in said, code == 1)

    def test_the_self_test_catches_faults_in_halves(self):
        for half in "f16", "bf16":
            said = self.call("verify", "stream.triad", "grid.stencil", "grid.ghost_put", "grid.lbm",
                             "rows.spmv", "--self-test", "--small", *settings(type=half)).stdout
            self.assertRegex(said, r"grid.lbm .*wrong_value, wrong_half, .*nan, skipped_step")
            self.assertIn(" 0 failed", said)

    def test_the_default_self_test_plants_a_wrong_half_too(self):
        self.call("verify", "stream.triad", "--self-test", "--small", "--out", "v.json")
        names = {case["name"].split(":")[-1]: case["name"] for case in self.load("v.json")["cases"]}
        self.assertRegex(names["wrong_half"], "/type:b?f16/")
        self.assertRegex(names["wrong_value"], "/type:f(32|64)/")

    def test_lattice_boltzmann_moves_76_bytes_a_cell_and_step(self):
        self.call("bench", "grid.lbm", *settings(type="f16", shape="4x5x6", steps=3),
                  "--no-ceiling", "--repetitions", 1, "--repetition-ms", 1, "--out", "b.json")
        self.assertEqual(self.load("b.json")["benchmarks"][0]["useful_bytes"], 76 * 120 * 3)

    def test_a_case_that_cannot_take_halves_says_why(self):
        for kernel, axes, reason in [
            ("machine.flops", {}, "takes f32 or f64"),
            ("stream.dot", {"impl": "vendor"}, "takes only f32 and f64"),
            ("rows.spmv", {"impl": "vendor", "n": 9}, "takes only f32 and f64"),
            ("view.copy", {"impl": "vendor", "shape": "4x5", "order": 10}, "f32 or f64 matrices"),
            ("grid.heat", {"fuse": 2}, "does not fuse steps on halves"),
        ]:
            done = self.call("bench", kernel, *settings(backend="cuda", type="f16", **axes),
                             "--dry-run", "--assume-ranks", 1, code=2)
            self.assertIn(reason, done.stderr)


if __name__ == "__main__":
    unittest.main()
