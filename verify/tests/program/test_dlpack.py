"""Trades tensors with NumPy on the host, and with PyTorch and CuPy on a GPU."""
import contextlib
import ctypes as C
import functools
import importlib
import importlib.util
import itertools
import os
import threading
import unittest
import weakref

import numpy as np
from binding import EXAMPLE, check, fm, new_context, shown
from support import BACKEND

# Streams that share one of the GPU's queues wait for each other, which would hide a race.
os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "32"
CTX = new_context()
view_of, Exported = shown.view_of, shown.Exported
GPU_PEERS = [importlib.import_module(name) for name in ("torch", "cupy")
             if BACKEND == "cuda" and importlib.util.find_spec(name)]
PEERS = [np, *GPU_PEERS]
needs_numpy_2 = unittest.skipIf(np.lib.NumpyVersion(np.__version__) < "2.1.0",
                                "this NumPy is from before DLPack 1.0")
needs_gpu_peer = unittest.skipUnless(GPU_PEERS, "it needs PyTorch or CuPy on a GPU")
PER_THREAD = 2


def is_torch(peer):
    return peer.__name__ == "torch"


def to_peer(peer, array):
    return peer.as_tensor(array, device="cuda") if is_torch(peer) else peer.array(array)


def to_numpy(array):
    return np.array(array.tolist())


def convert(dst, src):
    check(fm.fm_convert(CTX, dst, src))
    check(fm.fm_context_sync(CTX))


def values_in(view, shape):
    values = np.zeros(shape)
    convert(view_of(CTX, values), view)
    return values


class Unversioned(unittest.TestCase):
    class Exported(Exported):
        def __dlpack__(self, **_):
            tensor = C.c_void_p()
            check(fm.fm_dlpack_export(self.view, None, None, C.byref(tensor)))
            return shown.new_capsule(tensor, b"dltensor", None)

    def view_of(self, array):
        view = shown.View()
        view.capsule = array.__dlpack__(stream=None)
        tensor = C.c_void_p(shown.open_capsule(view.capsule, b"dltensor"))
        check(fm.fm_dlpack_import(tensor, C.byref(view)))
        return view

    def test_strided_tensors_are_shared_in_place(self):
        values = np.arange(60 * 7, dtype=np.float16).reshape(60, 7)
        expected = np.zeros((40, 100))
        expected[3:7, 10:69] = values[1:, ::2].T
        for peer in PEERS:
            src, dst = to_peer(peer, values), to_peer(peer, np.zeros((40, 100), np.int32))
            to_numpy(dst)  # waits for the peer's stream
            window = self.view_of(dst[3:7, 10:69])
            convert(window, self.view_of(src[1:, ::2].T))
            np.testing.assert_array_equal(to_numpy(dst), expected)
            back = peer.from_dlpack(self.Exported(CTX, window))
            np.testing.assert_array_equal(to_numpy(back), values[1:, ::2].T)


