#include "app/tune_sweeps.h"

#include <fmt/core.h>

#include "app/run.h"
#include "base/text.h"
#include "project/program/final.h"
#include "project/program/finalists.h"
#include "project/program/swap_rule.h"

namespace launchtune {
namespace {

/// The other blocks that are audited with a kernel's winner, and so may reach the final.
constexpr std::size_t kRunnersUp = 2;
/// What a kernel's full sweep costs, roughly.
constexpr double kSweepOverheadS = 3;
constexpr double kSweepLaunches = 1500;
/// The rest is for the second launches and for compiling the finalists.
constexpr double kSweepShare = 0.75;

RunOptions run_options(const TuneOptions& options, const fs::path& out) {
  return {.out = out, .allow_mps = options.allow_mps, .devices = options.devices};
}

Run run_to_its_end(const RunOptions& options, const Feedback& feedback) {
  RunResult result = run_sweeps(options, feedback);
  if (result.failure) std::rethrow_exception(result.failure);
  return std::move(result.run);
}

Run sweep_first_launches(const std::vector<TuneTarget*>& targets, const TuneOptions& options,
                         const TuneFolder& folder, double seconds, const Feedback& feedback) {
  RunOptions run = run_options(options, folder.sweeps());
  run.runners_up = kRunnersUp;
  double expected_s = 0;
  for (const TuneTarget* target : targets) {
    run.sweep.configs.push_back(target->first.destination->config());
    expected_s += kSweepOverheadS + kSweepLaunches * target->first.draft->snapshot.seconds;
  }
  if (expected_s > seconds) run.sweep.budget = fmt::format("{:.0f}s", std::max(seconds, 1.0));
  feedback.notice("sweeping " + counted(targets.size(), "kernel"));
  try {
    return run_to_its_end(run, feedback);
  } catch (const Interrupted&) {
    feedback.notice(printable(
        fmt::format("to finish the sweeps alone: launchtune run {}/*.yaml --resume --out {}{}",
                    folder.configs().string(), run.out.string(),
                    run.sweep.budget.empty() ? "" : " --budget " + run.sweep.budget)));
    throw;
  }
}

/// Gives the second launch a config with only the finalists' blocks and caps.
void write_second_config(TuneTarget& target, const Sweep& sweep) {
  Draft& draft = *target.second.draft;
  std::set<Dim3> blocks{draft.snapshot.launch.block};
  for (const Finalist& finalist : target.contest.finalists) {
    Configuration wanted = sweep.rows[finalist.row].configuration;
    if (!target.second_is_by_rule) wanted.waves.reset();
    if (!draft.source) wanted.maxnreg.reset();
    if (target.second_is_by_rule) blocks.insert(wanted.block);
    draft.only.push_back(wanted);
  }
  draft.blocks = {blocks.begin(), blocks.end()};
  target.second.destination->keep(draft);
}

/// The first launch's audit stands for other data, but not for another shape.
void check_second_launches(const std::vector<TuneTarget*>& targets, bool of_other_shapes,
                           const Run& first, const TuneOptions& options, const TuneFolder& folder,
                           const Feedback& feedback) {
  RunOptions run =
      run_options(options, folder.checks() / (of_other_shapes ? "other-shapes" : "other-data"));
  run.counters = CounterMode::off;
  run.measure.ladder = LadderMode::off;
  run.audit = of_other_shapes ? AuditMode::automatic : AuditMode::off;
  std::vector<TuneTarget*> due;
  for (TuneTarget* target : targets) {
    if (!target->second.draft || target->contest.finalists.empty() ||
        of_other_shapes == (target->second.draft->snapshot.launch.shape() ==
                            target->first.draft->snapshot.launch.shape()))
      continue;
    write_second_config(*target, *sweep_named(first, target->name));
    run.sweep.configs.push_back(target->second.destination->config());
    due.push_back(target);
  }
  if (due.empty()) return;
  feedback.notice(fmt::format("checking the finalists of {} on a launch with {}",
                              counted(due.size(), "kernel"),
                              of_other_shapes ? "another shape" : "other data"));
  const Run second = run_to_its_end(run, feedback);
  for (TuneTarget* target : due) {
    check_on_second(*sweep_named(first, target->name), *sweep_named(second, target->name),
                    target->second_is_by_rule, target->contest);
  }
}

}  // namespace

Run sweep_targets(std::deque<TuneTarget>& targets, const TuneOptions& options,
                  const TuneFolder& folder, double seconds, const Feedback& feedback) {
  std::vector<TuneTarget*> drafted;
  for (TuneTarget& target : targets) {
    if (target.first.draft) drafted.push_back(&target);
  }
  if (drafted.empty()) return {};
  Run run = sweep_first_launches(drafted, options, folder, kSweepShare * seconds, feedback);
  std::vector<CodeOrder> orders;
  for (TuneTarget* target : drafted) {
    const Sweep& sweep = *sweep_named(run, target->name);
    target->contest.finalists = choose_finalists(
        sweep, room_for_finalists(target->profile.launches), target->code.unit.has_value());
    orders.push_back({target->code, sweep, target->contest});
  }
  for (const bool of_other_shapes : {true, false})
    check_second_launches(drafted, of_other_shapes, run, options, folder, feedback);

  // Its sources are scratch files, so the cache would never be asked for them again.
  BuildQueue queue = make_build_queue({.no_cache = true});
  build_swap_code(orders, folder.path(), queue);
  return run;
}

}  // namespace launchtune
