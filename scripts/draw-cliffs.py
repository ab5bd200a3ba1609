#!/usr/bin/env python3
"""Draws large cases at random, to find the kinds that run far below the ceiling.

usage: draw-cliffs.py SEED > my.suite
       draw-cliffs.py SEED --summarise RESULTS.json[.gz]

The first form prints a suite, which is the same for a seed on every machine. The second takes the
results of `fieldmark bench` on that suite, and prints the median and the least share of the ceiling
for each kind of case. bench/suites/cliffs.suite is the suite of the seed that its first line names.

Each case writes about 200 MB in a step. Memory moves whole 32-byte sectors, so a case whose useful
bytes leave much of them empty cannot come near the ceiling. So a row that is cut out of a larger
array has at least 8 sectors, except in the kind "Short rows", and at most a ninth of a record in
AoS is padding.
"""
import argparse
import gzip
import json
import math
import random
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

WRITTEN_BYTES = 200e6
LEAST_ROW_BYTES = 256
LEAST_SHORT_ROW_BYTES = 64
LEAST_RECORD_FILL = 8 / 9
LEAST_EXTENT = 8
LEAST_GRID_EXTENT = 24
LOW_SHARE = 70
BYTES = {"u8": 1, "i16": 2, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}
WIDE, HALVES = ("f32", "f64"), ("f16", "bf16")
BOUNDARIES = ("periodic", "fixed")

STENCILS = ("grid.stencil points=7", "grid.stencil points=27", "grid.stencil points=25")
SOLVERS = [f"grid.{name} steps=2"
           for name in ("heat", "wave", "diffusion", "jacobi", "gray_scott", "lbm")]
FUSED = [f"grid.{name} steps=12 fuse=auto"
         for name in ("heat", "diffusion", "jacobi", "gray_scott")]
IN_RECORDS = [f"grid.{name} steps=2 layout={layout}"
              for name in ("gray_scott", "lbm") for layout in ("aos", "aosoa")]
FLAT = ("grid.stencil points=5", "grid.stencil points=9")

# The scalars that a step writes for each cell, where that is more than one.
WRITTEN_SCALARS = {"grid.gray_scott": 2, "sparse.gray_scott": 2, "grid.lbm": 19}


class Draw:
    """Random choices. They use only random(), whose sequence Python keeps between versions."""

    def __init__(self, seed: str) -> None:
        self.fraction = random.Random(seed).random

    def one_of(self, choices: Sequence[T]) -> T:
        return choices[int(self.fraction() * len(choices))]

    def order(self, ndim: int) -> str:
        """Any order of the axes but their own."""
        axes = list(range(ndim))
        while (order := sorted(axes, key=lambda _: self.fraction())) == axes:
            pass
        return "".join(map(str, order))

    def shape(self, cells: float, least: Sequence[int]) -> list[int]:
        """About so many cells. Each extent is its least, times a random part of what is left, on a
        logarithmic scale. A third of the shapes have extents that are multiples of 8."""
        weights = [0.1 + self.fraction() for _ in least]
        left = cells / math.prod(least)
        multiple = self.one_of((1, 1, 8))
        factors = [left ** (weight / sum(weights)) for weight in weights]
        extents = [low * factor for low, factor in zip(least, factors, strict=True)]
        return [round(extent / multiple) * multiple for extent in extents]


def joined(numbers: Sequence[int]) -> str:
    return "x".join(map(str, numbers))


def record_bytes(entries: Sequence[tuple[str, str]]) -> tuple[int, int]:
    """The useful bytes of a record, and its stride as a C struct."""
    useful = stride = 0
    for shape, scalar in entries:
        size = BYTES[scalar] * math.prod(int(extent) for extent in shape.split("x") if extent)
        useful += size
        stride += -stride % BYTES[scalar] + size
    return useful, stride + -stride % max(BYTES[scalar] for _, scalar in entries)


def layout_change(draw: Draw) -> str:
    layouts = ("aos", "soa", "aosoa", "aosoa8")
    shapes = ("", "", "", "2", "3", "3", "4", "5", "2x2", "3x3")
    scalars = ("f32", "f32", "f32", "f64", "f64", "i16", "u8")
    source = draw.one_of(layouts)
    target = draw.one_of([layout for layout in layouts if layout != source])
    while True:
        count = draw.one_of(range(2, 8))
        entries = [(draw.one_of(shapes), draw.one_of(scalars)) for _ in range(count)]
        useful, stride = record_bytes(entries)
        if "aos" not in (source, target) or useful >= LEAST_RECORD_FILL * stride:
            break
    record = "+".join(shape + scalar for shape, scalar in entries)
    elements = round(WRITTEN_BYTES / useful * (0.9 + 0.2 * draw.fraction()))
    return f"field.copy record={record} from={source} to={target} n={elements}"


def permutation(draw: Draw) -> str:
    scalar, ndim = draw.one_of(("u8", "i16", "f32", "f64")), draw.one_of((2, 3, 3, 4, 5))
    shape = draw.shape(WRITTEN_BYTES / BYTES[scalar], [LEAST_EXTENT] * ndim)
    return f"view.copy type={scalar} shape={joined(shape)} order={draw.order(ndim)}"


def window_permutation(draw: Draw) -> str:
    scalar, ndim = draw.one_of(("u8", "i16", "f32", "f64")), draw.one_of((2, 3, 3, 4))
    order, into = draw.order(ndim), draw.one_of(("packed", "window"))
    least = [LEAST_EXTENT] * ndim
    row_axes = {ndim - 1, int(order[-1])} if into == "window" else {ndim - 1}
    for axis in row_axes:
        least[axis] = LEAST_ROW_BYTES // BYTES[scalar]
    extent = draw.shape(WRITTEN_BYTES / BYTES[scalar], least)
    offset = [draw.one_of((0, 1, 2)) for _ in extent]
    shape = [inner + 2 * margin for inner, margin in zip(extent, offset, strict=True)]
    return (f"view.copy type={scalar} shape={joined(shape)} order={order} "
            f"offset={joined(offset)} extent={joined(extent)} into={into}")


