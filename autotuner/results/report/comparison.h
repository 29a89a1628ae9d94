#pragma once

#include <string>

#include "results/analysis/comparison.h"

namespace launchtune {

std::string to_text(const Comparison& comparison);
/// For a pull request.
std::string to_markdown(const Comparison& comparison);
std::string to_json(const Comparison& comparison);
/// A test case for each pair.
std::string to_junit(const Comparison& comparison);

}  // namespace launchtune
