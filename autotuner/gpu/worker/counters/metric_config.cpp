#include "gpu/worker/counters/metric_config.h"

#include <cupti_pmsampling.h>
#include <cupti_profiler_target.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "gpu/worker/counters/counter_faults.h"
#include "gpu/worker/counters/cupti_library.h"

namespace launchtune {
namespace {

void release(CUpti_Profiler_Host_Object* host) {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params);
  params.pHostObject = host;
  LAUNCHTUNE_CUPTI(cuptiProfilerHostDeinitialize)(&params);
}

/// The names before the first dot, each with its kind.
std::map<std::string, CUpti_MetricType> base_metrics(CUpti_Profiler_Host_Object* host) {
  std::map<std::string, CUpti_MetricType> bases;
  for (const CUpti_MetricType kind :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params);
    params.pHostObject = host;
    params.metricType = kind;
    require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetBaseMetrics)(&params));
    for (std::size_t i = 0; i < params.numMetrics; ++i)
      bases.emplace(params.ppMetricNames[i], kind);
  }
  return bases;
}

/// Such as ".sum" and ".avg.per_second".
std::vector<std::string> suffixes_of(CUpti_Profiler_Host_Object* host, const std::string& base,
                                     CUpti_MetricType kind) {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params);
  params.pHostObject = host;
  params.metricType = kind;
  // CUPTI 12 answers only for a name that already has one of them.
  const std::string whole =
      base + (kind == CUPTI_METRIC_TYPE_COUNTER ? ".sum"
              : kind == CUPTI_METRIC_TYPE_RATIO ? ".ratio"
                                                : ".avg.pct_of_peak_sustained_elapsed");
  params.pMetricName = whole.c_str();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetSubMetrics)(&params));
  return {params.ppSubMetrics, params.ppSubMetrics + params.numOfSubmetrics};
}

template <class Params>
std::vector<std::uint8_t> ask_availability(CUptiResult (*ask)(Params*), Params params) {
  if (ask(&params) != CUPTI_SUCCESS) return {};
  std::vector<std::uint8_t> image(params.counterAvailabilityImageSize);
  params.pCounterAvailabilityImage = image.data();
  return ask(&params) == CUPTI_SUCCESS ? image : std::vector<std::uint8_t>();
}

/// Of the first GPU. Empty if it cannot be asked.
std::vector<std::uint8_t> available_counters(CUpti_ProfilerType type) {
  if (type == CUPTI_PROFILER_TYPE_PM_SAMPLING) {
    return ask_availability(
        LAUNCHTUNE_CUPTI(cuptiPmSamplingGetCounterAvailability),
        LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params));
  }
  return ask_availability(
      LAUNCHTUNE_CUPTI(cuptiProfilerGetCounterAvailability),
      LAUNCHTUNE_CUPTI_PARAMS_UP_TO(CUpti_Profiler_GetCounterAvailability_Params,
                                    pCounterAvailabilityImage));
}

std::string remedy_for_unknown(const std::string& base,
                               const std::map<std::string, CUpti_MetricType>& bases) {
  std::vector<std::string> names;
  names.reserve(bases.size());
  for (const auto& each : bases) names.push_back(each.first);
  const std::optional<std::string> near = nearest(base, names);
  return near ? fmt::format("Did you mean {}?", *near) : "`ncu --query-metrics` lists the names.";
}

}  // namespace

void require_cupti(CUptiResult code) {
  if (code == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  throw counter_fault(code, LAUNCHTUNE_CUPTI(cuptiGetResultString)(code, &name) == CUPTI_SUCCESS
                                ? name
                                : std::to_string(code));
}

void load_cupti() {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetSupportedChips)(&params));
}

MetricConfig::MetricConfig(const std::string& chip, const std::vector<std::string>& metrics,
                           Gpu gpu, CUpti_ProfilerType type)
    : chip_(chip), names_(metrics), host_(nullptr, release) {
  auto start = LAUNCHTUNE_CUPTI_PARAMS_UP_TO(CUpti_Profiler_Host_Initialize_Params, pHostObject);
  start.profilerType = type;
  start.pChipName = chip.c_str();
  CUptiResult started = LAUNCHTUNE_CUPTI(cuptiProfilerHostInitialize)(&start);
  // CUPTI knows a chip that is newer than itself only by what the driver says of its counters.
  if (started != CUPTI_SUCCESS && gpu == Gpu::may_be_asked) available_ = available_counters(type);
  if (!available_.empty()) {
    start.pCounterAvailabilityImage = available_.data();
    started = LAUNCHTUNE_CUPTI(cuptiProfilerHostInitialize)(&start);
  }
  require_cupti(started);
  host_.reset(start.pHostObject);

  // One bad name would spoil the host object for good.
  for (const MetricFault& fault : vet(metrics)) std::erase(names_, fault.metric);
  for (const std::string& name : names_) pointers_.push_back(name.c_str());
  make_image();
}

void MetricConfig::make_image() {
  // All in one call: each call starts a pass of its own.

  auto add = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params);
  add.pHostObject = host_.get();
  add.ppMetricNames = pointers_.data();
  add.numMetrics = pointers_.size();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostConfigAddMetrics)(&add));

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params);
  size.pHostObject = host_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetConfigImageSize)(&size));
  image_.resize(size.configImageSize);

  auto get = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params);
  get.pHostObject = host_.get();
  get.configImageSize = image_.size();
  get.pConfigImage = image_.data();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetConfigImage)(&get));

  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params);
  params.configImageSize = image_.size();
  params.pConfigImage = image_.data();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostGetNumOfPasses)(&params));
  passes_ = params.numOfPasses;
}

std::vector<MetricFault> MetricConfig::vet(const std::vector<std::string>& metrics) {
  const std::map<std::string, CUpti_MetricType> bases = base_metrics(host_.get());
  std::vector<MetricFault> faults;
  for (const std::string& metric : metrics) {
    const std::string base = metric.substr(0, metric.find('.'));
    if (!bases.contains(base)) {
      faults.push_back({metric, fmt::format("{} has no metric {}", chip_, quote(base)),
                        remedy_for_unknown(base, bases)});
    } else if (contains(base, "_sass_")) {
      faults.push_back({metric, fmt::format("{} is counted by patching the kernel's code", base),
                        "Choose a hardware metric, or read this one with Nsight Compute."});
    } else if (std::vector<std::string> suffixes = suffixes_of(host_.get(), base, bases.at(base));
               std::ranges::find(suffixes, metric.substr(base.size())) == suffixes.end()) {
      std::erase_if(suffixes, [](const std::string& each) {
        return each.starts_with(".min") || each.starts_with(".max.");
      });
      faults.push_back(
          {metric, fmt::format("{} needs one of its metric's suffixes", quote(metric)),
           fmt::format("Follow {} with one such as: {}.", base, join(suffixes, ", "))});
    }
  }
  return faults;
}

MetricValues MetricConfig::evaluate(const std::vector<std::uint8_t>& counter_data,
                                    std::size_t range) {
  std::vector<double> numbers(names_.size());
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
  params.pHostObject = host_.get();
  params.pCounterDataImage = counter_data.data();
  params.counterDataImageSize = counter_data.size();
  params.rangeIndex = range;
  params.ppMetricNames = pointers_.data();
  params.numMetrics = pointers_.size();
  params.pMetricValues = numbers.data();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerHostEvaluateToGpuValues)(&params));
  MetricValues values;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (std::isfinite(numbers[i])) values[names_[i]] = numbers[i];
  }
  return values;
}

}  // namespace launchtune
