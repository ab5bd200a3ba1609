"""What the context tells of how ranks, GPUs and network ports are joined. The stand-in ends any
rank that opens a context on a GPU other than its own."""
import json
import os
import unittest

from pretend import StandinTest, uuid

# Card k has the bus id 0000:0k:00.0. Cards 0 and 1 share a switch, below which 2 has another. Card
# 3 has their host bridge, 4 their NUMA node, and 5 neither.
SWITCH = "pci0000:10/0000:10:01.0/0000:11:00.0"
CARDS = [(f"{SWITCH}/0000:12:00.0", 0), (f"{SWITCH}/0000:12:01.0", 0),
         (f"{SWITCH}/0000:12:02.0/0000:13:00.0/0000:14:00.0", 0), ("pci0000:10/0000:10:02.0", 0),
         ("pci0000:40/0000:40:01.0", 0), ("pci0000:80/0000:80:01.0", 2)]
FROM_CARD_0 = ["PIX", "PXB", "PHB", "NODE", "SYS"]


class Topology(StandinTest):
    def setUp(self):
        super().setUp()
        self.buses = 0xa0

    def add_device(self, parent, node, bus=None):
        self.buses += 1
        bus = bus or f"0000:{self.buses:02x}:00.0"
        self.save(f"sys/devices/{parent}/{bus}/numa_node", f"{node}\n")
        folder = self.dir / "sys/devices" / parent / bus
        self.link(f"bus/pci/devices/{bus}", folder)
        return folder

    def link(self, name, target):
        (self.dir / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / "sys" / name).symlink_to(target)

    def add_port(self, name, parent, node, state="4: ACTIVE", rate=400):
        self.link(f"class/infiniband/{name}/device", self.add_device(parent, node))
        self.save(f"sys/class/infiniband/{name}/ports/1/state", state + "\n")
        self.save(f"sys/class/infiniband/{name}/ports/1/rate", f"{rate} Gb/sec (4X)\n")

    def make_host(self, far_cores="1023"):
        """All of this test's cores are on node 0. Node 1 has only memory."""
        files = {"online": "0-2", "has_cpu": "0,2", "has_memory": "0-2",
                 "node0/cpulist": ",".join(map(str, os.sched_getaffinity(0))),
                 "node2/cpulist": far_cores, "node0/distance": "10 80 21",
                 "node2/distance": "22 80 10"}
        for name, text in files.items():
            self.save(f"sys/devices/system/node/{name}", text + "\n")
        for card, (parent, node) in enumerate(CARDS):
            self.add_device(parent, node, f"0000:{card:02}:00.0")

    def info(self, **cluster):
        done = self.pretend("info", "--json", sysfs=self.dir / "sys", **cluster)
        self.warnings = done.stderr
        return json.loads(done.stdout)

    def paths(self, **cluster):
        """From the first GPU to each of the others, or None. Both ends must agree."""
        first, *others = self.info(**cluster)["gpu_list"]
        words = [first["paths"].get(other["gpu_uuid"]) for other in others]
        self.assertEqual([other["paths"].get(first["gpu_uuid"]) for other in others], words)
        return words

    def ports(self, **cluster):
        return [(seat.get("port"), seat.get("port_path"))
                for seat in self.info(**cluster)["rank_list"]]

    def test_each_gpu_is_listed_once_with_its_own_settings(self):
        self.make_host()
        info = self.info(ranks=3, node="0,0,1", visible="50,50,5", uses="0,1,0", watts="100,100,70",
                         driver="1.0,1.0,2.0", host_link="pcie,pcie,c2c",
                         env={"SLURM_TOPOLOGY_ADDR": "top.leaf.node"})
        gpus = {gpu["gpu_uuid"]: gpu for gpu in info["gpu_list"]}
        self.assertEqual(len(info["gpu_list"]), 3)
        self.assertEqual(gpus[uuid(1, 5)], {
            "host": "node1", "gpu_uuid": uuid(1, 5), "model": "Stand-in, not a GPU",
            "bus": "0000:05:00.0", "driver": "2.0", "power_limit_watts": 70, "sm_clock_mhz": 1000,
            "memory_clock_mhz": 500, "application_sm_clock_mhz": 1000, "host_link": "C2C",
            "host_link_bytes_per_second": 400e9, "numa_node": 2, "numa_distances": [10, 22],
            "paths": {}})
        near = gpus[uuid(0, 0)]
        self.assertEqual((near["host_link"], near["numa_distances"]), ("PCIe", [10, 21]))
        self.assertEqual(near["host_link_bytes_per_second"], int(32e9 * 128 / 130))
        self.assertEqual((info["driver"], info["gpu_power_limit_watts"]), ("1.0", 100))
        seat = info["rank_list"][1]
        self.assertEqual(seat["visible"], [uuid(0, 5), uuid(0, 0)])
        self.assertEqual((seat["numa_nodes"], seat["node_numa_nodes"]), ([0], 2))
        self.assertEqual((seat["switches"], seat.get("cpu")), ("top.leaf.node", info.get("cpu")))

    def test_the_peak_of_the_host_link_follows_c2c(self):
        self.assertEqual(self.info(host_link="c2c")["gpu_peak_link_bytes_per_second"], 400e9)

    def test_what_nothing_tells_is_left_out(self):
        info = self.info(peers="none", visible="01")
        self.assertEqual([sorted(gpu) for gpu in info["gpu_list"]],
                         [["bus", "gpu_uuid", "host", "model", "paths"]] * 2)
        self.assertEqual(info["gpu_list"][0]["paths"], {})
        self.assertFalse({"numa_nodes", "node_numa_nodes", "port"} & set(info["rank_list"][0]))

    def test_paths_through_pcie_have_the_words_of_nvidia_smi(self):
        self.assertEqual(self.paths(peers="none", nvml="works", visible="0124"),
                         ["PIX", "NODE", "SYS"])
        self.make_host()
        for nvml in "missing", "works":
            self.assertEqual(self.paths(peers="none", nvml=nvml, visible="012345"), FROM_CARD_0)

    def test_nvlinks_are_counted_over_bridges_and_through_switches(self):
        self.make_host()
        for nvml in "works", "old":
            self.assertEqual(self.paths(peers="all", nvml=nvml), ["NV18"] * 3)
            self.assertEqual(self.paths(peers="pairs", nvml=nvml), ["NV12", "PXB", "PHB"])

    def test_ranks_that_each_see_one_gpu_still_find_the_paths(self):
        self.make_host()
        apart = {"ranks": 3, "visible": "0,1,5", "nvml": "confined"}
        self.assertEqual(self.paths(**apart, peers="pairs"), ["NV12", "SYS"])
        self.assertEqual(self.paths(**apart, fault="none,none,lost_nvlinks"), ["NV18", "NV16"])

    def test_without_nvml_a_bridged_pair_still_differs_from_the_rest(self):
        self.assertEqual(self.paths(peers="pairs"), ["NV", None, None])
        self.make_host()
        self.assertEqual(self.paths(peers="pairs"), ["NV", "PXB", "PHB"])

    def test_mig_instances_have_no_nvlinks(self):
        self.make_host()
        self.assertEqual(self.paths(instances=2, visible="014", nvml="works"), ["PIX", "PXB"])

    def test_gpus_take_the_nearest_active_ports_in_turn(self):
        self.make_host()
        self.add_port("mlx5_0", f"{SWITCH}/0000:12:03.0", 0, state="1: DOWN")
        self.add_port("mlx5_1", f"{SWITCH}/0000:12:04.0", 0, rate=25)
        self.add_port("mlx5_2", f"{SWITCH}/0000:12:05.0", 0)
        self.add_port("mlx5_10", f"{SWITCH}/0000:12:06.0", 0)
        self.add_port("mlx5_3", "pci0000:90/0000:90:01.0", 2)
        self.assertEqual(self.ports(ranks=4, visible="1,0,5,1"),
                         [("mlx5_10", "PIX"), ("mlx5_2", "PIX"), ("mlx5_3", "NODE"),
                          ("mlx5_10", "PIX")])
        self.assertEqual(self.ports(ranks=3, visible="none"),
                         [("mlx5_2", None), ("mlx5_10", None), ("mlx5_2", None)])
        for devices, port in [("mlx5_3:1", ("mlx5_3", "SYS")), ("eth0", ("eth0", None)),
                              ("all", ("mlx5_2", "PIX")), ("^mlx5_2:1", ("mlx5_10", "PIX")),
                              ("mlx5_3:1,mlx5_1:1", ("mlx5_1", "PIX"))]:
            self.assertEqual(self.ports(env={"UCX_NET_DEVICES": devices}), [port])

    def test_a_slingshot_port_counts_unless_it_is_down(self):
        self.make_host()
        for number, (parent, state) in enumerate([(f"{SWITCH}/0000:12:03.0", "down"),
                                                  ("pci0000:10/0000:10:03.0", "up")]):
            self.link(f"class/cxi/cxi{number}/device", self.add_device(parent, 0))
            self.save(f"sys/class/cxi/cxi{number}/device/net/hsn{number}/operstate", state + "\n")
        self.assertEqual(self.ports(), [("cxi1", "PHB")])

    def test_ranks_that_are_bound_far_from_their_gpus_get_one_warning(self):
        self.make_host()
        done = self.pretend("verify", "--small", "machine.launch", sysfs=self.dir / "sys", ranks=6,
                            visible="0,5,5,5,5,5")
        (line,) = done.stderr.splitlines()
        self.assertRegex(line, r"far from the GPU: rank 1 \(node0, cores \S+, GPU on NUMA node 2\)"
                               r", rank 2 .* and 1 more\. .*--bind-to none")

    def test_a_rank_with_cores_on_every_node_gets_no_warning(self):
        self.make_host(far_cores="0-1023")
        self.assertEqual(self.info(visible="5")["rank_list"][0]["numa_nodes"], [0, 2])
        self.assertEqual(self.warnings, "")


unittest.main()
