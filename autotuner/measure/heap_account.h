#pragma once

#include <algorithm>
#include <cstdint>

namespace launchtune {

/// Follows a kernel that leaks device heap, to tell when it needs a fresh one.
class HeapAccount {
 public:
  /// A kernel keeps the heap that its program gives it until it is seen to leak, so that a
  /// configuration which needs more fails here too.
  explicit HeapAccount(std::int64_t own_bytes) : own_bytes_(own_bytes) {}

  /// So many more launches have run. `taken_bytes` is what the heap has lost in all, if known.
  void note(std::size_t launches, std::int64_t taken_bytes = 0) {
    launches_ += static_cast<std::int64_t>(launches);
    // The heap is measured in large pieces, so the most launches give the best estimate.
    if (taken_bytes <= 0 || launches_ <= estimated_from_) return;
    leak_bytes_ = taken_bytes / launches_ + 1;
    estimated_from_ = launches_;
  }
  /// How many more launches the heap is good for. `malloc` slows as the heap fills, 60 times after
  /// 20 MB of small pieces on an H100, so a larger heap does not last longer.
  [[nodiscard]] std::int64_t launches_left() const {
    constexpr std::int64_t kFullestBytes = 8 << 20;
    constexpr std::int64_t kFewestLaunches = 32;  // a fresh heap costs a worker
    if (leak_bytes_ == 0) return INT64_MAX;
    if (spare_bytes_ == 0) return 0;
    const std::int64_t fewest =
        std::clamp<std::int64_t>(spare_bytes_ / leak_bytes_ / 2, 2, kFewestLaunches);
    return std::max(std::min(own_bytes_, kFullestBytes) / leak_bytes_, fewest) - launches_;
  }
  [[nodiscard]] bool is_spent() const { return launches_left() <= 0; }
  void start_afresh() { launches_ = 0; }

  /// The size of the next heap, on a GPU with this much memory. What it adds is for launches that
  /// must not be interrupted.
  std::int64_t bytes_to_give(std::uint64_t gpu_bytes) {
    constexpr std::int64_t kSpareLaunches = 256;
    spare_bytes_ = std::min(kSpareLaunches * leak_bytes_, static_cast<std::int64_t>(gpu_bytes / 8));
    return own_bytes_ + spare_bytes_;
  }

 private:
  std::int64_t own_bytes_;
  std::int64_t leak_bytes_ = 0;  ///< Of one launch.
  std::int64_t launches_ = 0;    ///< On this heap.
  std::int64_t estimated_from_ = 0;
  std::int64_t spare_bytes_ = 0;
};

}  // namespace launchtune
