#pragma once

#include <cstddef>

namespace launchtune {

// Each is far above real use. docs/config.md lists them for users.

constexpr std::size_t kMostConfigBytes = 256 << 10;
constexpr std::size_t kLargestSource = 256 << 20;    ///< Bytes, and likewise a header.
constexpr std::size_t kLargestDatabase = 1 << 30;    ///< Bytes of a compile_commands.json.
constexpr std::size_t kLargestSmallFile = 16 << 20;  ///< A T1 file, capture.json or response file.
constexpr std::size_t kDeepestNesting = 32;
constexpr std::size_t kMostNodes = 100'000;  ///< YAML values, after aliases are expanded.
constexpr std::size_t kLongestExpression = 1'000;
constexpr std::size_t kMostCandidates = 1'000'000;  ///< In one run, after conditions.
constexpr double kLargestProduct = 1e18;            ///< Of one sweep's lists.
constexpr std::size_t kMostTried =
    400'000'000;  ///< Combinations that one sweep's conditions are evaluated for.
constexpr std::size_t kMostSweeps = 1'000;          ///< Kernels times problem sizes, in one run.
constexpr std::size_t kMostArgumentBytes = 32'764;  ///< CUDA's own limit on a kernel's parameters.

}  // namespace launchtune
