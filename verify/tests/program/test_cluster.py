"""One job on a simulated cluster: each planted fault gives the one line that names it."""
import json
import unittest

from support import ProgramTest, settings, slow

QUICK = ["--no-ceiling", "--repetitions", 2, "--repetition-ms", 0.001, "--out", "b.json"]


class Cluster(ProgramTest):
    def evaluate(self, *words, ranks=8, code=1, **cluster):
        """Returns the names of the bad parts."""
        env = {name.upper(): str(value) for name, value in cluster.items()}
        self.out = self.call("bench", *words, *QUICK, "--tolerance", 5, ranks=ranks, code=code,
                             program="fieldmark_simulated_cluster", env=env).stdout
        self.hardware = self.load("b.json")["hardware"]
        lines = [line[5:] for line in self.out.splitlines() if line.startswith(("SLOW ", "BAD "))]
        self.assertEqual(lines, self.hardware["findings"])
        if "--expect" not in words and "--reference" not in words and ranks:
            stored = json.loads(self.call("fleet", "b.json", "--json", code=code).stdout)
            self.assertEqual(stored["findings"], lines)
        return [part["part"] for part in self.hardware["bad_parts"]]

    def messages(self, *words, partner="all", **options):
        axes = settings(bytes="128Ki", swaps=1, partner=partner, transport="staged", cache="warm")
        return self.evaluate("machine.message", *axes, *words, **options)

    def partners(self):
        names = [row["run_name"] for row in self.load("b.json")["benchmarks"]]
        return sorted({int(name.split("partner:")[1].split("/")[0]) for name in names})

    @slow
    def test_a_healthy_cluster_passes_and_says_what_it_judged(self):
        self.assertEqual(self.messages(ranks_a_node=2, code=0), [])
        self.assertIn("Judged the speed of 4 nodes, 8 ranks, 8 ports, 28 links,", self.out)

    @slow
    def test_a_slow_port(self):
        self.assertEqual(self.messages(ranks_a_node=2, slow_ports=5), ["n2 port of rank 5"])
        self.assertRegex(self.out, r"SLOW n2 port of rank 5: 6 links are slow; .* is 90.0% short")

    @slow
    def test_one_slow_link_within_a_node(self):
        self.assertEqual(self.messages(ranks_a_node=4, slow_link="5,6"),
                         ["the link between n1 rank 5 and n1 rank 6"])

    @slow
    def test_a_node_whose_ports_are_all_slow(self):
        self.assertEqual(self.messages(ranks_a_node=2, slow_ports="2,3", partner="cover"), ["n1"])

    @slow
    def test_most_nodes_have_slow_ports(self):
        self.assertEqual(self.messages(ranks=16, ranks_a_node=2, partner="cover",
                                       slow_ports="0,1,2,3,4,5,6,7,8,9"),
                         ["n0", "n1", "n2", "n3", "n4"])

    def test_a_run_of_several_parts_in_which_nothing_can_be_judged_does_not_pass(self):
        self.messages(ranks=2, slow_ports=1, code=4)
        self.assertIn("OPEN No figure could be judged on n0, n1", self.out)

    @slow
    def test_a_limit_binds_every_link(self):
        """Both links are slow alike, so no peer shows it."""
        self.save("e.txt", "machine.message for=network min=100MB/s\n")
        self.assertEqual(self.messages("--expect", "e.txt", ranks=2, slow_ports=1),
                         ["the link between n0 rank 0 and n1 rank 1"])
        self.assertIn("short of the expected", self.out)

    def test_the_ends_of_a_slow_link_are_retested_against_good_partners(self):
        self.assertEqual(self.messages(partner=1, ranks=4, slow_ports=2), ["n2"])
        self.assertEqual(self.partners(), [1, 2, 3])

    @slow
    def test_a_healthy_run_has_no_retest(self):
        self.messages(partner=1, ranks=4, code=0)
        self.assertEqual(self.partners(), [1])

    @slow
    def test_a_slow_majority(self):
        words = ["machine.flops", *settings(rounds=8, cache="warm")]
        self.assertEqual(self.evaluate(*words, ranks_a_node=2, slow_ranks="0,1,2,3,4"),
                         ["n0", "n1", "n2 rank 4"])
        self.assertIn("is 50.0% short of its best peers'", self.out)

    def test_a_run_that_is_slow_throughout_is_held_against_the_reference(self):
        words = ["machine.flops", *settings(rounds=8, cache="warm")]
        self.evaluate(*words, ranks=0, code=0)
        self.assertIn("Judged the speed of 0 of 1 node", self.out)
        self.save("good.json", self.load("b.json"))
        self.evaluate(*words, "--reference", "good.json", ranks=0, code=0)
        self.assertIn("Judged the speed of 1 node", self.out)
        self.assertEqual(self.evaluate(*words, "--reference", "good.json", ranks=0, slow_ranks=0),
                         ["n0 rank 0"])
        self.assertIn("is 50.0% short of the reference's", self.out)


if __name__ == "__main__":
    unittest.main()
