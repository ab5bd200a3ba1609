#!/usr/bin/env python3
"""Runs `fieldmark bench` with the other options, then times PyTorch and JAX on the same cases."""
import argparse
import importlib.util
import json
import os
import statistics
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from clocks import GpuClock, HostClock
from frameworks import FRAMEWORKS, Array
from problems import Axes, Problem, poser_of

Row = dict[str, Any]
WARM_UPS, REPETITIONS, ITERATIONS = 2, 5, 5
SLAB_BYTES = 1 << 20


def agrees(got: Array, problem: Problem) -> bool:
    expected = problem.expected
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return False
    bits = f"u{got.itemsize}"
    slabs = max(min(len(got), got.nbytes // SLAB_BYTES), 1)  # which stay in the cache
    return all(np.abs(a - b).max() <= problem.tolerance if problem.tolerance
               else np.array_equal(a.view(bits), b.view(bits))
               for a, b in zip(np.array_split(got, slabs), np.array_split(expected, slabs),
                               strict=True))


def time_problem(problem: Problem, clock: HostClock) -> list[float]:
    """The seconds of each repetition. A wrong result raises ValueError."""
    framework = clock.framework
    step = framework.compile(problem.make_step(framework), problem.updates_first)
    inputs = [framework.put(array) for array in problem.inputs]

    def work() -> Array:
        output = inputs[0]
        for _ in range(problem.steps):
            output = step(output, *inputs[1:])
        if problem.updates_first:
            inputs[0] = output
        return output

    for _ in range(WARM_UPS):
        clock.seconds(work)
    times = [statistics.mean(clock.seconds(work) for _ in range(ITERATIONS))
             for _ in range(REPETITIONS)]
    if not agrees(framework.get(work())[problem.window], problem):
        raise ValueError("its result differs from fieldmark's verified one")
    return times


def peer_rows(ours: Row, peer: str, problem: Problem, clock: HostClock) -> list[Row]:
    name = ours["run_name"].replace("/impl:tuned/", f"/impl:{peer}/")
    row = {"name": name, "run_name": name, "run_type": "iteration", "repetitions": REPETITIONS,
           "threads": 1, "iterations": ITERATIONS, "time_unit": "us"}
    try:
        times = time_problem(problem, clock)
    except (ValueError, RuntimeError) as error:
        print(f"FAIL {name}: {error}", flush=True)
        return [row | {"real_time": 0, "cpu_time": 0, "verified": 0, "error_occurred": True,
                       "error_message": str(error)}]
    print(f"{statistics.median(times) * 1e6:12.1f} us  {name}", flush=True)
    size, share_per_speed = ours["useful_bytes"], 0
    if ours["bytes_per_second"]:
        share_per_speed = ours["ceiling_fraction"] / ours["bytes_per_second"]
    return [row | {"repetition_index": k, "real_time": seconds * 1e6, "cpu_time": seconds * 1e6,
                   "verified": 1, "useful_bytes": size, "flops": ours["flops"],
                   "bytes_per_second": size / seconds,
                   "ceiling_fraction": size / seconds * share_per_speed}
            for k, seconds in enumerate(times)]


def axes_of(row: Row) -> tuple[str, Axes]:
    kernel, *parts = row["run_name"].split("/")
    return kernel, dict(part.split(":", 1) for part in parts)


def pose(program: str, ours: Row) -> Problem:
    kernel, axes = axes_of(ours)
    poser = poser_of(kernel, axes)
    assert poser
    with tempfile.TemporaryDirectory() as dump:
        settings = [word for axis, value in axes.items() for word in ("--set", f"{axis}={value}")]
        subprocess.run([program, "run", kernel, *settings, "--dump", dump], check=True,
                       stdout=subprocess.DEVNULL)
        return poser(axes, Path(dump))


def entrants(ours: Row, peers: list[str]) -> list[str]:
    kernel, axes = axes_of(ours)
    is_first_timing = ours.get("repetition_index") == 0 and ours.get("verified")
    if not (is_first_timing and axes["impl"] == "tuned" and poser_of(kernel, axes)):
        return []
    return [peer for peer in peers if axes["backend"] in FRAMEWORKS[peer].backends]


def posed(program: str, cases: list[Row], jobs: int) -> Iterator[tuple[Row, Problem]]:
    """Poses some at once, but never while one is timed."""
    for first in range(0, len(cases), jobs):
        some = cases[first:first + jobs]
        with ThreadPoolExecutor(jobs) as pool:
            problems = list(pool.map(lambda ours: pose(program, ours), some))
        for ours in some:
            yield ours, problems.pop(0)


def race(program: str, peers: list[str], jobs: int, out: Path) -> bool:
    """Adds the peers' rows to the file, case by case. Returns whether all are right."""
    stored = json.loads(out.read_text())
    context, clocks = stored["context"], dict[tuple[str, str], HostClock]()
    host_cache = max((cache["size"] for cache in context["caches"]), default=1 << 25)
    cases = [row for row in stored["benchmarks"] if entrants(row, peers)]
    for ours, problem in posed(program, cases, jobs):
        backend = axes_of(ours)[1]["backend"]
        for peer in entrants(ours, peers):
            if (peer, backend) not in clocks:
                kind = GpuClock if backend == "cuda" else HostClock
                clocks[peer, backend] = kind(FRAMEWORKS[peer](backend), 2 * host_cache)
                context[peer] = clocks[peer, backend].framework.version
            stored["benchmarks"] += peer_rows(ours, peer, problem, clocks[peer, backend])
        draft = out.with_name(out.name + ".part")
        draft.write_text(json.dumps(stored, indent=0) + "\n")
        shutil.copymode(out, draft)
        os.replace(draft, out)
    return not any(row.get("error_occurred") for row in stored["benchmarks"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--fieldmark", default="fieldmark", help="the program")
    parser.add_argument("--peers", default="torch,jax", help="any of " + ", ".join(FRAMEWORKS))
    parser.add_argument("--out", required=True, type=Path, help="stores all the results")
    parser.add_argument("--jobs", type=int, default=1,
                        help="cases prepared at once; each takes thrice its bytes of memory")
    options, bench_options = parser.parse_known_args()
    peers = options.peers.split(",")
    if not set(peers) <= set(FRAMEWORKS):
        parser.error("--peers takes any of " + ", ".join(FRAMEWORKS))
    if any(word.startswith(("--device", "--runs")) for word in bench_options):
        parser.error("the peers run once, on the first GPU; choose it with CUDA_VISIBLE_DEVICES")
    missing = [peer for peer in peers if not importlib.util.find_spec(peer)]
    if missing:
        print("Not installed:", ", ".join(missing), file=sys.stderr)
    if missing == peers:
        return 3
    status = subprocess.call([options.fieldmark, "bench", *bench_options, "--out", options.out])
    if status:
        return status
    present = [peer for peer in peers if peer not in missing]
    return int(not race(options.fieldmark, present, max(options.jobs, 1), options.out.resolve()))


if __name__ == "__main__":
    sys.exit(main())
