#pragma once

#include <string>
#include <vector>

#include "measure/measurements.h"

namespace launchtune {

/// What has been seen of the GPU's state while a sweep is timed.
class ConditionLog {
 public:
  void add(const Telemetry& now);
  /// Gives the sweep its conditions and their warnings. `signs` are the caller's own signs of a
  /// disturbance.
  void publish(Measurements& measured, const std::vector<std::string>& signs = {},
               int remeasured = 0) const;

 private:
  Conditions conditions_;
  bool gated_ = true;
};

}  // namespace launchtune
