"""NVBench's and Google Benchmark's files, by each metric."""
import gzip
import json
import unittest

from support import ProgramTest, result


def summary(tag, value, name=None):
    return {"tag": tag, "name": name or tag,
            "data": [{"name": "value", "type": "float64", "value": str(value)}]}


def state(seconds, device=0, cpu=1.0, noise=0.001, samples=100, more=(), **axes):
    """A text in place of the time is the reason for a skip."""
    types = {int: "int64", float: "float64", str: "string"}
    head = {"name": f"Device={device}", "device": device, "is_skipped": isinstance(seconds, str),
            "axis_values": [{"name": axis, "type": types[type(value)], "value": str(value)}
                            for axis, value in axes.items()] or None}
    if head["is_skipped"]:
        return head | {"summaries": None, "skip_reason": seconds}
    return head | {"summaries": [
        summary("nv/cold/sample_size", samples, "Samples"),
        summary("nv/cold/time/cpu/mean", cpu, "CPU Time"),
        summary("nv/cold/time/cpu/stdev/relative", 0.001, "Noise"),
        summary("nv/cold/time/gpu/mean", seconds, "GPU Time"),
        summary("nv/cold/time/gpu/stdev/relative", noise, "Noise"),
        summary("nv/cold/bw/global/bytes_per_second", 4096 / seconds, "GlobalMem BW"), *more]}


def nvbench(*states, program="bin/sort", major=1):
    return {"meta": {"argv": [program, "--json", "x.json"], "version": {"json": {"major": major}}},
            "devices": [{"id": 0, "name": "GPU A", "sm_version": 900}, {"id": 1, "name": "GPU B"}],
            "benchmarks": [{"name": "base", "states": list(states)}]}


def gbench(**cases):
    """Each case has three repetitions with its keys."""
    rows = [{"name": name, "run_type": "iteration", "time_unit": "ns", "real_time": 10,
             "cpu_time": 10} | keys for name, keys in cases.items() for _ in range(3)]
    return {"context": {"mhz_per_cpu": 1}, "benchmarks": rows}


