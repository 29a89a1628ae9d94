#pragma once

#include "app/setup.h"

namespace launchtune {

struct PlanOptions {
  SweepOptions sweep;
  std::string arch;
  int device_sms = 0;
  std::string shard;
  fs::path out;  ///< Empty to save nothing.
  bool force = false;
};

/// Compiles every candidate and lists it, with no GPU.
Run plan_kernels(const PlanOptions& options, const Feedback& feedback);

}  // namespace launchtune
