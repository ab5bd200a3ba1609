"""NumPy as a second opinion on what the kernels compute, through run --load and --dump."""
import json
import unittest

import numpy as np
from support import ProgramTest, settings, slow


class Arrays(ProgramTest):
    def run_case(self, kernel, *words, **axes):
        self.call("run", kernel, *settings(**axes), *words, "--dump", "d")
        arrays = {path.stem: np.load(path) for path in (self.dir / "d").iterdir()}
        for path in (self.dir / "d").iterdir():
            path.unlink()
        return arrays

    def test_a_window_is_numpys(self):
        for into in ("packed", "window"):
            a = self.run_case("view.copy", type="i16", shape="9x8x7", offset="1x2x0",
                              extent="7x5x7", step="2x-1x-3", order="201", into=into)
            expected = a["in.src"][1:8, 2:7, 0:7][::2, ::-1, ::-3].transpose(2, 0, 1)
            np.testing.assert_array_equal(a["out.dst"], expected)

    def test_field_kernels_are_numpys(self):
        a = self.run_case("field.gather", record="u8+2x3i32", layout="aosoa8", n=50)
        self.assertEqual(sorted(a["in.index"]), list(range(50)))
        self.assertEqual(a["out.e1"].shape, (50, 2, 3))
        np.testing.assert_array_equal(a["out.e1"], a["in.e1"][a["in.index"]])
        a = self.run_case("field.integrate", n=50)
        self.assertTrue(((a["in.e0"] >= 1) & (a["in.e0"] < 2)).all())
        velocity = a["in.e2"] + a["in.e3"] / a["in.e0"] / 8
        np.testing.assert_allclose(a["out.e1"], a["in.e1"] + velocity / 8, atol=1e-6)

    def test_a_loaded_file_gives_the_shape_and_type_in_any_byte_and_axis_order(self):
        values = np.arange(24).reshape(2, 3, 4)
        for version, dtype, order in [(1, "<f4", "C"), (2, ">i8", "F"), (3, ">f8", "C")]:
            with open(self.dir / "x.npy", "wb") as file:
                np.lib.format.write_array(file, np.array(values, dtype, order=order), (version, 0))
            a = self.run_case("view.copy", "--load", "src=x.npy", order="210")
            np.testing.assert_array_equal(a["out.dst"], values.T)

    def test_a_file_without_dimensions_gives_the_shape_too(self):
        np.save(self.dir / "x.npy", np.float32(1.5))
        copied = self.run_case("view.copy", "--load", "src=x.npy")["out.dst"]
        self.assertEqual((copied.shape, copied.dtype, copied), ((), np.float32, 1.5))

    def test_a_type_may_be_spelt_as_numpy_reads_it(self):
        for spelling in "<d >f b B <h >H i =I l L >q Q float32".split():
            values = np.array([1, 2, 100], spelling)
            header = {"descr": spelling, "fortran_order": False, "shape": (3,)}
            with open(self.dir / "x.npy", "wb") as file:
                np.lib.format.write_array_header_1_0(file, header)
                file.write(values.tobytes())
            copied = self.run_case("view.copy", "--load", "src=x.npy")["out.dst"]
            self.assertEqual((copied.dtype.name, list(copied)), (values.dtype.name, [1, 2, 100]))

    def test_a_nan_in_a_matrix_gives_a_nan(self):
        self.save("a.mtx", "%%MatrixMarket matrix coordinate real general\n"
                           "3 3 3\n1 1 nan\n2 2 1\n3 3 inf\n")
        y = self.run_case("rows.spmv", matrix="a.mtx")["out.y"].ravel()
        self.assertTrue(np.isnan(y[0]) and np.isfinite(y[1]) and np.isinf(y[2]))

    @slow
    def test_every_kernel_dumps_its_inputs_and_loads_them_again(self):
        small = {"n": 37, "shape": "5x6x7", "grow": 3, "count": 2, "bytes": 4096, "piece": 64}
        structure = {"in.patches", "in.starts", "in.columns", "in.ghost_rows", "in.coords",
                     "in.shape"}
        for kernel in json.loads(self.call("list", "--json").stdout):
            if kernel["name"] in ("machine.link", "machine.peer", "machine.message",
                                  "machine.tensor"):
                continue  # they need a GPU or a second rank
            with self.subTest(kernel=kernel["name"]):
                axes = {a["name"]: small[a["name"]] for a in kernel["axes"] if a["name"] in small}
                first = self.run_case(kernel["name"], **axes)
                loads = []
                for name in {name for name in first if name.startswith("in.")} - structure:
                    np.save(self.dir / f"{name}.npy", first[name])
                    loads += ["--load", f"{name[3:]}={name}.npy"]
                again = self.run_case(kernel["name"], *loads, "--seed", 99, **axes)
                self.assertTrue(any(name.startswith("out.") for name in first))
                self.assertEqual({k: v.tobytes() for k, v in again.items()},
                                 {k: v.tobytes() for k, v in first.items()})

    def test_an_input_that_does_not_fit_is_refused(self):
        np.save(self.dir / "x.npy", np.zeros(4, np.int64))
        np.save(self.dir / "o.npy", np.array([{}], object))
        for words, message in [
            (["stream.copy", "--load", "a=x.npy", "--set", "n=5"], "i64 4, but this case's a is"),
            (["stream.copy", "--load", "b=x.npy"], "no input"),
            (["stream.copy", "--load", "a=o.npy"], "object array"),
            (["field.gather", "--load", "index=x.npy"], "each of 0 to 3 once"),
        ]:
            self.assertIn(message, self.call("run", *words, code=2).stderr)


if __name__ == "__main__":
    unittest.main()
