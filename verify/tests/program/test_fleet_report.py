"""The report on a fleet, which must agree with `fleet`."""
import html
import re
import unittest

from fleets import Job, bridged, healthy
from support import ProgramTest, result, slow

HOSTS = [f"gpu{k:02}" for k in range(1, 6)]
BOXES = {0: "clear", 1: "failed", 4: "open"}
FLOPS = "machine.flops/backend:cuda/impl:tuned/ranks:8/type:f64/rounds:8192/cache:warm"


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def rows_of(markup):
    """The texts of the cells in the body of the first table."""
    body = markup.split("<tbody>")[1].split("</table>")[0]
    return [[text_of("<" + cell) for cell in re.split(r"<t[dh]", row)[1:]]
            for row in body.split("<tr>")[1:]]


def slow_flops(host, factor):
    return lambda kernel, a, b: factor if (kernel, a) == ("machine.flops", (host, 3)) else 1


def slow_link(ends, factor):
    return lambda kernel, a, b: factor if {a, b} == set(ends) else 1


def slow_port(seat):
    return lambda kernel, a, b: 0.1 if b and a[0] != b[0] and seat in (a, b) else 1


class Page(ProgramTest):
    def store(self, host, speed=healthy, name=None, members=None, **context):
        job = Job(host, path=bridged, speed=speed, noise=0.002, repetitions=3).suite()
        job.context |= context
        self.save(f"r/{name or host}.json", job.file() | (members or {}))

    def report(self, *words):
        """Returns the colour of the box."""
        self.call("report", *words, "--out", "page", env={"PATH": str(self.dir)})
        self.page = (self.dir / "page/index.html").read_text()
        box = re.search(r'<div class="verdict (\w+)">(.*?)<nav', self.page, re.S)
        self.box = text_of(box[2])
        self.titles = re.findall("<h2>(.*)</h2>", self.page)
        return box[1]

    def agree(self, code, *words):
        out = self.call("fleet", *words, code=code).stdout
        self.assertEqual(self.report(*words), BOXES[code], self.box)
        for line in re.findall(r"^(?:OPEN|GAP |NOTE) (.*)", out, re.M):
            self.assertIn(line, text_of(self.page))

    def section(self, title):
        return self.page.split(f"<h2>{title}</h2>")[1].split("</section>")[0]


