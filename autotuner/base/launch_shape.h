#pragma once

#include <compare>
#include <cstddef>

#include "base/dim3.h"

namespace launchtune {

/// What stands between a launch's angle brackets, but for its stream.
struct LaunchShape {
  Dim3 grid{};
  Dim3 block{};
  std::int64_t shared_bytes = 0;

  auto operator<=>(const LaunchShape&) const = default;
};

/// An integer of up to eight bytes within a kernel's parameters.
struct ParameterField {
  std::size_t parameter = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  bool operator==(const ParameterField&) const = default;
};

}  // namespace launchtune
