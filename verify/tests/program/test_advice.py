"""The table of the best choices. The times are made up, so that each answer is known."""
import html
import re
import unittest
from pathlib import Path

from support import ProgramTest, settings

ROOT = Path(__file__).parents[3]
DEFAULTS = {"backend": "cuda", "impl": "tuned", "ranks": 1, "shape": "64x64x64", "split": "auto",
            "patches": 1, "transport": "auto", "overlap": "on", "scaling": "strong"}
STEADY, NOISY = (0.999, 1, 1.001), (0.8, 1, 1.25)


def name(kernel="grid.heat", **axes):
    return "/".join([kernel, *(f"{axis}:{value}" for axis, value in (DEFAULTS | axes).items())])


def timed(time, factors=STEADY, keys=None, **axes):
    return [{"name": name(**axes), "real_time": time * factor, "time_unit": "us", "verified": 1,
             "useful_bytes": 1000} | (keys or {}) for factor in factors]


def skipped(reason, **axes):
    return [{"name": name(**axes), "skipped": True, "skip_message": reason}]


def tables_in(text):
    """For each title, the rows by their rank count, each as a dictionary by the heads."""
    tables = {}
    for title, heads, rows in re.findall(r"^(\S.*)\n  (ranks .*)\n((?: +\d+  .*\n)+)", text, re.M):
        heads = heads.split()
        rows = [dict(zip(heads, re.split(r"  +", row.strip()))) for row in rows.splitlines()]
        tables[title] = {int(row["ranks"]): row for row in rows}
    return tables