@needs_numpy_2
class Versioned(unittest.TestCase):
    def test_every_type_is_shared_in_place_both_ways(self):
        for peer, kind in itertools.product(PEERS, "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split()):
            with self.subTest(peer=peer.__name__, kind=kind):
                values = np.arange(42, dtype=kind).reshape(6, 7)
                array = to_peer(peer, values)
                view = view_of(CTX, array[1:, ::2].T)
                np.testing.assert_array_equal(values_in(view, (4, 5)), values[1:, ::2].T)
                back = peer.from_dlpack(Exported(CTX, view))
                self.assertEqual((back.dtype, tuple(back.shape)), (array.dtype, (4, 5)))
                back[1, 2] = values[3, 2] = 99
                np.testing.assert_array_equal(to_numpy(array), values)

    def test_booleans_are_bytes_and_complex_numbers_are_pairs(self):
        for peer in PEERS:
            view = view_of(CTX, to_peer(peer, np.array([True, False, True])))
            self.assertEqual(peer.from_dlpack(Exported(CTX, view)).dtype, peer.uint8)
            np.testing.assert_array_equal(values_in(view, 3), [1, 0, 1])
            for kind in "c8", "c16":
                values = (np.arange(12) * (1 - 2j)).astype(kind).reshape(3, 4)
                view = view_of(CTX, to_peer(peer, values).T)
                np.testing.assert_array_equal(values_in(view, (4, 3, 2)),
                                              np.stack([values.T.real, values.T.imag], axis=-1))
                back = peer.from_dlpack(Exported(CTX, view, as_complex=True))
                np.testing.assert_array_equal(to_numpy(back), values.T)

    def test_arrays_without_elements_or_dimensions(self):
        for peer, shape in itertools.product(PEERS, [(), (0,), (3, 0, 2)]):
            view = view_of(CTX, to_peer(peer, np.full(shape, 2.5)))
            np.testing.assert_array_equal(values_in(view, shape), np.full(shape, 2.5))
            self.assertEqual(tuple(peer.from_dlpack(Exported(CTX, view)).shape), shape)

    def test_read_only_stays_read_only(self):
        values = np.arange(4.0)[::-1]
        self.assertTrue(np.from_dlpack(Exported(CTX, view_of(CTX, values))).flags.writeable)
        values.flags.writeable = False
        view = view_of(CTX, values)
        np.testing.assert_array_equal(values_in(view, 4), values)
        self.assertFalse(np.from_dlpack(Exported(CTX, view)).flags.writeable)
        with self.assertRaisesRegex(RuntimeError, "read-only"):
            convert(view, view_of(CTX, np.zeros(4)))

    def test_a_copy_is_known_as_one(self):
        fm.fm_dlpack_is_copy.restype = C.c_bool
        for copy in False, True:
            capsule = np.zeros(3).__dlpack__(max_version=(1, 0), copy=copy)
            tensor = C.c_void_p(shown.open_capsule(capsule, shown.NAME))
            self.assertEqual(fm.fm_dlpack_is_copy(tensor), copy)

    def test_an_export_is_released_when_its_borrower_lets_go(self):
        for peer in PEERS:
            view = view_of(CTX, to_peer(peer, np.full(1000, 7.0)))
            lent = weakref.ref(view)
            borrowed = peer.from_dlpack(Exported(CTX, view))
            del view
            self.assertIsNotNone(lent())
            self.assertEqual(float(borrowed.sum()), 7000)
            del borrowed
            self.assertIsNone(lent())

    def test_the_pages_example(self):
        for peer in PEERS:
            names = vars(shown) | {"torch": peer, "a": to_peer(peer, np.arange(4)),
                                   "b": to_peer(peer, np.zeros(4))}
            exec(EXAMPLE, names)
            self.assertEqual(float(names["total"]), 10)

    @needs_gpu_peer
    def test_bf16_and_pinned_memory_of_pytorch(self):
        for torch in filter(is_torch, PEERS):
            array = torch.tensor([1.5, -3, 2.0**100], dtype=torch.bfloat16)
            for placed in array.cuda(), array.pin_memory():
                view = view_of(CTX, placed)
                np.testing.assert_array_equal(values_in(view, 3), [1.5, -3, 2.0**100])
                self.assertTrue(torch.equal(torch.from_dlpack(Exported(CTX, view)), placed))

    @needs_gpu_peer
    def test_managed_memory_of_cupy(self):
        for cupy in itertools.filterfalse(is_torch, GPU_PEERS):
            with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
                array = cupy.arange(5.0)
            np.testing.assert_array_equal(values_in(view_of(CTX, array), 5), np.arange(5))


def stream_of(peer):
    cuda = peer.cuda
    return C.c_void_p(cuda.current_stream().cuda_stream if is_torch(peer)
                      else cuda.get_current_stream().ptr)


@functools.cache
def side_stream(peer):
    return peer.cuda.Stream() if is_torch(peer) else peer.cuda.Stream(non_blocking=True)


def on_side_stream(peer):
    return peer.cuda.stream(side_stream(peer)) if is_torch(peer) else side_stream(peer)


@contextlib.contextmanager
def held(stream, seconds):
    """The stream stands still until the block ends, or for that long if the block waits for it."""
    libc, driver, gate = C.CDLL(None), C.CDLL("libcuda.so.1"), (C.c_int64 * 8)()
    libc.sem_init(gate, 0, 0)
    assert driver.cuLaunchHostFunc(stream, libc.sem_wait, gate) == 0
    timer = threading.Timer(seconds, libc.sem_post, [gate])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        libc.sem_post(gate)
        assert driver.cuCtxSynchronize() == 0


class Unordered:
    """A producer that is told to leave the ordering out."""

    def __init__(self, producer):
        self.producer, self.__dlpack_device__ = producer, producer.__dlpack_device__

    def __dlpack__(self, **arguments):
        return self.producer.__dlpack__(**arguments | {"stream": -1})


@needs_numpy_2
@needs_gpu_peer
class Streams(unittest.TestCase):
    """One side turns a zero into a one while its stream is held, and the other side reads it."""

    def expect(self, race, how, is_ordered, ctx=CTX, streams=("default", "side")):
        for peer, stream in itertools.product(GPU_PEERS, streams):
            chosen = on_side_stream(peer) if stream == "side" else contextlib.nullcontext()
            with self.subTest(peer=peer.__name__, stream=stream, how=how), chosen:
                race(ctx, peer, how, 0)  # a first use may wait for the whole GPU
                self.assertEqual(race(ctx, peer, how, 0.05 if is_ordered else 5), int(is_ordered))

    def peer_writes(self, ctx, peer, how, seconds):
        array, seen = to_peer(peer, np.zeros(1)), np.full(1, -1.0)
        view = view_of(ctx, array)
        to_numpy(array)
        with held(stream_of(peer), seconds):
            array += 1
            if how in ("protocol", "protocol with -1"):
                view = view_of(ctx, array if how == "protocol" else Unordered(array))
            if how == "by hand":
                check(fm.fm_context_wait_for_stream(ctx, stream_of(peer)))
            check(fm.fm_copy(ctx, view_of(ctx, seen), view))
        return seen[0]

    def peer_reads(self, ctx, peer, how, seconds):
        array = to_peer(peer, np.zeros(1))
        view = view_of(ctx, array)
        to_numpy(array)
        with held(C.c_void_p(fm.fm_context_stream(ctx)), seconds):
            check(fm.fm_fill(ctx, view, C.byref(C.c_double(1))))
            if how in ("protocol", "protocol with -1"):
                exported = Exported(ctx, view)
                array = peer.from_dlpack(exported if how == "protocol" else Unordered(exported))
            if how == "by hand":
                check(fm.fm_stream_wait_for_context(ctx, stream_of(peer)))
            return to_numpy(array)[0]

    def test_a_tensor_that_is_still_being_written_is_right_only_with_ordering(self):
        for race in self.peer_writes, self.peer_reads:
            self.expect(race, "protocol", True)
            self.expect(race, "by hand", True)
            self.expect(race, "protocol with -1", False)
            self.expect(race, "reused", False)

    def test_a_context_on_a_default_stream(self):
        for stream in 0, PER_THREAD:
            ctx = new_context(stream=stream, borrow_stream=1)
            for race in self.peer_writes, self.peer_reads:
                self.expect(race, "reused", True, ctx, ["default"])
                self.expect(race, "reused", False, ctx, ["side"])
                self.expect(race, "protocol", True, ctx)
                self.expect(race, "by hand", True, ctx)
            fm.fm_context_destroy(ctx)


if __name__ == "__main__":
    unittest.main()
