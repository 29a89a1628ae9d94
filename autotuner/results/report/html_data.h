#pragma once

// What the page's scripts draw from, as JSON that is safe inside a script element.

#include <string>

#include "results/analysis/scaling.h"

namespace launchtune {

std::string sweep_data(const Sweep& sweep);
std::string scaling_data(const Run& run, const Scaling& scaling);

}  // namespace launchtune
