// The policies that the race and the ladder share.
#pragma once

#include "measure/engine.h"

namespace launchtune {

/// How often a tainted sample is taken again.
constexpr std::size_t kRetakes = 3;

/// So many rounds of all the trials, whatever they show.
inline Policy fixed_rounds(std::size_t count, bool are_shared) {
  return [=](const std::vector<Trial*>& trials) mutable {
    return Rounds{trials, std::exchange(count, 0), are_shared};
  };
}

/// Shared rounds, until every trial has `wanted` clean samples or the retakes are spent.
inline Policy until_clean(const Engine& engine, std::size_t wanted) {
  return [&engine, wanted, attempts = std::size_t{0}](const std::vector<Trial*>& trials) mutable {
    std::size_t fewest = wanted;
    for (const Trial* trial : trials) fewest = std::min(fewest, engine.clean_times(*trial).size());
    ++attempts;
    return Rounds{trials, attempts <= 1 + kRetakes ? wanted - fewest : 0, true};
  };
}

/// Another sample of each trial that has no clean one, until the retakes are spent.
inline Policy retake_tainted(const Engine& engine) {
  return [&engine, attempts = std::size_t{0}](std::vector<Trial*> trials) mutable {
    std::erase_if(trials, [&](const Trial* trial) { return !engine.clean_times(*trial).empty(); });
    ++attempts;
    return Rounds{trials, attempts <= kRetakes ? 1U : 0U};
  };
}

}  // namespace launchtune