class Fleet(Page):
    def setUp(self):
        super().setUp()
        for day, host in enumerate(HOSTS, 1):
            self.store(host, date=f"2026-01-{3 * day:02}T10:00:00+00:00")

    def test_healthy_nodes_that_came_on_different_days_are_all_clear(self):
        self.save("r/package.json", {"name": "no result"})
        self.agree(0, "r")
        self.assertIn("5 nodes, 40 GPUs, 140 links", self.box)
        self.assertEqual(self.titles[:4], ["What was judged", "Nodes", "The spread of each figure",
                                           "GPU to GPU"])
        self.assertNotIn("✗", str(rows_of(self.section("GPU to GPU"))))
        self.agree(0, "r/gpu01.json", "r/gpu02.json")

    def test_it_opens_with_the_bad_part_and_its_node_comes_first(self):
        self.store("gpu04", slow_flops("gpu04", 0.8))
        self.agree(1, "r")
        self.assertIn("gpu04 GPU-gpu04-3: 4", self.box)
        self.assertEqual(self.titles[0], "Bad parts")
        [row] = rows_of(self.section("Bad parts"))
        self.assertEqual(row[:3], ["gpu04", "gpu04 GPU-gpu04-3", "machine.flops"])
        self.assertRegex("|".join(row[3:5]), r"^4[78]\.\d TFLOP/s\|(19|20)\.\d%$")
        nodes = rows_of(self.section("Nodes"))
        self.assertEqual(nodes[0][:9], ["gpu04", "bad", "✗ 80%", "machine.flops", "Simulated GPU",
                                        "8", "580.1", "700 W", "61 °C"])
        self.assertEqual([row[:2] for row in nodes[1:]],
                         [[host, "good"] for host in HOSTS if host != "gpu04"])
        spreads = self.section("The spread of each figure")
        self.assertEqual(rows_of(spreads)[0][:5], ["machine.flops", "", "Simulated GPU", "40", "1"])
        self.assertEqual(spreads.count("class=mark"), 1)
        self.agree(0, "r", "--tolerance", 25)

    def test_figures_of_one_name_are_told_apart_by_their_kinds(self):
        self.report("r")
        medians = {row[2].split(", ")[1]: round(float(row[6].split()[0]), -1)
                   for row in rows_of(self.section("The spread of each figure"))
                   if row[0] == "machine.peer" and "SYS" not in row[2]}
        self.assertEqual(medians, {"NV12": 250, "PXB": 50})

    def test_a_slow_bridge_is_marked_though_it_beats_the_healthy_links_beside_it(self):
        self.store("gpu02", slow_link([("gpu02", 2), ("gpu02", 3)], 0.4))
        self.agree(1, "r")
        section = self.section("GPU to GPU")
        matrix = [row[1:] for row in rows_of(section)]
        self.assertEqual([(a, b) for a in range(8) for b in range(8) if "✗" in matrix[a][b]],
                         [(2, 3), (3, 2)])
        self.assertRegex(matrix[2][3], r"GB/s NV12 40%")
        self.assertRegex(matrix[2][4], r"^3[45]\.\d GB/s SYS (99|100|101)%")
        self.assertEqual(re.findall("<summary>gpu..: (.*)<", section),
                         ["bad, with slow links", "a typical good node"])

    def test_a_pair_of_nodes_shows_its_worst_link(self):
        job = Job(HOSTS[:4], path=bridged, speed=slow_port(("gpu03", 5))).messages([8, 16, 9])
        self.save("r/network.json", job.file())
        self.agree(1, "r")
        self.assertEqual(rows_of(self.section("Node to node"))[2],
                         ["gpu03", "✗ 4.50 GB/s 10%", "", "", "✗ 4.50 GB/s 10%", ""])
        self.assertEqual([row[0] for row in rows_of(self.section("Nodes")) if "✗" in str(row)],
                         ["gpu03"])
        self.agree(1, "r/network.json")

    def test_files_that_are_empty_or_damaged_and_nodes_that_are_missing(self):
        self.save("nodes.txt", "gpu[01-06]")
        self.agree(1, "r", "--nodes", "nodes.txt")
        self.assertEqual(rows_of(self.section("Nodes"))[0][:2], ["gpu06", "bad"])
        self.save("r/gpu01.json", "")
        self.save("r/gpu02.json", (self.dir / "r/gpu02.json").read_text()[:900])
        for words in (["r"], ["r/gpu01.json", "r/gpu03.json"], ["r/gpu03.json", "r/gpu02.json"],
                      ["r/gpu01.json", "--nodes", "nodes.txt"]):
            self.agree(1, *words)
            self.assertEqual(self.titles[0], "Bad parts")

    def test_a_skip_on_every_node_is_a_gap_and_on_one_is_undecided(self):
        def store(job):
            job.untimed("machine.peer/peer:1", skipped=True, skip_message="no peer access")
            self.save(f"r/{job.context['host_name']}.json", job.file())
        store(Job("gpu03", path=bridged).gpu_cases())
        self.agree(4, "r")
        self.assertEqual(rows_of(self.section("Nodes"))[0][:2], ["gpu03", "undecided"])
        for host in HOSTS:
            store(Job(host, path=bridged).gpu_cases())
        self.agree(0, "r")

    def test_a_failed_case_and_a_soak_count_against_their_nodes(self):
        self.save("r/gpu01.json", Job("gpu01", path=bridged).suite().untimed(
            FLOPS, error_occurred=True, error_message="y[7] on rank 6 is 3, not 4").file())
        soak = Job("gpu02", path=bridged)
        soak.health[1] |= {"uncorrected_errors": 2, "hottest_celsius": 88}
        self.save("r/a-soak.json", {"context": soak.context, "soak": {}, "health": soak.health,
                                    "cases": [{"name": FLOPS, "status": "pass"}]})
        self.agree(1, "r")
        failed, worn = rows_of(self.section("Bad parts"))
        self.assertIn("y[7] on rank 6 is 3, not 4", failed[-1])
        self.assertIn("2 uncorrected ECC", worn[-1])
        self.assertIn("88 °C", rows_of(self.section("Nodes"))[1])

    def test_options_ask_for_the_fleets_page_and_are_never_ignored(self):
        self.save("limits.txt", "machine.flops min=70TFLOP/s")
        self.agree(1, "r/gpu01.json", "--expect", "limits.txt")
        self.assertEqual(rows_of(self.section("Bad parts"))[0][5], "70.0 TFLOP/s limit")
        self.save("fast.json", Job("other", speed=lambda *_: 2).gpu_cases().file())
        self.agree(1, "r/gpu01.json", "--reference", "fast.json")
        self.assertIn("needs --out", self.call("report", "r", "--tolerance", 5, code=2).stderr)
        self.save("limits.txt", "machine.latency max=1ms")
        self.call("report", "r", "--expect", "limits.txt", "--out", "page", code=2)
        self.call("report", "r", "absent.json", "--out", "page", code=2)

    def test_what_a_run_found_by_itself_is_listed_and_does_not_decide(self):
        self.store("gpu02", members={"hardware": {"findings": ["its bridge is slow"]}})
        self.agree(0, "r")
        self.assertIn("r/gpu02.json: its bridge is slow", self.box)

    def test_files_of_the_first_release(self):
        for host in HOSTS:
            job = Job(host, speed=slow_flops("gpu02", 0.5)).gpu_cases().peers()
            self.save(f"r/{host}.json", job.file_of_release())
        self.agree(1, "r")
        self.assertEqual(self.report("r/gpu01.json"), "clear")
        self.assertIn("Is this normal?", self.page)

    def test_a_regression_beside_a_healthy_fleet_is_not_lost(self):
        for day, time in enumerate([10, 10.01, 10, 10.01, 10, 20, 20], 1):
            self.save(f"r/night{day}.json", result({"k/n:1": [time] * 3}, host_name="ci",
                                                   commit=f"c{day}", date=f"2026-03-0{day}"))
        self.assertEqual(self.report("r"), "failed")
        self.assertIn("1 current regression", self.box)
        self.assertIn("Nodes", self.titles)

    def test_another_tools_file_may_be_named_beside_them(self):
        other = result({"BM_sort": {"error_occurred": True, "error_message": "unsorted"}})
        del other["context"]["fieldmark_format"]
        self.save("other.json", other)
        self.assertEqual(self.report("r", "other.json"), "failed")
        self.assertIn("unsorted", self.box)
        self.assertIn("No bad part", self.box)

    def test_names_stay_text(self):
        host = "\"><i>x</table>"
        job = Job([host, "b"], model="<i>GPU", speed=slow_port((host, 1)))
        for card in job.context["gpu_list"]:
            card |= {"driver": "<i>", "paths": dict.fromkeys(card["paths"], "NV<i>")}
        self.save("r/<i>.json", job.suite().file())
        self.agree(1, "r")
        self.assertEqual(rows_of(self.section("Node to node"))[0][0], host)
        self.assertNotIn("<i>", self.page)


