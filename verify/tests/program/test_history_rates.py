"""How often history raises a false alarm, and how often it finds what is there, on simulated
nights. With FIELDMARK_HISTORIES=N it simulates N histories of each kind, and prints the rates."""
import datetime
import json
import os
import shutil
import unittest

import numpy as np
from support import ProgramTest, result, slow

HISTORIES = int(os.environ.get("FIELDMARK_HISTORIES", 20))
CASES, NIGHTS = 20, 40
NIGHT = np.arange(NIGHTS)


def step(size, age):
    """The logarithms of a case whose last `age` nights are slower."""
    return np.log1p(size) * (NIGHT >= NIGHTS - age)


def drift(nights, ended=0):
    """0.5% a night, for so many nights."""
    return np.log1p(0.005) * np.clip(NIGHT - (NIGHTS - 1 - ended - nights), 0, nights)


@slow
class Rates(ProgramTest):
    def simulate(self, noise, shape=0, nights=NIGHTS):
        """Each history is a machine of its own, whose case k0 has the shape."""
        random = np.random.default_rng(18)
        shutil.rmtree(self.dir / "h", ignore_errors=True)
        for host in range(HISTORIES):
            logarithms = random.normal(0, noise, (CASES, nights))
            logarithms[0] += shape
            for night, times in enumerate(np.exp(logarithms.T).tolist()):
                date = datetime.date(2026, 1, 1) + datetime.timedelta(night)
                self.save(f"h/{host}-{night}.json",
                          result({f"k{k}": [t] for k, t in enumerate(times)}, date=str(date),
                                 host_name=str(host), commit=str(night)))
        return json.loads(self.call("history", "h", "--json").stdout)["machines"]

    def rate(self, what, machines, holds):
        count = sum(bool(holds(machine)) for machine in machines)
        if "FIELDMARK_HISTORIES" in os.environ:
            print(f"{what}: {count} of {len(machines)}")
        return count / len(machines)

    def test_noise_alone_rarely_trips_the_check(self):
        for noise, nights in ((0.01, NIGHTS), (0.03, NIGHTS), (0.1, NIGHTS), (0.03, 10), (0.03, 5),
                              (0.03, 2), (0.01, 5)):
            machines = self.simulate(noise, nights=nights)
            what = f"noise {noise}, {nights} nights"
            self.assertLessEqual(self.rate(f"{what}, trips", machines, trips), 0.05)
            self.assertLessEqual(self.rate(f"{what}, shows anything", machines, changes), 0.1)
            undecided = self.rate(f"{what}, undecided", machines, lambda m: m["doubtful_steps"])
            if nights >= 10 or noise <= 0.01:
                self.assertLessEqual(undecided, 0.05)

    def test_a_step_is_found_at_its_commit_and_trips_while_it_is_news(self):
        for size, noise, age in ((0.1, 0.01, 1), (0.07, 0.01, 3), (0.2, 0.03, 3), (0.1, 0.01, 20),
                                 (0.1, 0.02, 20)):
            machines = self.simulate(noise, step(size, age))
            what = f"step {size}, noise {noise}, age {age}"
            self.assertGreaterEqual(self.rate(f"{what}, placed", machines, is_step(age)), 0.85)
            tripped = self.rate(f"{what}, trips", machines, trips)
            self.assertAlmostEqual(tripped, age <= 3, delta=0.1)

    def test_a_drift_is_no_step_and_trips_while_it_goes_on(self):
        for noise, nights, ended in ((0.01, 39, 0), (0.02, 39, 0), (0.01, 15, 0), (0.02, 20, 0),
                                     (0.01, 20, 15)):
            machines = self.simulate(noise, drift(nights, ended))
            what = f"drift of {nights} nights, noise {noise}, ended {ended} ago"
            self.assertGreaterEqual(self.rate(f"{what}, only a drift", machines, is_drift), 0.8)
            self.assertLessEqual(self.rate(f"{what}, blames a commit", machines, blames), 0.15)
            tripped = self.rate(f"{what}, trips", machines, trips)
            self.assertAlmostEqual(tripped, not ended, delta=0.25)

    def test_a_step_on_top_of_a_drift_is_both(self):
        for age in (1, 20):
            machines = self.simulate(0.01, drift(39) + step(0.1, age))
            found = self.rate(f"step 0.1 of age {age} on a drift, noise 0.01, both", machines,
                              lambda m, age=age: m["drifts"] and at_age(m) == [age])
            self.assertGreaterEqual(found, 0.85)


def changes(machine):
    return machine["steps"] + machine["drifts"]


def trips(machine):
    return any(change["current"] for change in changes(machine))


def at_age(machine):
    return [NIGHTS - int(s["commit"]) for s in machine["steps"] if s["name"] == "k0"]


def blames(machine):
    return at_age(machine)


def is_step(age):
    return lambda machine: at_age(machine) == [age] and not machine["drifts"]


def is_drift(machine):
    return [change["kind"] for change in changes(machine) if change["name"] == "k0"] == ["drift"]


if __name__ == "__main__":
    unittest.main()
