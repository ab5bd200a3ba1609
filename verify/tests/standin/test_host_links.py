"""machine.link from each NUMA node. The nodes are pretended and the binding is real: node 0 can be
had, and the others cannot, so the reason of a skip tells which node a case chose."""
import re
import unittest

from pretend import StandinTest
from support import settings


class HostLinks(StandinTest):
    def chosen(self, nodes, of_gpu, with_memory=None):
        """For each value of numa=all, the node that was refused, or "pass" for all its cases."""
        self.save("sys/devices/system/node/has_cpu", nodes)
        self.save("sys/devices/system/node/has_memory", with_memory or nodes)
        self.save("sys/devices/system/node/node0/cpulist", "0")
        self.save("sys/bus/pci/devices/0000:00:00.0/numa_node", str(of_gpu))
        axes = settings(numa="all", bytes=100003, direction="all", memory="all")
        self.pretend("verify", "machine.link", *axes, "--out", "a.json", sysfs=self.dir / "sys")
        found = {}
        for case in self.load("a.json")["cases"]:
            if re.search("not permitted|not implemented", case["reason"]):
                self.skipTest("this machine lets no memory be bound")
            offset = case["name"].partition("/numa:")[2]
            node = re.search(r"NUMA node (\d+)", case["reason"])
            outcome = int(node[1]) if case["status"] == "skip" else case["status"]
            self.assertEqual(found.setdefault(offset, outcome), outcome)
        return found

    def test_offsets_count_from_the_node_of_the_gpu_and_wrap(self):
        self.assertEqual(self.chosen("0,900-901", of_gpu=901),
                         {"": "pass", "0": 901, "1": "pass", "2": 900})

    def test_they_count_from_the_first_node_if_that_is_unknown(self):
        self.assertEqual(self.chosen("0,900", of_gpu=-1), {"": "pass", "0": "pass", "1": 900})

    def test_a_node_without_cpus_is_left_out(self):
        self.assertEqual(self.chosen("0,901", of_gpu=0, with_memory="0,900-901"),
                         {"": "pass", "0": "pass", "1": 901})

    def test_a_host_with_one_node_or_none_listed_needs_no_binding(self):
        for nodes in "900", "":
            self.assertEqual(self.chosen(nodes, of_gpu=-1), {"": "pass", "0": "pass"})

    def test_an_offset_beyond_the_nodes_is_refused(self):
        done = self.pretend("verify", "machine.link", *settings(backend="cuda", numa=64), code=2)
        self.assertIn("numa must be below", done.stderr)


unittest.main()
