#include <fmt/core.h>

#include <future>

#include "base/signals.h"
#include "base/text.h"
#include "cli/console.h"
#include "measure/gpus.h"
#include "app/run_folder.h"
#include "app/setup.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "tune/session.h"

namespace launchtune {
namespace {

CounterMode counter_mode(const std::string& word) {
  if (word == "off") return CounterMode::off;
  return word == "required" ? CounterMode::required : CounterMode::automatic;
}

AuditMode audit_mode(const std::string& word) {
  if (word == "off") return AuditMode::off;
  return word == "full" ? AuditMode::full : AuditMode::automatic;
}

/// A requeued job may find that it had finished.
int show_finished(const RunFolder& folder, const Identity& wanted, std::size_t top) {
  const Run run = load_run(folder.path());
  if (const auto difference = difference_between(identity_of(run), wanted)) {
    throw InputError(Location::of_file(folder.path()), "the finished run here is not this one: " + *difference,
                     "Choose another --out, or replace it with --force in place of --resume.");
  }
  print_result(to_text_report(run, rows_to_show(top)));
  print_note(printable(
      fmt::format("the run of {} in {} is finished, so nothing was timed", run.started, folder.path().string())));
  return exit_status_for(run, Status::ok);
}

}  // namespace

int run_command(const RunOptions& options) {
  const Stopwatch watch;
  const Spec spec = load_for_run(options);
  const SessionOptions settings{counter_mode(options.counters), std::random_device()(), parse_shard(options.shard),
                                watch, audit_mode(options.audit)};
  catch_stop_signals();
  RunFolder folder(options.out, options.resume  ? Existing::resume
                                : options.force ? Existing::replace
                                                : Existing::refuse);
  const Toolkit toolkit = toolkit_for(spec);
  Gpus gpus(toolkit);
  std::future<std::string> commit = std::async(std::launch::async, commit_of, options.sweep.configs.front());
  BuildQueue queue = make_build_queue(options.sweep, toolkit);
  double find_gpu_s = -watch.seconds();
  const std::vector<WorkerHandle*> handles = gpus.claim(options.devices);
  find_gpu_s += watch.seconds();
  Session session(spec, handles, queue, settings);
  if (folder.is_finished()) return show_finished(folder, session.identity(), options.top);
  session.use_journal(folder.claim_journal());

  std::exception_ptr failure;
  try {
    ProgressDisplay progress(options.sweep.quiet);
    session.measure(progress.feedback());
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  Run run = session.take_run();
  run.commit = commit.get();
  run.phases_s["find_gpu"] = find_gpu_s;
  run.phases_s["total"] = watch.seconds();
  try {
    save_and_show(run, folder, options.top);
    if (failure) std::rethrow_exception(failure);
  } catch (const InputError&) {
    throw;  // it will come again until the user changes something
  } catch (const std::exception&) {
    print_note(printable(fmt::format("to finish this run, repeat the command with `--resume --out {}`{}",
                                     folder.path().string(), options.force ? " and no --force" : "")));
    throw;
  }
  return exit_status_for(run, Status::ok);
}

}  // namespace launchtune
