#pragma once

// The one parameter of each of the worker's own kernels. Addresses are on the device, and counts
// are in scalars.

#include <cstdint>

#include "base/address_range.h"
#include "base/variation.h"

namespace launchtune {

/// What a pass over a buffer found. It starts as zeros. The type is the one that CUDA's atomics
/// take.
struct Tally {
  using Count = unsigned long long;

  Count mismatches;
  Count first_mismatch_inverted;  ///< ~index, so that the lowest index is the maximum and zero
                                  ///< means none.
  Count written;
  Count not_a_number;
  Count largest_magnitude;  ///< The bits of a double.
  Count integer_sum;        ///< Modulo 2^64. A checksum goes here too.
  double floating_sum;
};

struct FillTask {
  enum class Kind : int { constant, uniform, normal };

  std::uint64_t address;
  std::uint64_t count;
  Scalar scalar;
  Kind kind;
  std::uint64_t bits_or_seed;
  double first;
  double second;
};

struct CompareTask {
  std::uint64_t address;
  std::uint64_t reference;
  std::uint64_t count;
  Scalar scalar;
  Tolerance tolerance;
  bool bitwise;
  bool poisoned;
  bool zero_is_unwritten;
  bool widens;          ///< Each mismatch raises its element's slack.
  std::uint64_t slack;  ///< If not 0, a double for each element, which it may differ by.
  std::uint64_t tally;
};

/// What a ProfileTask found. It starts as zeros. ValueProfile says what each part means.
struct ProfileTally {
  using Count = Tally::Count;
  static constexpr int kExponents = 2048;

  Count values;
  Count finite;
  Count zeros;
  Count informative;
  Count ascents;
  Count descents;
  Count pointers;
  Count multiset_hash;
  Count low_inverted;  ///< ~ordered_bits
  Count high;          ///< ordered_bits
  Count largest_relative;
  double sum;
  double square_sum;
  Count exponents[kExponents];
};

/// Bits that compare as unsigned integers the way the doubles do.
LAUNCHTUNE_SHARED inline Tally::Count ordered_bits(double value) {
  const auto bits = same_bits<Tally::Count>(value);
  return bits >> 63 != 0 ? ~bits : bits | Tally::Count{1} << 63;
}

inline double from_ordered_bits(Tally::Count bits) {
  return same_bits<double>(bits >> 63 != 0 ? bits ^ Tally::Count{1} << 63 : ~bits);
}

struct ProfileTask {
  /// The last two are against `other`. A difference with poison or NaN on one side only is NaN.
  enum class Of : int { values, changed_values, differences };

  std::uint64_t address;
  std::uint64_t count;
  Scalar scalar;
  unsigned lanes;
  bool skip_poison;
  Of of;
  std::uint64_t other;
  Tolerance tolerance;
  double scale;  ///< A relative difference is against the other's magnitude plus this.
  AddressRange pointees;
  std::uint64_t tally;
};

struct VaryTask {
  std::uint64_t address;
  std::uint64_t pristine;
  Scalar scalar;
  unsigned lanes;
  Variation variation;
};

struct PlantTask {
  static constexpr int kMost = 64;

  std::uint64_t address;
  Scalar scalar;
  unsigned count;
  std::uint64_t places[kMost];
  std::uint64_t bits[kMost];
};

struct PoisonTask {
  std::uint32_t word;
  std::uint32_t words;
};

/// Looks at every `stride`-th scalar, so that a vector's lanes can be summed apart.
struct SurveyTask {
  std::uint64_t address;
  std::uint64_t count;
  std::uint64_t stride;
  Scalar scalar;
  bool skip_poison;
  std::uint64_t tally;
};

/// Counts the finite values into `written`, and adds them up into `floating_sum`.
struct SumTask {
  enum class Signs : int { own, random, positive };

  std::uint64_t address;
  std::uint64_t count;
  Scalar scalar;
  bool skip_poison;
  Signs signs;
  std::uint64_t tally;
};

/// Copies the first half of an allocation, whose size is a multiple of 16, to the second.
struct CopyTask {
  std::uint64_t address;
  std::uint64_t bytes;
};

/// Reads every byte of an allocation, whose size is a multiple of 16, into a checksum.
struct ReadTask {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t tally;
};

}  // namespace launchtune
