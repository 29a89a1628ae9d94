#pragma once

#include <algorithm>
#include <cstdint>

namespace launchtune {

/// Follows a kernel that leaks device heap, to tell when it needs a fresh one.
class HeapAccount {
 public:
  /// A kernel keeps the heap that its program gives it until it is seen to leak, so that a
  /// configuration which needs more fails here too.
  explicit HeapAccount(std::int64_t own_bytes) : own_bytes_(own_bytes), bytes_(own_bytes) {}

  /// So many more launches have run. `taken_bytes` is what the heap has lost in all, if known.
  void note(std::size_t launches, std::int64_t taken_bytes = 0) {
    launches_ += static_cast<std::int64_t>(launches);
    if (taken_bytes > 0) leak_bytes_ = taken_bytes / launches_ + 1;
  }
  /// The other half is for the launches that must not be interrupted.
  [[nodiscard]] bool is_spent() const {
    return leak_bytes_ > 0 && (!is_enlarged_ || launches_ * leak_bytes_ > bytes_ / 2);
  }
  void start_afresh() { launches_ = 0; }

  /// The size of the next heap, on a GPU with this much memory.
  std::int64_t bytes_to_give(std::uint64_t gpu_bytes) {
    constexpr std::int64_t kLaunchesToLast = 4096;
    const std::int64_t most = static_cast<std::int64_t>(gpu_bytes / 8);
    bytes_ = own_bytes_ + std::min(kLaunchesToLast * leak_bytes_, most);
    is_enlarged_ = true;
    return bytes_;
  }

 private:
  std::int64_t own_bytes_;
  std::int64_t bytes_;
  std::int64_t leak_bytes_ = 0;  ///< Of one launch.
  std::int64_t launches_ = 0;    ///< On this heap.
  bool is_enlarged_ = false;
};

}  // namespace launchtune
