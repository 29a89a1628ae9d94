// launchtune-worker: the only process that touches the GPU. `--counters` has it prepare CUPTI as it starts.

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
    metric_ = std::async(counters_wanted ? std::launch::async : std::launch::deferred, prepare_counters).share();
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
      if (!profiler_) profiler_.emplace(open.handle, *metric_.get());
      return {profiler_->measure(std::max<std::size_t>(launches.size(), 1), run)};
    } catch (const Error& error) {
      return {{}, error.what(), error.remedy()};
    }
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
      if (metric_.wait_for(std::chrono::seconds(0)) != std::future_status::deferred) metric_.wait();
    }
    return *context_;
  }

  Launcher& unprofiled() {
    profiler_.reset();
    return launcher_.value();
  }

  CUdevice gpu_;
  DeviceInfo info_;
  Monitor monitor_;
  std::future<CUcontext> opening_;
  std::shared_future<std::unique_ptr<MetricConfig>> metric_;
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
