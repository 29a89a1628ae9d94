#pragma once

#include <cupti_profiler_host.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/protocol/device.h"

namespace launchtune {

/// Throws the Error that explains a failed CUPTI call.
void require_cupti(CUptiResult code);

/// Loads the libraries that every MetricConfig needs.
void load_cupti();

/// What PM sampling reads, in the order of PmSample's members. Every chip has them in one pass.
inline const std::vector<std::string>& sampled_metrics() {
  static const std::vector<std::string> kNames{"tpc__warps_launched_shader_cs.sum",
                                               "sm__warps_active.sum", "sm__cycles_active.sum"};
  return kNames;
}

/// The same for TraceSample. Decoding these could not keep up with a sweep.
inline const std::vector<std::string>& traced_metrics() {
  static const std::vector<std::string> kNames{
      sampled_metrics()[0],    sampled_metrics()[1],
      sampled_metrics()[2],    "sm__cycles_elapsed.sum",
      "sm__inst_executed.sum", "sm__cycles_active.max.pct_of_peak_sustained_elapsed"};
  return kNames;
}

using MetricValues = std::map<std::string, double>;

/// CUPTI's host half: which counters give some metrics on a chip, and how. It needs no GPU.
class MetricConfig {
 public:
  /// Whether CUPTI's profiler has been started on the GPU. Asking it before that ends the process.
  enum class Gpu { untouched, may_be_asked };

  /// Leaves out the metrics that the chip lacks.
  MetricConfig(const std::string& chip, const std::vector<std::string>& metrics,
               Gpu gpu = Gpu::untouched,
               CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER);

  [[nodiscard]] const std::string& chip() const { return chip_; }
  [[nodiscard]] const std::vector<std::uint8_t>& image() const { return image_; }
  [[nodiscard]] std::vector<const char*>& metrics() { return pointers_; }
  /// How many times each launch has to run.
  [[nodiscard]] std::size_t passes() const { return passes_; }
  /// Which of these metrics the chip cannot give, and why.
  std::vector<MetricFault> vet(const std::vector<std::string>& metrics);
  /// The metrics that have a value in one range of decoded counter data.
  MetricValues evaluate(const std::vector<std::uint8_t>& counter_data, std::size_t range);

 private:
  void make_image();

  std::string chip_;
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;  ///< Into names_.
  std::vector<std::uint8_t> available_;
  std::unique_ptr<CUpti_Profiler_Host_Object, void (*)(CUpti_Profiler_Host_Object*)> host_;
  std::vector<std::uint8_t> image_;
  std::size_t passes_ = 0;
};

}  // namespace launchtune

/// A zeroed CUPTI parameter struct with its size set, as each call wants it.
#define LAUNCHTUNE_CUPTI_PARAMS(Type) \
  Type { Type##_STRUCT_SIZE }

/// The same for a struct that later toolkits have extended. It ends at `last`, since an older CUPTI
/// of the same major version refuses a size that it does not know.
#define LAUNCHTUNE_CUPTI_PARAMS_UP_TO(Type, last) \
  Type { CUPTI_PROFILER_STRUCT_SIZE(Type, last) }
