#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "gpu/worker/counters/counters.h"
#include "gpu/worker/counters/pm_sampler.h"
#include "gpu/worker/counters/profiler.h"

namespace launchtune {
namespace {

/// Each reserved range costs about 1 ms once, and each start and stop about 3 ms.
constexpr std::size_t kOccupancyRanges = 48;
constexpr std::size_t kMostWideRanges = 64;

class CuptiCounters : public Counters {
 public:
  void prepare(const std::string& chip, const std::vector<std::string>& metrics) override {
    if (preparing_.valid()) return;
    preparing_ =
        std::async(std::launch::async, [=, this] { configs_.try_emplace(metrics, chip, metrics); });
  }

  void load() override { load_cupti(); }

  /// A process's first profiler is slow to make, and takes no counters until it starts.
  void wake(CUcontext context, const std::vector<std::string>& metrics) override {
    if (profiler_) return;
    const Profiler first(context, config_for(metrics), 1, false);
  }

  void stop() override { profiler_.reset(); }

  std::vector<double> occupancy(CUcontext context, std::size_t launches,
                                const Runner& run) override {
    std::vector<double> fractions;
    for (const MetricValues& values : measure_occupancy(context, launches, run)) {
      if (values.empty())
        throw Error("CUPTI gave a launch no value", "Check that no other profiler is running.");
      fractions.push_back(std::round(values.begin()->second * 1e3) / 1e5);
    }
    return fractions;
  }

  std::vector<MetricValues> read(CUcontext context, const std::vector<std::string>& metrics,
                                 const std::vector<std::size_t>& groups,
                                 const Runner& run) override {
    const std::size_t kernels = std::accumulate(groups.begin(), groups.end(), groups.size());
    const std::size_t ranges = std::clamp(kernels, kLargestGroup + 1, kMostWideRanges);
    return profiler_for(context, config_for(metrics), ranges, false).measure(groups, 1, run);
  }

  std::vector<MetricFault> vet(const std::vector<std::string>& metrics) override {
    return config_for({kAchievedOccupancy}).vet(metrics);
  }

  std::string prepare_sampling() override {
    tracer_.reset();
    if (!sampler_ || sampler_->has_overflowed())
      sampler_.emplace(sampling_config(sampled_metrics()));
    return chip();
  }
  void start_sampling() override { sampler_.value().start(); }
  void stop_sampling() override { sampler_.value().stop(); }
  std::vector<double> read_samples(const std::vector<Span>& spans) override {
    return sampler_.value().read(spans);
  }

  void start_trace(std::int64_t interval_ns) override {
    sampler_.reset();
    if (!tracer_ || tracer_->has_overflowed() || tracer_->interval_ns() != interval_ns)
      tracer_.emplace(sampling_config(traced_metrics()), interval_ns);
    tracer_->start();
  }

  std::vector<TraceSample> finish_trace(const std::vector<Span>& spans) override {
    PmSession& tracer = tracer_.value();
    tracer.stop();
    const std::int64_t slack_ns = 2 * (kTraceSlackNs + tracer.interval_ns());
    const std::vector<std::string>& names = traced_metrics();
    std::vector<TraceSample> samples;
    tracer.decode([&](std::int64_t begin_ns, std::int64_t end_ns, std::size_t place) {
      const auto is_near = [&](const Span& span) {
        return end_ns >= span.begin_ns - slack_ns && begin_ns <= span.end_ns + slack_ns;
      };
      if (std::ranges::none_of(spans, is_near)) return;
      MetricValues values = tracer.values_at(place);
      samples.push_back({{begin_ns, end_ns, values[names[0]], values[names[1]], values[names[2]]},
                         values[names[3]],
                         values[names[4]],
                         values[names[5]]});
    });
    return samples;
  }

 private:
  const std::string& chip() {
    if (preparing_.valid()) preparing_.wait();  // a fault in it shows again below
    if (chip_.empty()) chip_ = start_cupti();
    return chip_;
  }

  MetricConfig& config_for(const std::vector<std::string>& metrics) {
    const std::string& name = chip();
    return configs_.try_emplace(metrics, name, metrics, MetricConfig::Gpu::may_be_asked)
        .first->second;
  }

  MetricConfig& sampling_config(const std::vector<std::string>& metrics) {
    const std::string& name = chip();
    MetricConfig& config = sampling_configs_
                               .try_emplace(metrics, name, metrics, MetricConfig::Gpu::may_be_asked,
                                            CUPTI_PROFILER_TYPE_PM_SAMPLING)
                               .first->second;
    if (config.metrics().size() != metrics.size() || config.passes() != 1)
      throw Error(name + " cannot sample its resident warps", "");
    return config;
  }

  /// CUPTI 12.9 under a CUDA 13 driver makes no range for a launch by itself. Achieved occupancy
  /// counts only the cycles in which an SM is active, so ranges that the profiler marks itself
  /// serve for it as well.
  std::vector<MetricValues> measure_occupancy(CUcontext context, std::size_t launches,
                                              const Runner& run) {
    try {
      return profiler_for(context, config_for({kAchievedOccupancy}), kOccupancyRanges,
                          marks_ranges_)
          .measure(std::vector<std::size_t>(launches, 1), 0, run);
    } catch (const NoRanges&) {
      if (std::exchange(marks_ranges_, true)) throw;
    }
    profiler_.reset();
    return measure_occupancy(context, launches, run);
  }

  /// An enabled profiler keeps its first metrics whatever it is told later, so other metrics need a
  /// new one.
  Profiler& profiler_for(CUcontext context, MetricConfig& config, std::size_t ranges,
                         bool marks_ranges) {
    if (!profiler_ || &profiler_->config() != &config)
      profiler_.emplace(context, config, ranges, marks_ranges);
    return *profiler_;
  }

  std::string chip_;
  std::map<std::vector<std::string>, MetricConfig> configs_;
  std::future<void> preparing_;
  std::map<std::vector<std::string>, MetricConfig> sampling_configs_;
  std::optional<PmSampler> sampler_;  ///< This or the next, since each holds the counters.
  std::optional<PmSession> tracer_;
  std::optional<Profiler> profiler_;
  bool marks_ranges_ = false;
};

}  // namespace

std::unique_ptr<Counters> make_counters() { return std::make_unique<CuptiCounters>(); }

}  // namespace launchtune
