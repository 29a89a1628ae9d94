#pragma once

// Comparing the contents of a __device__ variable, whose type a cubin does not record.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer_kinds.h"

namespace launchtune {

struct UntypedDifference {
  std::uint64_t words = 0;  ///< Of 4 bytes.
  std::uint64_t first_byte = 0;
  std::string value;  ///< At that byte, as the number that it most likely is.
  std::string expected;
};

/// Where two contents of one size differ. Bytes that read as floats or doubles of an ordinary size
/// may differ by these tolerances. Integers below 2^23 never read as such, so they must be equal.
UntypedDifference untyped_difference(std::string_view contents, std::string_view reference,
                                     Tolerance for_float, Tolerance for_double);

/// How many 4-byte words are not the same in two contents of one size.
std::uint64_t changed_words(std::string_view before, std::string_view after);

}  // namespace launchtune
