"""The sparse kernels against NumPy, and across decompositions."""
import unittest
from collections import defaultdict

import numpy as np
from support import ProgramTest, settings, slow


class Sparse(ProgramTest):
    def array(self, name):
        return np.load(self.dir / "d" / f"{name}.npy")

    def test_a_step_on_a_mask_from_a_file_is_numpys(self):
        mask = np.random.default_rng(2).random((19, 26, 33)) < 0.6
        np.save(self.dir / "scan.npy", np.asfortranarray(mask))
        self.call("run", "sparse.stencil", *settings(domain="scan.npy", type="f64", patches=2),
                  "--dump", "d", ranks=3)
        np.testing.assert_array_equal(self.array("in.coords"), np.argwhere(mask))
        u = np.zeros(mask.shape)
        u[mask] = self.array("in.u")
        wide = np.pad(u, 1)
        around = sum(np.roll(wide, side, axis) for axis in range(3) for side in (-1, 1))
        np.testing.assert_allclose(self.array("out.u"),
                                   (0.4 * u + 0.1 * around[1:-1, 1:-1, 1:-1])[mask], atol=1e-14)

    def test_the_domains_follow_their_definitions(self):
        shape = "40x31x50"
        self.call("run", "sparse.insert", *settings(shape=shape, domain="shell", inner=9, outer=17),
                  "--dump", "d")
        z, y, x = np.ogrid[-20:20, -15:16, -25:25]
        square = z * z + y * y + x * x
        np.testing.assert_array_equal(self.array("out.coords"),
                                      np.argwhere((square >= 81) & (square < 289)))
        self.call("run", "sparse.insert", *settings(shape=shape, domain="porous", fill=20),
                  "--dump", "d")
        self.assertEqual(len(self.array("out.coords")), 40 * 31 * 50 // 5)

    @slow
    def test_every_decomposition_gives_one_checksum(self):
        self.call("verify", "sparse.stencil", "sparse.gray_scott", "--out", "v.json",
                  *settings(shape="27x18x37", type="f32", domain="porous", boundary="periodic",
                            steps=3, ranks="1,2,3", patches="1,5", block="2,8",
                            scaling="strong"), ranks=3)
        sums = defaultdict(list)
        for case in self.load("v.json")["cases"]:
            sums[case["name"].split("/")[0]].append(case["checksum"])
        self.assertEqual([(len(s) >= 12, len(set(s))) for s in sums.values()], [(True, 1)] * 2)

    @slow
    def test_the_report_plots_sparse_against_dense_by_fill(self):
        (self.dir / "s.suite").write_text(
            "sparse.stencil shape=48x48x48 domain=porous fill=10,50,100\n"
            "grid.stencil shape=48x48x48 type=f32\n")
        self.call("bench", "--suite", "s.suite", "--repetitions", "1", "--out", "b.json",
                  has_little_memory=True)
        self.call("report", "b.json", "--out", "r")
        page = (self.dir / "r" / "index.html").read_text()
        self.assertIn("fill", page)
        self.assertIn("dense", next((self.dir / "r" / "plots").glob("fill*.svg")).read_text())


if __name__ == "__main__":
    unittest.main()
