"""Steps over commits, and the parts of the report that draw on several files."""
import json
import re
import shutil
import unittest

import numpy as np
from support import ProgramTest, result


class History(ProgramTest):
    def store(self, host, levels, noise):
        """File names run against the dates, and zones against the clock."""
        random = np.random.default_rng(5)
        count = len(next(iter(levels.values())))
        for day in range(count):
            times = {name: [level[day] * random.lognormal(0, noise)]
                     for name, level in levels.items() if level[day]}
            self.save(f"h/{host}-{count - day}.json",
                      result(times, ceiling=100, host_name=host, commit=f"c{day}",
                             driver="2" if day >= 12 else "1",
                             date=f"2026-03-01T12:00:00-{day // 4:02}:{day % 4 * 15:02}"))

    def steps(self, *words):
        machines = json.loads(self.call("history", "h", "--json", *words).stdout)["machines"]
        return {m["machine"]: [(s["name"], s["commit"], s["also_changed"]) for s in m["steps"]]
                for m in machines}

    def test_steps_are_found_at_their_commits_and_machines_stay_apart(self):
        self.store("a", {"flat": [50] * 20, "small": [50] * 9 + [51] * 11,
                         "both": [10] * 5 + [12] * 7 + [9] * 8,
                         "gap": [10] * 3 + [0] * 2 + [20] * 15}, 0.01)
        self.store("b", {"flat": [90] * 20}, 0.01)
        steps = [("both", "c5", None), ("both", "c12", "driver"), ("gap", "c5", None)]
        self.assertEqual(self.steps(), {"b": [], "a": steps})
        self.assertEqual(len(self.steps("--by-model")), 1)
        self.assertRegex(self.call("history", "h").stdout, r"slower +\+\d+.* at c5, after c4  both")

    def test_noise_alone_makes_no_step(self):
        self.store("a", {f"k{k}": [10] * 30 for k in range(50)}, 0.15)
        self.assertEqual(self.steps(), {"a": []})

    @unittest.skipUnless(shutil.which("gnuplot"), "gnuplot is not installed")
    def test_the_report_opens_with_what_regressed_and_plots_the_history(self):
        hostile = "<i>`touch hit`"
        self.store("a", {"k/n:1": [10] * 9 + [15], hostile: [10] * 4 + [20] * 6}, 0.002)
        self.store("b", {"k/n:1": [30] * 10}, 0.002)
        self.call("report", "h", "--out", "r")
        page = (self.dir / "r" / "index.html").read_text()
        self.assertRegex(page.split("<h2>")[0], r"1 slower.*c9 against c8, on a.*: k, \+")
        self.assertEqual(re.findall("<h2>(History of .|Side by side)", page),
                         ["History of a", "History of b", "Side by side"])
        self.assertEqual((page.count("<svg"), "<i>" in page), (3, False))
        self.assertEqual(list(self.dir.rglob("hit")), [])

    def test_a_self_test_does_not_replace_the_verification_before_it(self):
        for minute, (name, options) in enumerate([("k/n:1", {}),
                                                  ("k/n:1/fault:x", {"self-test": True})]):
            context = {"fieldmark_format": 1, "commit": "a", "selection": "1", "options": options,
                       "date": f"2026-01-05T10:0{minute}:00+00:00"}
            self.save(f"both/{minute}.json",
                      {"context": context, "cases": [{"name": name, "status": "pass"}]})
        self.assertIn("0 missing in 1 point", self.call("history", "both").stdout)


if __name__ == "__main__":
    unittest.main()
