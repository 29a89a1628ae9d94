#include "sweep/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "space/occupancy.h"

namespace launchtune {
namespace {

bool needs_adoption(const Problem& problem) {
  return std::ranges::any_of(
      problem.buffers, [](const Buffer& buffer) { return buffer.is_checked_output() && buffer.expected.path.empty(); });
}

NoReference baseline_failed(const std::string& reason) {
  return NoReference{
      fmt::format("the baseline failed ({}), so no output can be verified; mend it, or give `expected`", reason)};
}

NoReference baseline_disagrees(Row& baseline) {
  baseline.reason = "two runs of it disagree: " + baseline.reason;
  return NoReference{
      "the baseline disagrees with itself, so no output can be verified; mend its race, or, if it only "
      "sums in varying order, raise `tolerance` or give `expected`"};
}

}  // namespace

bool Bench::baseline_is_reference() const { return !plan_.reference_launch() && needs_adoption(plan_.problem); }

void Bench::lose_device() {
  rig_.discard();
  open_ = adopted_ = false;
}

void Bench::fail(std::size_t row, Status status, const std::string& reason) {
  Row& measured = plan_.sweep.rows[plan_.measured_row(row)];
  measured.status = status;
  measured.reason = reason;
  if (status == Status::unlaunchable) measured.residency.reset();
}

void Bench::fail(std::size_t row, const DeviceLost& lost) {
  fail(row, lost.timed_out ? Status::timed_out : Status::crashed, lost.what());
}

void Bench::fail(std::size_t row, const Outcome& outcome) {
  fail(row, outcome.result == Outcome::Result::refused ? Status::unlaunchable : Status::wrong_result, outcome.reason);
}

Device& Bench::opened() {
  if (open_) return rig_.device();
  try {
    rig_.device().open(plan_.problem);
  } catch (const DeviceLost& lost) {
    throw EnvironmentError(fmt::format("cannot set up the buffers of {}: {}", plan_.sweep.kernel, lost.what()),
                           "Check the GPU with nvidia-smi and `launchtune doctor`.");
  }
  modules_.clear();
  open_ = true;
  return rig_.device();
}

Launch Bench::loaded(Launch launch) {
  if (modules_.insert(launch.module).second) rig_.device().load(plan_.module(launch.module));
  return launch;
}

std::vector<Launch> Bench::launches_of(const std::vector<std::size_t>& rows) {
  std::vector<Launch> launches;
  launches.reserve(rows.size());
  for (const std::size_t row : rows) launches.push_back(loaded(plan_.launch_of(row)));
  return launches;
}

void Bench::adopt_reference() {
  const std::size_t baseline = plan_.sweep.baseline;
  const bool own = baseline_is_reference();
  std::string failure;
  try {
    const Outcome outcome = rig_.device().adopt(loaded(own ? plan_.launch_of(baseline) : *plan_.reference_launch()));
    for (const std::string& doubt : outcome.doubts) {
      plan_.warn(fmt::format("The output check is weak: the {} {}.", own ? "baseline" : "reference kernel", doubt));
    }
    if (outcome.result == Outcome::Result::passed) return;
    if (own) fail(baseline, outcome);
    failure = outcome.reason;
  } catch (const DeviceLost& lost) {
    if (own) fail(baseline, lost);
    failure = lost.what();
  }
  lose_device();
  if (own) throw baseline_failed(failure);
  throw NoReference(fmt::format("the reference kernel failed ({}), so no output can be verified", failure));
}

Device& Bench::ready() {
  Device& device = opened();
  if (!adopted_ && needs_adoption(plan_.problem)) adopt_reference();
  adopted_ = true;
  return device;
}

bool Bench::establish_reference() {
  const Row& baseline = plan_.sweep.rows[plan_.sweep.baseline];
  if (baseline.status == Status::planned && check(plan_.sweep.baseline, HUGE_VAL)) return true;
  if (baseline_is_reference()) throw baseline_failed(baseline.reason);
  return false;
}

std::optional<Outcome> Bench::check(std::size_t row, double sample_above_us) {
  for (;;) {
    const bool fresh = !open_;
    Device& device = ready();
    Outcome outcome;
    try {
      outcome = device.check(loaded(plan_.launch_of(row)), sample_above_us);
    } catch (const DeviceLost& lost) {
      fail(row, lost);
      lose_device();
      return std::nullopt;
    }
    if (outcome.result == Outcome::Result::passed) {
      Row& passed = plan_.sweep.rows[row];
      passed.residency->blocks_per_sm = outcome.blocks_per_sm;
      passed.residency->occupancy = occupancy_of(plan_.gpu(), passed.block, outcome.blocks_per_sm);
      return outcome;
    }
    if (outcome.spoiled) lose_device();
    if (outcome.spoiled && !fresh) continue;  // an earlier row's stray write may be to blame
    fail(row, outcome);
    if (outcome.result == Outcome::Result::wrong && baseline_is_reference() &&
        row == plan_.measured_row(plan_.sweep.baseline)) {
      throw baseline_disagrees(plan_.sweep.rows[row]);
    }
    return std::nullopt;
  }
}

/// Returns nothing if the device was lost, after failing the row that is known to have caused it.
std::optional<std::vector<double>> Bench::time_together(const std::vector<std::size_t>& rows) {
  Device& device = ready();
  try {
    return device.time(launches_of(rows));
  } catch (const DeviceLost& lost) {
    if (lost.culprit || rows.size() == 1) {
      fail(rows.at(lost.culprit.value_or(0)), lost);
    } else {
      plan_.warn(fmt::format("The worker was lost in a batch, whose rows were then timed singly: {}.", lost.what()));
    }
    lose_device();
    return std::nullopt;
  }
}

std::vector<std::optional<double>> Bench::time(const std::vector<std::size_t>& rows) {
  const bool all_sound = std::ranges::none_of(rows, [&](std::size_t row) { return has_failed(row); });
  if (all_sound && rows.size() > 1) {
    if (const auto together = time_together(rows)) return {together->begin(), together->end()};
  }
  std::vector<std::optional<double>> samples(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (has_failed(rows[i])) continue;
    if (const auto alone = time_together({rows[i]})) samples[i] = alone->at(0);
  }
  return samples;
}

Counted Bench::count(const std::vector<std::size_t>& rows) {
  Device& device = opened();
  try {
    return device.count(launches_of(rows));
  } catch (const DeviceLost& lost) {
    lose_device();
    return {{}, fmt::format("the worker was lost under the profiler: {}", lost.what())};
  }
}

Telemetry Bench::telemetry() {
  try {
    return open_ ? rig_.device().telemetry() : Telemetry();
  } catch (const DeviceLost&) {
    lose_device();
    return {};
  }
}

}  // namespace launchtune
