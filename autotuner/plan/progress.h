#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "results/run.h"

namespace launchtune {

/// Hears how far a stage of a sweep has come. It is called often, and `total` is 0 where that is not known.
using Progress = std::function<void(const Sweep& sweep, std::string_view stage, std::size_t done, std::size_t total)>;

/// Hears what the user should know at once.
using Notice = std::function<void(const std::string& text)>;

}  // namespace launchtune