class OtherTools(ProgramTest):
    def steps(self, old, new, *words):
        self.save("old.json", old)
        self.save("new.json", new)
        [machine] = json.loads(self.call("history", "old.json", "new.json", "--json",
                                         *words).stdout)["machines"]
        return {s["name"]: (s["old_value"], s["new_value"], round(s["change"], 6))
                for s in machine["steps"]}

    def compared(self, old, new, *words, code):
        self.save("old.json", old)
        self.save("new.json", new)
        done = self.call("compare", "old.json", "new.json", "--json", *words, code=code)
        return {case["name"]: case for case in json.loads(done.stdout)["cases"]}

    def refusal(self, content, *words):
        self.save("f.json", content)
        return self.call("history", "f.json", *words, code=2).stderr

    def test_each_state_is_a_case_named_by_its_axes(self):
        def states(scale):
            return nvbench(state(scale, T="I32", N=1024), state(1.0, T="F32", F=0.1 + 0.2))
        cases = self.compared(states(1.0), states(2.0), code=1)
        self.assertEqual(list(cases), ["base/T:I32/N:1024", "base/T:F32/F:0.3"])
        self.assertAlmostEqual(cases["base/T:I32/N:1024"]["change"], 1)

    def test_devices_are_named_only_where_several_ran(self):
        both = nvbench(state(1.0), state(1.0, device=1))
        self.assertEqual(self.steps(both, nvbench(state(1.0), state(3.0, device=1))),
                         {"base/Device:1": (1, 3, 2)})
        self.assertIn("GPU A + GPU B:", self.call("history", "old.json").stdout)
        self.compared(nvbench(state(1.0)), nvbench(state(1.0, device=1)), code=0)
        self.assertIn("The GPU differs: GPU A, and now GPU B",
                      self.call("compare", "old.json", "new.json").stdout)

    def test_a_skipped_state_is_missing_and_an_exception_is_a_failure(self):
        old = nvbench(state(1.0, N=1), state(1.0, N=2), state("same types", N=3))
        new = nvbench(state("too big", N=1), state("Unexpected error: bad_alloc", N=2),
                      state("same types", N=3))
        self.assertEqual({n: c["verdict"] for n, c in self.compared(old, new, code=1).items()},
                         {"base/N:1": "missing", "base/N:2": "failed"})

    def test_noise_and_sample_size_set_the_interval(self):
        def width(**given):
            self.save("old.json", nvbench(state(1.0, **given)))
            self.save("new.json", nvbench(state(3.0, **given)))
            done = self.call("compare", "old.json", "new.json", "--json", code=1)
            [case] = json.loads(done.stdout)["cases"]
            return case["change_high"] and case["change_high"] - case["change_low"]
        self.assertLess(width(noise=0.1, samples=400), width(noise=0.1, samples=25) / 2)
        self.assertLess(width(noise=0.01, samples=25), width(noise=0.1, samples=25) / 2)
        self.assertIsNone(width(noise="inf", samples=1))

    def test_a_benchmark_without_a_gpu_has_the_cpus_time(self):
        def cpu_only(seconds):
            return nvbench({"name": "", "device": -1, "is_skipped": False,
                            "summaries": [summary("nv/cpu_only/time/cpu/mean", seconds)]})
        self.assertEqual(self.steps(cpu_only(1), cpu_only(2)), {"base": (1, 2, 1)})

    def test_nvbench_is_read_by_time_tag_or_name(self):
        old = nvbench(state(1.0, cpu=2.0, more=[summary("my/peak", 100, "Peak")]))
        new = nvbench(state(2.0, cpu=8.0, more=[summary("my/peak", 50, "Peak")]))
        for metric, step in {"real_time": (1, 2, 1), "cpu_time": (2, 8, 3),
                             "GlobalMem BW": (4096, 2048, 1), "nv/cold/time/cpu/mean": (2, 8, 3),
                             "my/peak:lower": (100, 50, -0.5), "Peak:higher": (100, 50, 1)}.items():
            self.assertEqual(self.steps(old, new, "--metric", metric), {"base": step}, metric)
        self.assertIn("give --metric a tag", self.refusal(old, "--metric", "Noise:lower"))
        self.assertRegex(self.refusal(old, "--metric", "peak"), "no counter 'peak'.* my/peak")

    def test_google_benchmark_is_read_by_cpu_time_or_a_counter(self):
        old = gbench(a={"bytes_per_second": 8, "allocs": 0}, b={})
        new = gbench(a={"bytes_per_second": 4, "allocs": 3}, b={"cpu_time": 20})
        self.assertEqual(self.steps(old, new), {})
        self.assertEqual(self.steps(old, new, "--metric", "cpu_time"), {"b": (1e-8, 2e-8, 1)})
        self.assertEqual(self.steps(old, new, "--metric", "bytes_per_second"), {"a": (8, 4, 1)})
        old_value, new_value, change = self.steps(old, new, "--metric", "allocs:lower")["a"]
        self.assertEqual((old_value, round(new_value), change > 0), (0, 3, True))

    def test_aggregates_alone_give_a_counter_too(self):
        def aggregates(rate):
            rows = [{"name": f"a_{kind}", "run_name": "a", "run_type": "aggregate",
                     "aggregate_name": kind, "repetitions": 9, "time_unit": "ns", "real_time": 1,
                     "items_per_second": value} for kind, value in (("mean", rate), ("stddev", 1))]
            return {"benchmarks": rows}
        self.assertEqual(self.steps(aggregates(800), aggregates(400), "--metric",
                                    "items_per_second"), {"a": (800, 400, 1)})

    def test_a_counter_is_never_guessed_at(self):
        file = gbench(a={"misses_per_second": 8, "offset": -1})
        self.assertIn("'misses_per_second:higher' or",
                      self.refusal(file, "--metric", "misses_per_second"))
        self.assertIn("can be real_time, cpu_time, misses_per_second, offset\n",
                      self.refusal(file, "--metric", "misses"))
        self.assertIn("is negative", self.refusal(file, "--metric", "offset:lower"))
        self.assertIn("less time is better", self.refusal(file, "--metric", "cpu_time:higher"))
        unmeasured = result({"k": {"real_time": 1, "ceiling_fraction": 0}})
        self.assertIn("no counter", self.refusal(unmeasured, "--metric", "ceiling_fraction"))

    def test_files_without_dates_go_by_their_names_and_programs_stay_apart(self):
        for night in range(1, 12):
            self.save(f"h/sort-{night}.json", nvbench(state(2.0 if night == 11 else 1.0)))
            self.save(f"h/scan-{night}.json", nvbench(state(9.0), program="bin/scan"))
        text = self.call("history", "h", "--check", code=1).stdout
        self.assertRegex(text, "GPU A, scan: 0 step.*\nGPU A, sort: 1 step.*order of their files\n"
                               ".*at sort-11.json, after sort-10.json")

    def test_a_date_in_the_path_or_an_added_context_orders_them(self):
        self.save("h/z/2026-03-01/x.json", nvbench(state(1.0)))
        self.save("h/a.json", nvbench(state(2.0)) | {"context": {"date": "2026-03-02T01:00:00Z",
                                                                 "commit": "abc"}})
        self.assertIn("at abc, after 2026-03-01", self.call("history", "h").stdout)

    def test_gzipped_files_are_read_and_count_once(self):
        for night in (1, 2):
            text = json.dumps(nvbench(state(float(night))))
            self.save("h/1.json", json.dumps(nvbench(state(1.0))))
            (self.dir / f"h/{night}.json.gz").write_bytes(packed := gzip.compress(text.encode()))
        self.assertRegex(self.call("history", "h").stdout, "1 step.* in 2 point")
        (self.dir / "h/2.json.gz").write_bytes(packed[:-9])
        self.assertIn("cut short", self.call("history", "h", "--check", code=4).stderr)

    def test_other_versions_of_nvbenchs_json_are_named(self):
        self.assertIn("version 2 of NVBench's", self.refusal(nvbench(state(1.0), major=2)))
        early = {"devices": [], "benchmarks": [{"name": "b", "states": {"Device=0": {}}}]}
        self.assertIn("a newer NVBench", self.refusal(early))

    def test_a_label_in_latin_1_is_named_and_forbids_an_all_clear(self):
        text = json.dumps(gbench(BM_a={"label": "café"}), indent=1, ensure_ascii=False)
        for name in ("old/1", "old/2", "new/1", "new/2"):
            self.save(f"{name}.json", gbench(BM_a={}))
        (self.dir / "new/3.json").write_bytes(text.encode("latin-1"))
        self.assertIn('new/3.json:12: the text of "label" in BM_a is not valid UTF-8 '
                      "(byte 0xe9)", self.call("compare", "old", "new/3.json", code=2).stderr)
        self.call("compare", "old", "new", code=4)


if __name__ == "__main__":
    unittest.main()
