#pragma once

#include <string>
#include <vector>

#include "measure/measurements.h"

namespace launchtune {

/// What has been seen of the GPU's state while a sweep is timed.
class ConditionLog {
 public:
  void add(const Telemetry& now);
  /// Gives the sweep its conditions and their warnings. Another process or a moving clock is a
  /// disturbance only if the times were not steady. `signs` are the caller's own signs of one.
  void publish(Measurements& measured, bool were_times_steady,
               const std::vector<std::string>& signs = {}, int remeasured = 0) const;

 private:
  Conditions conditions_;
  bool gated_ = true;
};

}  // namespace launchtune
