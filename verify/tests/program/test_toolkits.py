"""How the build chooses a CUDA toolkit and architectures, with mocks of nvcc and nvidia-smi."""
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from support import ProgramTest, slow

ROOT = Path(__file__).parents[3]
MODULES = ROOT / "scripts/cmake"
REAL_NVCC = os.environ.get("FIELDMARK_NVCC")
KNOWN = {"11.8": "50 70 75 80 86 90", "12.4": "50 61 70 75 80 86 89 90",
         "13.0": "75 80 86 89 90 100 110 103 120"}
AT_ODDS = ("host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than "
           "13 are not supported! The nvcc flag [x]; $<y> can be used")

HEAD = "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n"
# A mock cannot pass CMake's own test of a compiler, so these projects only say what they would do.
MOCKS = """
macro(enable_language)
  message(NOTICE "${CMAKE_CUDA_COMPILER} for ${CMAKE_CUDA_ARCHITECTURES}.")
endmacro()
macro(find_package)
  set(CUDAToolkit_FOUND TRUE)
  add_library(CUDA::cudart_static INTERFACE IMPORTED)
endmacro()
"""
FIELDMARK = f"""
set(FIELDMARK_CUDA AUTO CACHE STRING "")
include("{MODULES}/FieldmarkCuda.cmake")
"""
USER = f"""
set(FIELDMARK_HAVE_CUDA ON)
set(FIELDMARK_CUDA_ARCHITECTURES 70 90-virtual)
include("{MODULES}/FieldmarkKernels.cmake")
add_library(solver INTERFACE)
fieldmark_add_kernels(solver kernel.cu)
"""


