#pragma once

#include <array>
#include <cstdint>

namespace launchtune {

/// A block or a grid, as x, y and z.
using Dim3 = std::array<std::int64_t, 3>;

constexpr std::int64_t volume(const Dim3& size) { return size[0] * size[1] * size[2]; }

}  // namespace launchtune