class Advice(ProgramTest):
    def advise(self, *cases, context=None, **members):
        self.save("b.json", {"context": {"fieldmark_format": 1} | (context or {}),
                             "benchmarks": sum(cases, [])} | members)
        self.out = self.call("report", "b.json").stdout
        return list(tables_in(self.out).values())

    def page(self):
        self.call("report", "b.json", "--out", "r", env={"PATH": str(self.dir)})
        return (self.dir / "r" / "index.html").read_text()

    def test_each_rank_count_has_its_winner_efficiency_and_phases(self):
        phases = {"compute_time": 20, "pack_time": 4, "transfer_time": 10, "wait_time": 6}
        [table] = self.advise(
            timed(40, ranks=4, split="slabs"), timed(100), timed(62.5, ranks=2, split="slabs"),
            timed(31.25, ranks=4, split="pencils", transport="nccl", overlap="off", keys=phases),
            timed(75, ranks=2, split="pencils"))
        self.assertEqual(list(table), [1, 2, 4])
        self.assertEqual(table[4], {
            "ranks": "4", "split": "pencils", "transport": "nccl", "overlap": "off",
            "time": "31.25 us", "efficiency": "80%", "compute": "50%", "pack": "10%",
            "transfer": "25%", "wait": "15%",
            "remarks": "split=slabs transport=auto overlap=on takes 28% longer"})
        self.assertEqual([table[2][key] for key in ("split", "efficiency", "wait")],
                         ["slabs", "80%", "-"])
        self.assertEqual(table[1]["efficiency"], "baseline")
        rows = re.search(r"class=best>(.*?)</table>", self.page(), re.S)[1].split("<tr>")[2:]
        self.assertEqual([re.split(r"<td[^>]*>", html.unescape(row.strip()))[1:] for row in rows],
                         [list(row.values()) for row in table.values()])

    def test_weak_scaling_compares_splits_only_on_one_domain(self):
        for scaling, efficiencies in [("weak", ["80%", "50%"]), ("cubic", ["80%"])]:
            tables = self.advise(*[
                timed(time, ranks=ranks, split=split, scaling=scaling,
                      keys={"useful_bytes": 1000 * ranks})
                for split, slowed in [("slabs", 125), ("pencils", 200)]
                for ranks, time in [(1, 100), (8, slowed)]])
            self.assertEqual([table[8]["efficiency"] for table in tables], efficiencies)
            self.assertEqual("splits are not compared" in self.out, scaling == "weak")

    def test_different_problems_are_not_choices(self):
        others = [{}, {"shape": "8x8x8"}, {"steps": 2}, {"type": "f32"}, {"backend": "host"},
                  {"impl": "plain"}, {"kernel": "grid.wave"}]
        tables = self.advise(*[timed(10 + k, ranks=2, **axes) for k, axes in enumerate(others)])
        self.assertEqual([table[2]["remarks"] for table in tables],
                         ["nothing to compare with"] * len(others))

    def test_a_missing_baseline_is_named(self):
        [table] = self.advise(skipped("too big"), timed(100, ranks=4), timed(100, ranks=8))
        self.assertEqual([row["efficiency"] for row in table.values()], ["-", "baseline", "50%"])
        self.assertIn("efficiency is against 4 ranks", self.out)
        self.assertIn("Skipped ranks=1: too big", self.out)
        [table] = self.advise(timed(100, ranks=4))
        self.assertEqual(table[4]["efficiency"], "-")
        self.assertIn("add --set ranks=1,4", self.out)

    def test_work_that_the_scaling_does_not_imply_has_no_efficiency(self):
        for scaling, useful_bytes in [("strong", 2000), ("weak", 1000)]:
            [table] = self.advise(timed(100, scaling=scaling), timed(
                60, ranks=2, scaling=scaling, keys={"useful_bytes": useful_bytes}))
            self.assertEqual(table[2]["efficiency"], "-")
            self.assertIn("There is no efficiency where", self.out)

    def test_ranks_that_shared_a_gpu_recommend_nothing(self):
        shared = {"shares_gpu": 1}
        [table] = self.advise(
            timed(100), timed(10, ranks=2, keys=shared), timed(80, ranks=2, split="slabs"),
            timed(10, ranks=4, keys=shared), timed(20, ranks=4, split="slabs", keys=shared))
        self.assertEqual((table[2]["split"], table[2]["time"]), ("slabs", "80.00 us"))
        self.assertIn("1 left out, as ranks shared a GPU", table[2]["remarks"])
        self.assertEqual(set(table[4].values()),
                         {"4", "-", "ranks shared a GPU, so nothing is recommended"})
        self.advise(timed(100), timed(10, ranks=2, keys=shared))
        self.assertNotIn("Strong scaling", self.page())
        self.advise(*[timed(time, ranks=2, layout=layout, keys=shared)
                      for time, layout in [(1, "aos"), (2, "soa")]])
        self.assertIn("Best layout: none; ranks shared a GPU", self.out)

    def test_the_layout_for_particles_is_that_of_the_shortest_step(self):
        def step(layout, *times, keys=None):
            parts = [("migrate", {"order": "sorted", "leavers": 1}), ("sort", {"order": "drifted"}),
                     ("deposit", {"order": "sorted", "weights": "linear"}),
                     ("interpolate", {"order": "sorted", "weights": "linear"}),
                     ("sort", {"order": "random"})]
            return sum((timed(time, kernel=f"particles.{kernel}", layout=layout, **axes,
                              keys=keys if kernel == "deposit" else None)
                        for (kernel, axes), time in zip(parts, times)), [])

        self.advise(step("aos", 10, 10, 10, 90, 1), step("soa", 20, 20, 20, 40, 900),
                    step("aosoa8", 1, 1, 1),
                    step("aosoa32", 1, 1, 1, 1, keys={"error_occurred": True}))
        self.assertRegex(self.out, "Best layout: soa; layout=aos takes 20% longer; 1 FAILED  "
                                   r"particles.migrate\+sort\+deposit\+interpolate")

    def test_failures_and_skips_never_win_and_are_named(self):
        wrong = {"error_occurred": True, "error_message": "a <b>wrong</b>\x1b ghost"}
        request = [{"name": "grid.heat/split:9", "skipped": True, "skip_message": "9 yields none"}]
        [table] = self.advise(
            timed(100), timed(60, ranks=2), timed(1, ranks=2, transport="ipc", keys=wrong),
            *[skipped("no NCCL", ranks=ranks, transport="nccl") for ranks in (1, 2)], request,
            context={"transport_override": "staged"}, unfinished=name(ranks=4))
        self.assertEqual([row["transport"] for row in table.values()], ["any", "auto", "-"])
        self.assertIn("1 FAILED; 1 skipped", table[2]["remarks"])
        for words in ("Failed ranks=2 transport=ipc: a <b>wrong</b>  ghost\n", "9 yields none",
                      "Skipped ranks=1,2 transport=nccl: no NCCL\n", "The run ended early",
                      "auto mean staged"):
            self.assertIn(words, self.out)
        page = self.page()
        self.assertNotIn("<b>wrong", page)
        self.assertIn("<dt>FIELDMARK_TRANSPORT<dd>staged", page)

    def test_a_lead_within_the_noise_is_a_tie(self):
        for time, factors, remark in [
                (101.5, STEADY, "in a tie with overlap=off"),
                (104, STEADY, "overlap=off takes 4% longer"),
                (120, NOISY, "too noisy to tell from overlap=off"),
                (108, [1], "in a tie with overlap=off; one repetition, so the noise is unknown"),
                (150, [1],
                 "overlap=off takes 50% longer; one repetition, so the noise is unknown")]:
            [table] = self.advise(timed(100, factors), timed(time, factors, overlap="off"))
            self.assertEqual(table[1]["remarks"], remark)

    def test_one_rank_has_no_best_transport(self):
        [table] = self.advise(timed(100), timed(50, transport="nccl"), timed(110, overlap="off"))
        self.assertEqual([table[1][key] for key in ("transport", "time", "remarks")],
                         ["any", "100.0 us", "overlap=off takes 10% longer"])

    def test_patches_get_a_column_if_they_vary(self):
        [table] = self.advise(timed(100), *[timed(90 + k / 9, patches=k) for k in range(2, 7)])
        self.assertEqual((table[1]["patches"], table[1]["remarks"]), (
            "2", "in a tie with patches=3, with patches=4 and 2 more; patches=1 takes 11% longer"))

    def test_the_reference_results_have_advice_and_a_verification_has_none(self):
        self.assertIn("Best layout: ", self.call("report", ROOT / "results/h200/bench.json").stdout)
        done = self.call("report", ROOT / "results/h200/verify.json", code=2)
        self.assertIn("needs --out DIR", done.stderr)

    def test_a_sweep_ends_with_the_table_of_its_file(self):
        out = self.call("bench", "grid.heat", "--no-ceiling", "--repetitions", 2, "--out", "b.json",
                        *settings(shape="8x8x8", steps=1, ranks="1,2", overlap="all", cache="warm"),
                        ranks=2, env={"FIELDMARK_TRANSPORT": "staged"}).stdout
        [table] = tables_in(out).values()
        self.assertRegex(table[2]["efficiency"] + table[2]["transfer"], r"^\d+%\d+%$")
        self.assertEqual(tables_in(self.call("report", "b.json").stdout), tables_in(out))
        self.assertIn("auto mean staged", out)
        self.assertEqual(self.load("b.json")["context"]["transport_override"], "staged")


if __name__ == "__main__":
    unittest.main()
