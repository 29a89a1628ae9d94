#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace launchtune {

/// Enough of an output to tell, in a later run, that it has changed by more than its tolerance.
struct OutputDigest {
  std::string name;
  std::uint64_t finite = 0;  ///< How many finite values were written. 0 under `check: sum`, as is `signed_sum`.
  double sum = 0;
  double signed_sum = 0;  ///< With a fixed, random sign for each index, so that values that have moved show too.
  double allowance = 0;   ///< The most that either sum can move while every value stays within the tolerance.
};

/// What the baseline made of its inputs.
struct Outputs {
  std::string inputs;  ///< A hash of the buffers' contents and the arguments.
  std::vector<OutputDigest> buffers;
};

}  // namespace launchtune
