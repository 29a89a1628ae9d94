#pragma once

// A configuration's time as another process would find it, which is less certain than its samples
// suggest.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/inference.h"
#include "results/run.h"

namespace launchtune {

/// Why a configuration is followed from run to run.
enum class Role { shipped, baseline, winner };

std::string_view name_of(Role role);

/// A configuration in a stored run, which must outlive it.
struct Spot {
  const Run* run = nullptr;
  const Sweep* sweep = nullptr;
  std::size_t index = 0;
  const Step* step = nullptr;  ///< Of the row's ladder, in place of the row's own launch.

  [[nodiscard]] const Row& row() const { return sweep->rows[index]; }
  /// Whether it has a time or, in a plan, can be launched.
  [[nodiscard]] bool is_sound() const {
    return row().status == Status::ok || row().status == Status::planned;
  }
  [[nodiscard]] const std::optional<Timing>& time() const {
    return step != nullptr ? step->time : row().time;
  }
  /// Of the logarithm of its time. A sweep has one worker, so there the spread between workers is
  /// assumed.
  [[nodiscard]] Estimate level() const;
};

/// The slowdown that is tolerated, as a fraction.
struct Thresholds {
  std::optional<double> all;
  std::map<std::string, double> by_kernel;

  /// The command line's for the kernel, else its own for all, else the config's, else 3%.
  [[nodiscard]] double of(const Sweep& sweep) const;
};

// These two are of logarithms, and set stray workers aside.
Estimate level_across(const std::vector<double>& worker_us);
Estimate shift_across(const std::vector<double>& worker_ratios);

/// What a later bench made of an earlier one's code, or null if it was not asked to time it.
const Pairing* pairing_of(const Sweep& before, const Sweep& after);
/// The logarithm of the later time over the earlier, if the two codes were timed in turns.
std::optional<Estimate> paired_shift(const Sweep& before, const Sweep& after);

/// The median of the workers' medians, with 95% bounds from the spread between them.
Timing timing_across(const std::vector<double>& worker_us, std::vector<double> samples);

}  // namespace launchtune
