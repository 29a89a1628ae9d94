// The host's hot paths. A range is the number of candidates, which should cost in proportion.

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "plan/space/architecture.h"
#include "results/analysis/ranking.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "support/scripted_device.h"
#include "tune/session.h"

namespace launchtune {
namespace {

/// Of the whole process, so it belongs to one benchmark only if that one runs alone.
void note_peak_memory(benchmark::State& state) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_mb"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

/// A sweep of one kernel over 1,000 blocks, with a parameter value for each thousand candidates.
/// Its variants are compiled before timing starts.
struct Workload {
  explicit Workload(std::int64_t candidates) {
    write_file(folder.path() / "k.cu", "__global__ void k(float* out) { out[threadIdx.x] = U; }");
    write_file(
        config,
        fmt::format(
            "kernels: {{name: k, source: k.cu, grid: 1, baseline: {{block: 256, parameters: {{U: "
            "1}}}},\n"
            "  args: {{name: out, type: float, count: 1024, access: write}},\n"
            "  sweep: {{block: {{from: 1, to: 1000}}, maxrregcount: none, where: block.x * U > 0,\n"
            "          parameters: {{U: {{from: 1, to: {}}}}}}}}}",
            candidates / 1000));
    sweep();
  }

  Run plan() {
    return make_plan(load_spec({config}), limits_of_architecture("sm_90", {}), "sm_90", queue, {});
  }

  /// All that the host does for a run. The device answers at once, so the times that it gives mean
  /// nothing.
  Run sweep() {
    const Spec spec = load_spec({config});
    test::Script script;
    script.time_us = [](const Launch& launch) {
      return 100.0 + static_cast<double>(launch.block[0] + launch.module);
    };
    WorkerHandle worker([&] { return std::make_unique<test::ScriptedDevice>(script); });
    Session session(spec, {&worker}, queue, {});
    remove_journal(folder.path() / "journal");
    session.use_journal(folder.path() / "journal");
    session.measure({});
    return session.take_run();
  }

  TempDir folder;
  fs::path config = folder.path() / "k.yaml";
  BuildQueue queue{find_toolchain(), "", 2};
};

void plan(benchmark::State& state) {
  Workload workload(state.range());
  for ([[maybe_unused]] auto each : state) benchmark::DoNotOptimize(to_json(workload.plan()));
  note_peak_memory(state);
}

void sweep_and_save(benchmark::State& state) {
  Workload workload(state.range());
  for ([[maybe_unused]] auto each : state) {
    const Run run = workload.sweep();
    benchmark::DoNotOptimize(to_json(run).size() + to_markdown(run, 50).size() +
                             to_csv(run).size() + to_html(run).size());
  }
  note_peak_memory(state);
}

void rank(benchmark::State& state) {
  Run run = Workload(state.range()).sweep();
  for ([[maybe_unused]] auto each : state) judge(run.sweeps[0]);
}

void load(benchmark::State& state) {
  const std::string text = to_json(Workload(state.range()).sweep());
  for ([[maybe_unused]] auto each : state) benchmark::DoNotOptimize(parse_run(text, {}));
  note_peak_memory(state);
}

void evaluate_fill(benchmark::State& state) {
  const Expression expression("(i * 1237 + 64) % 4096 / 2", {}, Scope(), kFromIndex);
  Bindings bindings(kFirstOwnSlot);
  std::int64_t index = 0;
  for ([[maybe_unused]] auto each : state) {
    bindings[kSlotIndex] = ++index;
    benchmark::DoNotOptimize(expression.evaluate(bindings));
  }
}

void both_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(plan)->Apply(both_sizes);
BENCHMARK(sweep_and_save)->Apply(both_sizes);
BENCHMARK(rank)->Apply(both_sizes);
BENCHMARK(load)->Apply(both_sizes);
BENCHMARK(evaluate_fill);

}  // namespace
}  // namespace launchtune

BENCHMARK_MAIN();
