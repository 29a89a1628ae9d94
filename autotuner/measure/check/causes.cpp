#include "measure/check/causes.h"

#include <algorithm>
#include <cmath>

#include "base/tolerance.h"
#include "measure/kernel_runner.h"

namespace launchtune {
namespace {

/// Each costs up to five launches, and perhaps a worker.
constexpr std::size_t kMostShapesRunAgain = 64;
constexpr double kRoundingInNoises = 256;

/// Twice the value, rounded up to one digit.
double with_margin(double value) {
  const double unit = std::pow(10, std::floor(std::log10(2 * value)));
  return std::ceil(2 * value / unit) * unit;
}

Tolerance passing_tolerance(const Buffer& buffer, const Mismatch& mismatch) {
  if (mismatch.typical == 0 || mismatch.relative_error > rounding_limit(buffer.scalar))
    return {with_margin(mismatch.largest_error), buffer.tolerance.relative};
  return {with_margin(mismatch.relative_error * mismatch.typical),
          std::max(with_margin(mismatch.relative_error), buffer.tolerance.relative)};
}

bool passes(KernelRunner& runner, const Launch& launch, const Probe& probe, ProbeUse use) {
  try {
    return runner.probe(launch, probe, use).result == Outcome::Result::passed;
  } catch (const DeviceLost&) {
    return false;
  }
}

/// Compares a launch with itself.
std::optional<Cause> unsteadiness(KernelRunner& runner, const Launch& launch,
                                  bool uses_shared_memory) {
  if (!passes(runner, launch, {}, ProbeUse::keep)) return std::nullopt;
  if (!passes(runner, launch, {}, ProbeUse::compare)) return Cause::race;
  for (std::size_t i = 1; uses_shared_memory && i < kSharedPoisons.size(); ++i) {
    if (!passes(runner, launch, {.shared_poison = kSharedPoisons.at(i)}, ProbeUse::compare))
      return Cause::unwritten_shared_memory;
  }
  return std::nullopt;
}

Probe zeroing_probe(const BufferSet& buffer_set, bool only_checked) {
  Probe probe{.zero_outputs = true};
  for (const Buffer& buffer : buffer_set.buffers) {
    const bool is_compared_in_place = buffer.check == Check::elements || buffer.check == Check::sum;
    if (buffer.access == Access::write && (is_compared_in_place || !only_checked))
      probe.only_outputs.push_back(buffer.name);
  }
  return probe;
}

}  // namespace

std::optional<Rejection> evident_cause(const BufferSet& buffer_set, const Mismatch& mismatch,
                                       double noise) {
  if (mismatch.kind == Mismatch::Kind::stray_write) return Rejection{Cause::invalid_access};
  if (mismatch.kind != Mismatch::Kind::buffer) return std::nullopt;
  const Buffer& buffer = buffer_set.buffers.at(mismatch.buffer);
  if (mismatch.reordered) return Rejection{Cause::any_order, mismatch.name};
  const bool is_small = mismatch.relative_error <= rounding_limit(buffer.scalar) ||
                        mismatch.largest_error <= kRoundingInNoises * noise;
  if (!is_floating(buffer.scalar) || mismatch.has_gaps || !is_small || mismatch.largest_error == 0)
    return std::nullopt;
  return Rejection{Cause::rounding, mismatch.name, passing_tolerance(buffer, mismatch)};
}

bool CauseFinder::draws_random_numbers(const SweepPlan& plan, const Mismatch& mismatch) {
  if (!mismatch.same_distribution) return false;
  if (!names_generator_) {
    const SourceScan& scan = *plan.variant_of(plan.baseline()).unit.scan;
    const auto is_named = [&](std::string_view word) {
      return !find_in_sources(scan, {word}).empty();
    };
    names_generator_ = std::ranges::any_of(
        std::array{"curand_init", "curand_kernel", "curandState", "seed"}, is_named);
  }
  const bool has_no_data =
      std::ranges::none_of(plan.buffer_set().buffers, [&](const Buffer& buffer) {
        return buffer.access != Access::write && 8 * buffer.capacity >= mismatch.written;
      });
  return *names_generator_ || (has_no_data && 2 * mismatch.differing > mismatch.written);
}

std::optional<Rejection> CauseFinder::find(KernelRunner& runner, const SweepPlan& plan,
                                           std::size_t row, const Mismatch& mismatch) {
  if (mismatch.kind != Mismatch::Kind::buffer && mismatch.kind != Mismatch::Kind::variable)
    return std::nullopt;
  const Configuration shape = plan.rows()[row].configuration.shape();
  if (!unsteady_.contains(shape) && unsteady_.size() < kMostShapesRunAgain)
    unsteady_[shape] = unsteadiness(runner, plan.launch_of(row), plan.uses_shared_memory(row));
  if (const auto known = unsteady_.find(shape); known != unsteady_.end() && known->second)
    return Rejection{*known->second, mismatch.name};
  if (draws_random_numbers(plan, mismatch)) return Rejection{Cause::random_numbers, mismatch.name};
  return std::nullopt;
}

std::optional<std::string> find_accumulator(KernelRunner& runner, const BufferSet& buffer_set,
                                            const Launch& launch) {
  const Probe zeroed = zeroing_probe(buffer_set, true);
  if (zeroed.only_outputs.empty() || !passes(runner, launch, {}, ProbeUse::keep))
    return std::nullopt;
  try {
    const Outcome outcome = runner.probe(launch, zeroed, ProbeUse::compare);
    if (outcome.result == Outcome::Result::passed ||
        outcome.mismatch.kind != Mismatch::Kind::buffer)
      return std::nullopt;
    // Otherwise it is the launch that varies, whatever the buffer starts as.
    const bool repeats = passes(runner, launch, zeroed, ProbeUse::keep) &&
                         passes(runner, launch, zeroed, ProbeUse::compare) &&
                         passes(runner, launch, zeroed, ProbeUse::compare);
    return repeats ? std::optional(outcome.mismatch.name) : std::nullopt;
  } catch (const DeviceLost&) {
    return std::nullopt;
  }
}

bool runs_on_zeroed_outputs(KernelRunner& runner, const BufferSet& buffer_set,
                            const Launch& launch) {
  const Probe zeroed = zeroing_probe(buffer_set, false);
  return !zeroed.only_outputs.empty() && passes(runner, launch, zeroed, ProbeUse::keep) &&
         !passes(runner, launch, {}, ProbeUse::keep);
}

}  // namespace launchtune
