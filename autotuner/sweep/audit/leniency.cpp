#include "sweep/audit/leniency.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/tolerance.h"
#include "sweep/audit/probes.h"
#include "sweep/bench.h"

namespace launchtune {
namespace {

/// Rounding errors are allowed this many units in the last place of the terms' total magnitude.
constexpr double kNoiseInUlps = 4;
/// No output is excused more than this fraction of all the input's magnitudes together.
constexpr double kMostNoiseOfInput = 1e-6;

bool has_only_doubles(const Problem& problem) {
  return std::ranges::none_of(
      problem.buffers, [](const Buffer& each) { return is_floating(each.scalar) && each.scalar != Scalar::f64; });
}

bool is_same_launch(const Launch& one, const Launch& other) {
  return one.module == other.module && one.block == other.block && one.grid == other.grid;
}

/// Whether a variable has an entry for each block or each thread, as scratch space does.
bool follows_grid(const Launch& launch, const Launch& authority, const Mismatch& mismatch) {
  if (mismatch.written == mismatch.reference_written || mismatch.reference_written == 0) return false;
  const double written = static_cast<double>(mismatch.written) / static_cast<double>(mismatch.reference_written);
  const double blocks = static_cast<double>(volume(launch.grid)) / static_cast<double>(volume(authority.grid));
  const double threads =
      blocks * static_cast<double>(volume(launch.block)) / static_cast<double>(volume(authority.block));
  const auto explains = [&](double ratio) { return std::abs(written - ratio) < 0.1 * std::abs(1 - ratio); };
  return explains(blocks) || explains(threads);
}

/// As a counter of blocks or a work queue does, in a kernel whose result lies elsewhere.
bool ignores_data(Bench& bench, const Launch& authority, const std::string& variable) {
  std::vector<ProbedInput> inputs = bench.inputs();
  std::erase_if(inputs, [](const ProbedInput& each) {
    return !is_floating(each.scalar) && each.kind != ProbedInput::Kind::free;
  });
  if (inputs.empty() || bench.probe(authority, {}, ProbeUse::keep).summaries.size() < 2) return false;
  for (const Variation::Squeeze squeeze : {Variation::Squeeze::lower_half, Variation::Squeeze::upper_half}) {
    Probe probe = squeezed_probe(inputs, squeeze);
    probe.only_outputs = {variable};
    if (bench.probe(authority, probe, ProbeUse::compare).result != Outcome::Result::passed) return false;
  }
  return true;
}

}  // namespace

double Leniency::noise_of(const std::string& buffer) const {
  return noise_ && noise_->contains(buffer) ? noise_->at(buffer) : 0;
}

/// Shrinks some inputs a little, and scales what that does to an output down to the size of a rounding error. Where
/// terms cancel, shrinking only the positive ones shows how large they were.
void Leniency::measure_noise(Bench& bench, const Problem& problem) {
  noise_.emplace();
  const std::optional<Launch> authority = bench.authority();
  const std::vector<ProbedInput> inputs = bench.inputs();
  double most = 0;
  for (const ProbedInput& input : inputs) {
    if (is_floating(input.scalar))
      most += kMostNoiseOfInput * static_cast<double>(input.fresh.count) * input.fresh.typical;
  }
  if (!authority || most == 0 || bench.probe(*authority, {}, ProbeUse::keep).result != Outcome::Result::passed) return;
  const double ulp = has_only_doubles(problem) ? 0x1p-52 : 0x1p-23;
  for (const Variation::Nudge nudge : {Variation::Nudge::shrink_positive, Variation::Nudge::shrink_at_random}) {
    const Outcome outcome = bench.probe(*authority, with_nudge({}, inputs, nudge, 0), ProbeUse::measure);
    if (outcome.result != Outcome::Result::passed) return;
    for (const OutputSummary& output : outcome.summaries) {
      double& noise = (*noise_)[output.name];
      noise = std::max(noise, std::min(most, kNoiseInUlps * ulp / kShrinkStep * output.change));
    }
  }
}

bool Leniency::allow_for_cancellation(Bench& bench, SweepPlan& plan, const Mismatch& mismatch) {
  Buffer& buffer = plan.problem.buffers.at(mismatch.buffer);
  if (!is_floating(buffer.scalar) || mismatch.has_gaps || mismatch.reordered) return false;
  if (!noise_) measure_noise(bench, plan.problem);
  const double noise = noise_of(buffer.name);
  if (!buffer.scales_absolute || buffer.rounding_noise >= noise) return false;
  const auto absolute_with = [&](double with) {
    return scaled_tolerance(buffer.scalar, buffer.tolerance.relative, mismatch.typical, with).absolute;
  };
  const double error_near_zero = std::fmin(mismatch.largest_error, mismatch.relative_error * mismatch.typical);
  // Setting the buffers up again moves them, so it is done only where it can help.
  const bool can_help = absolute_with(noise) > absolute_with(0) &&
                        error_near_zero <= noise + buffer.tolerance.relative * mismatch.typical;
  if (can_help) buffer.rounding_noise = noise;
  return can_help;
}

/// Why a variable is the kernel's working state and no result, or "".
std::string Leniency::why_no_output(Bench& bench, const SweepPlan& plan, const Launch& launch,
                                    const Mismatch& mismatch) {
  if (is_same_launch(launch, plan.launch_of(plan.sweep.baseline)))
    return plan.reference_launch() ? "the reference kernel gives it another value"
                                   : "the baseline does not repeat its value";
  const std::optional<Launch> authority = bench.authority();
  if (!authority) return "";
  if (follows_grid(launch, *authority, mismatch)) return "how much of it is written depends on the grid";
  if (!data_variables_.insert(mismatch.name).second) return "";
  return ignores_data(bench, *authority, mismatch.name) ? "its value depends on the block and not on the data" : "";
}

bool Leniency::relax(Bench& bench, SweepPlan& plan, const Launch& launch, const Mismatch& mismatch) {
  try {
    if (mismatch.kind == Mismatch::Kind::buffer) return allow_for_cancellation(bench, plan, mismatch);
    std::vector<std::string>& unchecked = plan.problem.unchecked_variables;
    if (mismatch.kind != Mismatch::Kind::variable || std::ranges::count(unchecked, mismatch.name) > 0) return false;
    const std::string why = why_no_output(bench, plan, launch, mismatch);
    if (why.empty()) return false;
    unchecked.push_back(mismatch.name);
    plan.warn(fmt::format(
        "The variable {} is not checked, because {}. If it is a result, list it under `symbols` with a `count`.",
        printable(mismatch.name), why));
    return true;
  } catch (const DeviceLost&) {
    return false;  // the baseline does not take the changed data, so nothing is learnt
  }
}

}  // namespace launchtune
