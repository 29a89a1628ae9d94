#include "app/bench.h"

#include <fmt/core.h>

#include <future>

#include "app/benchmark_driver.h"
#include "base/signals.h"
#include "measure/gpus.h"
#include "measure/workers.h"
#include "project/export/winners.h"
#include "results/analysis/comparison.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

constexpr const char* kBenchmarkFile = "benchmark.json";

/// Moves a run from among the configs to `winners`. With no config left, the run's own are used.
BenchOptions sort_inputs(BenchOptions options) {
  std::vector<fs::path> configs;
  for (const fs::path& path : options.sweep.configs) {
    if (!is_stored_run(path)) {
      configs.push_back(path);
    } else if (options.winners.empty()) {
      options.winners = path;
    } else {
      throw InputError(Location::of_file(path), "this is a second stored run",
                       "Give one; `launchtune merge` joins shards.");
    }
  }
  if (configs.empty()) {
    StoredSuite suite = locate_suite(options.winners);
    configs = std::move(suite.configs);
    if (options.sweep.kernels.empty()) options.sweep.kernels = std::move(suite.kernels);
  }
  options.sweep.configs = std::move(configs);
  return options;
}

/// A base that is of no use is refused before anything is timed.
std::vector<BaseRun> load_bases(const BenchOptions& options) {
  std::vector<BaseRun> bases;
  for (const fs::path& path : options.bases) {
    std::error_code ignored;
    const BaseRun& base = bases.emplace_back(
        BaseRun{load_run(path), fs::is_directory(path, ignored) ? path : path.parent_path()});
    const Location where = Location::of_file(path);
    if (base.run.kind == RunKind::plan)
      throw InputError(where, "this is a plan, which has no times", "Give an earlier bench.");
    check_base(base.run, path);
    if (is_same_file(base.folder / "run.json", options.out / "run.json"))
      throw InputError(where, "--out would replace this base", "Choose another --out.");
  }
  return bases;
}

}  // namespace

std::optional<SavedRun> run_bench(const BenchOptions& given, const Feedback& feedback) {
  const Stopwatch watch;
  const BenchOptions options = sort_inputs(given);
  const Spec spec = load_selected(options.sweep);
  const std::optional<Run> winners = load_winners(options.winners, feedback);
  const std::vector<BaseRun> bases = load_bases(options);
  catch_stop_signals();
  const RunFolder folder(options.out, replace_if(options.force));
  const TempDir scratch;
  const fs::path json = scratch.path() / kBenchmarkFile;
  const std::string file_format = configure_benchmarks(options.flags, options.workers, json);
  std::error_code ignored;
  const fs::path earlier_json = folder.path() / kBenchmarkFile;
  const fs::file_time_type earlier_time = fs::last_write_time(earlier_json, ignored);
  if (!options.force && fs::exists(earlier_json, ignored)) throw already_there(earlier_json);
  const Toolkit toolkit = toolkit_for(spec, feedback);
  std::optional<GpuLock> lock;
  WorkerPool pool([&] { return start_gpu_worker(toolkit); }, options.workers);
  std::future<std::string> commit =
      std::async(std::launch::async, commit_of, options.sweep.configs.front());
  BuildQueue queue = make_build_queue(options.sweep, toolkit);
  lock.emplace(pool.info().uuid, feedback);
  Benchmark bench(spec, winners ? &*winners : nullptr, pool, queue, bases);

  std::exception_ptr failure;
  try {
    const bool has_timed = run_benchmarks(bench, file_format, feedback);
    if (!has_timed) return std::nullopt;
    bench.finish();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  Run run = bench.take_run();
  run.commit = commit.get();
  run.phases_s["total"] = watch.seconds();
  const fs::path saved = folder.save(run);
  save_codes(bench.codes(), saved, options.force);
  if (fs::exists(json, ignored)) {
    write_file(saved / kBenchmarkFile, read_file(json));
  } else if (run.complete && fs::last_write_time(earlier_json, ignored) == earlier_time) {
    fs::remove(earlier_json, ignored);  // it is that of the run which this one replaces
  }
  return SavedRun{std::move(run), saved, failure};
}

}  // namespace launchtune
