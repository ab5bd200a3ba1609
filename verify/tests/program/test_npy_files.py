"""Trades .npy files with NumPy, and those of bf16 with ml_dtypes."""
import ctypes as C
import importlib.util
import itertools
import unittest

import numpy as np
from binding import check, fm, new_context, npy_options
from support import ProgramTest

CTX = new_context()
TYPES = "f2 f4 f8 c8 c16 i1 i2 i4 i8 u1 u2 u4 u8".split()


class Files(ProgramTest):
    def rewrite(self, **options):
        """Loads a.npy, writes it as b.npy, and gives what NumPy reads there."""
        buffer = C.c_void_p()
        check(fm.fm_npy_load(CTX, bytes(self.dir / "a.npy"), None, C.byref(buffer)))
        check(fm.fm_npy_write(CTX, bytes(self.dir / "b.npy"), fm.fm_buffer_view(buffer),
                              npy_options(**options)))
        fm.fm_buffer_destroy(buffer)
        return np.load(self.dir / "b.npy")

    def test_files_agree_with_numpy_in_every_form(self):
        shapes = [(), (0, 3), (5,), (2, 3, 4)]
        forms = itertools.product(TYPES, (0, 1), (0, 1), shapes)
        for version, (kind, big, fortran, shape) in zip(itertools.cycle((1, 2, 3)), forms):
            is_complex = kind[0] == "c"
            values = (np.arange(int(np.prod(shape))) * 5 + 1).reshape(shape)
            values = values * (1 - 2j) if is_complex else values
            given = np.array(values, "><"[big] + kind, order="FC"[fortran])
            with open(self.dir / "a.npy", "wb") as file:
                np.lib.format.write_array(file, given, (4 - version, 0))
            got = self.rewrite(version=version, big_endian=big, fortran_order=fortran,
                               as_complex=is_complex)
            self.assertEqual((self.dir / "b.npy").read_bytes()[6], version)
            self.assertEqual((got.dtype, got.shape), (np.dtype("<>"[big] + kind), shape))
            self.assertTrue(got.flags.f_contiguous if fortran else got.flags.c_contiguous)
            np.testing.assert_array_equal(got, values)
            if is_complex:
                np.testing.assert_array_equal(self.rewrite(),
                                              np.stack([values.real, values.imag], axis=-1))

    @unittest.skipUnless(importlib.util.find_spec("ml_dtypes"), "ml_dtypes is not installed")
    def test_bf16_is_stored_as_ml_dtypes_stores_it(self):
        values = np.linspace(-3, 1e30, 12).astype(importlib.import_module("ml_dtypes").bfloat16)
        for given in values.view("V2"), values:
            np.save(self.dir / "a.npy", given)
            self.assertEqual(self.rewrite().tobytes(), values.tobytes())
        self.assertEqual((self.dir / "b.npy").read_bytes(), (self.dir / "a.npy").read_bytes())


if __name__ == "__main__":
    unittest.main()
