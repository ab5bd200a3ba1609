"""What `fleet` reads and writes: results of any state, lists of nodes, and limits."""
import json
import subprocess
import unittest
import xml.etree.ElementTree as xml

from fleets import Job, bridged
from support import BIN, ProgramTest

HOSTS = [f"gpu{k:02}" for k in range(1, 6)]
FLOPS = "machine.flops/backend:cuda/impl:tuned/ranks:8/type:f64/rounds:8192/cache:warm"


class Fleet(ProgramTest):
    def setUp(self):
        super().setUp()
        for host in HOSTS:
            self.store(Job(host, path=bridged, noise=0.005).suite())

    def store(self, job, **members):
        self.save(f"r/{job.context['host_name']}.json", job.file() | members)

    def store_slow(self, host, factor):
        def speed(kernel, a, b):
            return factor if kernel == "machine.flops" and a[1] == 3 else 1
        self.store(Job(host, path=bridged, speed=speed).suite())

    def fleet(self, *words, code=0):
        done = self.call("fleet", "r", *words, code=code)
        return done.stdout + done.stderr

    def drained(self, *words):
        self.out = self.fleet("--drain", "drain.txt", *words, code=1)
        return (self.dir / "drain.txt").read_text().splitlines()

    def test_a_healthy_fleet_says_what_was_judged_and_what_was_not(self):
        self.save("drain.txt", "stale\n")
        out = self.fleet("--drain", "drain.txt")
        self.assertRegex(out, r"Judged the speed of 5 nodes, 40 GPUs, 140 links, in \d+ figures, "
                              "and the health of 40 GPUs. No finding.")
        self.assertIn("Not measured: links between nodes", out)
        self.assertEqual((self.dir / "drain.txt").read_text(), "")

    def test_a_bad_part_has_its_node_figure_and_shortfall(self):
        self.store_slow("gpu02", 0.9)
        self.assertEqual(self.drained("--junit", "f.xml"), ["gpu02"])
        self.assertRegex(self.out,
                         r"SLOW gpu02 GPU-gpu02-3: 54.0 TFLOP/s is (9\.9|10\.\d)% short of "
                         r"its best peers' 60.\d TFLOP/s in machine.flops \(r/gpu02.json\)")
        suite = xml.parse(self.dir / "f.xml").find("testsuite")
        self.assertEqual((suite.get("tests"), suite.get("failures"), len(suite)), ("5", "1", 5))
        self.fleet("--tolerance", 15)

    def test_a_later_good_run_does_not_hide_a_bad_one(self):
        self.save("r/again/gpu02.json", self.load("r/gpu02.json"))
        self.store_slow("gpu02", 0.5)
        self.assertEqual(self.drained(), ["gpu02"])

    def test_settings_that_differ_are_pointed_out(self):
        job = Job("gpu04", path=bridged).suite()
        job.context["gpu_list"][2] |= {"driver": "570.9", "power_limit_watts": 500,
                                       "sm_clock_mhz": 1755}
        job.health[2]["corrected_errors"] = 7
        self.store(job)
        self.save("r/later.json", Job("gpu04", path=bridged).suite().file())
        out = self.fleet()
        self.assertIn("Corrected ECC errors: gpu04 GPU-gpu04-2", out)
        for note in ("driver is 570.9 on gpu04, and 580.1 on most", "power limit is 500 W on gpu04",
                     "top clock is 1755 MHz on gpu04"):
            self.assertIn(note, out)

    def test_files_that_are_not_whole_count_against_their_nodes(self):
        self.save("r/gpu01.json", "")
        self.save("r/cut.json", (self.dir / "r/gpu02.json").read_text()[:900])
        self.store(Job("gpu03", path=bridged).suite(), unfinished=FLOPS)
        self.store(Job("gpu04", path=bridged).suite().untimed(
            FLOPS, error_occurred=True, error_message="y[7] on rank 6 is 3, not 4"))
        self.assertEqual(self.drained(), HOSTS[:4])
        for line in ("BAD  gpu01: r/gpu01.json is empty", "BAD  gpu02: r/cut.json:1: it is not",
                     "BAD  gpu03: r/gpu03.json is unfinished",
                     "BAD  gpu04 GPU-gpu04-6: machine.flops"):
            self.assertIn(line, self.out)
        self.assertIn("gpu01: r/gpu01.json is empty",
                      self.call("fleet", "r/gpu01.json", "r/gpu05.json", code=1).stdout)

    def test_an_empty_file_of_an_unknown_node_is_a_finding_that_drains_nothing(self):
        self.save("r/late/run.json", "")
        self.save("r/network.json", "")
        self.assertEqual(self.drained(), [])
        self.assertIn("an unknown node: r/late/run.json is empty", self.out)

    def test_times_that_lack_a_rank_are_not_used(self):
        job = Job("gpu02", path=bridged).suite()
        job.rows[0]["rank_times"] = job.rows[0]["rank_times"][:4]
        self.store(job)
        self.save("r/gpu03.json", "{}")
        self.assertEqual(self.drained(), ["gpu02", "gpu03"])

    def test_a_node_is_the_same_with_its_domain_and_with_a_new_card(self):
        text = (self.dir / "r/gpu01.json").read_text()
        self.save("r/again.json", text.replace('"gpu01"', '"gpu01.example.org"')
                  .replace("GPU-gpu01-3", "GPU-new"))
        out = self.fleet()
        self.assertIn("5 nodes, 41 GPUs", out)
        self.assertIn("a card was replaced", out)

    def test_a_soak_counts_against_its_node(self):
        context = Job("gpu05").file_of_release()["context"]
        gpus = [{"host": "gpu05", "gpu_uuid": "GPU-gpu05-1", "uncorrected_errors": 1}]
        self.save("r/soak.json", {"context": context, "soak": {"gpus": gpus},
                                  "cases": [{"name": FLOPS, "status": "pass"}]})
        self.assertEqual(self.drained(), ["gpu05"])
        self.assertIn("gpu05 GPU-gpu05-1: 1 uncorrected ECC error", self.out)

    def test_a_node_that_ran_less_than_the_others_is_not_cleared(self):
        self.store(Job("gpu03", path=bridged).gpu_cases().untimed(
            "machine.peer/peer:1", skipped=True, skip_message="no peer access"))
        out = self.fleet("--junit", "f.xml", code=4)
        self.assertRegex(out, "OPEN Figures that most nodes have, .* are lacking on gpu03")
        self.assertIn("Not measured on gpu03: cases of machine.peer: no peer access", out)
        self.assertIsNotNone(xml.parse(self.dir / "f.xml").find(".//*[@name='gpu03']/skipped"))

    def test_a_node_with_nothing_to_compare_with_is_not_cleared(self):
        self.store(Job("odd", gpus=1, model="Lone GPU").gpu_cases())
        self.assertIn("No figure could be judged on odd", self.fleet(code=4))

    def test_lists_of_nodes_as_people_write_them(self):
        for text in ("gpu[01-04,05]\n", "\ufeffGPU01,gpu02 gpu0[3-5] # new\r\n",
                     "".join(f"{host}.example.org slots=8\n" * 2 for host in HOSTS)):
            self.save("nodes.txt", text)
            self.assertNotIn("list of nodes", self.fleet("--nodes", "nodes.txt"))
        self.save("nodes.txt", "gpu[02-06].example.org\n")
        self.store_slow("gpu02", 0.5)
        self.assertEqual(self.drained("--nodes", "nodes.txt"),
                         ["gpu02.example.org", "gpu06.example.org"])
        self.assertIn("gpu06.example.org: it is in the list of nodes, and has no results", self.out)
        self.assertIn("not in the list of nodes: gpu01", self.out)

    def test_bad_lists_of_nodes(self):
        for text, message in [("# none\n", "lists no nodes"), ("a\ngpu[3-1]", "nodes.txt:2:"),
                              ("gpu[1-", "ranges such as"), ("gpu;ls", "a name has letters"),
                              ("r[0-999]n[0-999]", "more than 100000 nodes")]:
            self.save("nodes.txt", text)
            self.assertIn(message, self.fleet("--nodes", "nodes.txt", code=2))

    def test_limits_from_the_good_nodes_judge_a_later_node_by_itself(self):
        self.store_slow("gpu02", 0.5)
        self.fleet("--write-expect", "e.txt", code=1)
        self.assertEqual(self.drained("--expect", "e.txt"), ["gpu02"])
        for factor, code in [(1, 0), (0.9, 1)]:
            late = Job("late", path=bridged, speed=lambda k, a, b, f=factor: f if b else 1)
            self.save("late.json", late.suite().file())
            self.call("fleet", "late.json")
            out = self.call("fleet", "late.json", "--expect", "e.txt", code=code).stdout
        self.assertRegex(out, "SLOW late: 28 links are slow; .* short of the expected")

    def test_a_case_with_a_limit_must_not_be_skipped(self):
        self.fleet("--write-expect", "e.txt")
        name = next(row["name"] for row in Job("late").peers().rows)
        late = Job("late", path=bridged).gpu_cases().untimed(name, skipped=True, skip_message="no")
        self.save("late.json", late.file())
        self.assertRegex(self.call("fleet", "late.json", "--expect", "e.txt", code=1).stdout,
                         "BAD  late: machine.peer .* has a limit, and was skipped: no")

    def test_limits_for_a_kind_of_link(self):
        for lines, code, message in [
                ("machine.peer min=30GB/s\nmachine.peer for=nv12 min=200GB/s", 0, ""),
                ("machine.peer min=200GB/s\nmachine.peer for=SYS min=1GB/s", 1, "24 links are"),
                ("machine.per for=NV12 min=1GB/s", 2, "e.txt:1: the line fits no case"),
                ("machine.flops min=1GFLOP/s\nmachine.peer bytes=1 for=NV12 min=1GB/s", 4,
                 "Line 2 just misses machine.peer"),
                ("machine.peer for=NV12 min=300GB/s", 1, "gpu01: 4 links are slow"),
                ("machine.peer for=NV21 min=300GB/s", 4, "are for no part here"),
                ("machine.latency max=1ms", 2, "e.txt:1: the line fits no case in these results"),
                ("machine.peer max=1ms", 2, "is measured in B/s"),
                ("machine.peer bytes=big min=1GB/s", 2, "not a value of bytes")]:
            self.save("e.txt", lines)
            self.assertIn(message, self.fleet("--expect", "e.txt", "--junit", "f.xml", code=code))
            self.assertEqual("<failure" in (self.dir / "f.xml").read_text(), code in (1, 2))

    def test_bad_usage_loses_nothing(self):
        before = self.load("r/gpu01.json")
        self.assertIn("is an input", self.fleet("--drain", "r/gpu01.json", code=2))
        self.assertEqual(self.load("r/gpu01.json"), before)
        self.call("fleet", code=2)
        self.call("fleet", "r", "absent.json", code=2)
        self.save("other.json", {"name": "a package"})
        self.assertIn("not a fieldmark result", self.call("fleet", "other.json", code=2).stderr)

    def test_the_verdict_may_be_stored_beside_the_results(self):
        for name in ("first", "second"):
            with open(self.dir / "r" / f"{name}.json", "w") as out:
                subprocess.run([BIN / "fieldmark", "fleet", "r", "--json"], cwd=self.dir,
                               stdout=out, check=True)
        self.assertIn("first.json is not a fieldmark", self.load("r/second.json")["notes"][0])

    def test_names_stay_text(self):
        host = "x<b>\x1b[2J\nother"
        job = Job(host, path=bridged).suite()
        job.health[0]["uncorrected_errors"] = 1
        self.save("r/x.json", job.file())
        self.assertEqual(len(self.drained("--junit", "f.xml")), 1)
        self.assertNotIn("\x1b", self.out)
        self.assertIsNone(xml.parse(self.dir / "f.xml").find(".//b"))
        self.assertEqual(json.loads(self.call("fleet", "r", "--json", code=1).stdout)["bad_nodes"],
                         [host])


if __name__ == "__main__":
    unittest.main()
