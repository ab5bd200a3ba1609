"""Faults planted in simulated fleets: each gives one line, and healthy parts give none."""
import json
import unittest

from fleets import Job, bridged, uuid
from support import ProgramTest, slow

HOSTS = [f"n{k}" for k in range(8)]


def slowed(factor, is_hit):
    return lambda kernel, a, b: factor if is_hit(kernel, a, b) else 1


def leaves_node(a, b):
    return b is not None and a[0] != b[0]


class Verdicts(ProgramTest):
    def judge(self, jobs, *words, code=1):
        """Returns the names of the bad parts."""
        for number, job in enumerate(jobs):
            self.save(f"r/{number}.json", job if isinstance(job, dict) else job.file())
        self.verdict = json.loads(self.call("fleet", "r", "--json", *words, code=code).stdout)
        self.lines = "\n".join(self.verdict["findings"])
        return [part["part"] for part in self.verdict["bad_parts"]]

    def nodes(self, **options):
        return [Job(host, **options).suite() for host in HOSTS]

    def test_healthy_nodes_with_uneven_links_pass(self):
        self.assertEqual(self.judge([Job("n0", path=bridged).suite()], code=0), [])
        self.assertEqual(self.judge([Job(HOSTS, path=bridged, noise=0.01).suite()], code=0), [])
        self.assertEqual(self.verdict["judged"], {"nodes": 8, "gpus": 64, "ranks": 0, "ports": 64,
                                                  "links": 64 * 63 // 2})

    def test_a_gpu_that_is_slow_in_everything_is_one_line(self):
        speed = slowed(0.5, lambda kernel, a, b: ("n3", 5) in (a, b))
        self.assertEqual(self.judge([Job(HOSTS, speed=speed).suite()]), ["n3 GPU-n3-5"])
        self.assertIn("63 links are slow; at worst", self.lines)
        self.assertEqual(self.verdict["bad_nodes"], ["n3"])

    def test_a_gpu_whose_pcie_links_alone_are_slow(self):
        speed = slowed(0.5, lambda k, a, b: b and ("n3", 5) in (a, b) and a[1] // 2 != b[1] // 2)
        self.assertEqual(self.judge(self.nodes(path=bridged, speed=speed)), ["n3 GPU-n3-5"])

    def test_a_slow_bridge_among_faster_and_slower_links(self):
        speed = slowed(0.5, lambda kernel, a, b: {a, b} == {("n0", 2), ("n0", 3)})
        self.assertEqual(self.judge([Job("n0", path=bridged, speed=speed).suite()]),
                         ["the link between n0 GPU-n0-2 and n0 GPU-n0-3"])

    def test_a_slow_port_in_a_few_rounds(self):
        speed = slowed(0.1, lambda kernel, a, b: leaves_node(a, b) and ("n6", 1) in (a, b))
        job = Job(HOSTS, speed=speed).messages([*range(1, 9), 16, 32])
        self.assertEqual(self.judge([job]), ["n6 port mlx5_1"])

    def test_a_port_that_two_gpus_share(self):
        def is_hit(kernel, a, b):
            return leaves_node(a, b) and {a, b} & {("n6", 2), ("n6", 3)}
        job = Job(HOSTS, speed=slowed(0.5, is_hit)).messages()
        for rank, seat in enumerate(job.context["rank_list"]):
            seat["port"] = f"ib{rank % 8 // 2}"
        self.assertEqual(self.judge([job]), ["n6 port ib1"])

    def test_most_nodes_have_a_slow_network(self):
        bad = HOSTS[:5]
        speed = slowed(0.5, lambda k, a, b: leaves_node(a, b) and (a[0] in bad or b[0] in bad))
        self.assertEqual(self.judge([Job(HOSTS, gpus=2, speed=speed).messages()]), bad)

    def test_bad_nodes_that_have_met_only_each_other_are_all_named(self):
        speed = slowed(0.5, lambda kernel, a, b: a[0] in HOSTS[:4])
        self.assertEqual(self.judge([Job(HOSTS, gpus=1, speed=speed).messages([1, 2, 3])]),
                         [f"{host} port mlx5_0" for host in HOSTS[:4]])
        self.assertEqual(self.lines.count("3 links are slow; at worst 22.5 GB/s"), 4)

    def test_a_good_node_that_has_met_only_bad_ones_is_not_blamed(self):
        speed = slowed(0.5, lambda kernel, a, b: {a[0], b[0]} & {"n1", "n2", "n4"})
        self.assertEqual(self.judge([Job(HOSTS, gpus=1, speed=speed).messages([1, 2, 4])]),
                         ["n1 port mlx5_0", "n2 port mlx5_0", "n4 port mlx5_0"])
        self.assertIn("All links of n0 port mlx5_0 lead to bad parts", self.verdict["undecided"][0])

    def test_a_slow_rail(self):
        speed = slowed(0.1, lambda kernel, a, b: leaves_node(a, b) and 1 in (a[1], b[1]))
        self.assertEqual(self.judge([Job(HOSTS, gpus=2, speed=speed).messages()]),
                         ["the rail of port mlx5_1, on every node"])

    def test_the_slow_links_of_two_nodes_are_one_line(self):
        speed = slowed(0.5, lambda kernel, a, b: {a[0], b[0]} == {"n2", "n3"})
        self.assertEqual(self.judge([Job(HOSTS, gpus=2, speed=speed).messages()]),
                         ["the link between n2 and n3"])

    def test_a_node_that_is_like_no_other_is_not_cleared(self):
        jobs = self.nodes()
        for seat in jobs[2].context["rank_list"]:
            seat["cpu"] = "Another CPU"
        self.judge(jobs, code=4)
        self.assertIn("No other node is like n2", self.verdict["undecided"][0])

    def test_a_node_that_was_left_out_of_the_network_job_is_not_cleared(self):
        self.judge([*self.nodes(), Job(HOSTS[:7]).messages([8, 16, 32])], code=4)
        self.assertIn("between nodes, are lacking on n7", self.verdict["undecided"][0])

    def test_most_nodes_have_lost_a_gpu(self):
        jobs = [Job(host, gpus=7 if host < "n5" else 8).gpu_cases() for host in HOSTS]
        self.assertEqual(self.judge(jobs), HOSTS[:5])

    def test_a_few_fast_nodes_do_not_condemn_those_that_meet_the_reference(self):
        self.save("good.json", Job("good").suite().file())
        speed = slowed(1.07, lambda kernel, a, b: kernel == "machine.flops" and a[0] < "n2")
        self.assertEqual(self.judge(self.nodes(speed=speed)), HOSTS[2:])
        self.judge([], "--reference", "good.json", code=0)

    def test_the_first_release_shows_a_slow_link_in_the_time_of_its_round(self):
        speed = slowed(0.1, lambda kernel, a, b: {a, b} == {("n0", 1), ("n3", 0)})
        job = Job(HOSTS[:4], gpus=2, speed=speed).messages()
        for row in job.rows:
            row["slowest_rank"] = max(row.pop("rank_times"), key=lambda time: time[1])[0]
        self.assertEqual(self.judge([job]), ["the link between n0 GPU-n0-1 and n3 GPU-n3-0"])

    def test_a_node_that_is_slow_alike(self):
        speed = slowed(0.8, lambda kernel, a, b: a[0] == "n2")
        self.assertEqual(self.judge(self.nodes(speed=speed)), ["n2"])
        worst = self.verdict["bad_parts"][0]["slow"][0]
        self.assertAlmostEqual(worst["shortfall"], 0.2, places=3)
        self.assertEqual((worst["basis"], worst["file"]), ("peers", "r/2.json"))

    def test_all_but_one_gpu_are_slow(self):
        speed = slowed(0.5, lambda kernel, a, b: a[1] != 7)
        self.assertEqual(self.judge([Job("n0", speed=speed).gpu_cases()]),
                         [f"n0 {uuid('n0', gpu)}" for gpu in range(7)])

    def test_one_fast_gpu_does_not_condemn_a_fleet(self):
        speed = slowed(1.4, lambda kernel, a, b: a == ("n0", 0) and not b)
        self.assertEqual(self.judge(self.nodes(speed=speed), code=0), [])

    def test_models_are_pooled_apart(self):
        older = [Job(f"old{k}", model="Older GPU", gpus=4, speed=lambda *_: 0.5).suite()
                 for k in range(3)]
        self.assertEqual(self.judge(self.nodes() + older, code=0), [])

    def test_a_whole_fleet_is_held_against_the_reference_of_its_model(self):
        self.save("good.json", Job("good").suite().file())
        slow_flops = slowed(0.8, lambda kernel, a, b: kernel == "machine.flops")
        self.assertEqual(self.judge(self.nodes(speed=slow_flops), code=0), [])
        self.assertEqual(self.judge([], "--reference", "good.json"), HOSTS)

    def test_the_installed_reference_binds_the_gpu_and_not_its_host(self):
        def h200(speed):
            return [Job("n0", gpus=1, model="NVIDIA H200", speed=speed).gpu_cases()]
        self.judge(h200(slowed(0.5, lambda kernel, a, b: kernel == "machine.link")), code=0)
        self.assertEqual(self.judge(h200(slowed(0.5, lambda *_: True))), ["n0 GPU-n0-0"])
        self.assertIn("short of the reference's", self.lines)

    def leaves(self, far_speed, is_known):
        """Four leaf switches of two nodes."""
        def speed(kernel, a, b):
            return far_speed(int(a[0][1]) // 2, int(b[0][1]) // 2)
        job = Job(HOSTS, gpus=2, speed=speed).messages()
        for seat in job.context["rank_list"] if is_known else []:
            seat["switches"] = f"core.leaf{int(seat['host'][1]) // 2}.{seat['host']}"
        return [job]

    def test_a_network_that_is_slower_between_its_leaves_by_design(self):
        def tapered(a, b):
            return 1 if a == b else 0.5
        self.assertEqual(self.judge(self.leaves(tapered, is_known=True), code=0), [])
        self.assertEqual(self.judge(self.leaves(tapered, is_known=False), code=4), [])
        self.assertIn("fast within 4 groups of nodes", self.verdict["undecided"][0])
        self.save("e.txt", "machine.message min=20GB/s\n")
        self.assertEqual(self.judge([], "--expect", "e.txt", code=0), [])

    def test_a_slow_uplink(self):
        leaves = self.leaves(lambda a, b: 0.5 if a != b and 1 in (a, b) else 1, is_known=True)
        self.assertEqual(self.judge(leaves), ["the network between n2, n3 and the other nodes"])

    def test_what_a_gpu_says_of_its_health(self):
        for change, phrase in [
                ({"reasons": ["sw_thermal"], "hottest_celsius": 91}, "slowdown, at up to 91"),
                ({"reasons": ["hw_slowdown"]}, "hardware slowdown"),
                ({"reasons": ["hw_slowdown", "power_brake"]}, "by the power brake"),
                ({"uncorrected_errors": 2}, "2 uncorrected ECC error"),
                ({"remapping_failed": True}, "could not be remapped"),
                ({"repair_pending": True}, "until the GPU is reset"),
                ({"pcie_width": 8}, "narrow PCIe link: x8 of x16"),
                ({"pcie_generation": 3}, "generation 3 of 5"),
                ({"nvlinks": 17}, "narrow NVLink: 17 of 18"),
                ({"nvlinks": 0}, "narrow NVLink: 0 of 18")]:
            job = Job("n0").gpu_cases()
            job.health[5] |= change
            self.assertEqual(self.judge([job]), ["n0 GPU-n0-5"])
            self.assertIn(phrase, self.lines)

    def test_what_is_so_by_design_is_no_finding(self):
        job = Job("n0", gpus=4).gpu_cases()
        for gpu, (card, health) in enumerate(zip(job.context["gpu_list"], job.health, strict=True)):
            card["host_link"] = "C2C"
            health |= {"pcie_width": 1, "nvlinks": 12 if gpu < 2 else 0, "nvlinks_to_switches": 0,
                       "corrected_errors": 3 if gpu == 1 else 0}
        self.assertEqual(self.judge([job], code=0), [])
        self.assertIn("Corrected ECC errors: n0 GPU-n0-1.", self.verdict["notes"])

    def test_a_hot_gpu_and_its_slowness_are_one_line(self):
        job = Job("n0", speed=slowed(0.7, lambda k, a, b: a[1] == 1 and not b)).suite()
        job.health[1]["reasons"] = ["hw_thermal"]
        self.assertEqual(self.judge([job, Job("n1").suite()]), ["n0 GPU-n0-1"])
        self.assertRegex(self.lines, "thermal slowdown.*; .* is 30.0% short")

    def test_a_node_that_has_lost_a_gpu_or_a_port(self):
        jobs = self.nodes()
        jobs[1] = Job("n1", gpus=7).suite()
        jobs[2].context["rank_list"][3]["port"] = "mlx5_2"
        self.assertEqual(self.judge(jobs), ["n1", "n2"])
        self.assertRegex(self.lines, r"n1: its runs found 7 GPU.*\nn2: its runs found 7 network")

    def test_gpus_that_share_a_pcie_switch_are_a_kind_of_their_own(self):
        job = Job("n0", speed=slowed(0.5, lambda k, a, b: k == "machine.link" and a[1] < 2))
        self.assertEqual(self.judge([job.gpu_cases()]), ["n0 GPU-n0-0", "n0 GPU-n0-1"])
        for gpu in (0, 1):
            job.context["gpu_list"][gpu]["pcie_neighbours"] = [uuid("n0", 1 - gpu)]
        self.judge([job], code=0)

    def test_what_the_host_paces_has_a_wide_tolerance_unless_many_parts_agree(self):
        def launches(hosts, factor):
            speed = slowed(factor, lambda kernel, a, b: a[0] == "n1")
            return [Job(host, speed=speed, noise=0.005).own("machine.launch", "wait:end", 1, 1e3,
                                                            useful_bytes=0, trips=200)
                    for host in hosts]
        self.judge(launches(HOSTS[:2], 0.85), code=0)
        self.assertIn("The tolerance is up to 25%", "\n".join(self.verdict["gaps"]))
        self.assertEqual(self.judge(launches(HOSTS[:2], 0.6)), ["n1"])
        self.assertEqual(self.judge(launches(HOSTS, 0.9)), ["n1"])

    def test_ranks_that_are_not_bound_leave_their_host_links_unjudged(self):
        job = Job("n0", speed=slowed(0.8, lambda k, a, b: k == "machine.link" and a[1] < 4))
        for seat in job.context["rank_list"]:
            seat |= {"numa_nodes": [0, 1], "node_numa_nodes": 2}
        self.judge([job.gpu_cases()], code=0)
        self.assertRegex("\n".join(self.verdict["gaps"]), "not bound to a NUMA node: machine.link")

    def test_results_of_the_first_release(self):
        def is_hit(kernel, a, b):
            return (kernel, a) == ("machine.flops", ("n1", 6)) or {a, b} == {("n4", 0), ("n4", 1)}
        jobs = [Job(host, path=bridged, speed=slowed(0.7, is_hit)).gpu_cases().peers()
                for host in HOSTS]
        files = [job.file_of_release() for job in jobs[:6]] + jobs[6:]
        self.assertEqual(self.judge(files),
                         ["n1 GPU-n1-6", "the link between n4 GPU-n4-0 and n4 GPU-n4-1"])
        self.assertIn("do not tell the health of the GPUs of n0, n2, n3, n5.",
                      "\n".join(self.verdict["gaps"]))

    @slow
    def test_with_noise_every_slow_part_is_found_and_no_other(self):
        for seed, nodes in enumerate([2, 3, 8, 20, 64, 64, 250]):
            hosts = [f"n{k}" for k in range(nodes)]
            planted = {(host, seed): "machine.flops" for host in hosts[1::9]}
            planted |= {(host, 7 - seed): "machine.peer" for host in hosts[2::11]
                        if (host, seed) not in planted}
            speed = slowed(0.9, lambda k, a, b, p=planted: k in (p.get(a), p.get(b)))
            jobs = [Job(host, speed=speed, noise=0.01, seed=seed).gpu_cases(8).peers().messages()
                    for host in hosts]
            self.assertEqual(set(self.judge(jobs)),
                             {f"{host} {uuid(host, gpu)}" for host, gpu in planted}, nodes)


if __name__ == "__main__":
    unittest.main()
