#include "results/report/cache_words.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "results/analysis/ladder.h"
#include "results/analysis/ranking.h"
#include "results/report/words.h"

namespace launchtune {

std::vector<std::string> lost_gains(const Sweep& sweep) {
  std::vector<std::string> losses;
  for (const OtherCache& other : sweep.other_caches) {
    if (!other.baseline || other.baseline->median >= other.best.median * (1 + kTieMargin)) continue;
    losses.push_back(fmt::format(
        "The gain does not survive a {0} cache: {1}, against the baseline's {2}. If that is how "
        "your program leaves L2, sweep again with `measure.cache: {0}`.",
        name_of(other.cache), describe_time(other.best.median),
        describe_time(other.baseline->median)));
  }
  return losses;
}

std::vector<std::string> cache_sentences(const Sweep& sweep) {
  if (std::vector<std::string> losses = lost_gains(sweep); !losses.empty()) return losses;

  constexpr double kWorthTelling = 1.1;
  const double own_us = winning_time_us(sweep);
  std::vector<std::string> far;
  for (const OtherCache& other : sweep.other_caches) {
    const double us = other.best.median;
    if (std::abs(std::log(us / own_us)) > std::log(kWorthTelling))
      far.push_back(fmt::format("{} with a {} cache", describe_time(us), name_of(other.cache)));
  }
  if (far.empty()) return {};
  return {fmt::format("Its output can stay in L2, so its time depends on what ran before it: {}.{}",
                      join(far, ", and "),
                      sweep.other_caches[0].baseline ? " It beats the baseline there too." : "")};
}

}  // namespace launchtune
