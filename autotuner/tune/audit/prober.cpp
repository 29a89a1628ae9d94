#include "tune/audit/prober.h"

#include <algorithm>

namespace launchtune {
namespace {

constexpr std::uint64_t kJitterPairs = 4;
constexpr const char* kFaults = "the baseline faults";

}  // namespace

Outcome Prober::run(Launch launch, const Probe& probe, ProbeUse use) {
  runner_.make_ready();
  // Other data may keep a kernel from ever converging.
  launch.timeout_s = std::min(runner_.buffer_set().timeout_s, 1 + 50e-6 * longest_us_);
  return runner_.probe(launch, probe, use);
}

std::optional<Outcome> Prober::keep(const Probe& probe) {
  try {
    Outcome outcome = run(trusted_, probe, ProbeUse::keep);
    if (outcome.result == Outcome::Result::passed) return outcome;
    last_fault_ = outcome.reason;
  } catch (const DeviceLost& lost) {
    last_fault_ = lost.what();  // the bench starts another worker when it next needs one
  }
  return std::nullopt;
}

std::optional<Defect> Prober::attempt(Launch launch, const Probe& probe, ProbeUse use) {
  try {
    const Outcome outcome = run(std::move(launch), probe, use);
    if (outcome.result == Outcome::Result::passed) return std::nullopt;
    const bool strays = outcome.mismatch.kind == Mismatch::Kind::stray_write;
    return Defect{outcome.reason,
                  {strays ? Cause::invalid_access : Cause::skipped_input, outcome.mismatch.name}};
  } catch (const DeviceLost& lost) {
    return Defect{lost.what(), {lost.timed_out ? Cause::skipped_input : Cause::invalid_access}};
  }
}

bool Prober::notices(const Probe& usual, const Probe& changed) {
  return keep(usual) && attempt(trusted_, changed, ProbeUse::compare);
}

bool Prober::overlooks(const Launch& launch, const Probe& usual, const Probe& changed) {
  return keep(usual) && !attempt(launch, changed, ProbeUse::compare);
}

bool Prober::varies(const Launch& launch, const Probe& probe) {
  if (attempt(launch, probe, ProbeUse::keep)) return false;
  return attempt(launch, probe, ProbeUse::compare) || attempt(launch, probe, ProbeUse::compare);
}

/// Whether the trusted launch repeats its result, whatever shared memory holds at its start. It
/// leaves that kept.
bool Prober::is_steady(Probe probe) {
  if (!keep(probe)) return false;
  for (const std::uint32_t poison : kSharedPoisons) {
    probe.shared_poison = poison;
    if (attempt(trusted_, probe, ProbeUse::compare)) return false;
  }
  return true;
}

/// Excuses the outputs that rounding the inputs would change, such as the index of the larger of
/// two nearly equal sums. Returns whether there are any.
bool Prober::widen(const Probe& probe) {
  bool widened = false;
  for (std::uint64_t seed = 0; seed < kJitterPairs; ++seed) {
    for (const Variation::Nudge nudge :
         {Variation::Nudge::jitter, Variation::Nudge::opposite_jitter}) {
      const Probe jittered = with_nudge(probe, runner_.inputs(), nudge, seed);
      if (run(trusted_, jittered, ProbeUse::widen).widened) widened = true;
      if (!runner_.is_ready()) return false;
    }
  }
  return widened;
}

Prober::Result Prober::compare(const Probe& probe, const std::vector<Launch>& launches) {
  Result result;
  bool is_kept = false;
  bool is_vetted = false;  // what is kept has proved steady, and has been widened
  try {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      if (!is_kept && !keep(probe)) return {kFaults};
      std::optional<Defect> defect = attempt(launches[i], probe, ProbeUse::compare);
      if (defect && !is_vetted) {
        if (!is_steady(probe)) return {"the baseline disagrees with itself"};
        const bool may_be_rounding = !defect->rejection.output.empty();
        const bool widened = may_be_rounding && widen(probe);
        if (!runner_.is_ready()) return {kFaults};
        if (widened) defect = attempt(launches[i], probe, ProbeUse::compare);
        is_vetted = may_be_rounding;
      }
      if (defect) result.defects[i] = std::move(*defect);
      is_kept = runner_.is_ready();
      is_vetted = is_vetted && is_kept;
    }
  } catch (const DeviceLost&) {
    return {kFaults};
  }
  return result;
}

}  // namespace launchtune
