#include "gpu/worker/counters/pm_sampler.h"

#include <cupti_pmsampling.h>

#include <thread>

#include "base/error.h"
#include "gpu/worker/counters/cupti_library.h"

namespace launchtune {
namespace {

/// What is waiting beyond this many is lost in a decode. Clearing each takes 5 us.
constexpr std::uint32_t kSamplesPerDecode = 2048;
/// Setting it up takes longer the larger it is.
constexpr std::size_t kHardwareBufferBytes = 32 << 20;
/// No longer than kSampleIntervalNs while the GPU's system clock has 1 GHz or more.
constexpr std::uint64_t kSampleIntervalCycles = 50'000;

}  // namespace

PmSampler::PmSampler(const std::string& chip)
    : config_(chip, sampled_metrics(), MetricConfig::Gpu::may_be_asked,
              CUPTI_PROFILER_TYPE_PM_SAMPLING) {
  if (config_.metrics().size() != sampled_metrics().size() || config_.passes() != 1)
    throw Error(chip + " cannot sample its resident warps", "");
  auto enable = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Enable_Params);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingEnable)(&enable));
  sampler_ = enable.pPmSamplingObject;
  configure();

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params);
  size.pPmSamplingObject = sampler_;
  size.pMetricNames = config_.metrics().data();
  size.numMetrics = config_.metrics().size();
  size.maxSamples = kSamplesPerDecode;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingGetCounterDataSize)(&size));
  data_.resize(size.counterDataSize);
}

void PmSampler::configure() {
  // Turing and GA100 have no trigger by time.
  const bool by_cycles = config_.chip().starts_with("TU") || config_.chip() == "GA100";
  auto set = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_SetConfig_Params);
  set.pPmSamplingObject = sampler_;
  set.configSize = config_.image().size();
  set.pConfig = config_.image().data();
  set.hardwareBufferSize = kHardwareBufferBytes;
  set.samplingInterval = by_cycles ? kSampleIntervalCycles : kSampleIntervalNs;
  set.triggerMode = by_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                              : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingSetConfig)(&set));
}

void PmSampler::start() {
  await_decoder();
  auto begin = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Start_Params);
  begin.pPmSamplingObject = sampler_;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingStart)(&begin));
  is_running_ = true;
  decoder_ = std::async(std::launch::async, [this] {
    for (bool is_last = false; !is_last;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      auto clear = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params);
      clear.pPmSamplingObject = sampler_;
      clear.counterDataSize = data_.size();
      clear.pCounterData = data_.data();
      require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingCounterDataImageInitialize)(&clear));
      is_last = !is_running_;
      decode();
    }
  });
}

void PmSampler::stop() {
  auto end = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Stop_Params);
  end.pPmSamplingObject = sampler_;
  const CUptiResult code = LAUNCHTUNE_CUPTI(cuptiPmSamplingStop)(&end);
  is_running_ = false;
  require_cupti(code);
}

void PmSampler::await_decoder() {
  if (decoder_.valid()) decoder_.get();
}

void PmSampler::decode() {
  auto decode = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params);
  decode.pPmSamplingObject = sampler_;
  decode.pCounterDataImage = data_.data();
  decode.counterDataImageSize = data_.size();
  const CUptiResult code = LAUNCHTUNE_CUPTI(cuptiPmSamplingDecodeData)(&decode);
  if (decode.overflow == 0) require_cupti(code);  // an overflow costs only its own launches

  auto info = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingGetCounterDataInfo)(&info));

  const auto describe = LAUNCHTUNE_CUPTI(cuptiPmSamplingCounterDataGetSampleInfo);
  const std::vector<std::string>& names = sampled_metrics();
  for (std::size_t i = 0; i < info.numCompletedSamples; ++i) {
    auto when = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params);
    when.pPmSamplingObject = sampler_;
    when.pCounterDataImage = data_.data();
    when.counterDataImageSize = data_.size();
    when.sampleIndex = i;
    require_cupti(describe(&when));
    MetricValues values = config_.evaluate(data_, i);
    const std::scoped_lock lock(mutex_);
    log_.add({static_cast<std::int64_t>(when.startTimestamp),
              static_cast<std::int64_t>(when.endTimestamp), values[names[0]], values[names[1]],
              values[names[2]]});
  }
}

std::vector<double> PmSampler::read(const std::vector<Span>& spans) {
  const bool is_over = !is_running_;
  if (is_over) await_decoder();
  const std::scoped_lock lock(mutex_);
  std::vector<double> warps;
  for (const Span& span : spans) {
    if (!is_over && !log_.has_passed(span)) break;
    warps.push_back(log_.take_resident_warps(span).value_or(-1));
  }
  return warps;
}

}  // namespace launchtune
