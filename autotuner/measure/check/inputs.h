#pragma once

// Which inputs the audit may change, and within what range. docs/output-check.md gives the reasons.

#include <vector>

#include "gpu/protocol/device.h"

namespace launchtune {

/// A buffer whose values can be varied.
struct ProbedInput {
  enum class Kind {
    free,        ///< Any values in its range are as valid as its own.
    structured,  ///< The kernel may rely on their order or their repeats, so other values must be
                 ///< shown to be valid.
    index,       ///< Integers that could index another buffer.
  };

  std::size_t buffer = 0;
  Kind kind = Kind::free;
  Scalar scalar = Scalar::f32;
  bool is_sorted = false;
  Variation fresh;  ///< Draws other values from its range, once it has a seed.

  /// With `own` values nothing may be planted either: only their scale changes.
  [[nodiscard]] bool keeps_order() const { return fresh.source == Variation::Source::own; }
};

/// The largest first. Left out are pointers, structs, accumulators and buffers so short that they
/// are likely settings.
std::vector<ProbedInput> find_inputs(const BufferSet& buffer_set,
                                     const std::vector<ValueProfile>& profiles);

/// The probe with every floating input nudged, also those that it did not vary.
Probe with_nudge(Probe probe, const std::vector<ProbedInput>& inputs, Variation::Nudge nudge,
                 std::uint64_t seed);

}  // namespace launchtune
