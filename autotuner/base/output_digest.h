#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace launchtune {

/// Enough of an output to tell, in a later run, that it has changed by more than its tolerance.
struct OutputDigest {
  std::string name;
  std::uint64_t finite =
      0;  ///< How many finite values were written. 0 under `check: sum`, as is `signed_sum`.
  double sum = 0;
  double signed_sum =
      0;  ///< With a fixed, random sign for each index, so that values that have moved show too.
  double allowance =
      0;  ///< The most that either sum can move while every value stays within the tolerance.

  /// If not, some value must be out of tolerance.
  [[nodiscard]] bool agrees_with(const OutputDigest& other) const {
    const double moved =
        std::max(std::abs(sum - other.sum), std::abs(signed_sum - other.signed_sum));
    return finite == other.finite && moved <= std::max(allowance, other.allowance);
  }
};

/// What the baseline made of its inputs.
struct Outputs {
  std::string inputs;  ///< A hash of the buffers' contents and the arguments.
  std::vector<OutputDigest> buffers;

  /// Whether these outputs have a buffer of that name, and it does not agree.
  [[nodiscard]] bool contradict(const OutputDigest& digest) const {
    const auto own = std::ranges::find(buffers, digest.name, &OutputDigest::name);
    return own != buffers.end() && !own->agrees_with(digest);
  }
};

}  // namespace launchtune
