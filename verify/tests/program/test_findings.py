"""The report opens with what is wrong in every file, and a stray file stops nothing."""
import json
import unittest

from support import ProgramTest, result

WRONG = {"error_occurred": True, "error_message": "a wrong value", "verified": 0}


def run_of(day, times, **context):
    return result(times, host_name="a", commit=f"c{day}", date=f"2026-03-{day:02}T12:00:00+00:00",
                  **context)


class Findings(ProgramTest):
    def page(self, *paths):
        """What comes before the first section, and all of it."""
        self.call("report", *paths, "--out", "r", env={"PATH": str(self.dir)})
        page = (self.dir / "r" / "index.html").read_text()
        return page.split("<h2>")[0].split("</style>")[1], page

    def test_among_many_files_an_early_failure_and_the_hardware_are_shown(self):
        for day in range(2, 14):
            self.save(f"d/{day}.json", run_of(day, {"k": WRONG if day == 3 else [10]}))
        self.save("d/hardware.json", run_of(1, {"machine.flops": [5]})
                  | {"hardware": {"findings": ["GPU 3 of a is slow"]}})
        opening, page = self.page("d")
        for text in ('class="verdict failed"', "<b>1 failed earlier", "in 13 files",
                     "a wrong value", "GPU 3 of a is slow"):
            self.assertIn(text, opening)
        self.assertIn("<h2>hardware.json", page)

    def test_uncorrected_ecc_errors_are_no_all_clear(self):
        for errors, kind in [(0, "verdict clear"), (2, "verdict failed")]:
            gpu = {"host": "a", "gpu_uuid": "GPU-1", "uncorrected_errors": errors,
                   "corrected_errors": 0}
            self.save("soak.json", {"context": {"fieldmark_format": 1}, "soak": {"gpus": [gpu]},
                                    "cases": [{"name": "k", "status": "pass"}]})
            opening, _ = self.page("soak.json")
            self.assertIn(f'class="{kind}"', opening)
            self.assertEqual("2 uncorrected ECC errors" in opening, errors > 0)

    def test_an_empty_or_foreign_file_in_a_folder_is_named_and_passed_over(self):
        for day in (1, 2):
            self.save(f"d/{day}.json", run_of(day, {"k": [10]}))
        strays = {"empty.json": "", "torn.json": '{"context": {', "package.json": {"name": "x"}}
        for name, content in strays.items():
            self.save(f"d/{name}", content)
        opening, page = self.page("d")
        for text in ('class="verdict open"', "2 cases verified", "3 files not read"):
            self.assertIn(text, opening)
        compared = json.loads(self.call("compare", "d", "d", "--json").stdout)
        self.assertEqual(compared["cases"][0]["old_observations"], 2)
        history = json.loads(self.call("history", "d", "--json").stdout)
        self.assertEqual(len(history["machines"]), 1)
        for name in strays:
            for text in (page, str(compared["notes"]), str(history["notes"])):
                self.assertIn(f"d/{name}", text)
            self.call("report", "d/1.json", f"d/{name}", "--out", "r", code=2)

    def test_a_damaged_new_run_forbids_an_all_clear(self):
        for name in ("old/1", "old/2", "new/1", "new/2"):
            self.save(f"{name}.json", run_of(1, {"k": [10]}))
        self.save("new/3.json", json.dumps(run_of(1, {"k": [10]}))[:-9])
        self.call("compare", "new", "old")
        self.call("compare", "old", "new", "--junit", "j.xml", code=4)
        self.assertIn("new/3.json", (self.dir / "j.xml").read_text())


if __name__ == "__main__":
    unittest.main()
