// launchtune-worker: the only process that touches the GPU. `--counters` has it prepare CUPTI as it starts.

#include <cmath>
#include <cstdlib>
#include <future>
#include <optional>

#include "base/error.h"
#include "device/discovery.h"
#include "device/launcher.h"
#include "device/monitor.h"
#include "device/profiler.h"
#include "protocol/serve.h"

namespace launchtune {
namespace {

/// Each reserved range costs about 1 ms once, and each start and stop about 3 ms.
constexpr std::size_t kOccupancyRanges = 48;
constexpr std::size_t kWideRanges = 10;

Stream make_stream(CUcontext context) {
  require(cuCtxSetCurrent(context), "entering the context");
  Stream stream;
  require(cuStreamCreate(stream.receive(), CU_STREAM_NON_BLOCKING), "making a stream");
  return stream;
}

/// What exists once there is a context.
struct Context {
  Context(CUcontext opened, const DeviceInfo& gpu)
      : handle(opened), stream(make_stream(opened)), helpers(stream.get(), gpu), gate(stream.get()) {}

  CUcontext handle;
  Stream stream;
  Helpers helpers;
  Gate gate;
};

/// It answers `info` as soon as the driver is up, so that compilation starts while the context is still being made.
class Gpu : public Device {
 public:
  explicit Gpu(bool counters_wanted) : gpu_(first_gpu()), info_(describe_gpu(gpu_)), monitor_(info_.uuid) {
    if (const std::string version = monitor_.driver_version(); !version.empty()) info_.driver = version;
    opening_ = std::async(std::launch::async, open_context, gpu_);
    occupancy_ = std::async(counters_wanted ? std::launch::async : std::launch::deferred, prepare_counters).share();
  }

  DeviceInfo info() override { return info_; }

  void open(const Problem& problem) override {
    launcher_.reset();
    launcher_.emplace(problem, context().helpers, context().gate);
  }

  void load(const Module& module) override { launcher_.value().load(module); }

  Outcome adopt(const Launch& launch) override { return unprofiled().adopt(launch); }

  Outcome check(const Launch& launch, double sample_above_us) override {
    return unprofiled().check(launch, sample_above_us);
  }

  std::vector<double> time(const std::vector<Launch>& launches) override {
    std::vector<double> samples;
    try {
      for (const Launch& launch : launches) samples.push_back(unprofiled().time(launch));
    } catch (DeviceLost& lost) {
      lost.culprit = samples.size();
      throw;
    }
    return samples;
  }

  Counted count(const std::vector<Launch>& launches) override {
    Context& open = context();
    const auto run = [&](std::size_t i) {
      if (launches.empty()) {
        open.helpers.flush_cache();
      } else {
        launcher_.value().run_profiled(launches[i]);
      }
      require(cuStreamSynchronize(open.stream.get()), "running the kernel");
    };
    try {
      Counted counted;
      Profiler& profiler = profiler_for(*occupancy_.get(), kOccupancyRanges);
      for (const MetricValues& values : profiler.measure(std::max<std::size_t>(launches.size(), 1), 1, run)) {
        if (values.empty()) throw Error("CUPTI gave a launch no value", "Check that no other profiler is running.");
        counted.occupancy.push_back(std::round(values.begin()->second * 1e3) / 1e5);
      }
      return counted;
    } catch (const Error& error) {
      return {{}, error.what(), error.remedy()};
    }
  }

  Profiled profile(const std::vector<Launch>& launches, const std::vector<std::string>& metrics) override {
    const auto run = [&](std::size_t i) {
      launcher_.value().run_as_sampled(launches[i]);
      require(cuStreamSynchronize(context().stream.get()), "running the kernel");
    };
    try {
      MetricConfig& config = wide_configs_.try_emplace(metrics, occupancy_.get()->chip(), metrics).first->second;
      return {profiler_for(config, kWideRanges).measure(launches.size(), 2, run)};
    } catch (const Error& error) {
      return {{}, error.what(), error.remedy()};
    }
  }

  std::vector<MetricFault> vet_metrics(const std::vector<std::string>& metrics) override {
    try {
      return occupancy_.get()->vet(metrics);
    } catch (const Error&) {
      return {};  // reading counters reports it, with its remedy
    }
  }

  std::vector<double> time_empty(const Dim3& grid, const Dim3& block) override {
    return unprofiled().time_empty(grid, block);
  }

  Telemetry telemetry() override {
    const bool gated = context().gate.works();
    Telemetry now = monitor_.read();
    now.gated = gated;
    return now;
  }

 private:
  Context& context() {
    if (!context_) {
      context_.emplace(opening_.get(), info_);
      // CUPTI's start-up takes the driver's locks, so it must be over before a gate is closed.
      if (occupancy_.wait_for(std::chrono::seconds(0)) != std::future_status::deferred) occupancy_.wait();
    }
    return *context_;
  }

  /// An enabled profiler keeps its first metrics whatever it is told later, so other metrics need a new one.
  Profiler& profiler_for(MetricConfig& config, std::size_t ranges) {
    if (!profiler_ || &profiler_->config() != &config) profiler_.emplace(context().handle, config, ranges);
    return *profiler_;
  }

  Launcher& unprofiled() {
    profiler_.reset();
    return launcher_.value();
  }

  CUdevice gpu_;
  DeviceInfo info_;
  Monitor monitor_;
  std::future<CUcontext> opening_;
  std::shared_future<std::unique_ptr<MetricConfig>> occupancy_;
  std::map<std::vector<std::string>, MetricConfig> wide_configs_;
  std::optional<Context> context_;
  std::optional<Launcher> launcher_;
  std::optional<Profiler> profiler_;
};

}  // namespace
}  // namespace launchtune

int main(int argc, char** argv) {
  const bool counters_wanted = argc > 1 && std::string_view(argv[1]) == "--counters";
  unsetenv("CUDA_LAUNCH_BLOCKING");  // it would stall behind the gate

  launchtune::serve([&] { return std::make_unique<launchtune::Gpu>(counters_wanted); });
}
