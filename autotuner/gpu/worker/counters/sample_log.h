// Finds a launch among PM samples. It needs no CUDA, so that it can be tested without a GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <optional>

#include "gpu/protocol/device.h"

namespace launchtune {

/// Decoding a sample takes about 25 us of a core, and must keep up.
constexpr std::int64_t kSampleIntervalNs = 50'000;

/// The counters of the whole GPU over a time.
struct PmSample {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  double warps_launched = 0;
  double warp_cycles = 0;
  double active_cycles = 0;  ///< Summed over the SMs.
};

/// The samples in which the GPU was not idle.
///
/// An isolated launch shares no sample with another kernel. It is known by when it ended and by the
/// exact number of warps that it launched, so a lost sample or a stranger's kernel gives no value,
/// and never a wrong one.
class SampleLog {
 public:
  /// Samples come in their order.
  void add(const PmSample& sample) {
    reached_ns_ = sample.end_ns;
    const bool follows =
        !busy_.empty() && sample.begin_ns - busy_.back().end_ns < kSampleIntervalNs / 2;
    if (sample.active_cycles == 0 && sample.warps_launched == 0) {
      if (follows) busy_.back().ends_in_idle = true;
      return;
    }
    if (sample.warps_launched > 0 || !follows) return busy_.push_back({sample});
    busy_.back().end_ns = sample.end_ns;
    busy_.back().warp_cycles += sample.warp_cycles;
    busy_.back().active_cycles += sample.active_cycles;
  }

  [[nodiscard]] bool has_passed(const Span& span) const {
    return reached_ns_ > span.end_ns + lag_ns_ + kSlackNs;
  }

  /// The mean number of resident warps on an SM while it is active. It forgets all that came before
  /// the span.
  std::optional<double> take_resident_warps(const Span& span) {
    const std::int64_t begin_ns = span.begin_ns + lag_ns_ - kSlackNs;
    while (!busy_.empty() && busy_.front().end_ns < begin_ns) busy_.pop_front();

    std::optional<PmSample> nearest;
    const auto miss_ns = [&](const PmSample& each) { return each.end_ns - span.end_ns - lag_ns_; };
    std::size_t early = 0;
    while (early < busy_.size() && miss_ns(busy_[early]) < -kSlackNs) ++early;
    for (std::size_t last = early; last < busy_.size() && miss_ns(busy_[last]) <= kSlackNs;
         ++last) {
      const std::optional<PmSample> whole = launch_ending_at(last, span.warps);
      if (whole && (!nearest || std::abs(miss_ns(*whole)) < std::abs(miss_ns(*nearest))))
        nearest = whole;
    }
    if (nearest) {
      lag_ns_ += miss_ns(*nearest) / 8;  // the GPU's clock and the system's drift apart
    } else if (early > 0 && busy_[early - 1].ends_in_idle &&
               busy_[early - 1].end_ns > begin_ns + 2 * kSlackNs) {
      // While compilers keep every core busy, the host may see a launch end long after it did.
      nearest = launch_ending_at(early - 1, span.warps);
    }
    return nearest ? std::optional(nearest->warp_cycles / nearest->active_cycles) : std::nullopt;
  }

 private:
  struct Busy : PmSample {
    bool ends_in_idle = false;  ///< So none of its tail was lost.
  };

  static constexpr std::int64_t kSlackNs = 3 * kSampleIntervalNs / 2;

  [[nodiscard]] std::optional<PmSample> launch_ending_at(std::size_t last,
                                                         std::int64_t warps) const {
    PmSample sum{.end_ns = busy_[last].end_ns};
    for (std::size_t i = last + 1; i > 0 && sum.warps_launched < static_cast<double>(warps); --i) {
      sum.warps_launched += busy_[i - 1].warps_launched;
      sum.warp_cycles += busy_[i - 1].warp_cycles;
      sum.active_cycles += busy_[i - 1].active_cycles;
    }
    const bool is_whole = sum.warps_launched == static_cast<double>(warps) && sum.active_cycles > 0;
    return is_whole ? std::optional(sum) : std::nullopt;
  }

  std::deque<Busy> busy_;  ///< One that launches nothing is joined to the one before.
  std::int64_t reached_ns_ = 0;
  std::int64_t lag_ns_ = kSampleIntervalNs / 2;  ///< From a span's end to that of its last sample.
};

}  // namespace launchtune
