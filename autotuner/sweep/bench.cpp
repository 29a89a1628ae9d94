#include "sweep/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "space/occupancy.h"

namespace launchtune {
namespace {

constexpr int kMostWorkersForAddresses = 5;

bool needs_adoption(const Problem& problem) {
  return std::ranges::any_of(
      problem.buffers, [](const Buffer& buffer) { return buffer.is_checked_output() && buffer.expected.path.empty(); });
}

// What the worker's own kernels cost on an H100. They only weigh the ladder against the sweep, and are never reported.
constexpr double kFlushUs = 70;

/// Each buffer is reset and then compared, which moves it about four times.
double cost_of_comparing(const Problem& problem) {
  constexpr double kBytesPerUs = 2.5e6;
  double us = 150;
  for (const Buffer& buffer : problem.buffers) us += 4 * static_cast<double>(buffer.bytes()) / kBytesPerUs;
  return us;
}

/// Extends the hash of the inputs from the buffers' contents to all else that the config gives the kernel.
Outputs with_arguments(Outputs outputs, const Problem& problem, const Launch& launch) {
  Hasher inputs;
  inputs.add(outputs.inputs);
  for (const Buffer& buffer : problem.buffers)
    inputs.add(static_cast<std::int64_t>(buffer.scalar)).add(static_cast<std::int64_t>(buffer.check));
  for (const Bytes& bytes : launch.arguments) inputs.add(bytes.data);
  for (const Bytes& bytes : launch.symbols) inputs.add(bytes.data);
  for (const Setting& option : problem.registration.options) inputs.add(option.text);
  outputs.inputs = inputs.finish();
  return outputs;
}

/// An output that differs from one worker to the next, as an address would, cannot show that a later run is wrong.
void keep_steady(const Outputs& seen, std::optional<Outputs>& kept) {
  if (!kept) kept = seen;
  std::erase_if(kept->buffers, [&](const OutputDigest& digest) { return seen.contradict(digest); });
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

void Bench::pass(std::size_t row, int blocks_per_sm) {
  Row& passed = plan_.sweep.rows[row];
  passed.residency->blocks_per_sm = blocks_per_sm;
  passed.residency->occupancy = occupancy_of(plan_.gpu(), passed.block, blocks_per_sm);
}

void Bench::note_failure(std::size_t row, Status status, const std::string& reason) {
  fail(row, status, reason);
  // Whatever kills a job may reach its worker a moment before this process, and the row is not to blame.
  if (journal_ == nullptr || contains(reason, describe_status(-SIGKILL))) return;
  journal_->add_failure(plan_.measured_row(row), plan_.sweep.rows[plan_.measured_row(row)]);
}

void Bench::fail(std::size_t row, const DeviceLost& lost) {
  note_failure(row, lost.timed_out ? Status::timed_out : Status::crashed, lost.what());
}

void Bench::fail(std::size_t row, const Outcome& outcome) {
  note_failure(row, outcome.result == Outcome::Result::refused ? Status::unlaunchable : Status::wrong_result,
               outcome.reason);
}

Device& Bench::opened() {
  if (open_) return rig_.device();
  // A worker may have something of its own at a buffer's fixed address. Each new one is laid out at random.
  const bool fixed = std::ranges::any_of(plan_.problem.buffers, [](const Buffer& each) { return each.fixed_at != 0; });
  for (int workers = 1;; ++workers) {
    try {
      rig_.device().open(plan_.problem);
      break;
    } catch (const DeviceLost& lost) {
      if (!fixed || workers == kMostWorkersForAddresses) {
        throw EnvironmentError(fmt::format("cannot set up the buffers of {}: {}", plan_.sweep.kernel, lost.what()),
                               fixed ? "Capture again. If address-space randomisation is off here, turn it on."
                                     : "Check the GPU with nvidia-smi and `launchtune doctor`.");
      }
      rig_.discard();
    }
  }
  modules_.clear();
  open_ = true;
  return rig_.device();
}

template <class Work>
auto Bench::with_device(const std::vector<Launch>& launches, Work work) {
  Device& device = opened();
  try {
    for (const Launch& launch : launches) {
      if (modules_.insert(launch.module).second) device.load(plan_.module(launch.module));
    }
    return work(device);
  } catch (const DeviceLost&) {
    lose_device();
    throw;
  }
}

void Bench::adopt_reference() {
  const std::size_t baseline = plan_.sweep.baseline;
  const bool own = baseline_is_reference();
  std::string failure;
  try {
    const Launch launch = own ? plan_.launch_of(baseline) : *plan_.reference_launch();
    const Outcome outcome = with_device({launch}, [&](Device& device) { return device.adopt(launch); });
    for (const std::string& doubt : outcome.doubts) {
      plan_.warn(fmt::format("The output check is weak: the {} {}.", own ? "baseline" : "reference kernel", doubt));
    }
    if (outcome.result == Outcome::Result::passed) {
      if (own) keep_steady(with_arguments(outcome.outputs, plan_.problem, launch), plan_.sweep.outputs);
      return;
    }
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

void Bench::make_ready() {
  opened();
  if (!adopted_ && needs_adoption(plan_.problem)) adopt_reference();
  adopted_ = true;
}

bool Bench::establish_reference() {
  const Row& baseline = plan_.sweep.rows[plan_.sweep.baseline];
  if (baseline.status == Status::planned && check(plan_.sweep.baseline, HUGE_VAL)) return true;
  if (baseline_is_reference()) throw baseline_failed(baseline.reason);
  if (plan_.space().kernel->capture) {
    throw NoReference(
        fmt::format("the baseline does not reproduce the captured launch ({}), so no output can be verified; undo the "
                    "change to the config or the source, or capture again",
                    baseline.reason));
  }
  return false;
}

std::optional<Outcome> Bench::check(std::size_t row, double sample_above_us) {
  for (;;) {
    const bool fresh = !open_;
    make_ready();
    Outcome outcome;
    try {
      outcome = check_launch(plan_.launch_of(row), sample_above_us);
    } catch (const DeviceLost& lost) {
      fail(row, lost);
      return std::nullopt;
    }
    if (outcome.result == Outcome::Result::passed) {
      pass(row, outcome.blocks_per_sm);
      return outcome;
    }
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
  make_ready();
  std::vector<Launch> launches;
  launches.reserve(rows.size());
  for (const std::size_t row : rows) launches.push_back(plan_.launch_of(row));
  try {
    return time_launches(launches);
  } catch (const DeviceLost& lost) {
    if (lost.culprit || rows.size() == 1) {
      fail(rows.at(lost.culprit.value_or(0)), lost);
    } else {
      plan_.warn(fmt::format("The worker was lost in a batch, whose rows were then timed singly: {}.", lost.what()));
    }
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

Outcome Bench::check_launch(const Launch& launch, double sample_above_us) {
  Outcome outcome = with_device({launch}, [&](Device& device) { return device.check(launch, sample_above_us); });
  spent_us_ += outcome.first_launch_us + outcome.sample_us + cost_of_comparing(plan_.problem);
  if (outcome.spoiled) lose_device();
  return outcome;
}

std::vector<double> Bench::time_launches(const std::vector<Launch>& launches) {
  std::vector<double> times = with_device(launches, [&](Device& device) { return device.time(launches); });
  for (const double us : times) spent_us_ += cost_of_sample(us) + (plan_.problem.cold ? kFlushUs : 0);
  return times;
}

std::vector<double> Bench::time_empty(const Row& row) {
  return with_device({}, [&](Device& device) { return device.time_empty(row.grid, row.block); });
}

std::vector<std::size_t> Bench::find_written(const Launch& launch, const std::vector<std::size_t>& buffers) {
  return with_device({launch}, [&](Device& device) { return device.find_written(launch, buffers); });
}

void Bench::dump(std::size_t buffer, const std::string& path) {
  with_device({}, [&](Device& device) { device.dump(buffer, path); });
}

Counted Bench::count(const std::vector<Launch>& launches) {
  return with_device(launches, [&](Device& device) { return device.count(launches); });
}

Profiled Bench::profile(const std::vector<Launch>& launches, const std::vector<std::string>& metrics) {
  return with_device(launches, [&](Device& device) { return device.profile(launches, metrics); });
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
