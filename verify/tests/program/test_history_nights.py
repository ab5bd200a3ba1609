"""Which runs history takes together, what it finds in them, and the verdict of --check."""
import datetime
import json
import os
import unittest

from support import ProgramTest, result, settings

START = datetime.datetime(2026, 3, 1, 23, 30, tzinfo=datetime.timezone.utc)
FAILED = {"error_occurred": True, "error_message": "element 3 is wrong", "real_time": 0}
SKIPPED = {"skipped": True, "skip_message": "no memory"}


def date(night, hours=0):
    return (START + datetime.timedelta(night, hours=hours)).isoformat()


class Nights(ProgramTest):
    def store(self, cases, folder="h", first=0, **context):
        """`cases` has for each name its time in each night, or its row, or None."""
        for night, values in enumerate(zip(*cases.values()), first):
            times = {name: value if isinstance(value, dict) else [value]
                     for name, value in zip(cases, values) if value is not None}
            self.save(f"{folder}/{night}.json",
                      result(times, **{"date": date(night), "commit": f"c{night}"} | context))

    def verification(self, night, **statuses):
        self.save(f"h/verify-{night}.json", {
            "context": {"fieldmark_format": 1, "date": date(night, -0.1), "commit": f"c{night}"},
            "cases": [{"name": name, "status": status, "reason": ""}
                      for name, status in statuses.items()]})

    def history(self, *words):
        return json.loads(self.call("history", "h", "--json", *words).stdout)

    def machine(self, *words):
        [machine] = self.history(*words)["machines"]
        return machine

    def check(self, code, *words):
        return self.call("history", "h", "--check", *words, code=code).stdout

    def test_nights_of_one_commit_are_points_named_by_their_dates(self):
        for commit in ("abc", "unknown"):
            self.store({"k": [10] * 4 + [13] * 4}, commit=commit)
            machine = self.machine()
            [step] = machine["steps"]
            self.assertEqual((machine["commits"], step["previous_point"], step["point"]),
                             (8, "2026-03-04", "2026-03-05"))
            self.assertEqual((step["date"], step["runs_after"]), (date(4), 4))
            self.assertAlmostEqual(step["new_seconds"], 13e-6)

    def test_processes_shards_and_suites_of_a_night_are_one_point_across_midnight(self):
        for night in range(3):
            for run in range(3):
                self.save(f"h/{night}/run-00{run + 1}.json",
                          result({"a": [10]}, commit="c", date=date(night, run * 0.4)))
            for shard in (1, 2):
                times = {"stream.copy/1": [1], "stream.copy/2": [1], f"s{shard}": [5]}
                self.save(f"h/{night}-{shard}.json",
                          result(times, ceiling=9, commit="c", date=date(night, shard + 1)))
        machine = self.machine()
        self.assertEqual((machine["commits"], machine["status_changes"]), (3, []))
        self.assertIn("no worse in 5 case(s)", self.check(0))
        (self.dir / "h/2-2.json").unlink()
        self.assertRegex(self.check(1), r"went missing .* s2 \[current\]")

    def test_shards_of_two_commits_that_ran_at_once_stay_apart(self):
        for k, (commit, name) in enumerate(zip("abab", "xxyy")):
            self.save(f"h/{k}.json", result({name: [10]}, commit=commit, date=date(0, k / 10)))
        machine = self.machine()
        self.assertEqual((machine["commits"], machine["status_changes"]), (2, []))

    def test_real_runs_make_the_points_that_were_meant(self):
        bench = ["bench", "stream.triad", "--no-ceiling", *settings(n="1Ki,2Ki", cache="warm")]
        self.call(*bench, "--runs", 2, "--out", "h/a")
        for shard in (1, 2, 3):
            self.call(*bench, "--shard", f"{shard}/3", "--commit", "b", "--out", f"h/{shard}.json")
        self.assertEqual(self.history()["notes"], [])
        machine = self.machine()
        self.assertEqual((machine["commits"], machine["status_changes"]), (2, []))

    def test_a_drift_has_its_range_and_rate_and_blames_no_commit(self):
        self.store({"k": [10 * 1.005 ** max(night - 10, 0) for night in range(40)]})
        machine = self.machine()
        [drift] = machine["drifts"]
        self.assertEqual((machine["steps"], drift["previous_commit"], drift["commit"]),
                         ([], "c10", "c39"))
        self.assertAlmostEqual(drift["change_per_day"], 0.005)
        self.assertIn("a drift of +0.5% a day, from c10 (2026-03-11) to c39 (2026-04-09)",
                      self.check(1))
        self.check(0, "--threshold", 20)

    def test_steps_within_the_threshold_add_up_to_a_drift(self):
        stairs = [10] * 6 + [10.3] * 6 + [10.6] * 2
        self.store({"k": stairs, "back and forth": [10, 10, 10, 10.4, 10.4] * 2 + [10] * 4})
        [drift] = self.machine()["drifts"]
        self.assertEqual((drift["name"], drift["previous_commit"], drift["commit"]),
                         ("k", "c5", "c12"))
        self.assertAlmostEqual(drift["change"], 0.06)
        self.check(1)
        self.store({"k": stairs + [10.6] * 20 + [10.7], "back and forth": [10] * 35})
        self.check(0)

    def test_failures_and_missing_cases_are_dated(self):
        self.store({"flat": [1] * 6, "broke": [1, 1, FAILED, FAILED, 1, 1],
                    "gone": [1, 1, 1, None, 1, 1], "skipped": [1] + [SKIPPED] * 5,
                    "never": [SKIPPED] * 6})
        changes = [(c["name"], c["kind"], c["commit"], c["reason"])
                   for c in self.machine()["status_changes"]]
        self.assertEqual(changes, [("broke", "began to fail", "c2", "element 3 is wrong"),
                                   ("broke", "recovered", "c4", None),
                                   ("gone", "went missing", "c3", None),
                                   ("gone", "came back", "c4", None),
                                   ("skipped", "went missing", "c1", "no memory")])
        self.assertIn("2 case(s) were skipped", self.check(0))

    def test_a_failure_in_a_verification_trips_until_it_is_mended(self):
        self.store({"k": [1] * 9})
        for night in range(9):
            self.verification(night, k="fail" if night >= 2 else "pass")
        self.assertRegex(self.check(1), "2026-03-03  began to fail +at c2, after c1  k")
        self.verification(8, k="pass")
        self.assertRegex(self.check(0), "recovered +at c8")

    def test_one_wrong_process_among_right_ones_is_a_failure(self):
        self.store({"k": [1] * 3})
        for run, row in enumerate(([1], FAILED, [1]), 1):
            self.save(f"h/3/run-00{run}.json", result({"k": row}, date=date(3, run / 60)))
        self.assertIn("began to fail", self.check(1))

    def test_a_step_trips_for_three_nights(self):
        for age, code in enumerate((0, 1, 1, 1, 0, 0)):
            self.store({"k": [10] * 12 + [12] * age})
            self.check(code)

    def test_a_step_that_takes_nights_to_stand_out_trips_when_it_does(self):
        codes = []
        for age in range(1, 12):
            self.store({"k": [(10 + 0.8 * (night >= 30)) * (1 + 0.03 * (night % 3 - 1))
                              for night in range(30 + age)]})
            codes.append(int(any(step["current"] for step in self.machine()["steps"])))
        self.assertRegex("".join(map(str, codes)), "^000+11?1?0+$")

    def test_earlier_steps_do_not_pass_for_noise_and_hide_the_latest(self):
        levels = [10, 10, 20, 20, 20, 12, 12, 9, 9, 9, 9, 11]
        self.store({"k": [level * (1 + 0.002 * (k % 3)) for k, level in enumerate(levels)]})
        self.assertEqual([s["commit"] for s in self.machine()["steps"]], ["c2", "c5", "c7", "c11"])
        self.check(1)

    def test_what_is_no_longer_worse_does_not_trip(self):
        self.store({"reverted": [10] * 18 + [15, 10], "lucky": [10] * 18 + [7, 10],
                    "faster": [10] * 19 + [5]})
        self.check(0)

    def test_a_weekly_suite_is_not_missing_between_its_runs(self):
        self.store({"daily": [1] * 16, "weekly": ([1] + [None] * 6) * 2 + [1, None]})
        self.assertIn("did not run, as before: weekly", self.check(0))

    def test_a_weekly_case_is_judged_by_its_own_readings(self):
        def weekly(*values):
            return [night for value in values for night in (value, *[None] * 6)]
        for values, code in [((1, 1, 1, FAILED), 1), ((1, 1, 1, FAILED, 1), 0),
                             ((1,) * 5 + (3,), 1),
                             ((1,) * 5 + (3,) * 3, 1), ((1,) * 5 + (3,) * 4, 0)]:
            self.store({"daily": [1] * 7 * len(values), "weekly": weekly(*values)})
            self.check(code)

    def test_a_weekly_verification_that_failed_stays_current(self):
        self.store({"k": [1] * 12})
        self.verification(0, k="pass")
        self.verification(7, k="fail")
        self.assertRegex(self.check(1), r"began to fail .*\[current\]")

    def test_a_failure_that_vanished_is_current_until_it_is_declared_removed(self):
        self.store({"a": [1] * 8, "k": [1, 1, FAILED] + [None] * 5})
        self.assertIn('waive="removed"', self.check(1))
        self.save("rules", 'k waive="slower on purpose"')
        self.check(1, "--thresholds", "rules")
        self.save("rules", 'k waive="Removed: see issue 7"')
        self.assertRegex(self.check(0, "--thresholds", "rules"), "began to fail.*waived: Removed")
        for row in (FAILED, SKIPPED):
            self.store({"a": [1], "k": [row]}, first=8)
            self.check(1, "--thresholds", "rules")

    def shards(self, night, numbers, selection="s"):
        """The last of the three is empty."""
        for n in numbers:
            self.save(f"h/{night}-{n}.json",
                      result({f"k{n}": [1]} if n < 3 else {}, date=date(night, n / 10),
                             commit=f"c{night}", shard=f"{n}/3", selection=selection))

    def test_a_latest_point_that_lacks_shards_is_undecided(self):
        for night in range(4):
            self.shards(night, (1, 2, 3))
        self.check(0)
        for night in (4, 5):
            self.shards(night, [1], "another")
        self.assertIn("has only shard 1/3", self.check(4))
        self.shards(5, [2], "another")
        self.assertIn("has only 2 of 3 shards", self.check(4))
        self.shards(5, [3], "another")
        self.check(0)

    def test_a_job_may_only_ever_run_one_shard(self):
        for night in range(4):
            self.shards(night, [2])
        self.assertIn("only ever runs shard 2/3", self.check(0))

    def test_the_runs_of_ab_are_no_history(self):
        for side, time in (("new", 7), ("old", 1)):
            for name in ("checked", "runs/run-001", "confirm/run-001"):
                self.save(f"h/ab/{side}-{name}.json", result({"k": [time]}, date=date(3)))
        self.assertIn("h/ab holds the runs that ab", self.call("history", "h/ab", code=2).stderr)
        self.store({"k": [1] * 3})
        self.assertIn("h/ab holds the runs that ab", self.check(4))
        self.assertEqual(self.machine()["commits"], 3)
        self.call("history", "h/ab/new-runs")

    def test_cases_that_all_changed_do_not_pass_for_each_others_noise(self):
        factors = [0.1, 0.5, 0.7, 1, 1.1, 2, 5]
        for before in (1, 2):
            self.store({f"k{f}": [10] * before + [10 * f] for f in factors})
            machine = self.machine()
            self.assertEqual((len(machine["steps"]), machine["doubtful_steps"]), (6, []))

    def test_a_retired_machine_is_named_and_not_judged(self):
        self.store({"k": [1, 1, FAILED]}, "h/old", host_name="old")
        self.check(1)
        self.store({"k": [1, 1]}, "h/new", first=3, host_name="new")
        self.assertIn("old: it is not judged, as it has no run since 2026-03-03", self.check(0))

    def test_there_is_no_all_clear_without_evidence(self):
        self.store({"k": [1]})
        self.assertIn("only one point", self.check(4))
        self.store({"k": [1] * 5})
        self.check(0)
        whole = json.dumps(result({"k": [1]}, date=date(5)))
        for content in ("", whole[:-20]):
            self.save("h/5.json", content)
            os.utime(self.dir / "h/5.json", (0, START.timestamp() + 5 * 86400))
            self.assertIn("h/5.json was passed over", self.check(4))
        self.store({"k": [1]}, first=6)
        self.check(0)
        self.save("h/undated.json", result({"k": [1]}))
        self.assertIn("undated.json has no date", self.check(4))

    def test_a_night_that_left_only_its_verification_is_undecided(self):
        self.store({"k": [1] * 3})
        for night in range(4):
            self.verification(night, k="pass")
        self.assertIn("no run since 2026-03-03, though its machine has others", self.check(4))

    def test_a_step_that_may_be_noise_is_undecided(self):
        self.store({"k": [10, 10.4, 9.7, 10.2, 11.5]})
        self.assertIn("[may be noise]", self.check(4))
        self.store({"k": ([10] * 14 + [14]) * 3})
        self.assertIn("[may be noise]", self.check(4))
        self.store({"k": [14]}, first=45)
        self.check(1)

    def test_thresholds_and_waivers_hold_for_single_cases_and_never_for_a_failure(self):
        self.save("rules", RULES)
        self.store({"loose": [10] * 5 + [11], "known": [10] * 5 + [1000], "tight": [10] * 6})
        self.check(1)
        self.assertRegex(self.check(0, "--thresholds", "rules"),
                         r"100× slower.* known.*\[waived: a safer sum\]")
        self.store({"tight": [10] * 5 + [10.2], "loose": [10] * 6, "known": [10] * 6})
        self.check(0)
        self.check(1, "--thresholds", "rules")
        self.store({"tight": [10] * 6, "loose": [10] * 6, "known": [10] * 5 + [FAILED]})
        self.check(1, "--thresholds", "rules")
        self.store({"tight": [10] * 6, "loose": [10] * 6, "known": [10] * 5 + [SKIPPED]})
        self.check(1)
        self.assertRegex(self.check(0, "--thresholds", "rules"), "went missing.*waived")

    def test_names_are_short_for_people_and_whole_in_json(self):
        names = [f"k/backend:host/type:f64/n:{n}" for n in (1 << 20, 1 << 30)]
        self.store({names[0]: [1, 1], names[1]: [1, 2]})
        self.assertIn("  k n=1Gi [", self.check(1))
        self.assertEqual(self.machine()["steps"][0]["name"], names[1])


RULES = """loose threshold=20
tight threshold=1
known waive="a safer sum"
"""

if __name__ == "__main__":
    unittest.main()
