#include "gpu/worker/counters/pm_session.h"

#include <cupti_pmsampling.h>

#include <utility>

#include "gpu/worker/counters/cupti_library.h"

namespace launchtune {
namespace {

/// Clearing each takes 2 to 10 us.
constexpr std::uint32_t kSamplesPerDecode = 2048;
/// An H100's sample takes about 6 KB of it. Setting it up takes longer the larger it is.
constexpr std::size_t kHardwareBufferBytes = 32 << 20;

void disable(CUpti_PmSampling_Object* sampler) {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Disable_Params);
  params.pPmSamplingObject = sampler;
  LAUNCHTUNE_CUPTI(cuptiPmSamplingDisable)(&params);
}

}  // namespace

PmSession::PmSession(MetricConfig& config, std::int64_t interval_ns)
    : config_(config), interval_ns_(interval_ns), sampler_(nullptr, disable) {
  auto enable = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Enable_Params);
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingEnable)(&enable));
  sampler_.reset(enable.pPmSamplingObject);

  auto size = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataSize_Params);
  size.pPmSamplingObject = sampler_.get();
  size.pMetricNames = config_.metrics().data();
  size.numMetrics = config_.metrics().size();
  size.maxSamples = kSamplesPerDecode;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingGetCounterDataSize)(&size));
  image_bytes_ = size.counterDataSize;
  for (int i = 0; i < 2; ++i) clear_ahead({});

  // Turing and GA100 have no trigger by time. A cycle is no longer than a nanosecond while the
  // GPU's system clock has 1 GHz or more.
  const bool by_cycles = config_.chip().starts_with("TU") || config_.chip() == "GA100";
  auto set = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_SetConfig_Params);
  set.pPmSamplingObject = sampler_.get();
  set.configSize = config_.image().size();
  set.pConfig = config_.image().data();
  set.hardwareBufferSize = kHardwareBufferBytes;
  set.samplingInterval = interval_ns;
  set.triggerMode = by_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                              : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingSetConfig)(&set));
}

void PmSession::start() {
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Start_Params);
  params.pPmSamplingObject = sampler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingStart)(&params));
}

void PmSession::stop() {
  const std::scoped_lock lock(decoding_);
  auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_Stop_Params);
  params.pPmSamplingObject = sampler_.get();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingStop)(&params));
}

void PmSession::clear_ahead(Image image) {
  ahead_.push_back(std::async(std::launch::async, [this, image = std::move(image)]() mutable {
    image.resize(image_bytes_);
    auto params = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_CounterDataImage_Initialize_Params);
    params.pPmSamplingObject = sampler_.get();
    params.counterDataSize = image.size();
    params.pCounterData = image.data();
    require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingCounterDataImageInitialize)(&params));
    return std::move(image);
  }));
}

bool PmSession::fetch() {
  if (!data_.empty()) clear_ahead(std::move(data_));
  data_ = ahead_.front().get();
  ahead_.pop_front();

  const std::scoped_lock lock(decoding_);
  auto decode = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_DecodeData_Params);
  decode.pPmSamplingObject = sampler_.get();
  decode.pCounterDataImage = data_.data();
  decode.counterDataImageSize = data_.size();
  const CUptiResult code = LAUNCHTUNE_CUPTI(cuptiPmSamplingDecodeData)(&decode);
  if (decode.overflow != 0) return false;
  require_cupti(code);
  return true;
}

void PmSession::decode(const Visitor& visit) {
  if (!fetch()) {
    has_overflowed_ = true;
    return;
  }

  auto info = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_GetCounterDataInfo_Params);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  require_cupti(LAUNCHTUNE_CUPTI(cuptiPmSamplingGetCounterDataInfo)(&info));

  const auto describe = LAUNCHTUNE_CUPTI(cuptiPmSamplingCounterDataGetSampleInfo);
  for (std::size_t i = 0; i < info.numCompletedSamples; ++i) {
    auto when = LAUNCHTUNE_CUPTI_PARAMS(CUpti_PmSampling_CounterData_GetSampleInfo_Params);
    when.pPmSamplingObject = sampler_.get();
    when.pCounterDataImage = data_.data();
    when.counterDataImageSize = data_.size();
    when.sampleIndex = i;
    require_cupti(describe(&when));
    visit(static_cast<std::int64_t>(when.startTimestamp),
          static_cast<std::int64_t>(when.endTimestamp), i);
  }
}

}  // namespace launchtune
