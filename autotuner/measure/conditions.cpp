#include "measure/conditions.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace launchtune {

void ConditionLog::add(const Telemetry& now) {
  gated_ = gated_ && now.gated;
  if (now.sm_clock_mhz > 0) {
    conditions_.sm_clock_min_mhz =
        std::min(conditions_.sm_clock_min_mhz.value_or(now.sm_clock_mhz), now.sm_clock_mhz);
    conditions_.sm_clock_max_mhz =
        std::max(conditions_.sm_clock_max_mhz.value_or(0), now.sm_clock_mhz);
  }
  if (now.memory_clock_mhz > 0) conditions_.memory_clock_mhz = now.memory_clock_mhz;
  if (now.other_processes >= 0)
    conditions_.other_processes =
        std::max(conditions_.other_processes.value_or(0), now.other_processes);
}

void ConditionLog::publish(Measurements& measured, bool were_times_steady,
                           const std::vector<std::string>& signs, int remeasured) const {
  Conditions& conditions = measured.conditions.emplace(conditions_);
  conditions.remeasured = remeasured;
  std::vector<std::string> all;
  if (conditions.other_processes > 0) all.emplace_back("another process was using it");
  if (conditions.sm_clock_min_mhz &&
      *conditions.sm_clock_min_mhz < 0.95 * *conditions.sm_clock_max_mhz) {
    all.push_back(fmt::format("its clock moved between {} and {} MHz", *conditions.sm_clock_min_mhz,
                              *conditions.sm_clock_max_mhz));
  }
  all.insert(all.end(), signs.begin(), signs.end());
  conditions.disturbed = !signs.empty() || (!all.empty() && !were_times_steady);
  if (conditions.disturbed) {
    measured.warn(
        fmt::format("The GPU was disturbed: {}. Run again on an idle GPU.", join(all, ", and ")));
  } else if (!all.empty()) {
    measured.warn(
        fmt::format("A note on the GPU: {}, but the times were steady.", join(all, ", and ")));
  }
  if (!gated_)
    measured.warn(
        "Launches could not be queued behind a gate, as under a debugger, so times include launch "
        "latency.");
}

}  // namespace launchtune
