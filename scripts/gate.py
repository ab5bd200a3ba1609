#!/usr/bin/env python3
"""Measures the regression gate: `ab` on a build against itself, and against a planted slowdown.

Every attempt is stored, and a series that was cut short goes on from its file. It needs the tests'
program fieldmark_planted beside fieldmark.
"""
import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def attempt(folder: Path, percent: float, options: list[str]) -> Json:
    program = str(folder / "fieldmark")
    other = str(folder / "fieldmark_planted") if percent else program
    start = time.monotonic()
    done = subprocess.run([program, "ab", program, other, "--suite", "gate", "--json", *options],
                          env=os.environ | {"PLANTED_PERCENT": str(percent)}, capture_output=True,
                          text=True, check=False)
    if done.returncode not in (0, 1, 4):
        raise SystemExit(done.stderr)
    verdict = json.loads(done.stdout)
    planted = next(case for case in verdict["cases"] if case["name"].startswith("stream.triad/"))
    alarms = [case for case in verdict["cases"]
              if case["verdict"] in ("slower", "missing", "failed")
              and not (percent and case is planted)]
    return {"planted_percent": percent, "exit_code": done.returncode,
            "seconds": round(time.monotonic() - start, 1), "counts": verdict["counts"],
            "detected": bool(percent) and planted["verdict"] == "slower", "false_alarms": alarms,
            "triad": planted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False,
                                     epilog="Other options go to ab.")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--planted", type=float, required=True, metavar="PERCENT")
    parser.add_argument("--attempts", type=int, default=20, help="of each kind")
    parser.add_argument("--out", type=Path, required=True)
    given, options = parser.parse_known_args()
    folder = given.bin.resolve()
    context = json.loads(subprocess.check_output([folder / "fieldmark", "info", "--json"]))
    stored: Json = {"context": context, "options": options, "attempts": []}
    if given.out.exists():
        stored = json.loads(given.out.read_text())
        if (stored["context"]["commit"], stored["options"]) != (context["commit"], options):
            raise SystemExit(f"{given.out} is of another commit, or of other options")
    attempts: list[Json] = stored["attempts"]
    for k in range(len(attempts), 2 * given.attempts):
        attempts.append(attempt(folder, k % 2 * given.planted, options))
        last = attempts[-1]
        print(f"{k + 1}: planted {last['planted_percent']}%, exit {last['exit_code']},",
              f"{last['seconds']} s, triad {last['triad']['verdict']}", flush=True)
        given.out.write_text(json.dumps(stored, indent=1) + "\n")
    print(sum(bool(a["false_alarms"]) for a in attempts[::2]), "false alarms and",
          sum(a["detected"] for a in attempts[1::2]), f"detections, each in {given.attempts}")


if __name__ == "__main__":
    main()
