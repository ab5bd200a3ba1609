"""Simulated results of the suite `hardware`, in the format that `bench --out` writes."""
import random

MODEL, CPU = "Simulated GPU", "Simulated CPU"
HEALTHY = {"lowest_sm_clock_mhz": 1980, "lowest_memory_clock_mhz": 3201, "peak_watts": 690,
           "hottest_celsius": 61, "reasons": ["power_cap"], "corrected_errors": 0,
           "uncorrected_errors": 0, "retired_pages": None, "remapped_rows": 0,
           "repair_pending": False, "remapping_failed": False, "pcie_width": 16,
           "pcie_generation": 5, "pcie_max_width": 16, "pcie_max_generation": 5, "nvlinks": 18,
           "max_nvlinks": 18, "nvlinks_to_switches": 18}
MEBI = 1 << 20
PATH_SPEEDS = {"NV18": 370e9, "NV12": 250e9, "PXB": 50e9, "SYS": 35e9}


def switched(a, b):
    return "NV18"


def bridged(a, b):
    """Bridges in pairs, and two sockets."""
    return "NV12" if a // 2 == b // 2 else "PXB" if a // 4 == b // 4 else "SYS"


def uuid(host, gpu):
    return f"GPU-{host}-{gpu}"


def healthy(kernel, a, b):
    return 1


