"""The grid kernels against NumPy and theory, and sweeps across ranks."""
import unittest
from collections import defaultdict

import numpy as np
from support import ProgramTest, settings, slow


def six(u):
    return sum(np.roll(u, side, axis) for axis in range(3) for side in (-1, 1))


class Grids(ProgramTest):
    def array(self, name):
        return np.load(self.dir / "d" / f"{name}.npy")

    def test_heat_decays_a_fourier_mode_exactly(self):
        shape, waves, steps = (12, 10, 16), (1, 2, 3), 9
        angles = [2 * np.pi * wave / n for wave, n in zip(waves, shape)]
        mode = np.cos(sum(a * i for a, i in zip(angles, np.indices(shape))) + 0.3)
        np.save(self.dir / "mode.npy", mode)
        self.call("run", "grid.heat", "--load", "u=mode.npy", *settings(steps=steps, patches=2),
                  "--dump", "d", ranks=3)
        decay = (0.4 + 0.2 * sum(np.cos(angles))) ** steps
        np.testing.assert_allclose(self.array("out.u"), decay * mode, rtol=0, atol=1e-14)

    def test_gray_scott_follows_its_equations(self):
        self.call("run", "grid.gray_scott", "--dump", "d",
                  *settings(shape="6x7x8", type="f64", steps=3, layout="aos"))
        u, v = self.array("in.u"), self.array("in.v")
        self.assertTrue(0.25 <= u.min() < u.max() < 0.75 and 0.125 <= v.min() < v.max() < 0.375)
        h2 = (2.5 / 128) ** 2
        for _ in range(3):
            u, v = (u + 2e-5 * (six(u) - 6 * u) / h2 - u * v * v + 0.014 * (1 - u),
                    v + 1e-5 * (six(v) - 6 * v) / h2 + u * v * v - (0.014 + 0.053) * v)
        np.testing.assert_allclose([self.array("out.u"), self.array("out.v")], [u, v], rtol=1e-14)

    def test_a_stencil_is_a_correlation_with_zeros_outside(self):
        self.call("run", "grid.stencil", "--dump", "d",
                  *settings(shape="9x10x11", points=25, boundary="fixed", patches=3))
        weights, u = self.array("in.weights"), np.pad(self.array("in.u"), 4)
        self.assertEqual((weights.shape, len(set(weights.flat))), ((9, 9, 9), 25 + 1))
        windows = np.lib.stride_tricks.sliding_window_view(u, weights.shape)
        np.testing.assert_allclose(self.array("out.u"), np.tensordot(windows, weights, 3),
                                   rtol=0, atol=1e-14)

    @slow
    def test_every_decomposition_gives_one_checksum(self):
        (self.dir / "s.suite").write_text("grid.stencil points=27 layout=soa\n"
                                          "grid.heat steps=3\n"
                                          "grid.gray_scott steps=3 layout=soa,aos\n")
        self.call("verify", "--suite", "s.suite", "--out", "v.json",
                  *settings(shape="9x11x21", type="f32", boundary="periodic", scaling="strong",
                            ranks="1,2,3", split="all", transport="staged,ipc"), ranks=3)
        sums = defaultdict(list)
        for case in self.load("v.json")["cases"]:
            sums[case["name"].split("/")[0]].append(case["checksum"])
        self.assertEqual([len(set(found)) for found in sums.values()], [1, 1, 1])
        self.assertGreaterEqual(min(map(len, sums.values())), 3 * 4 * 2 * 2)

    def test_the_self_test_skips_no_step_where_all_cells_are_walls(self):
        out = self.call("verify", "grid.lbm", "--self-test",
                        *settings(shape="3x1x2", walls="channel", impl="tuned")).stdout
        self.assertIn("wrong_value", out)
        self.assertNotIn("skipped_step", out)

    def test_the_self_test_plants_stale_ghosts_and_skipped_steps(self):
        self.call("verify", "grid.*", "--self-test", "--out", "v.json",
                  *settings(shape="5x6x7", steps=3, boundary="periodic"))
        caught = {(case["name"].split("/")[0], case["name"].split(":")[-1]): case["reason"]
                  for case in self.load("v.json")["cases"]}
        self.assertIn("caught: out.u[", caught["grid.stencil", "stale_ghost"])
        self.assertIn("caught: a ghost of", caught["grid.ghost_get", "stale_ghost"])
        self.assertIn("against single steps", caught["grid.heat", "skipped_step"])

    def test_the_self_test_passes_over_a_case_without_ghosts(self):
        for boundary, is_planted in [("periodic,fixed", True), ("fixed", False)]:
            out = self.call("verify", "sparse.ghost_get", "--self-test",
                            *settings(boundary=boundary, shape="6x6x6", domain="box")).stdout
            self.assertEqual("stale_ghost" in out, is_planted)

    @slow
    def test_a_sweep_across_ranks_is_one_file_and_one_report(self):
        self.call("bench", "grid.heat", "--no-ceiling", "--repetitions", 1, "--out", "b.json",
                  *settings(shape="16x16x16", steps=2, ranks="1,2", split="slabs,boxes",
                            scaling="strong,weak", cache="warm"), ranks=2)
        rows = [r for r in self.load("b.json")["benchmarks"] if r["name"].startswith("grid")]
        self.assertEqual(len(rows), 8)
        for row in rows:
            two = "ranks:2" in row["name"]
            grown = 2 if two and "weak" in row["name"] else 1
            self.assertEqual(row["useful_bytes"], 2 * 8 * 16 ** 3 * grown)
            # A lone patch wraps around its period without an exchange, and so has no phases.
            self.assertEqual((row.get("pack_time", 0) > 0, row.get("transfer_time", 0) > 0),
                             (two, two))
        self.call("report", "b.json", "--out", "r")
        page = (self.dir / "r" / "index.html").read_text()
        for words in ("Strong scaling", "Weak scaling", "Decompositions and transports", "Wait"):
            self.assertIn(words, page)
        self.assertEqual(page.count("<svg"), 2 + 4)


if __name__ == "__main__":
    unittest.main()
