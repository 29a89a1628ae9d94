#pragma once

// What crosses the Device interface for a launch under changed conditions, and for the details of a
// wrong result.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/dim3.h"
#include "base/variation.h"

namespace launchtune {

/// What shared memory holds when a checked launch starts. A maximum ignores the first, a NaN, so
/// there are also a huge number of each sign, as floats and as integers, and zero.
constexpr std::array<std::uint32_t, 4> kSharedPoisons{0x7ff57ff5, 0x7e7e7e7e, 0xfefefefe, 0};

constexpr std::size_t kMostPlants = 64;

struct Plant {
  std::uint64_t place = 0;  ///< Counts scalars.
  double value = 0;
};

struct VariedInput {
  std::size_t buffer = 0;
  Variation variation;
  std::vector<Plant> plants;  ///< Set after the variation, and nudged like it.
};

/// Moves each buffer next to unmapped addresses, so that a read outside it faults.
struct Fence {
  enum class Side { none, after, before };
  Side side = Side::none;
  std::uint64_t alignment = 1;  ///< Of a buffer's start, if its scalars need less.
  std::uint64_t gap = 0;        ///< Mapped bytes between the buffer and the fence.
};

/// The conditions of one launch. By default they are those of a check.
struct Probe {
  std::vector<VariedInput> inputs;
  std::uint32_t shared_poison = kSharedPoisons[0];
  std::vector<std::string> only_outputs;  ///< Those to compare, or none for all.
  bool zero_outputs = false;  ///< Those in `only_outputs` start as zeros, not as poison.
  Dim3 grid{0, 0, 0};         ///< If it has a volume, it replaces the launch's.
  Fence fence;
};

/// What becomes of a probe's outputs.
enum class ProbeUse {
  discard,
  keep,     ///< They become the probes' reference. It allows for any plausible rounding.
  compare,  ///< With those that were kept.
  widen,    ///< Each kept element that they differ from may from now on differ by a few times as
            ///< much.
  measure,  ///< Reports how far they are from those that were kept.
};

/// One output of a launch: a buffer or a __device__ variable.
struct OutputSummary {
  std::string name;
  bool is_summed = false;
  std::uint64_t count = 0;
  std::uint64_t informative =
      0;  ///< Values that the launch wrote, and that a wrong value could not pass for.
  std::uint64_t not_finite = 0;
  double change = 0;  ///< For ProbeUse::measure: the median difference, or that of the sum.
};

/// How a wrong launch was wrong.
struct Mismatch {
  enum class Kind { other, stray_write, buffer, variable };
  Kind kind = Kind::other;
  std::string name;
  std::size_t buffer = 0;
  std::uint64_t differing = 0;
  std::uint64_t written = 0;  ///< For a variable, the words that changed.
  std::uint64_t reference_written = 0;

  // The rest is for a buffer.
  bool has_gaps = false;  ///< A value is unwritten or not finite on one side only.
  double largest_error = 0;
  double relative_error = 0;  ///< The largest, against the reference's value plus `typical`.
  double typical = 0;
  bool reordered = false;  ///< It holds the reference's elements in another order.
  bool same_distribution = false;
};

}  // namespace launchtune
