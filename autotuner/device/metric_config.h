#pragma once

#include <cupti_profiler_host.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace launchtune {

/// Throws the Error that explains a failed CUPTI call.
void require_cupti(CUptiResult code);

/// CUPTI's host half: which counters give achieved occupancy on a chip, and how. It needs no GPU.
class MetricConfig {
 public:
  explicit MetricConfig(const std::string& chip);

  [[nodiscard]] const std::vector<std::uint8_t>& image() const { return image_; }
  [[nodiscard]] const char** metrics() { return metrics_.data(); }
  /// How many times each launch would have to run.
  [[nodiscard]] std::size_t passes();
  /// Achieved occupancy, as a fraction, of one range in decoded counter data.
  double occupancy(const std::vector<std::uint8_t>& counter_data, std::size_t range);

 private:
  std::array<const char*, 1> metrics_{"sm__warps_active.avg.pct_of_peak_sustained_active"};
  std::unique_ptr<CUpti_Profiler_Host_Object, void (*)(CUpti_Profiler_Host_Object*)> host_;
  std::vector<std::uint8_t> image_;
};

}  // namespace launchtune

/// A zeroed CUPTI parameter struct with its size set, as each call wants it.
#define LAUNCHTUNE_CUPTI_PARAMS(Type) \
  Type { Type##_STRUCT_SIZE }
