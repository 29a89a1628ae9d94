#include "device/profiler.h"

#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace launchtune {
namespace {

/// Each reserved range costs about 1 ms once, and each start and stop about 3 ms.
constexpr std::size_t kRanges = 48;

void disable(CUpti_RangeProfiler_Object* profiler) {
  if (std::uncaught_exceptions() > 0) return;  // it would wait for a kernel that hangs
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Disable_Params);
  params.pRangeProfilerObject = profiler;
  cuptiRangeProfilerDisable(&params);
}

}  // namespace

std::unique_ptr<MetricConfig> prepare_counters() {
  auto start = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Profiler_Initialize_Params);
  require_cupti(cuptiProfilerInitialize(&start));
  auto chip = LAUNCHTUNE_CUPTI_PARAMS(CUpti_Device_GetChipName_Params);
  require_cupti(cuptiDeviceGetChipName(&chip));
  return std::make_unique<MetricConfig>(chip.pChipName);
}

Profiler::Profiler(CUcontext context, MetricConfig& config) : config_(config), profiler_(nullptr, disable) {
  auto enable = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params);
  enable.ctx = context;
  require_cupti(cuptiRangeProfilerEnable(&enable));
  profiler_.reset(enable.pRangeProfilerObject);

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params);
  size.pRangeProfilerObject = profiler_.get();
  size.pMetricNames = config.metrics();
  size.numMetrics = 1;
  size.maxNumOfRanges = kRanges;
  size.maxNumRangeTreeNodes = kRanges;
  require_cupti(cuptiRangeProfilerGetCounterDataSize(&size));
  data_.resize(size.counterDataSize);
}

void Profiler::start() {
  auto clear = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params);
  clear.pRangeProfilerObject = profiler_.get();
  clear.counterDataSize = data_.size();
  clear.pCounterData = data_.data();
  require_cupti(cuptiRangeProfilerCounterDataImageInitialize(&clear));

  auto set = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_SetConfig_Params);
  set.pRangeProfilerObject = profiler_.get();
  set.configSize = config_.image().size();
  set.pConfig = config_.image().data();
  set.counterDataImageSize = data_.size();
  set.pCounterDataImage = data_.data();
  set.range = CUPTI_AutoRange;
  set.replayMode = CUPTI_UserReplay;  // one pass suffices, and kernel replay would copy all device memory
  set.maxRangesPerPass = kRanges;
  set.numNestingLevels = 1;
  set.minNestingLevel = 1;
  set.targetNestingLevel = 1;
  require_cupti(cuptiRangeProfilerSetConfig(&set));

  auto begin = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Start_Params);
  begin.pRangeProfilerObject = profiler_.get();
  require_cupti(cuptiRangeProfilerStart(&begin));
}

/// Returns how many ranges were recorded whole.
std::size_t Profiler::stop() {
  auto end = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_Stop_Params);
  end.pRangeProfilerObject = profiler_.get();
  require_cupti(cuptiRangeProfilerStop(&end));

  auto decode = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_DecodeData_Params);
  decode.pRangeProfilerObject = profiler_.get();
  require_cupti(cuptiRangeProfilerDecodeData(&decode));

  auto info = LAUNCHTUNE_CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  require_cupti(cuptiRangeProfilerGetCounterDataInfo(&info));
  return end.isAllPassSubmitted != 0 && decode.numOfRangeDropped == 0 ? info.numTotalRanges : 0;
}

std::vector<double> Profiler::measure(std::size_t count, const std::function<void(std::size_t)>& launch) {
  std::vector<double> occupancies;
  while (occupancies.size() < count) {
    const std::size_t ranges = std::min(kRanges, count - occupancies.size());
    start();
    for (std::size_t i = 0; i < ranges; ++i) launch(occupancies.size() + i);
    // With any other count, a value could be given to the wrong row.
    if (const std::size_t recorded = stop(); recorded != ranges) {
      throw Error(fmt::format("CUPTI recorded {} ranges for {} launches", recorded, ranges),
                  "Check that no other profiler is running and that the kernel launches no others.");
    }
    for (std::size_t i = 0; i < ranges; ++i) occupancies.push_back(config_.occupancy(data_, i));
  }
  return occupancies;
}

}  // namespace launchtune
