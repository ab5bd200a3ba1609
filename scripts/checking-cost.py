#!/usr/bin/env python3
"""Measures what checking a weakly scaled case costs a rank, on 2 and on 32 ranks of one machine.

usage: checking-cost.py PROGRAM

Each figure is the most for any rank of `fieldmark run` on the host back end: its peak resident
memory, and its processor time as perf samples it. The time leaves out the system and MPI's own
libraries, in which ranks that share a core wait for each other. The table has the medians of three
runs. It needs Open MPI, perf and 12 GB.
"""
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

RANKS = (2, 32)
RUNS = 3
SAMPLES_A_SECOND = 1000
CASES = ["grid.heat shape=160x160x160 steps=4",
         "grid.jacobi shape=128x128x128",
         "grid.lbm shape=64x64x64 walls=porous",
         "grid.stencil shape=160x160x160 points=27",
         "grid.ghost_put shape=160x160x160",
         "grid.reduce shape=192x192x192",
         "sparse.stencil shape=192x192x192 domain=porous",
         "sparse.lbm shape=64x64x64",
         "rows.spmv n=262144 matrix=band27",
         "rows.spmv n=262144 matrix=random",
         "rows.push n=131072 matrix=band27"]

# Runs a command, and prints the most memory that it held, in KiB.
PEAK = ("import os, resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, close_fds=False, stdout=subprocess.DEVNULL);"
        "os.write(1, b' %d ' % resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")


def is_own_work(program: Path, library: str) -> bool:
    return library.startswith((program.name, "libc.", "libm.", "libgomp."))


def measure(program: Path, case: str, ranks: int) -> tuple[float, float]:
    """Megabytes, and seconds."""
    kernel, *axes = case.split()
    settings = [f"--set={axis}" for axis in (*axes, "backend=host", "scaling=weak")]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}
    with tempfile.TemporaryDirectory() as folder:
        samples = f"{folder}/samples"
        record = ["perf", "record", "-q", "-e", "cpu-clock:u", "-F", str(SAMPLES_A_SECOND),
                  "-o", samples]
        launch = ["mpirun", "--oversubscribe", "--bind-to", "none", "-np", str(ranks)]
        run = [sys.executable, "-c", PEAK, str(program), "run", kernel, *settings]
        peaks = subprocess.check_output(record + launch + run, env=environment, text=True)
        lines = subprocess.check_output(["perf", "script", "-i", samples, "--comms", program.name,
                                         "-F", "pid,ip,dso"], text=True).splitlines()
    counts = Counter(words[0] for words in map(str.split, lines)
                     if is_own_work(program, Path(words[-1].strip("()")).name))
    return max(map(int, peaks.split())) * 1024 / 1e6, max(counts.values()) / SAMPLES_A_SECOND


def median_cost(program: Path, case: str, ranks: int) -> tuple[float, float]:
    megabytes, seconds = zip(*(measure(program, case, ranks) for _ in range(RUNS)), strict=True)
    return statistics.median(megabytes), statistics.median(seconds)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve()
    print("| Case, for each rank | MB on 2 ranks | On 32 | Ratio "
          "| Seconds on 2 ranks | On 32 | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for case in CASES:
        (few_mb, few_s), (many_mb, many_s) = (median_cost(program, case, ranks) for ranks in RANKS)
        print(f"| `{case}` | {few_mb:.0f} | {many_mb:.0f} | {many_mb / few_mb:.2f} "
              f"| {few_s:.2f} | {many_s:.2f} | {many_s / few_s:.2f} |", flush=True)


if __name__ == "__main__":
    main()