class Job:
    """A rank on each GPU of some nodes. `speed(kernel, a, b)` scales what the seat a, which is a
    pair of host and GPU, reaches by itself or with the seat b."""

    def __init__(self, hosts, gpus=8, path=switched, speed=healthy, noise=0.0, seed=0,
                 repetitions=1, model=MODEL):
        hosts = [hosts] if isinstance(hosts, str) else hosts
        self.seats = [(host, gpu) for host in hosts for gpu in range(gpus)]
        self.gpus, self.path, self.speed = gpus, path, speed
        self.noise, self.random = noise, random.Random(f"{seed} {hosts}")
        self.repetitions, self.rows = repetitions, []
        self.health = [{"host": h, "gpu_uuid": uuid(h, g)} | HEALTHY for h, g in self.seats]
        self.context = {
            "date": "2026-01-05T10:00:00+00:00", "host_name": hosts[0], "num_cpus": 96,
            "fieldmark_format": 1, "fieldmark_version": "0.2.0", "cpu": CPU, "gpu": model,
            "ranks": len(self.seats), "gpus": len(self.seats),
            "rank_list": [self.seat(*seat) for seat in self.seats],
            "gpu_list": [self.card(*seat, model) for seat in self.seats]}

    def seat(self, host, gpu):
        return {"host": host, "gpu_uuid": uuid(host, gpu), "threads": 12, "cpu": CPU,
                "visible": [uuid(host, other) for other in range(self.gpus)], "numa_nodes": [0],
                "node_numa_nodes": 1, "port": f"mlx5_{gpu}", "port_path": "PXB"}

    def card(self, host, gpu, model):
        paths = {uuid(host, other): self.path(gpu, other)
                 for other in range(self.gpus) if other != gpu}
        return {"host": host, "gpu_uuid": uuid(host, gpu), "model": model, "driver": "580.1",
                "power_limit_watts": 700, "sm_clock_mhz": 1980, "memory_clock_mhz": 3201,
                "host_link": "PCIe", "numa_node": 0, "paths": paths}

    def add(self, kernel, axes, seconds, distributed=0, **work):
        """`seconds` is each rank's time, and `work` that of all ranks."""
        name = f"{kernel}/backend:cuda/impl:tuned/ranks:{len(self.seats)}/{axes}/cache:warm"
        times = [round(1e6 * time, 6) for time in seconds]
        row = {"name": name, "family_index": len(self.rows), "run_name": name,
               "run_type": "iteration", "repetitions": self.repetitions, "threads": 1,
               "iterations": 20, "real_time": max(times), "cpu_time": max(times), "time_unit": "us",
               "verified": 1, "bytes_per_second": 1e6 * work["useful_bytes"] / max(times),
               "ceiling_fraction": 0.0} | work
        self.rows.append(row | {"distributed": distributed,
                                "rank_times": [[k, time, time] for k, time in enumerate(times)]})
        self.rows += [row] * (self.repetitions - 1)
        return self

    def time(self, kernel, amount, rate, a, b=None):
        return amount / (rate * self.speed(kernel, a, b) * self.random.gauss(1, self.noise))

    def own(self, kernel, axes, amount, rate, **work):
        seconds = [self.time(kernel, amount, rate, seat) for seat in self.seats]
        return self.add(kernel, axes, seconds, **{k: v * len(seconds) for k, v in work.items()})

    def gpu_cases(self, sizes=1):
        for size in range(sizes):
            self.own("machine.bandwidth", f"bytes:{(1024 - size) * MEBI}", 4e9, 4.4e12,
                     useful_bytes=4e9)
        self.own("machine.flops", "type:f32/rounds:8192", 3e11, 6e13, useful_bytes=7e7, flops=3e11)
        return self.own("machine.link", f"bytes:{128 * MEBI}/direction:upload/memory:pinned",
                        128 * MEBI, 55e9, useful_bytes=128 * MEBI)

    def link_speed(self, a, b):
        return PATH_SPEEDS[self.path(a[1], b[1])] if a[0] == b[0] else 45e9

    def peers(self):
        for peer in range(1, self.gpus):
            pairs = [((host, gpu), (host, (gpu + peer) % self.gpus)) for host, gpu in self.seats]
            seconds = [self.time("machine.peer", 2e9, self.link_speed(*p), *p) for p in pairs]
            self.add("machine.peer", f"bytes:{128 * MEBI}/peer:{peer}", seconds,
                     useful_bytes=2e9 * len(pairs))
        return self

    def messages(self, partners=None, transport="nccl"):
        ranks = len(self.seats)
        for partner in partners or range(1, 1 << (ranks - 1).bit_length()):
            seconds, paired = [1e-6] * ranks, 0
            for rank in range(ranks):
                if rank < rank ^ partner < ranks:
                    pair = self.seats[rank], self.seats[rank ^ partner]
                    seconds[rank] = seconds[rank ^ partner] = self.time(
                        "machine.message", 32 * MEBI, self.link_speed(*pair), *pair)
                    paired += 2
            self.add("machine.message",
                     f"bytes:{4 * MEBI}/swaps:8/partner:{partner}/transport:{transport}", seconds,
                     distributed=1, useful_bytes=32 * MEBI * paired, trips=8)
        return self

    def collective(self):
        seconds = max(self.time("machine.collective", 1e9, 2e11, seat) for seat in self.seats)
        return self.add("machine.collective", f"op:all_reduce/bytes:{1024 * MEBI}/library:nccl",
                        [seconds] * len(self.seats), distributed=1, useful_bytes=1e9)

    def suite(self):
        return self.gpu_cases().peers().messages().collective()

    def untimed(self, name, **keys):
        self.rows.append({"name": name, "run_type": "iteration", "real_time": 0, "time_unit": "us",
                          "verified": 0} | keys)
        return self

    def file(self):
        return {"context": self.context, "benchmarks": self.rows, "health": self.health}

    def file_of_release(self):
        """As 0.1.0 stored it: no topology and no ranks' times, but a figure for each case."""
        figures, rows = [], []
        for row in self.rows:
            rows.append({k: v for k, v in row.items() if k not in ("rank_times", "distributed")})
            work = row.get("flops", row["useful_bytes"]) / len(self.seats)
            parts = [{"part": f"{host} {uuid(host, gpu)}", "host": host,
                      "gpu_uuid": uuid(host, gpu), "value": 1e6 * work / time[1], "ok": True}
                     for (host, gpu), time in zip(self.seats, row["rank_times"], strict=True)]
            figures.append({"name": row["name"], "gpu": self.context["gpu"], "parts": parts,
                            "unit": "FLOP/s" if "flops" in row else "B/s"})
        context = {k: v for k, v in self.context.items() if k != "gpu_list"}
        context |= {"fieldmark_version": "0.1.0", "driver": self.context["gpu_list"][0]["driver"],
                    "rank_list": [{"host": h, "gpu_uuid": uuid(h, g), "threads": 12}
                                  for h, g in self.seats]}
        return {"context": context, "benchmarks": rows,
                "hardware": {"tolerance": 0.05, "findings": [], "figures": figures}}
