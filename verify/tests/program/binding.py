"""The library through ctypes. Its core is the code that docs/dlpack.md shows."""
import ctypes as C
import re
import types
from pathlib import Path

from support import BACKEND, BIN

PAGE = Path(__file__).parents[3] / "docs" / "dlpack.md"
DEFINITIONS, EXAMPLE = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.S | re.M)

C.CDLL(str(BIN.parent / "lib" / "libfieldmark.so"))  # the page's code then finds this build's
shown = types.ModuleType("shown")
exec(DEFINITIONS, vars(shown))
fm, check = shown.fm, shown.check
fm.fm_buffer_view.restype, fm.fm_context_stream.restype = shown.View, C.c_void_p


def options(*members):
    """Gives a function that makes such a struct of options, and returns its address."""
    class Options(C.Structure):
        _fields_ = [("size", C.c_size_t), *members]

    return lambda **values: C.pointer(Options(size=C.sizeof(Options), **values))


context_options = options(("backend", C.c_int), ("device", C.c_int), ("stream", C.c_void_p),
                          ("allocator", C.c_void_p), ("borrow_stream", C.c_int))
npy_options = options(*((name, C.c_int)
                        for name in ("version", "big_endian", "fortran_order", "as_complex")))


def new_context(**values):
    ctx, devices = C.c_void_p(), C.c_int()
    if BACKEND == "cuda" and (fm.fm_device_count(C.byref(devices)) or devices.value == 0):
        print("Skipped: this machine has no GPU, or this build no CUDA back end")
        raise SystemExit(77)
    backend = 2 if BACKEND == "cuda" else 1
    check(fm.fm_context_create(context_options(backend=backend, **values), C.byref(ctx)))
    return ctx
