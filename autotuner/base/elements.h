#pragma once

// The rules for single elements. The worker's kernels apply them, and the tests run them on the
// host.

#include <cmath>
#include <cstdint>

#include "base/buffer_kinds.h"
#include "base/scalar_bits.h"

namespace launchtune {

/// Repeated, this is a NaN as half, bfloat16, float and double, and one that arithmetic does not
/// produce.
constexpr std::uint64_t kPoison = 0x7ff57ff57ff57ff5;

/// A one-byte type holds the low half of the pattern in every element.
LAUNCHTUNE_SHARED inline bool is_poison(Scalar type, std::uint64_t bits) {
  return bits == (kPoison & mask_of(type));
}

LAUNCHTUNE_SHARED inline bool is_finite(double value) {
  return fabs(value) <= 1.7976931348623157e308;
}
LAUNCHTUNE_SHARED inline bool is_nan(double value) {
  return !is_finite(value) && !(fabs(value) > 0);
}

/// NaN matches only NaN, and an infinity only itself.
LAUNCHTUNE_SHARED inline bool values_match(double value, double reference, Tolerance tolerance) {
  if (is_nan(value) || is_nan(reference)) return is_nan(value) && is_nan(reference);
  if (!is_finite(value) || !is_finite(reference)) return value == reference;
  return fabs(value - reference) <= tolerance.absolute + tolerance.relative * fabs(reference);
}

/// `poisoned` says that the buffer was poisoned before the launch, so that poison means "not
/// written".
LAUNCHTUNE_SHARED inline bool elements_match(Scalar type, std::uint64_t bits,
                                             std::uint64_t reference, Tolerance tolerance,
                                             bool poisoned) {
  if (bits == reference) return true;
  if (poisoned && (is_poison(type, bits) || is_poison(type, reference))) return false;
  if (is_floating(type))
    return values_match(to_double(type, bits), to_double(type, reference), tolerance);
  // The difference is taken in integers: as doubles, large neighbours would be equal.
  const std::int64_t a = widen(type, bits);
  const std::int64_t b = widen(type, reference);
  const bool above = is_unsigned(type) ? bits > reference : a > b;
  const std::uint64_t difference =
      static_cast<std::uint64_t>(above ? a : b) - static_cast<std::uint64_t>(above ? b : a);
  return static_cast<double>(difference) <=
         tolerance.absolute + tolerance.relative * fabs(to_double(type, reference));
}

/// Random bits for a place in a stream, by the SplitMix64 generator's mixing function.
LAUNCHTUNE_SHARED inline std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed;
  for (int round = 0; round < 2; ++round) {
    bits += (round == 0 ? 1 : index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
  }
  return bits;
}

/// In [0, 1).
LAUNCHTUNE_SHARED inline double unit_fraction(std::uint64_t bits) {
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

/// A value of the type in [low, high).
LAUNCHTUNE_SHARED inline std::uint64_t uniform_element(Scalar type, double low, double high,
                                                       std::uint64_t random) {
  const double offset = (high - low) * unit_fraction(random);
  if (!is_floating(type)) {
    return (static_cast<std::uint64_t>(static_cast<std::int64_t>(low)) +
            static_cast<std::uint64_t>(offset)) &
           mask_of(type);
  }
  const std::uint64_t bits = floating_bits(type, low + offset);
  return to_double(type, bits) < high
             ? bits
             : floating_bits(type, low);  // rounding can reach the excluded end
}

/// By the Box-Muller transform.
LAUNCHTUNE_SHARED inline std::uint64_t normal_element(Scalar type, double mean, double deviation,
                                                      std::uint64_t random) {
  const double radius = sqrt(-2 * log(1 - unit_fraction(random)));
  return floating_bits(
      type,
      mean + deviation * radius * cos(6.283185307179586 * unit_fraction(random_bits(random, 0))));
}

}  // namespace launchtune
