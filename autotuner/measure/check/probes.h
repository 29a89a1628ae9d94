#pragma once

// The data that the audit tries. The same arguments always give the same probe, so every run gives
// the same verdict.

#include <optional>
#include <vector>

#include "measure/check/inputs.h"

namespace launchtune {

/// Other values from each input's own range.
Probe fresh_probe(const std::vector<ProbedInput>& inputs, std::uint64_t seed);

/// The inputs' own values, squeezed into one half of their range.
Probe squeezed_probe(const std::vector<ProbedInput>& inputs, Variation::Squeeze squeeze);

/// Fresh data, in which the free inputs that have values of both signs keep only one. Nothing if
/// there are none.
std::optional<Probe> one_signed_probe(const std::vector<ProbedInput>& inputs, bool is_positive);

/// What is planted in one input.
struct Extreme {
  std::size_t input = 0;  ///< Its place in the list of inputs.
  bool is_high = true;
  double beyond =
      0;  ///< As a multiple of the range's largest magnitude, or 0 to stay at the range's end.
};

/// Fresh data, with one input squeezed away from the extreme, and that planted at these places.
Probe planted_probe(const std::vector<ProbedInput>& inputs, const Extreme& extreme,
                    const std::vector<std::uint64_t>& places);

/// The probe with its inputs made constant, at zero if their range allows. Its plants keep this
/// share of their distance from the constant.
Probe flattened(Probe probe, double share = 1);

/// Places below `count`: both ends, those where these launches' blocks and grids end, and `random`
/// more.
std::vector<std::uint64_t> places_to_plant(std::uint64_t count, const std::vector<Launch>& launches,
                                           std::size_t random);

/// Half of a grid, along its longest axis.
Dim3 halved(Dim3 grid);

/// `count` places in [begin, end).
std::vector<std::uint64_t> random_places(std::uint64_t begin, std::uint64_t end, std::size_t count);

}  // namespace launchtune
