#pragma once

#include "project/export/choice.h"

namespace launchtune {

/// The step that has won its challenge, or else the recommended row. The sweep must have a verdict.
Pick recommended_pick(const Sweep& sweep);

/// Each variant of a subject's code that has a verified time at every size. The one to ship comes
/// first: at one size, that of the recommended row. Every size must have a verdict.
std::vector<Shipped> variants_of(const Subject& subject);

}  // namespace launchtune