class OtherInputs(Page):
    def test_one_node_gets_its_matrix_and_what_its_run_left_open(self):
        job = Job("a", path=bridged, speed=slow_link([("a", 0), ("a", 4)], 0.5)).suite()
        verdict = {"tolerance": 0.05, "findings": [], "undecided": [], "gaps": ["No network."],
                   "notes": ["An old driver."], "present": {"gpus": 8}, "judged": {"gpus": 7}}
        self.save("a.json", job.file() | {"hardware": verdict})
        self.assertEqual(self.report("a.json"), "clear")
        self.assertNotIn("Nodes", self.titles)
        for text in ("No network.", "An old driver.", "7 of 8"):
            self.assertIn(text, self.page)
        matrix = rows_of(self.page.split("GPU to GPU</h3>")[1])
        self.assertEqual(matrix[0][5], "✗ 17.5 GB/s SYS 50%")
        self.save("a.json", job.file() | {"hardware": verdict | {"undecided": ["Nothing fits."]}})
        self.assertEqual(self.report("a.json"), "open")
        self.assertIn("Nothing fits.", self.box)

    def test_the_nights_of_one_machine_are_a_history_even_beside_an_empty_file(self):
        for day in range(1, 5):
            self.store("node", name=f"node-{day}", date=f"2026-03-0{day}T10:00:00+00:00")
        self.save("r/node-5.json", "")
        self.assertEqual(self.report("r"), "open")
        self.assertIn("History of node", str(self.titles))
        self.assertNotIn("Nodes", self.titles)

    def test_two_commits_on_two_nodes_are_still_compared(self):
        self.store("a", commit="old")
        self.store("b", lambda *_: 0.5, commit="new")
        self.assertEqual(self.report("r/a.json", "r/b.json"), "failed")
        self.assertIn("Changes: b.json against a.json", self.titles)

    def test_of_many_nodes_that_ran_twice_only_a_few_get_sections_and_all_get_their_findings(self):
        for k in range(12):
            for day in (1, 2):
                times = {"machine.launch": [20 if day == 2 and k < 9 else 10] * 3}
                self.save(f"r/{k}-{day}.json", result(times, host_name=f"n{k}", commit=f"c{day}",
                                                      date=f"2026-03-0{day}"))
        self.assertEqual(self.report("r"), "failed")
        self.assertEqual(re.findall(r"c2 against c1, on n(\d+)", self.box), list("012345678"))
        self.assertLessEqual(len([t for t in self.titles if t.startswith(("Changes", "Hist"))]), 7)
        self.assertIn("Not drawn", self.box)

    @slow
    def test_a_large_fleet_gets_a_small_page_that_says_what_it_leaves_out(self):
        hosts = [f"n{k}" for k in range(256)]
        for k, host in enumerate(hosts):
            speed = slow_link([(host, 0), (host, 1)], 0.5) if k < 30 else healthy
            self.save(f"r/{host}.json", Job(host, gpus=4, speed=speed).gpu_cases().peers().file())
        self.save("r/network.json",
                  Job(hosts, gpus=4, speed=slow_port(("n255", 0))).messages([4, 8, 512]).file())
        self.agree(1, "r")
        self.assertEqual(len(rows_of(self.section("Nodes"))), 256)
        self.assertIn("Not drawn: 231 more nodes", self.section("GPU to GPU"))
        matrix = rows_of(self.section("Node to node"))
        self.assertEqual((len(matrix), matrix[-1][0], matrix[-1].count("✗")), (64, "n255", 3))
        self.assertIn("192 more are left out", self.section("Node to node"))
        self.assertEqual(len(self.titles), 7)
        self.assertLess(len(self.page), 600_000)


if __name__ == "__main__":
    unittest.main()
