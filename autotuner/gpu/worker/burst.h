// When a run of samples pauses. It needs no CUDA, so that it can be tested without a GPU.
#pragma once

#include <algorithm>

namespace launchtune {

/// The samples that follow one warm-up or flush, with no break between them.
///
/// Back to back, a kernel that draws much power slows an H100 by 2% to 5% after about 60 ms, and
/// the card takes longer than that to recover. So a burst is short, and a pause follows it.
class Burst {
 public:
  void add(double sample_us) {
    busy_us_ += busy_us_ == 0 ? 2 * sample_us : sample_us;
    needs_pause_ = sample_us <= kLongestLaunchUs;
  }

  [[nodiscard]] bool has_room() const { return busy_us_ < kLongestBurstUs || !needs_pause_; }

  /// How long to idle after it, if it took `wall_us` in all.
  [[nodiscard]] double pause_us(double wall_us) const {
    return needs_pause_ ? std::max(std::min(busy_us_, wall_us) / kMostLoad - wall_us, 0.0) : 0;
  }

 private:
  static constexpr double kMostLoad = 0.8;
  static constexpr double kLongestBurstUs = 5000;
  /// A longer launch would slow the card by itself.
  static constexpr double kLongestLaunchUs = 10'000;

  double busy_us_ = 0;
  bool needs_pause_ = true;
};

}  // namespace launchtune
