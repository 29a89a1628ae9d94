#pragma once

#include <cuda.h>

#include <string>
#include <vector>

namespace launchtune::test {

/// Some tests need architectures, flags or attributes that CUDA 12.4 lacks.
constexpr bool kHasCuda13 = CUDA_VERSION >= 13000;

/// These architectures, and with CUDA 13 the newer ones too.
inline std::vector<std::string> architectures(std::vector<std::string> older,
                                              const std::vector<std::string>& newer) {
  if (kHasCuda13) older.insert(older.end(), newer.begin(), newer.end());
  return older;
}

}  // namespace launchtune::test
