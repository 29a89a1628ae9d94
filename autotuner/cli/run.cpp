#include <fmt/core.h>

#include <future>

#include "base/signals.h"
#include "cli/console.h"
#include "cli/run_folder.h"
#include "cli/setup.h"
#include "report/formats.h"
#include "sweep/session.h"

namespace launchtune {
namespace {

CounterMode counter_mode(const std::string& word) {
  if (word == "off") return CounterMode::off;
  return word == "required" ? CounterMode::required : CounterMode::automatic;
}

Spec load_for_run(const RunOptions& options) {
  if (!options.metrics.empty() && options.counters == "off") {
    throw InputError(Location::of_file("--metric"), "no metric is read under --counters off",
                     "Leave one of the two out.");
  }
  MeasureOverrides overrides{.no_diagnosis = options.no_diagnosis, .metrics = options.metrics};
  if (options.ladder == "auto") overrides.ladder = LadderMode::automatic;
  if (options.ladder == "full") overrides.ladder = LadderMode::full;
  if (options.ladder == "off") overrides.ladder = LadderMode::off;
  Spec spec = load_selected(options.sweep);
  override_measure(spec, overrides);
  return spec;
}

/// Saves first, since a reader may block standard output. If saving fails, the answer is still printed.
void save_and_show(const Run& run, const RunFolder& folder, std::size_t top) {
  const auto show = [&] {
    print_result(to_text_report(run, rows_to_show(top)));
    print_warnings(run, true);
  };
  fs::path saved;
  try {
    saved = folder.save(run);
  } catch (const EnvironmentError&) {
    show();
    throw;
  }
  show();
  print_note(fmt::format("saved run.json, report.html, report.md and results.csv in {}", saved.string()));
}

}  // namespace

int run_command(const RunOptions& options) {
  const Stopwatch watch;
  const Spec spec = load_for_run(options);
  catch_stop_signals();
  const RunFolder folder(options.out, options.force);
  const CounterMode counters = counter_mode(options.counters);
  const Toolkit toolkit = toolkit_for(spec);
  Rig rig([&] { return start_gpu_worker(counters != CounterMode::off, toolkit); });
  std::future<std::string> commit = std::async(std::launch::async, commit_of, options.sweep.configs.front());
  BuildQueue queue = make_build_queue(options.sweep, toolkit);
  Session session(spec, rig, queue, counters, std::random_device()());

  std::exception_ptr failure;
  try {
    ProgressDisplay progress(options.sweep.quiet);
    session.measure(std::ref(progress));
  } catch (const std::exception&) {
    failure = std::current_exception();
    rig.discard();
  }
  Run run = session.take_run();
  run.commit = commit.get();
  run.phases_s["total"] = watch.seconds();
  save_and_show(run, folder, options.top);
  if (failure) std::rethrow_exception(failure);
  return exit_status_for(run, Status::ok);
}

}  // namespace launchtune
