"""The script that draws the suite `cliffs`, and that sums up its results."""
import json
import subprocess
import sys
import unittest
from pathlib import Path

from support import ProgramTest

ROOT = Path(__file__).parents[3]


def draw(*words):
    command = [sys.executable, ROOT / "scripts/draw-cliffs.py", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def case_lines(suite):
    return [line for line in suite.splitlines() if line and not line.startswith("#")]


class Cliffs(ProgramTest):
    def test_the_built_in_suite_is_the_draw_of_the_seed_that_it_names(self):
        suite = (ROOT / "bench/suites/cliffs.suite").read_text()
        seed = int(suite.splitlines()[0].split()[-1])
        self.assertEqual(draw(seed).stdout, suite)
        self.assertFalse(set(case_lines(draw(seed + 1).stdout)) & set(case_lines(suite)))

    def test_each_line_is_one_case_and_the_summary_finds_every_case_by_its_name(self):
        suite = draw(1).stdout
        (self.dir / "drawn.suite").write_text(suite)
        names = self.call("bench", "--suite", "drawn.suite", "--dry-run").stdout.split()
        self.assertEqual(len(names), len(case_lines(suite)))
        rows = [{"run_name": name, "aggregate_name": "median",
                 "ceiling_fraction": 0.5 if "/points:25/" in name else 0.9} for name in names]
        results = self.dir / "results.json"
        results.write_text(json.dumps({"benchmarks": rows}))
        summary = draw(1, "--summarise", results).stdout
        self.assertIn("| 25-point stencils | 12 | 50% | 50% | 12 |\n", summary)
        self.assertIn("| Layout changes | 32 | 90% | 90% | 0 |\n", summary)
        self.assertEqual(summary.count("50%  grid.stencil points=25"), suite.count("points=25"))

        results.write_text(json.dumps({"benchmarks": rows[1:]}))
        refused = draw(1, "--summarise", results)
        self.assertNotEqual(refused.returncode, 0)
        self.assertIn("no time for: " + case_lines(suite)[0], refused.stderr)

    def test_the_manual_has_the_summary_of_the_stored_run(self):
        seed = (ROOT / "bench/suites/cliffs.suite").read_text().splitlines()[0].split()[-1]
        summary = draw(seed, "--summarise", ROOT / "results/h200/cliffs.json.gz")
        self.assertEqual(summary.returncode, 0, summary.stderr)
        table, _ = summary.stdout.split("\n\n")
        self.assertIn(table, (ROOT / "docs/figures.md").read_text())


if __name__ == "__main__":
    unittest.main()
