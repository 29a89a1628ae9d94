#pragma once

#include "app/occupancy.h"

namespace launchtune {

std::string to_text(const std::vector<OccupancyAnswer>& answers);

/// Kernels of a file are a list, even if there is one, so that a script need not know how many.
/// Numbers give an object.
std::string to_json(const std::vector<OccupancyAnswer>& answers);

}  // namespace launchtune
