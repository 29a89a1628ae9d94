#include "tune/timelines.h"

#include <fmt/core.h>

#include <algorithm>

#include "results/analysis/ladder.h"
#include "tune/counting.h"

namespace launchtune {
namespace {

/// An interval is this times a power of the next, since each new one takes a set-up.
constexpr std::int64_t kShortestIntervalNs = 2000;
constexpr std::int64_t kIntervalFactor = 4;
constexpr double kFewestSamples = 10;
/// Two such launches and their preparation fit in the 2,048 samples that a trace keeps.
constexpr double kMostSamples = 500;
constexpr double kLeastBudgetS = 5;

struct Traced {
  Timeline timeline;
  Launch launch;
  double us;

  [[nodiscard]] bool is_found() const { return !timeline.activity.end_us.empty(); }
  [[nodiscard]] double samples_at(std::int64_t interval_ns) const {
    return 1e3 * us / static_cast<double>(interval_ns);
  }
  [[nodiscard]] bool may_be_found_at(std::int64_t interval_ns) const {
    return !is_found() && samples_at(interval_ns) >= kFewestSamples;
  }
};

std::vector<Traced> winner_and_baseline(const Task& task, const Sweep& sweep) {
  std::vector<Traced> both;
  const auto add = [&](std::size_t row, std::optional<StepIndex> step, double us) {
    both.push_back({{row, step}, launch_of(task, {row, step}), us});
  };
  add(winning_row(sweep), winning_step(sweep), winning_time_us(sweep));
  const Row& baseline = sweep.rows[sweep.baseline];
  if (baseline.status == Status::ok && !baseline_wins(sweep))
    add(sweep.baseline, {}, baseline.time->median);
  return both;
}

/// A slow reset of the buffers may use a trace's samples up, so what is missed is tried more
/// coarsely.
void trace_all(OccupancySampler& sampler, KernelRunner& runner, std::vector<Traced>& all) {
  for (std::int64_t interval_ns = kShortestIntervalNs; sampler.works();
       interval_ns *= kIntervalFactor) {
    const auto is_left = [&](const Traced& each) { return each.may_be_found_at(interval_ns); };
    if (std::ranges::none_of(all, is_left)) return;
    std::vector<Traced*> batch;
    std::vector<Launch> launches;
    for (Traced& each : all) {
      if (!is_left(each) || each.samples_at(interval_ns) > kMostSamples) continue;
      batch.push_back(&each);
      launches.push_back(each.launch);
    }
    if (batch.empty()) continue;
    // A first launch is slow, and so is opening the buffers. These also warm the cache, which would
    // otherwise take samples that must be decoded.
    runner.run_isolated({launches.rbegin(), launches.rend()}, 0);
    launches[0].may_share_warm_up = true;
    std::vector<Activity> found = sampler.trace(runner, launches, interval_ns);
    for (std::size_t i = 0; i < batch.size(); ++i)
      batch[i]->timeline.activity = std::move(found.at(i));
  }
}

}  // namespace

bool is_slow_to_open(const BufferSet& buffer_set) {
  constexpr std::uint64_t kMostFileBytes = 256 << 20;
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : buffer_set.buffers)
    bytes += buffer.fill.kind == Fill::Kind::file ? buffer.bytes() : 0;
  return bytes > kMostFileBytes || !buffer_set.registration.library.empty();
}

void trace_timelines(OccupancySampler& sampler, Task& task, KernelRunner& runner) {
  Measurements& measured = task.measured;
  const bool was_tried = !measured.timelines.empty() || !measured.why_no_timeline.empty();
  if (was_tried || !task.plan.kernel().measure.diagnosis || !sampler.works()) return;
  const Sweep sweep = runner.sweep();
  if (!sweep.verdict) return;
  if (task.budget_s > 0 && task.budget_s < kLeastBudgetS) {
    measured.why_no_timeline = fmt::format("the sweep's budget is under {:g} s", kLeastBudgetS);
    return;
  }

  std::vector<Traced> all = winner_and_baseline(task, sweep);
  std::string why_missed = "a launch was not found among the samples";
  try {
    trace_all(sampler, runner, all);
    if (!sampler.works()) why_missed = sampler.why_not();
  } catch (const DeviceLost& lost) {
    why_missed = lost.what();
    measured.warn(
        fmt::format("The winner or the baseline failed while it was traced: {}. Check the kernel "
                    "with compute-sanitizer.",
                    lost.what()));
  }
  for (Traced& each : all) {
    if (each.is_found()) {
      measured.timelines.push_back(std::move(each.timeline));
    } else if (each.may_be_found_at(kShortestIntervalNs)) {
      measured.why_no_timeline = why_missed;
    } else {
      measured.why_no_timeline = fmt::format("a launch of under {:g} us is too short",
                                             kFewestSamples * kShortestIntervalNs / 1e3);
    }
  }
}

}  // namespace launchtune
