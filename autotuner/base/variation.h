#pragma once

// How the audit changes an input, element by element. The worker's kernel applies it, and the tests
// run it on the host.

#include "base/elements.h"

namespace launchtune {

/// What `Nudge::shrink_*` takes off a value, as a fraction. Every floating type resolves it.
constexpr double kShrinkStep = 0x1p-6;

/// Three steps, in this order. None leaves [low, high], and none touches a value that is not
/// finite.
struct Variation {
  enum class Source : int {
    own,
    uniform,
    resampled,  ///< Drawn from the buffer's own values. Floating ones get noise, and zeros among
                ///< them are replaced.
  };
  /// It keeps the values' order, and frees the other half of the range for planted extremes.
  enum class Squeeze : int { none, lower_half, upper_half };
  /// For floating values only. The two jitters move each value by opposite amounts, of the size of
  /// a rounding error.
  enum class Nudge : int { none, jitter, opposite_jitter, shrink_positive, shrink_at_random };

  Source source = Source::own;
  Squeeze squeeze = Squeeze::none;
  Nudge nudge = Nudge::none;
  std::uint64_t count = 0;  ///< Of scalars, from the buffer's start.
  std::uint64_t seed = 0;
  std::uint64_t nudge_seed = 0;
  double low = 0;
  double high = 0;     ///< Included.
  double typical = 1;  ///< What replaces a zero is below this magnitude.
};

/// The nearest value of the type. For an integer type, `value` is whole and in its range.
LAUNCHTUNE_SHARED inline std::uint64_t bits_of(Scalar type, double value) {
  if (is_floating(type)) return floating_bits(type, value);
  // As a double, the largest 64-bit integer rounds up to one that does not fit.
  if (type == Scalar::u64) return static_cast<std::uint64_t>(fmin(value, 0x1.fffffffffffffp63));
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(fmin(value, 0x1.fffffffffffffp62))) &
         mask_of(type);
}

LAUNCHTUNE_SHARED inline double nudged(Scalar type, const Variation& variation, std::uint64_t index,
                                       double value) {
  using Nudge = Variation::Nudge;
  if (variation.nudge == Nudge::none || !is_floating(type)) return value;
  const double random = 2 * unit_fraction(random_bits(variation.nudge_seed, index)) - 1;
  if (variation.nudge == Nudge::shrink_positive)
    return value > 0 ? value * (1 - kShrinkStep) : value;
  if (variation.nudge == Nudge::shrink_at_random)
    return random > 0 ? value * (1 - kShrinkStep) : value;
  const double reach = size_of(type) == 1     ? 0x1p-3
                       : type == Scalar::f16  ? 0x1p-9
                       : type == Scalar::bf16 ? 0x1p-6
                       : type == Scalar::f32  ? 0x1p-17
                                              : 0x1p-46;
  return value * (1 + (variation.nudge == Nudge::jitter ? reach : -reach) * random);
}

LAUNCHTUNE_SHARED inline double with_noise(const Variation& variation, double value,
                                           double fraction) {
  if (value == 0) return (variation.high > 0 ? fraction : -fraction) * variation.typical;
  const double smaller = value * (1 - fraction / 8);
  if (smaller >= variation.low && smaller <= variation.high) return smaller;
  const double larger = value * (1 + fraction / 8);
  if (larger >= variation.low && larger <= variation.high) return larger;
  return variation.low + fraction * (variation.high - variation.low);
}

LAUNCHTUNE_SHARED inline double squeezed(Scalar type, const Variation& variation, double value) {
  if (variation.squeeze == Variation::Squeeze::none) return value;
  const double end =
      variation.squeeze == Variation::Squeeze::lower_half ? variation.low : variation.high;
  const double distance = value / 2 - end / 2;
  return end + (is_floating(type) ? distance : trunc(distance));
}

/// The bits of one scalar under a variation. `load(i)` gives those of the buffer's own scalar i.
template <class Load>
LAUNCHTUNE_SHARED std::uint64_t varied_element(Scalar type, unsigned lanes,
                                               const Variation& variation, std::uint64_t index,
                                               Load load) {
  const std::uint64_t own = load(index);
  double value = to_double(type, own);
  if (!is_finite(value)) return own;
  const std::uint64_t random = random_bits(variation.seed, index);
  if (variation.source == Variation::Source::uniform) {
    const double width = variation.high - variation.low;
    value = variation.low + (is_floating(type) ? unit_fraction(random) * width
                                               : floor(unit_fraction(random) * (width + 1)));
  } else if (variation.source == Variation::Source::resampled) {
    // Floats are often records of 2, 3, 4 or 6 fields, each with a range of its own.
    const std::uint64_t period = is_floating(type) ? 12 : lanes;
    const std::uint64_t other = random % variation.count / period * period + index % period;
    const std::uint64_t drawn = other < variation.count ? load(other) : own;
    if (!is_floating(type) && variation.squeeze == Variation::Squeeze::none) return drawn;
    if (is_finite(to_double(type, drawn))) value = to_double(type, drawn);
    if (is_floating(type))
      value = with_noise(variation, value, unit_fraction(random_bits(random, 0)));
  } else if (!is_floating(type) && variation.squeeze == Variation::Squeeze::none) {
    return own;
  }
  value = nudged(type, variation, index, squeezed(type, variation, value));
  return bits_of(type, fmin(fmax(value, variation.low), variation.high));
}

}  // namespace launchtune
