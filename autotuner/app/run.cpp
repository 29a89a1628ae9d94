#include "app/run.h"

#include <fmt/core.h>

#include <future>

#include "base/signals.h"
#include "measure/gpus.h"
#include "results/json/run_json.h"
#include "tune/suite.h"

namespace launchtune {
namespace {

/// A requeued job may find that it had finished.
RunResult finished_run(const RunFolder& folder, const Identity& wanted) {
  Run run = load_run(folder.path());
  if (const auto difference = difference_between(identity_of(run), wanted)) {
    throw InputError(Location::of_file(folder.path()),
                     "the finished run here is not this one: " + *difference,
                     "Choose another --out, or replace it with --force in place of --resume.");
  }
  return {{std::move(run), folder.path()}, folder.path(), true};
}

}  // namespace

Spec load_for_run(const RunOptions& options) {
  if (!options.measure.metrics.empty() && options.counters == CounterMode::off) {
    throw InputError(Location::of_file("--metric"), "no metric is read under --counters off",
                     "Leave one of the two out.");
  }
  Spec spec = load_selected(options.sweep);
  override_measure(spec, options.measure);
  return spec;
}

RunResult run_sweeps(const RunOptions& options, const Feedback& feedback) {
  const Stopwatch watch;
  const Spec spec = load_for_run(options);
  const SessionOptions settings{
      options.counters, std::random_device()(), parse_shard(options.shard), watch,
      options.audit,    options.runners_up};

  catch_stop_signals();
  RunFolder folder(options.out, options.resume ? Existing::resume : replace_if(options.force));
  const Toolkit toolkit = toolkit_for(spec, feedback);
  Gpus gpus(toolkit);
  if (options.counters != CounterMode::off) gpus.first().keep_sampler();
  std::future<std::string> commit =
      std::async(std::launch::async, commit_of, options.sweep.configs.front());
  BuildQueue queue = make_build_queue(options.sweep, toolkit);

  const Stopwatch finding_gpu;
  if (!settings.shard) start_baselines(spec, gpus.first().device().early_architecture(), queue);
  const std::vector<WorkerHandle*> workers = gpus.claim(options.devices, feedback);
  const double find_gpu_s = finding_gpu.seconds();

  if (!options.allow_mps && !folder.is_finished()) refuse_mps(workers);

  Session session(spec, workers, queue, settings);
  if (folder.is_finished()) return finished_run(folder, session.identity());
  session.use_journal(folder.claim_journal(feedback));

  std::exception_ptr failure;
  try {
    session.measure(feedback);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  feedback.pause();

  Run run = session.take_run();
  run.commit = commit.get();
  run.phases_s["find_gpu"] = find_gpu_s;
  run.phases_s["total"] = watch.seconds();
  return {save_run(std::move(run), folder, failure), folder.path()};
}

}  // namespace launchtune
