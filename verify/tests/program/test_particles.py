"""The particle kernels against NumPy, their inputs against their definitions, and their checks."""
import re
import unittest

import numpy as np
from support import ProgramTest, settings, slow

SHAPE = np.array([12, 10, 16])
ENTRIES = "position", "velocity", "charge"


def corners(position):
    """For each of the 8 cells around every particle: its indices, and its weight."""
    cell = np.floor(position).astype(int)
    fraction = position.astype(float) - cell
    for offset in np.ndindex(2, 2, 2):
        yield tuple(((cell + offset) % SHAPE).T), np.where(offset, fraction, 1 - fraction).prod(1)


def cell_numbers(position):
    return np.ravel_multi_index(np.floor(position).astype(int).T, SHAPE)


class Particles(ProgramTest):
    def dump(self, kernel, *words, ranks=0, n=30720, **axes):
        return self.call("run", f"particles.{kernel}", "--dump", "d", *words,
                         *settings(n=n, shape="x".join(map(str, SHAPE)), **axes), ranks=ranks)

    def array(self, name):
        return np.load(self.dir / "d" / f"{name}.npy").squeeze()

    def records(self, side):
        return np.column_stack([self.array(f"{side}.{entry}") for entry in ENTRIES])

    def assert_same_records(self, a, b):
        a, b = (records.view("u4") for records in (a, b))
        np.testing.assert_array_equal(a[np.lexsort(a.T)], b[np.lexsort(b.T)])

    def test_sorted_particles_fill_their_cells_as_random_ones_do(self):
        for order in "random", "sorted":
            self.dump("interpolate", order=order)
            position = self.array("in.position")
            cells = cell_numbers(position)
            counts = np.bincount(cells, minlength=SHAPE.prod())
            self.assertAlmostEqual(counts.var(), 16, delta=2)
            self.assertAlmostEqual((position % 1).var(), 1 / 12, delta=0.002)
            self.assertAlmostEqual(np.mean(np.diff(cells) < 0), 0.5 * (order == "random"),
                                   delta=0.02 * (order == "random"))

    def test_drifted_particles_are_within_a_tenth_of_their_sorted_cells(self):
        self.dump("interpolate", order="sorted")
        centre = np.floor(self.array("in.position")) + 0.5
        self.dump("interpolate", order="drifted")
        away = abs((self.array("in.position") - centre + SHAPE / 2) % SHAPE - SHAPE / 2)
        self.assertLessEqual(away.max(), 0.6001)
        np.testing.assert_allclose(np.mean(away > 0.5, axis=0), 0.05, atol=0.005)

    def test_clusters_have_a_thousand_particles_each(self):
        self.dump("interpolate", n=30000, distribution="clustered")
        counts = np.unique(cell_numbers(self.array("in.position")), return_counts=True)[1]
        self.assertEqual(list(counts), [1000] * 30)

    def test_a_deposit_is_numpys(self):
        self.dump("deposit", order="random", patches=2, layout="aosoa", ranks=3)
        rho = np.zeros(SHAPE)
        for cells, weight in corners(self.array("in.position")):
            np.add.at(rho, cells, weight * self.array("in.charge"))
        np.testing.assert_allclose(self.array("out.rho"), rho, rtol=2e-5)

    def test_an_interpolation_of_loaded_arrays_is_numpys(self):
        random = np.random.default_rng(3)
        position = (random.random((500, 3)) * SHAPE * 0.999).astype("f4")
        electric = random.normal(size=(*SHAPE, 3)).astype("f4")
        np.save(self.dir / "x.npy", position)
        np.save(self.dir / "e.npy", electric)
        self.call("run", "particles.interpolate", "--load", "position=x.npy",
                  "--load", "electric=e.npy", "--dump", "d")
        velocity = sum(weight[:, None] * electric[cells] for cells, weight in corners(position))
        np.testing.assert_allclose(self.array("out.velocity"), velocity, atol=3e-6)

    def test_a_sort_keeps_the_records_and_orders_the_cells(self):
        for impl in "tuned", "plain":
            self.dump("sort", impl=impl, order="random", split="slabs", layout="aos", ranks=2)
            self.assert_same_records(self.records("out"), self.records("in"))
            self.assertTrue(np.all(np.diff(cell_numbers(self.array("out.position"))) >= 0))

    def test_a_migration_wraps_the_leavers_and_sends_them_to_their_owners(self):
        self.dump("migrate", n=30000, leavers=5, split="slabs", ranks=3)
        records = self.records("in")
        position, slab = records[:, :3], np.arange(30000) // 10000
        is_outside = np.any((position < 0) | (position >= SHAPE), axis=1)
        self.assertEqual(np.sum(is_outside | (position[:, 0] // 4 != slab)), 1500)
        self.assertGreater(np.max(abs(position[:, 0] // 4 - slab)), 2)
        position %= SHAPE
        self.assert_same_records(self.records("out"), records)
        self.assertTrue(np.all(np.diff(self.array("out.position")[:, 0] // 4) >= 0))

    @slow
    def test_each_planted_fault_is_caught_and_named(self):
        self.call("verify", "particles.*", "--self-test", "--out", "v.json",
                  *settings(impl="tuned", n=4099, shape="13x10x37", split="auto", patches=2,
                            layout="soa", order="random", distribution="uniform", scaling="strong",
                            transport="auto", weights="linear", leavers=30), ranks=2)
        reasons = {re.sub(r"^particles.|/.*fault", "", case["name"]): case["reason"]
                   for case in self.load("v.json")["cases"]}
        for fault, words in [("sort:lost_particle", "is lost or changed; the ranks have 4098 of"),
                             ("sort:doubled_particle", "is lost|is doubled"),
                             ("sort:misplaced_particle", "in an earlier cell"),
                             ("sort:half_moved_particle", "or changed|record of no particle"),
                             ("sort:wrong_cell_list", "lists on rank 1 hold 205[12] elements"),
                             ("sort:timed_wrong_cell_list", "in timed call 6"),
                             ("migrate:lost_particle", "is lost"),
                             ("migrate:misplaced_particle", "in none of that rank's patches"),
                             ("migrate:timed_half_moved_particle", "in timed call 6"),
                             ("deposit:lost_particle", r"out\.rho\["),
                             ("deposit:doubled_particle", r"out\.rho\["),
                             ("deposit:misplaced_particle", r"out\.rho\["),
                             ("interpolate:misplaced_particle", r"out\.velocity\[")]:
            self.assertRegex(reasons[fault], f"^caught: .*({words})")

    def test_a_loaded_position_that_is_not_a_number_fails_the_case(self):
        np.save(self.dir / "x.npy", np.array([[1, 2, 3], [1, np.nan, 3]], "f4"))
        for kernel in "sort", "migrate", "deposit", "interpolate":
            self.call("run", f"particles.{kernel}", "--load", "position=x.npy",
                      *settings(shape="4x4x4"), code=1)


if __name__ == "__main__":
    unittest.main()
