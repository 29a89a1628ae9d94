#include "measure/check/leniency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/tolerance.h"
#include "measure/check/probes.h"
#include "measure/kernel_runner.h"

namespace launchtune {
namespace {

/// Rounding errors are allowed this many units in the last place of the terms' total magnitude.
constexpr double kNoiseInUlps = 4;
/// No output is excused more than this fraction of all the input's magnitudes together.
constexpr double kMostNoiseOfInput = 1e-6;

bool has_only_doubles(const BufferSet& buffer_set) {
  return std::ranges::none_of(buffer_set.buffers, [](const Buffer& each) {
    return is_floating(each.scalar) && each.scalar != Scalar::f64;
  });
}

bool is_same_launch(const Launch& one, const Launch& other) {
  return one.module == other.module && one.block == other.block && one.grid == other.grid;
}

/// Whether a variable has an entry for each block or each thread, as scratch space does.
bool follows_grid(const Launch& launch, const Launch& authority, const Mismatch& mismatch) {
  if (mismatch.written == mismatch.reference_written || mismatch.reference_written == 0)
    return false;
  const double written =
      static_cast<double>(mismatch.written) / static_cast<double>(mismatch.reference_written);
  const double blocks =
      static_cast<double>(volume(launch.grid)) / static_cast<double>(volume(authority.grid));
  const double threads = blocks * static_cast<double>(volume(launch.block)) /
                         static_cast<double>(volume(authority.block));
  const auto explains = [&](double ratio) {
    return std::abs(written - ratio) < 0.1 * std::abs(1 - ratio);
  };
  return explains(blocks) || explains(threads);
}

std::vector<ProbedInput> squeezable_inputs(KernelRunner& runner) {
  std::vector<ProbedInput> inputs = runner.inputs();
  std::erase_if(inputs, [](const ProbedInput& each) {
    return !is_floating(each.scalar) && each.kind != ProbedInput::Kind::free;
  });
  return inputs;
}

/// Whether any of these outputs changes with the inputs. The launch's outputs on its own data must
/// have been kept.
bool follows_data(KernelRunner& runner, const Launch& launch,
                  const std::vector<std::string>& outputs) {
  return std::ranges::any_of(
      std::array{Variation::Squeeze::lower_half, Variation::Squeeze::upper_half},
      [&](Variation::Squeeze squeeze) {
        Probe probe = squeezed_probe(squeezable_inputs(runner), squeeze);
        probe.only_outputs = outputs;
        return runner.probe(launch, probe, ProbeUse::compare).result != Outcome::Result::passed;
      });
}

/// Whether half the grid writes half as much of a variable.
bool has_entry_for_each_block(KernelRunner& runner, const Launch& launch,
                              const std::string& variable) {
  Probe probe = squeezed_probe(squeezable_inputs(runner), Variation::Squeeze::upper_half);
  const auto written_by = [&](const Dim3& grid) -> std::int64_t {
    probe.grid = grid;
    const std::vector<OutputSummary> outputs =
        runner.probe(launch, probe, ProbeUse::keep).summaries;
    const auto found = std::ranges::find(outputs, variable, &OutputSummary::name);
    return found != outputs.end() ? static_cast<std::int64_t>(found->informative) : 0;
  };
  const Dim3 half = halved(launch.grid);
  const std::int64_t whole = written_by(launch.grid);
  return whole > 0 && written_by(half) * volume(launch.grid) == whole * volume(half);
}

/// Why a variable is working state, in a kernel whose result lies elsewhere, or "".
std::string why_working_state(KernelRunner& runner, const Launch& authority,
                              const std::string& variable) {
  if (squeezable_inputs(runner).empty()) return "";
  std::vector<std::string> others;
  std::uint64_t other_values = 0;
  for (const OutputSummary& output : runner.probe(authority, {}, ProbeUse::keep).summaries) {
    if (output.name == variable) continue;
    others.push_back(output.name);
    other_values += output.informative;
  }
  if (others.empty()) return "";
  if (!follows_data(runner, authority, {variable}))
    return "its value depends on the block and not on the data";
  const bool holds_partial_results =
      2 * other_values < static_cast<std::uint64_t>(volume(authority.grid)) &&
      follows_data(runner, authority, others) &&
      has_entry_for_each_block(runner, authority, variable);
  return holds_partial_results ? "it holds a partial result for each block" : "";
}

}  // namespace

double Leniency::noise_of(const std::string& buffer) const {
  return noise_ && noise_->contains(buffer) ? noise_->at(buffer) : 0;
}

/// Shrinks some inputs a little, and scales what that does to an output down to the size of a
/// rounding error. Where terms cancel, shrinking only the positive ones shows how large they were.
void Leniency::measure_noise(KernelRunner& runner, const BufferSet& buffer_set) {
  noise_.emplace();
  const std::optional<Launch> authority = runner.authority();
  const std::vector<ProbedInput> inputs = runner.inputs();
  double most = 0;
  for (const ProbedInput& input : inputs) {
    if (is_floating(input.scalar))
      most += kMostNoiseOfInput * static_cast<double>(input.fresh.count) * input.fresh.typical;
  }
  if (!authority || most == 0 ||
      runner.probe(*authority, {}, ProbeUse::keep).result != Outcome::Result::passed)
    return;
  const double ulp = has_only_doubles(buffer_set) ? 0x1p-52 : 0x1p-23;
  for (const Variation::Nudge nudge :
       {Variation::Nudge::shrink_positive, Variation::Nudge::shrink_at_random}) {
    const Outcome outcome =
        runner.probe(*authority, with_nudge({}, inputs, nudge, 0), ProbeUse::measure);
    if (outcome.result != Outcome::Result::passed) return;
    for (const OutputSummary& output : outcome.summaries) {
      double& noise = (*noise_)[output.name];
      noise = std::max(noise, std::min(most, kNoiseInUlps * ulp / kShrinkStep * output.change));
    }
  }
}

bool Leniency::allow_for_cancellation(KernelRunner& runner, BufferSet& buffer_set,
                                      const Mismatch& mismatch) {
  Buffer& buffer = buffer_set.buffers.at(mismatch.buffer);
  if (!is_floating(buffer.scalar) || mismatch.has_gaps || mismatch.reordered) return false;
  if (!noise_) measure_noise(runner, buffer_set);
  const double noise = noise_of(buffer.name);
  if (!buffer.scales_absolute || buffer.rounding_noise >= noise) return false;
  const auto absolute_with = [&](double with) {
    return scaled_tolerance(buffer.scalar, buffer.tolerance.relative, mismatch.typical, with)
        .absolute;
  };
  const double error_near_zero =
      std::fmin(mismatch.largest_error, mismatch.relative_error * mismatch.typical);
  // Setting the buffers up again moves them, so it is done only where it can help.
  const bool can_help = absolute_with(noise) > absolute_with(0) &&
                        error_near_zero <= noise + buffer.tolerance.relative * mismatch.typical;
  if (can_help) buffer.rounding_noise = noise;
  return can_help;
}

/// Why a variable is the kernel's working state and no result, or "".
std::string Leniency::why_no_output(KernelRunner& runner, const Launch& launch,
                                    const Mismatch& mismatch) {
  const SweepPlan& plan = runner.plan();
  if (is_same_launch(launch, plan.launch_of(plan.baseline())))
    return plan.reference_launch() ? "the reference kernel gives it another value"
                                   : "the baseline does not repeat its value";
  const std::optional<Launch> authority = runner.authority();
  if (!authority) return "";
  if (follows_grid(launch, *authority, mismatch))
    return "how much of it is written depends on the grid";
  if (!data_variables_.insert(mismatch.name).second) return "";
  return why_working_state(runner, *authority, mismatch.name);
}

bool Leniency::relax(KernelRunner& runner, BufferSet& buffer_set, const Launch& launch,
                     const Mismatch& mismatch) {
  try {
    if (mismatch.kind == Mismatch::Kind::buffer)
      return allow_for_cancellation(runner, buffer_set, mismatch);
    std::vector<std::string>& unchecked = buffer_set.unchecked_variables;
    if (mismatch.kind != Mismatch::Kind::variable ||
        std::ranges::count(unchecked, mismatch.name) > 0)
      return false;
    const std::string why = why_no_output(runner, launch, mismatch);
    if (why.empty()) return false;
    unchecked.push_back(mismatch.name);
    runner.measured().warn(
        fmt::format("The variable {} is not checked, because {}. If it is a result, list it under "
                    "`symbols` with a `count`.",
                    printable(mismatch.name), why));
    return true;
  } catch (const DeviceLost&) {
    return false;  // the baseline does not take the changed data, so nothing is learnt
  }
}

}  // namespace launchtune
