#!/usr/bin/env python3
"""Measures the regression gate: `ab` on a build against itself, and against a planted slowdown.

With --stored, it measures `compare` instead, on folders of runs that one build made one after the
other. Every attempt is stored, and a series that was cut short goes on from its file. It needs the
tests' program fieldmark_planted beside fieldmark.
"""
import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PASSES = ("same", "not slower")


def judge(command: list[str], percent: float) -> Json:
    start = time.monotonic()
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=False,
                          env=os.environ | {"PLANTED_PERCENT": str(percent)})
    if done.returncode not in (0, 1, 4):
        raise SystemExit(done.stderr)
    cases = json.loads(done.stdout)["cases"]
    triad = next(case for case in cases if case["name"].startswith("stream.triad/"))
    return {"planted_percent": percent, "exit_code": done.returncode,
            "seconds": round(time.monotonic() - start, 1),
            "runs": max(case["new_observations"] for case in cases), "triad": triad,
            "others_that_did_not_pass": [case for case in cases
                                         if case is not triad and case["verdict"] not in PASSES]}


def interleaved(folder: Path, planted: float, options: list[str]) -> Callable[[int], Json]:
    """Every second attempt is against the planted slowdown."""
    def attempt(number: int) -> Json:
        program = str(folder / "fieldmark")
        percent = planted if number % 2 else 0
        other = str(folder / "fieldmark_planted") if percent else program
        return judge([program, "ab", program, other, "--suite", "gate", *options], percent)
    return attempt


def stored(folder: Path, scratch: Path, threshold: str,
           options: list[str]) -> Callable[[int], Json]:
    """Each folder of runs is compared with the one before it."""
    def attempt(number: int) -> Json:
        program = str(folder / "fieldmark")
        sides = [scratch / str(number), scratch / str(number + 1)]
        for side in sides:
            if not side.exists():
                subprocess.run([program, "bench", "--suite", "gate", "--no-ceiling", "--out", side,
                                *options], check=True, stdout=subprocess.DEVNULL)
        return judge([program, "compare", *map(str, sides), "--threshold", threshold], 0)
    return attempt


def summarise(attempts: list[Json]) -> None:
    for percent in sorted({attempt["planted_percent"] for attempt in attempts}):
        chosen = [attempt for attempt in attempts if attempt["planted_percent"] == percent]
        codes = Counter(attempt["exit_code"] for attempt in chosen)
        seconds = [attempt["seconds"] for attempt in chosen]
        changes = [100 * (attempt["triad"]["change"] or 0) for attempt in chosen]
        print(f"planted {percent}%: exit codes {dict(sorted(codes.items()))}, in {min(seconds)} to",
              f"{max(seconds)} s; triad changed by {min(changes):.1f} to {max(changes):.1f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False,
                                     epilog="Other options go to ab, or with --stored to bench.")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--planted", type=float, metavar="PERCENT")
    kind.add_argument("--stored", action="store_true")
    parser.add_argument("--threshold", default="5", metavar="PERCENT")
    parser.add_argument("--attempts", type=int, default=20, help="of each kind")
    parser.add_argument("--out", type=Path, required=True)
    given, options = parser.parse_known_args()
    folder = given.bin.resolve()
    context = json.loads(subprocess.check_output([folder / "fieldmark", "info", "--json"]))
    method = {"planted_percent": given.planted, "threshold": given.threshold, "options": options}
    series: Json = {"context": context, "method": method, "attempts": []}
    if given.out.exists():
        series = json.loads(given.out.read_text())
        if (series["context"]["commit"], series.get("method")) != (context["commit"], method):
            raise SystemExit(f"{given.out} is of another commit, or of other options")
    attempts: list[Json] = series["attempts"]
    with tempfile.TemporaryDirectory() as scratch:
        if given.stored:
            attempt = stored(folder, Path(scratch), given.threshold, options)
        else:
            attempt = interleaved(folder, given.planted, ["--threshold", given.threshold, *options])
        for number in range(len(attempts), given.attempts * (1 if given.stored else 2)):
            last = attempt(number)
            attempts.append(last)
            print(f"{number + 1}: planted {last['planted_percent']}%, exit {last['exit_code']},",
                  f"{last['seconds']} s, {last['runs']} runs, triad {last['triad']['verdict']}",
                  flush=True)
            given.out.write_text(json.dumps(series, indent=1) + "\n")
    summarise(attempts)


if __name__ == "__main__":
    main()
