"""What the tests of the built programs share. FIELDMARK_BIN names their folder."""
import ctypes
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["FIELDMARK_BIN"])
BACKEND = os.environ.get("FIELDMARK_BACKEND", "host")


def interop():
    library = ctypes.CDLL(str(BIN / "libfieldmark_interop.so"))
    if library.interop_open(BACKEND == "cuda") != 0:
        print("Skipped: this machine has no GPU, or this build no CUDA back end")
        raise SystemExit(77)
    return library


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)

    def call(self, *words, code=0, program="fieldmark", ranks=0, env=None):
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", str(ranks)]
        command = (launcher if ranks else []) + [str(BIN / program), *map(str, words)]
        env = os.environ | {"CUDA_VISIBLE_DEVICES": ""} | (env or {})
        if ranks:  # the suppressions need whole stacks, since Open MPI unloads its plug-ins
            env["ASAN_OPTIONS"] = env.get("ASAN_OPTIONS", "") + ":fast_unwind_on_malloc=0"
        done = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, timeout=600,
                              env=env, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, code, done.stdout[-3000:] + done.stderr[-3000:])
        return done

    def user(self, *words, **options):
        return self.call(*words, program="fieldmark_user_kernels", **options)

    def load(self, name):
        return json.loads((self.dir / name).read_text(), parse_constant=refuse_constant)


def settings(**axes):
    return [word for axis, value in axes.items() for word in ("--set", f"{axis}={value}")]
