#include "gpu/worker/counters/profiler.h"

#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "gpu/worker/counters/cupti_library.h"

namespace launchtune {
namespace {

void disable(CUpti_RangeProfiler_Object* profiler) {
  if (std::uncaught_exceptions() > 0) return;  // it would wait for a kernel that hangs
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Disable_Params);
  params.pRangeProfilerObject = profiler;
  LAUNCHTUNE_CUPTI(cuptiRangeProfilerDisable)(&params);
}

}  // namespace

std::string start_cupti() {
  auto start = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Initialize_Params);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiProfilerInitialize)(&start));
  auto chip = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Device_GetChipName_Params);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiDeviceGetChipName)(&chip));
  return chip.pChipName;
}

Profiler::Profiler(CUcontext context, MetricConfig& config, std::size_t ranges, bool marks_ranges)
    : config_(config), ranges_(ranges), marks_ranges_(marks_ranges), profiler_(nullptr, disable) {
  auto enable =
      LAUNCHTUNE_CUPTI_PARAMS_UP_TO(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject);
  enable.ctx = context;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerEnable)(&enable));
  profiler_.reset(enable.pRangeProfilerObject);

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params);
  size.pRangeProfilerObject = profiler_.get();
  size.pMetricNames = config.metrics().data();
  size.numMetrics = config.metrics().size();
  size.maxNumOfRanges = ranges_;
  size.maxNumRangeTreeNodes = static_cast<std::uint32_t>(ranges_);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerGetCounterDataSize)(&size));
  data_.resize(size.counterDataSize);
}

void Profiler::clear() {
  auto image = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params);
  image.pRangeProfilerObject = profiler_.get();
  image.counterDataSize = data_.size();
  image.pCounterData = data_.data();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerCounterDataImageInitialize)(&image));

  auto set = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_SetConfig_Params);
  set.pRangeProfilerObject = profiler_.get();
  set.configSize = config_.image().size();
  set.pConfig = config_.image().data();
  set.counterDataImageSize = data_.size();
  set.pCounterDataImage = data_.data();
  set.range = marks_ranges_ ? CUPTI_UserRange : CUPTI_AutoRange;
  set.replayMode = CUPTI_UserReplay;  // kernel replay would copy all device memory
  set.maxRangesPerPass = ranges_;
  set.numNestingLevels = 1;
  set.minNestingLevel = 1;
  set.targetNestingLevel = 1;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerSetConfig)(&set));
}

void Profiler::start_pass() {
  auto begin = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Start_Params);
  begin.pRangeProfilerObject = profiler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerStart)(&begin));
}

void Profiler::run_in_range(std::size_t index, const Counters::Runner& launch) {
  if (!marks_ranges_) return launch(index, [] {});
  const std::string name = std::to_string(index);
  auto push = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_PushRange_Params);
  push.pRangeProfilerObject = profiler_.get();
  push.pRangeName = name.c_str();
  launch(index, [&] { require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerPushRange)(&push)); });
  auto pop = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_PopRange_Params);
  pop.pRangeProfilerObject = profiler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerPopRange)(&pop));
}

/// Returns whether that was the last pass.
bool Profiler::stop_pass() {
  auto end = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Stop_Params);
  end.pRangeProfilerObject = profiler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerStop)(&end));
  return end.isAllPassSubmitted != 0;
}

/// Returns how many ranges were recorded whole.
std::size_t Profiler::decode() {
  auto decode = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_DecodeData_Params);
  decode.pRangeProfilerObject = profiler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerDecodeData)(&decode));

  auto info = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiRangeProfilerGetCounterDataInfo)(&info));
  return decode.numOfRangeDropped == 0 ? info.numTotalRanges : 0;
}

void Profiler::record(std::size_t first, std::size_t launches, std::size_t kernels,
                      const Counters::Runner& launch) {
  clear();
  bool all_passes = false;
  for (std::size_t pass = 0; pass < config_.passes(); ++pass) {
    start_pass();
    for (std::size_t i = 0; i < launches; ++i) run_in_range(first + i, launch);
    all_passes = stop_pass();
  }
  // With any other count, a value could be given to the wrong row.
  const std::size_t recorded = all_passes ? decode() : 0;
  if (recorded == kernels) return;
  const std::string problem =
      fmt::format("CUPTI recorded {} ranges for {} launches", recorded, kernels);
  if (recorded == 0)
    throw NoRanges(problem,
                   "Check that no other profiler is running, and use the CUPTI of the driver's "
                   "CUDA version.");
  throw Error(problem,
              "Check that no other profiler is running and that the kernel launches no others.");
}

std::vector<MetricValues> Profiler::measure(std::span<const std::size_t> groups,
                                            std::size_t leading, const Counters::Runner& launch) {
  std::vector<MetricValues> values;
  while (!groups.empty()) {
    std::vector<std::size_t> wanted;  // the range of each launch
    std::size_t kernels = 0;
    do {
      kernels += leading;
      for (std::size_t i = 0; i < groups[0]; ++i) wanted.push_back(kernels++);
      groups = groups.subspan(1);
    } while (!groups.empty() && kernels + leading + groups[0] <= ranges_);

    record(values.size(), wanted.size(), kernels, launch);
    for (const std::size_t range : wanted) values.push_back(config_.evaluate(data_, range));
  }
  return values;
}

}  // namespace launchtune
