"""What the tests of compare share."""
import json

from support import ProgramTest

STEADY = [100, 100.2, 99.9, 100.1, 99.8]
FAILED = {"error_occurred": True, "error_message": "wrong", "verified": 0}
SKIPPED = {"skipped": True, "skip_message": "no room", "verified": 0}


def scaled(factor):
    return [factor * time for time in STEADY]


class CompareTest(ProgramTest):
    def judge(self, old, new, *words, code):
        for name, content in (("old.json", old), ("new.json", new)):
            self.save(name, content)
        return self.verdicts("old.json", "new.json", *words, code=code)

    def verdicts(self, *words, code):
        self.all = json.loads(self.call("compare", *words, "--json", code=code).stdout)
        self.cases = {case["name"]: case for case in self.all["cases"]}
        return {name: case["verdict"] for name, case in self.cases.items()}
