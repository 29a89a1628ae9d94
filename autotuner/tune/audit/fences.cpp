#include "tune/audit/fences.h"

#include <fmt/core.h>

namespace launchtune {
namespace {

/// A kernel may count on what a vector load needs, or on the 256 bytes that cudaMalloc gives.
constexpr std::array<std::uint64_t, 3> kFenceAlignments{1, 16, 256};
/// It keeps a buffer's alignment.
constexpr std::uint64_t kFenceGap = 2 << 20;

const char* describe_side(Fence::Side side) {
  return side == Fence::Side::after ? "past the end" : "before the start";
}

}  // namespace

std::optional<Defect> FenceTest::find_overrun(const Launch& launch, Side& side) {
  const auto fault_of = [&](const Launch& which, std::uint64_t alignment, std::uint64_t gap) {
    return prober_.attempt(which, {.fence = {side.side, alignment, gap}}, ProbeUse::discard);
  };
  for (std::size_t place = side.alignment; place < kFenceAlignments.size(); ++place) {
    const std::uint64_t alignment = kFenceAlignments.at(place);
    std::optional<Defect> fault = fault_of(launch, alignment, 0);
    if (!fault) return std::nullopt;
    side.baseline_passes = side.baseline_passes || !fault_of(prober_.trusted(), alignment, 0);
    // A buffer's start is always aligned when the fence lies before it.
    const bool is_last = side.side == Fence::Side::before || alignment == kFenceAlignments.back();
    if (!side.baseline_passes) {
      if (!obstacle_)
        obstacle_ = fault_of(prober_.trusted(), kFenceAlignments.back(), kFenceGap)
                        .value_or(Defect())
                        .reason;
      if (!obstacle_->empty()) break;
      side.alignment = is_last ? kFenceAlignments.size() : place + 1;
      if (is_last) break;
    } else if (is_last || !fault_of(launch, alignment, kFenceGap)) {
      return fault;
    }
  }
  return std::nullopt;
}

void FenceTest::run(Suspect& suspect) {
  std::string shared;
  const auto is_blocked = [&] { return obstacle_ && !obstacle_->empty(); };
  for (Side& side : sides_) {
    const std::optional<Defect> fault =
        is_blocked() ? std::nullopt : find_overrun(suspect.launch, side);
    if (is_blocked()) {
      return suspect.note(
          AuditTest::buffer_bounds, AuditOutcome::skipped,
          fmt::format("the baseline does not run on copies of the buffers ({})", *obstacle_));
    }
    if (fault) {
      const std::string reason =
          fmt::format("it reaches {} of a buffer, which the baseline does not ({})",
                      describe_side(side.side), fault->reason);
      return suspect.convict(AuditTest::buffer_bounds, {reason, {Cause::invalid_access}});
    }
    if (side.alignment < kFenceAlignments.size()) continue;
    shared = fmt::format("the baseline also reads {} of a buffer", describe_side(side.side));
    measured_.warn(
        fmt::format("The baseline reads {} of a buffer, so the audit cannot hold that against the "
                    "winner. Check the kernel's bounds tests, and each buffer's `count`.",
                    describe_side(side.side)));
  }
  suspect.note(
      AuditTest::buffer_bounds, shared.empty() ? AuditOutcome::passed : AuditOutcome::warning,
      shared.empty() ? "it ran with unmapped memory after and before each buffer" : shared);
}

}  // namespace launchtune
