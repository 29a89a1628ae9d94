#pragma once

// The causes of wrong results, in words.

#include <string>

#include "results/run.h"

namespace launchtune {

/// "a race", "rounding in out".
std::string describe_cause(const Rejection& rejection);

/// What the user can do about it: one sentence, with no capital and no full stop.
std::string remedy_for(const Rejection& rejection);

struct RejectedRows {
  Rejection rejection;  ///< Its tolerance passes all of them.
  std::size_t count = 0;
};

/// The sweep's rejected rows by cause and output, the most common first.
std::vector<RejectedRows> group_rejections(const Sweep& sweep);

/// Whether other blocks were launched, the baseline's alone passed, and nothing else explains that.
bool assumes_its_block(const Sweep& sweep);

}  // namespace launchtune
