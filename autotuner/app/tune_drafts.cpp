// From captured launches to configs, for several kernels at once.

#include <fmt/core.h>

#include <atomic>
#include <future>

#include "app/draft_sources.h"
#include "app/setup.h"
#include "app/tune_capture.h"
#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "plan/compile/ptx.h"
#include "project/capture/host/coalescing.h"
#include "project/capture/host/trials.h"
#include "project/program/swap_rule.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostReplaysAtOnce = 4;
/// A replay holds its inputs, its references and their copies.
constexpr std::uint64_t kReplayMemoryFactor = 12;
/// Of the time for all kernels, the share for one kernel's rules of one kind.
constexpr double kRuleShare = 0.125;

std::vector<fs::path> source_roots(const TuneOptions& options) {
  if (!options.sources.empty()) return options.sources;
  const fs::path beside = fs::absolute(find_program(options.program, "tune")).parent_path();
  std::vector<fs::path> roots{fs::current_path()};
  if (contains(options.program[0], "/")) roots.push_back(beside);
  return roots;
}

class Drafter {
 public:
  Drafter(const TuneOptions& options, double seconds)
      : options_(options), seconds_(seconds), tree_(source_roots(options)) {}

  /// What is at fault in the launch becomes its failure, and what is at fault in the machine is
  /// thrown.
  void draft(TuneTarget& target, WorkerHandle& worker) {
    CapturedLaunch& first = target.first;
    if (watch_.seconds() > seconds_) return first.give_up("the budget ran out. Raise --budget");
    const std::vector<ProjectSource> sources = locate(target);
    prove_launch(first, target, sources, std::clamp(kRuleShare * seconds_, 0.5, 30.0), worker);
    if (!first.draft) return;
    target.contest.swap = {target.profile.symbol, {}, swap_rule_of(*first.draft)};

    if (target.second.draft) prove_launch(target.second, target, sources, 0, worker);
    if (target.second.draft) {
      target.second_is_by_rule =
          carry_over(first.draft->rule, target.contest.swap.rule, *target.second.draft);
    } else if (target.profile.second > 0) {
      keep_block(*first.draft, target.second.failure);
    }
    note_code(*first.draft, *first.destination, target.code);
    first.destination->keep(*first.draft);
  }

 private:
  static void keep_block(Draft& draft, const std::string& failure) {
    draft.blocks = {draft.snapshot.launch.block};
    draft.rule.takes_any_grid = false;
    draft.rule.why_one_block = "there is no second launch to check it on (" + failure + ")";
  }

  /// Returns the files to compile, which are needed only where the program has no PTX.
  std::vector<ProjectSource> locate(TuneTarget& target) const {
    const Snapshot& snapshot = target.first.draft->snapshot;
    std::vector<ProjectSource> sources = find_definitions(
        config_name(target.profile.symbol), options_.program[0], options_.project, {});
    std::vector<fs::path> known(sources.size());
    std::ranges::transform(sources, known.begin(), &ProjectSource::file);
    if (snapshot.has_ptx)
      std::ranges::copy(ptx_files(read_file(snapshot.folder / kCapturedPtx)),
                        std::back_inserter(known));
    target.places = tree_.places_of(target.profile.symbol, known);
    if (target.places.file.empty() && sources.size() == 1) target.places.file = sources[0].file;
    if (sources.empty() && target.places.file.extension() == ".cu")
      sources.push_back({target.places.file});
    return snapshot.has_ptx ? std::vector<ProjectSource>() : sources;
  }

  /// Only a cap of the kernel's own is swept, and no macro, since those reach other kernels.
  std::vector<DraftSource> offers_for(Draft& draft, const KernelPlaces& places,
                                      const std::vector<ProjectSource>& sources) {
    std::vector<DraftSource> offers;
    const FoundKernel found = offer_source(sources, options_.project, queue_, draft, offers);
    std::erase_if(offers, [](const DraftSource& each) { return !each.same_code; });
    draft.arguments = describe_arguments(offers.empty() ? FoundKernel() : found, draft.snapshot);
    offer_ptx(places.file, queue_, draft, offers);
    for (DraftSource& offer : offers) {
      offer.follows_macros = false;
      offer.cap_axis = draft.snapshot.facts.max_threads ? nullptr : kMaxnregAxis.key;
    }
    return offers;
  }

