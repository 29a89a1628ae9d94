#include "device/metric_config.h"

#include <cmath>

#include "device/counter_faults.h"

namespace launchtune {
namespace {

void release(CUpti_Profiler_Host_Object* host) {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params);
  params.pHostObject = host;
  cuptiProfilerHostDeinitialize(&params);
}

}  // namespace

void require_cupti(CUptiResult code) {
  if (code == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  throw counter_fault(code, cuptiGetResultString(code, &name) == CUPTI_SUCCESS ? name : std::to_string(code));
}

MetricConfig::MetricConfig(const std::string& chip) : host_(nullptr, release) {
  auto start = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_Initialize_Params);
  start.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  start.pChipName = chip.c_str();
  require_cupti(cuptiProfilerHostInitialize(&start));
  host_.reset(start.pHostObject);

  auto add = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params);
  add.pHostObject = host_.get();
  add.ppMetricNames = metrics();
  add.numMetrics = metrics_.size();
  require_cupti(cuptiProfilerHostConfigAddMetrics(&add));

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params);
  size.pHostObject = host_.get();
  require_cupti(cuptiProfilerHostGetConfigImageSize(&size));
  image_.resize(size.configImageSize);

  auto get = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params);
  get.pHostObject = host_.get();
  get.configImageSize = image_.size();
  get.pConfigImage = image_.data();
  require_cupti(cuptiProfilerHostGetConfigImage(&get));
}

std::size_t MetricConfig::passes() {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params);
  params.configImageSize = image_.size();
  params.pConfigImage = image_.data();
  require_cupti(cuptiProfilerHostGetNumOfPasses(&params));
  return params.numOfPasses;
}

double MetricConfig::occupancy(const std::vector<std::uint8_t>& counter_data, std::size_t range) {
  double percent = 0;
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
  params.pHostObject = host_.get();
  params.pCounterDataImage = counter_data.data();
  params.counterDataImageSize = counter_data.size();
  params.rangeIndex = range;
  params.ppMetricNames = metrics();
  params.numMetrics = metrics_.size();
  params.pMetricValues = &percent;
  require_cupti(cuptiProfilerHostEvaluateToGpuValues(&params));
  return std::round(percent * 1e3) / 1e5;
}

}  // namespace launchtune
