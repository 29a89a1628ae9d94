#pragma once

// The one parameter of each of the worker's own kernels. Addresses are on the device, and counts are in scalars.

#include <cstdint>

#include "base/buffer_kinds.h"
#include "base/scalar.h"

namespace launchtune {

/// What a pass over a buffer found. It starts as zeros. The type is the one that CUDA's atomics take.
struct Tally {
  using Count = unsigned long long;

  Count mismatches;
  Count first_mismatch_inverted;  ///< ~index, so that the lowest index is the maximum and zero means none.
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
  std::uint64_t tally;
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

/// Reads every byte of an allocation, whose size is a multiple of 16, into a checksum.
struct ReadTask {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t tally;
};

}  // namespace launchtune
