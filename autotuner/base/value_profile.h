#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace launchtune {

/// Statistics of the values in a buffer. Those from `low` on are of the finite ones.
struct ValueProfile {
  std::uint64_t values = 0;
  std::uint64_t finite = 0;
  std::uint64_t zeros = 0;
  std::uint64_t informative =
      0;                      ///< Not NaN, and not so close to zero that the tolerance hides them.
  std::uint64_t ascents = 0;  ///< Values above the one before them in their lane.
  std::uint64_t descents = 0;
  std::uint64_t pointers = 0;       ///< Aligned 8-byte words that point into the problem's buffers.
  std::uint64_t multiset_hash = 0;  ///< The same for any order of the elements.
  double low = 0;
  double high = 0;
  double sum = 0;
  double square_sum = 0;
  double typical = 0;  ///< The median magnitude without the zeros, rounded down to a power of two.
  double median_magnitude = 0;  ///< The same with the zeros.
  double largest_relative = 0;  ///< Only in a profile of differences.

  [[nodiscard]] double largest() const { return std::max(std::abs(low), std::abs(high)); }
};

/// The lower median of magnitudes that are counted by their biased exponent as doubles, with
/// `zeros` more below them.
inline double median_of_exponents(std::span<const unsigned long long> counts, std::uint64_t zeros) {
  std::uint64_t total = zeros;
  for (const std::uint64_t count : counts) total += count;
  std::uint64_t seen = zeros;
  if (2 * seen >= total) return 0;
  int exponent = -1;
  while (2 * seen < total) seen += counts[++exponent];
  return std::ldexp(1.0, exponent - 1023);
}

}  // namespace launchtune