  void prove_launch(CapturedLaunch& launch, const TuneTarget& target,
                    const std::vector<ProjectSource>& sources, double rule_patience_s,
                    WorkerHandle& worker) {
    try {
      Draft& draft = launch.draft.value();
      const std::vector<DraftSource> offers = offers_for(draft, target.places, sources);
      coalesce(draft.snapshot);
      prove(draft, offers, {.rule_patience_s = rule_patience_s}, worker, queue_);
      draft.rule.clusters.clear();
    } catch (const InputError& error) {
      launch.give_up(error.what());
    }
  }

  static void note_code(const Draft& draft, const Destination& destination, KernelCode& code) {
    const Snapshot& snapshot = draft.snapshot;
    code = {std::nullopt, "", read_file(snapshot.folder / kCapturedCubin), snapshot.image};
    if (!draft.source) return;
    code.entry = draft.source->entry;
    Unit& unit = code.unit.emplace(draft.source->unit);
    if (!draft.source->is_ptx) return;
    // The capture's files are about to move.
    for (fs::path& file : unit.links) file = destination.folder() / file.filename();
    unit.source = destination.folder() / kCapturedPtx;
  }

  const TuneOptions& options_;
  double seconds_;
  Stopwatch watch_;
  SourceTree tree_;
  BuildQueue queue_ = make_build_queue({});
};

std::size_t replays_at_once(const std::vector<TuneTarget*>& targets, const GpuLimits& gpu) {
  std::uint64_t largest = 1;
  for (const TuneTarget* target : targets) {
    for (const CapturedLaunch* launch : {&target->first, &target->second})
      largest = std::max(largest, launch->draft ? launch->draft->snapshot.bytes() : 0);
  }
  const std::size_t fit = gpu.memory_bytes / (kReplayMemoryFactor * largest);
  return std::max<std::size_t>(
      std::min({kMostReplaysAtOnce, targets.size(), fit, std::size_t{allowed_cores()} / 2}), 1);
}

/// Up to so many, as far as the GPU allows a context for each.
std::vector<std::unique_ptr<WorkerHandle>> start_workers(const Gpus& gpus, std::size_t wanted) {
  std::vector<std::unique_ptr<WorkerHandle>> workers;
  while (workers.size() < wanted) {
    std::unique_ptr<WorkerHandle> worker = gpus.another_on_first();
    try {
      worker->device().wake();
      worker->device().telemetry();
    } catch (const std::runtime_error&) {
      if (workers.empty()) throw;
      break;
    }
    workers.push_back(std::move(worker));
  }
  return workers;
}

}  // namespace

void draft_configs(std::deque<TuneTarget>& targets, const TuneOptions& options, const Gpus& gpus,
                   const GpuLimits& gpu, double seconds, const Feedback& feedback) {
  std::vector<TuneTarget*> captured;
  for (TuneTarget& target : targets) {
    if (target.first.draft) captured.push_back(&target);
  }
  if (captured.empty()) return;
  feedback.notice(fmt::format("replaying {} to find how each launch follows its block",
                              counted(captured.size(), "kernel")));
  Drafter drafter(options, seconds);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](WorkerHandle* worker) {
    for (std::size_t index = next++; index < captured.size(); index = next++)
      drafter.draft(*captured[index], *worker);
  };
  const auto workers = start_workers(gpus, replays_at_once(captured, gpu));
  std::vector<std::future<void>> working;
  working.reserve(workers.size());
  for (const auto& worker : workers)
    working.push_back(std::async(std::launch::async, work, worker.get()));
  for (std::future<void>& each : working) each.get();
  throw_if_stopped();
}

}  // namespace launchtune
