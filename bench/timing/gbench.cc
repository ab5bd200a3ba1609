#include "timing/gbench.h"

#include <benchmark/benchmark.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

class Forwarder : public benchmark::BenchmarkReporter {
public:
  explicit Forwarder(const fmb_gbench_job &job) : job_(job) {}

  bool ReportContext(const Context &) override {
    return true;
  }

  void ReportRuns(const std::vector<Run> &runs) override {
    for (const Run &run : runs) {
      fmb_row row = {};
      bool is_ratio =
          run.run_type == Run::RT_Aggregate && run.aggregate_unit == benchmark::kPercentage;
      std::snprintf(row.aggregate, sizeof row.aggregate, "%s", run.aggregate_name.c_str());
      row.iterations = run.iterations;
      row.value = is_ratio ? run.real_accumulated_time : run.GetAdjustedRealTime();
      job_.report(job_.user, &row);
    }
  }

private:
  const fmb_gbench_job &job_;
};

// Flags win over BENCHMARK_* variables, which could otherwise redirect or drop the runs, or cut
// them short. A version that does not know a flag leaves it alone.
bool initialise() {
  std::string words[] = {"fieldmark",
                         "--benchmark_out=",
                         "--benchmark_list_tests=false",
                         "--benchmark_enable_random_interleaving=false",
                         "--benchmark_min_warmup_time=0",
                         "--benchmark_dry_run=false",
                         "--benchmark_perf_counters=",
                         "--benchmark_format=console",
                         "--benchmark_out_format=json",
                         "--benchmark_color=false",
                         "--benchmark_time_unit=s",
                         "--benchmark_display_aggregates_only=false",
                         "--v=0"};
  static std::vector<std::string> kept(std::begin(words), std::end(words));
  std::vector<char *> arguments;
  arguments.reserve(kept.size());
  for (std::string &word : kept) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  return true;
}

} // namespace

void fmb_gbench_run(const fmb_gbench_job *job) {
  [[maybe_unused]] static const bool initialised = initialise();
  auto body = [job](benchmark::State &state) {
    while (state.KeepRunning()) state.SetIterationTime(job->iterate(job->user));
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
  benchmark::RegisterBenchmark("case", body)
      ->UseManualTime()
      ->Unit(benchmark::kSecond)
      ->Iterations(job->iterations)
      ->Repetitions(job->repetitions)
      ->ReportAggregatesOnly(false);
  Forwarder forwarder(*job);
  benchmark::RunSpecifiedBenchmarks(&forwarder, "case");
  benchmark::ClearRegisteredBenchmarks();
}

fmb_cpu fmb_gbench_cpu(void) {
  const benchmark::CPUInfo &info = benchmark::CPUInfo::Get();
  fmb_cpu cpu = {};
  cpu.count = info.num_cpus;
  cpu.mhz = info.cycles_per_second / 1e6;
  cpu.scales = info.scaling == benchmark::CPUInfo::ENABLED;
  for (const auto &cache : info.caches) {
    if (cpu.cache_count == static_cast<int>(std::size(cpu.cache))) break;
    auto &own = cpu.cache[cpu.cache_count++];
    std::snprintf(own.type, sizeof own.type, "%s", cache.type.c_str());
    own.level = cache.level;
    own.size = cache.size;
    own.sharing = cache.num_sharing;
  }
  return cpu;
}