@slow
class Toolkits(ProgramTest):
    def script(self, name, text):
        self.save(name, f"#!/bin/sh\n{text}\n")
        (self.dir / name).chmod(0o755)

    def nvcc(self, version, error="", folder="bin"):
        self.script(f"{folder}/nvcc", f"""case $1 in
            --version) echo 'Cuda compilation tools, release {version}, V{version}.1' ;;
            --list-gpu-arch) printf 'compute_%s\\n' {KNOWN[version]} ;;
            *) echo '{error}' >&2; exit {int(bool(error))} ;; esac""")

    def cards(self, capabilities, driver="13.0"):
        self.script("bin/nvidia-smi", f"""case $1 in
            --query-gpu=compute_cap) printf '%s\\n' {capabilities} ;;
            *) echo '| Driver Version: 580.1   CUDA Version: {driver} |' ;; esac""")

    def configure(self, *options, project=MOCKS + FIELDMARK, code=0, env=None):
        """As the scripts do it. Returns what they show, with blanks for CMake's line breaks."""
        self.save("CMakeLists.txt", HEAD + project)
        (self.dir / "scripts").mkdir(exist_ok=True)
        shutil.copy(ROOT / "scripts/setup.sh", self.dir / "scripts")
        clean = {name: value for name, value in os.environ.items() if "CUDA" not in name}
        folders = [*os.environ["PATH"].split(":"), "/usr/local/cuda/bin", "/usr/bin", "/bin"]
        hidden = ";".join(folder for folder in folders if Path(folder, "nvcc").exists())
        done = subprocess.run(
            ["bash", "-ec", 'source scripts/setup.sh; configure build "$@"', "bash",
             f"-DCMAKE_IGNORE_PATH={hidden}", f"-DCMAKE_MAKE_PROGRAM={shutil.which('make')}",
             "-GUnix Makefiles", *options],
            cwd=self.dir, capture_output=True, text=True,
            env=clean | {"PATH": f"{self.dir}/bin:{os.environ['PATH']}"} | (env or {}))
        self.assertEqual(done.returncode, code, done.stderr)
        self.lines = done.stderr.splitlines()
        return " ".join(done.stderr.split())

    def cached(self, name):
        lines = (self.dir / "build/CMakeCache.txt").read_text().splitlines()
        return next(line for line in lines if line.startswith(f"{name}:")).split("=", 1)[1]

    def start_over(self):
        shutil.rmtree(self.dir / "build", ignore_errors=True)

    def test_an_obstacle_is_one_line_with_auto_and_an_error_with_on(self):
        for toolkit, cards, words in [
                (["11.8"], ["8.0"], "CUDA 11.8 is too old"),
                (["13.0"], ["7.0"], "CUDA 13.0 is too new for the GPU of compute capability 7.0"),
                (["13.0"], ["8.0", "12.4"], "too new for the driver, which is for CUDA 12"),
                (["12.4"], ["6.1"], "compute capability 6.1 is too old for fieldmark"),
                (["12.4", AT_ODDS], ["8.0"], "gcc versions later than 13 are not supported)")]:
            with self.subTest(words):
                self.start_over()
                self.nvcc(*toolkit)
                self.cards(*cards)
                self.configure()
                (line,) = [line for line in self.lines if "host alone" in line]
                self.assertIn(words, line)
                self.assertIn(words, self.cached("FIELDMARK_CUDA_OBSTACLE"))
                self.assertEqual(self.cached("FIELDMARK_HAVE_CUDA"), "OFF")
                self.assertIn(words, self.configure("-DFIELDMARK_CUDA=ON", code=1))

    def test_each_card_gets_code_or_ptx_or_is_named(self):
        for version, cards, architectures, words in [
                ("12.4", "7.0 7.5 7.0", "70;75", ""),
                ("12.4", "6.1 8.0", "80", "6.1 is too old for fieldmark"),
                ("13.0", "7.0 10.3", "103", "too new for the GPU of compute capability 7.0"),
                ("12.4", "8.6 12.0", "86;90-virtual", "the driver will compile PTX")]:
            with self.subTest(cards):
                self.start_over()
                self.nvcc(version)
                self.cards(cards)
                shown = self.configure()
                self.assertEqual(self.cached("FIELDMARK_CUDA_ARCHITECTURES"), architectures)
                self.assertIn(words, shown)
                self.assertEqual("Building with CUDA, but" in shown, bool(words))

    def test_a_later_toolkit_or_card_is_picked_up_and_a_login_node_changes_nothing(self):
        self.cards("7.0")
        self.assertIn("nvcc was not found", self.configure())
        self.nvcc("13.0")
        self.assertIn("too new", self.configure())
        self.nvcc("12.4", folder="cuda-12/bin")
        self.assertNotIn("host alone", self.configure(env={"CUDA_HOME": f"{self.dir}/cuda-12"}))
        self.assertEqual(self.cached("CMAKE_CUDA_COMPILER"), f"{self.dir}/cuda-12/bin/nvcc")
        self.assertEqual(self.cached("FIELDMARK_CUDA_ARCHITECTURES"), "70")
        self.cards("8.6")
        self.configure()
        self.script("bin/nvidia-smi", "exit 9")
        self.configure()
        self.assertEqual(self.cached("FIELDMARK_CUDA_ARCHITECTURES"), "86")

    def test_named_architectures_may_be_another_machines(self):
        self.nvcc("13.0")
        self.cards("6.1", driver="11.4")
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=90")
        self.assertEqual(self.cached("FIELDMARK_CUDA_ARCHITECTURES"), "90")

    def test_a_project_that_uses_an_installation_chooses_alike(self):
        self.nvcc("11.8")
        shown = self.configure(project=MOCKS + USER)
        self.assertIn("solver will run only on the host, since CUDA 11.8 is too old", shown)
        self.configure("-DFIELDMARK_CUDA=ON", project=MOCKS + USER, code=1)
        self.nvcc("12.4")
        shown = self.configure("--log-level=NOTICE", project=MOCKS + USER)
        self.assertIn(f"{self.dir}/bin/nvcc for 70;90-virtual.", shown)

    @unittest.skipUnless(REAL_NVCC, "this build has no CUDA")
    def test_the_real_nvcc_with_a_compiler_or_an_architecture_that_it_refuses(self):
        self.script("bin/future-g++", 'exec c++ -U__GNUC__ -D__GNUC__=99 "$@"')
        env = {"CUDACXX": REAL_NVCC, "CUDAHOSTCXX": f"{self.dir}/bin/future-g++"}
        shown = self.configure("-DCMAKE_CUDA_ARCHITECTURES=80", project=FIELDMARK, env=env)
        self.assertRegex(shown, "host alone, since .*unsupported GNU version")
        shown = self.configure("-DCMAKE_CUDA_ARCHITECTURES=61", project=FIELDMARK,
                               env={"CUDACXX": REAL_NVCC})
        self.assertRegex(shown, "host alone, since .*(compute_61|needs compute capability 7.0)")

    @unittest.skipUnless(REAL_NVCC, "this build has no CUDA")
    def test_the_loads_and_launch_bounds_of_a_t4_compile(self):
        """CI builds for 8.0, which leaves these out."""
        options = ["-std=c++17", "-arch=sm_75", "-cubin", "-Werror=all-warnings", "-x", "cu",
                   "-DFM_DEVICE_CODE_ONLY", "-Ilib", "-Ilib/include", "-Iverify/tests"]
        for source in "lib/backend/cuda/records.cu", "verify/tests/lib/stepping_kernels.c":
            subprocess.run([REAL_NVCC, *options, source, "-o", self.dir / "out"], cwd=ROOT,
                           check=True)


if __name__ == "__main__":
    unittest.main()
