"""Trades .npy files with NumPy, and tensors with NumPy on the host or PyTorch and CuPy on a GPU."""
import ctypes
import importlib
import importlib.util
import itertools
import unittest

import numpy as np
from support import BACKEND, ProgramTest, interop

LIBRARY = interop()
LIBRARY.interop_lend.restype = ctypes.c_void_p
CAPSULE = b"dltensor"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p,
                                ctypes.c_void_p)(("PyCapsule_New", ctypes.pythonapi))
open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))

PEERS = [importlib.import_module(name)
         for name in (("torch", "cupy") if BACKEND == "cuda" else ("numpy",))
         if importlib.util.find_spec(name)]
TYPES = "f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split()


class Loan:
    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **_):
        return new_capsule(self.tensor, CAPSULE, None)

    def __dlpack_device__(self):
        return (2 if BACKEND == "cuda" else 1, 0)


def to_peer(peer, array):
    return peer.as_tensor(array, device="cuda") if peer.__name__ == "torch" else peer.array(array)


def to_numpy(array):
    return np.array(array.tolist())


class Interop(ProgramTest):
    def test_files_agree_with_numpy_in_every_form(self):
        forms = itertools.product((1, 2, 3), (0, 1), (0, 1), [(), (0, 3), (5,), (2, 3, 4)])
        for kind, (version, big, fortran, shape) in zip(itertools.cycle(TYPES), forms):
            values = (np.arange(int(np.prod(shape))) * 5 + 1).reshape(shape)
            given = np.array(values, "><"[big] + kind, order="FC"[fortran])
            with open(self.dir / "a.npy", "wb") as file:
                np.lib.format.write_array(file, given, (4 - version, 0))
            self.assertEqual(LIBRARY.interop_rewrite(
                bytes(self.dir / "a.npy"), bytes(self.dir / "b.npy"), version, big, fortran), 0)
            got = np.load(self.dir / "b.npy")
            self.assertEqual((self.dir / "b.npy").read_bytes()[6], version)
            self.assertEqual((got.dtype, got.shape), (np.dtype("<>"[big] + kind), shape))
            self.assertTrue(got.flags.f_contiguous if fortran else got.flags.c_contiguous)
            np.testing.assert_array_equal(got, values)

    @unittest.skipUnless(PEERS, "neither PyTorch nor CuPy is installed")
    def test_strided_tensors_are_imported_in_place(self):
        values = np.arange(60 * 70, dtype=np.int32).reshape(60, 70)
        expected = np.zeros((40, 100))
        expected[3:38, 10:69] = values[1:, ::2].T
        for peer in PEERS:
            src, dst = to_peer(peer, values), to_peer(peer, np.zeros((40, 100), np.float32))
            to_numpy(dst)  # waits for the peer's stream
            capsules = [dst[3:38, 10:69].__dlpack__(), src[1:, ::2].T.__dlpack__()]
            tensors = [ctypes.c_void_p(open_capsule(capsule, CAPSULE)) for capsule in capsules]
            self.assertEqual(LIBRARY.interop_copy(*tensors), 0)
            np.testing.assert_array_equal(to_numpy(dst), expected)

    @unittest.skipUnless(PEERS, "neither PyTorch nor CuPy is installed")
    def test_an_exported_view_lives_until_its_borrower_lets_go(self):
        values = np.arange(35, dtype=np.float64).reshape(5, 7)
        np.save(self.dir / "m.npy", values)
        for peer in PEERS:
            borrowed = peer.from_dlpack(Loan(LIBRARY.interop_lend(bytes(self.dir / "m.npy"))))
            np.testing.assert_array_equal(to_numpy(borrowed), values[1:, ::2].T)
            self.assertEqual(LIBRARY.interop_loans(), 1)
            del borrowed
            self.assertEqual(LIBRARY.interop_loans(), 0)


if __name__ == "__main__":
    unittest.main()
