"""machine.tensor, through the stand-in's cuBLAS."""
import unittest

import numpy as np
from pretend import StandinTest
from support import settings


def values_of(array, precision):
    if precision == "bf16":
        return (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    return array.astype(np.float64)


class Tensor(StandinTest):
    def verify(self, axes, **options):
        return self.pretend("verify", "machine.tensor", *settings(**axes), **options).stdout

    def arrays(self, precision, *words):
        self.pretend("run", "machine.tensor", *settings(precision=precision, n=150),
                     "--dump", "arrays", *words)
        return [np.load(self.dir / "arrays" / f"{name}.npy") for name in ("in.a", "in.b", "out.c")]

    def test_every_precision_is_exact_however_many_products_there_are(self):
        said = self.verify({"precision": "all", "n": "1,3,40", "products": "1,2,3,100"})
        self.assertIn("48 passed, 0 failed, 0 skipped", said)

    def test_it_is_the_product_of_dense_integer_matrices_that_differ_by_seed(self):
        for precision in "f16", "bf16", "tf32", "f64":
            with self.subTest(precision):
                a, b, c = self.arrays(precision)
                x, y = values_of(a, precision), values_of(b, precision)
                np.testing.assert_array_equal(c, x @ y.T)
                self.assertTrue(np.all(x == np.rint(x)) and np.all(x != 0))
                self.assertGreater(len(np.unique(x)), 400)
                self.assertGreater(np.mean(x != y), 0.99)
                other = values_of(self.arrays(precision, "--seed", 99)[0], precision)
                self.assertGreater(np.mean(x != other), 0.99)

    def test_one_wrong_element_of_one_product_is_caught(self):
        for products in 3, 4, 9:
            said = self.verify({"precision": "bf16", "n": 136, "products": products},
                               cublas="slips", code=1)
            self.assertRegex(said, r"out.c\[135, 135\].*; 1 of 18496 elements are wrong")

    def test_an_error_that_all_products_share_does_not_cancel(self):
        said = self.verify({"precision": "all", "n": 9, "products": "1,2,3,4"}, cublas="errs",
                           code=1)
        self.assertIn("0 passed, 16 failed", said)

    def test_it_is_skipped_without_cublas_or_with_tf32_switched_off(self):
        for reason, cluster in [("cuBLAS cannot be loaded", {"cublas": "missing"}),
                                ("NVIDIA_TF32_OVERRIDE", {"env": {"NVIDIA_TF32_OVERRIDE": "0"}})]:
            done = self.pretend("verify", "machine.tensor", "machine.launch",
                                *settings(precision="tf32", n=9, products=1), **cluster)
            self.assertIn(reason, done.stdout)
            self.assertIn("0 failed, 1 skipped", done.stdout)

    def test_a_timing_counts_the_flops_of_every_product(self):
        done = self.pretend("bench", "machine.tensor", *settings(n=100, products=3), "--no-ceiling",
                            "--repetitions", 1, "--repetition-ms", 1, "--out", "a.json")
        self.assertEqual(self.load("a.json")["benchmarks"][0]["flops"], 3 * 2 * 100**3)
        self.assertIn("FLOP/s]", done.stdout)


unittest.main()