def grid_case(draw: Draw, kernels: Sequence[str], scalars: Sequence[str], ndim: int = 3) -> str:
    """`kernels` are names, each with any axes of its own."""
    kernel, scalar = draw.one_of(kernels), draw.one_of(scalars)
    cell_bytes = BYTES[scalar] * WRITTEN_SCALARS.get(kernel.split()[0], 1)
    least = [LEAST_GRID_EXTENT] * (ndim - 1) + [LEAST_ROW_BYTES // BYTES[scalar]]
    shape = draw.shape(WRITTEN_BYTES / cell_bytes, least)
    return f"{kernel} type={scalar} shape={joined(shape)} boundary={draw.one_of(BOUNDARIES)}"


def short_rows(draw: Draw) -> str:
    scalar = draw.one_of(WIDE)
    row = draw.one_of(range(LEAST_SHORT_ROW_BYTES, LEAST_ROW_BYTES)) // BYTES[scalar]
    shape = draw.shape(WRITTEN_BYTES / BYTES[scalar] / row, [LEAST_GRID_EXTENT] * 2) + [row]
    boundary = draw.one_of(BOUNDARIES)
    return f"grid.stencil points=7 type={scalar} shape={joined(shape)} boundary={boundary}"


def sparse_grid(draw: Draw) -> str:
    if draw.one_of((2, 3, 3)) == 2:
        return grid_case(draw, ["sparse.stencil"], WIDE, ndim=2)
    kernels = ("sparse.stencil", "sparse.stencil block=16", "sparse.gray_scott impl=tuned steps=2")
    return grid_case(draw, kernels, WIDE)


KINDS: Sequence[tuple[str, int, Callable[[Draw], str]]] = (
    ("Layout changes", 32, layout_change),
    ("Dense permutations", 32, permutation),
    ("Permutations of windows", 16, window_permutation),
    ("7-point stencils", 12, lambda draw: grid_case(draw, STENCILS[:1], WIDE)),
    ("27-point stencils", 12, lambda draw: grid_case(draw, STENCILS[1:2], WIDE)),
    ("25-point stencils", 12, lambda draw: grid_case(draw, STENCILS[2:], WIDE)),
    ("Declared solvers", 24, lambda draw: grid_case(draw, SOLVERS, WIDE)),
    ("Declared solvers in AoS and AoSoA", 8, lambda draw: grid_case(draw, IN_RECORDS, WIDE)),
    ("Fused steps", 8, lambda draw: grid_case(draw, FUSED, WIDE)),
    ("2-D grids", 12, lambda draw: grid_case(draw, FLAT, WIDE, ndim=2)),
    ("Full sparse grids", 12, sparse_grid),
    ("Half precision", 16, lambda draw: grid_case(draw, [*STENCILS, *SOLVERS], HALVES)),
    ("Short rows", 4, short_rows),
)


def draw_cases(seed: int) -> dict[str, list[str]]:
    """Each kind has a sequence of its own, so a change to one leaves the others' cases alone."""
    cases = {}
    for kind, count, draw_case in KINDS:
        draw = Draw(f"{seed} {kind}")
        cases[kind] = [draw_case(draw) for _ in range(count)]
    return cases


def print_suite(seed: int) -> None:
    print(f"# Large cases, drawn by scripts/draw-cliffs.py {seed}")
    for kind, lines in draw_cases(seed).items():
        print(f"\n# {kind}", *lines, sep="\n")


def share_of(line: str, shares: dict[str, float]) -> float:
    kernel, *settings = line.split()
    wanted = {kernel, *(setting.replace("=", ":") for setting in settings)}
    found = [share for name, share in shares.items() if wanted <= set(name.split("/"))]
    if not found:
        raise SystemExit(f"the results have no time for: {line}")
    return min(found)


def print_summary(seed: int, results: Path) -> None:
    with gzip.open(results) if results.suffix == ".gz" else results.open("rb") as file:
        rows = json.load(file)["benchmarks"]
    shares = {row["run_name"]: 100 * row["ceiling_fraction"] for row in rows
              if row.get("aggregate_name") == "median" and "ceiling_fraction" in row}
    measured = {kind: [(share_of(line, shares), line) for line in lines]
                for kind, lines in draw_cases(seed).items()}
    measured["All but the short rows"] = [case for kind, cases in measured.items()
                                          if kind != "Short rows" for case in cases]
    print(f"| Kind | Cases | Median | Least | Under {LOW_SHARE}% |\n|---|---|---|---|---|")
    for kind, cases in measured.items():
        values = [share for share, _ in cases]
        low = sum(share < LOW_SHARE for share in values)
        median = statistics.median(values)
        print(f"| {kind} | {len(values)} | {median:.0f}% | {min(values):.0f}% | {low} |")
    print()
    for share, line in sorted(measured["All but the short rows"]):
        if share < LOW_SHARE:
            print(f"{share:.0f}%  {line}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws large cases at random.")
    parser.add_argument("seed", type=int)
    parser.add_argument("--summarise", type=Path, metavar="RESULTS.json")
    args = parser.parse_args()
    if args.summarise:
        print_summary(args.seed, args.summarise)
    else:
        print_suite(args.seed)


if __name__ == "__main__":
    main()
