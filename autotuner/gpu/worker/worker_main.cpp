// launchtune-worker: the only process that touches the GPU.

#include <cmath>
#include <cstdlib>
#include <future>
#include <optional>

#include "base/error.h"
#include "gpu/protocol/serve.h"
#include "gpu/worker/counters/counters.h"
#include "gpu/worker/discovery.h"
#include "gpu/worker/launcher.h"
#include "gpu/worker/monitor.h"
#include "gpu/worker/registered.h"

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
      : handle(opened),
        stream(make_stream(opened)),
        helpers(stream.get(), gpu),
        gate(stream.get()) {}

  CUcontext handle;
  Stream stream;
  Helpers helpers;
  Gate gate;
};

struct ProblemLaunch {
  std::shared_ptr<Launcher> problem;
  Launch launch;
  bool is_warm = false;  ///< By the launch before it.
};

/// Joins the launches that can share a warm-up, since the profiler spends several milliseconds on
/// each kernel. Returns the sizes of the groups.
std::vector<std::size_t> share_warm_ups(std::vector<ProblemLaunch>& launches) {
  std::vector<std::size_t> groups;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    ProblemLaunch& own = launches[i];
    own.is_warm = i > 0 && groups.back() < Counters::kLargestGroup &&
                  launches[i - 1].problem == own.problem &&
                  own.problem->warms_for(launches[i - 1].launch, own.launch);
    if (!own.is_warm) groups.push_back(0);
    ++groups.back();
  }
  return groups;
}

struct Card {
  CUdevice handle;
  DeviceInfo info;
};

Card find_card() {
  const CUdevice gpu = first_gpu();
  return {gpu, describe_gpu(gpu)};
}

/// The driver and then the context start in the background, and a request waits only for what it
/// needs. So compilation goes on beside them.
class Gpu : public Device {
 public:
  int early_architecture() override { return early_architecture_; }

  DeviceInfo info() override {
    DeviceInfo info = card().info;
    if (!driver_version_.empty()) info.driver = driver_version_;
    return info;
  }

  void wake() override {
    if (!context_ && !opening_.valid())
      opening_ = std::async(std::launch::async, open_context, card().handle);
  }

  Survey survey(const Registration& registration, const std::vector<Launch>& launches) override {
    change_to(registration);
    return registered_.value().survey(launches);
  }

  void open(const BufferSet& buffer_set) override {
    change_to(buffer_set.registration);
    if (!registered_) {
      launcher_ = std::make_shared<Launcher>(buffer_set, context().helpers, context().gate);
      return;
    }
    launcher_ = std::make_shared<Launcher>(registered_->placed(buffer_set), context().helpers,
                                           context().gate, registered_->judge());
  }

  void load(const Module& module) override { launcher().load(module); }

  Outcome adopt(const Launch& launch) override {
    return unprofiled().adopt(completed({launch})[0]);
  }

  Outcome check(const Launch& launch, const CheckTiming& timing) override {
    return unprofiled().check(completed({launch})[0], timing);
  }

  Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use) override {
    return unprofiled().probe(completed({launch})[0], probe, use);
  }
  std::vector<ValueProfile> profile_inputs() override { return unprofiled().profile_inputs(); }

  std::vector<std::size_t> find_written(const Launch& launch,
                                        const std::vector<std::size_t>& buffers) override {
    return unprofiled().find_written(launch, buffers);
  }
  void dump(std::size_t buffer, const std::string& path) override { launcher().dump(buffer, path); }

  std::size_t add_placements(std::size_t wanted) override {
    return unprofiled().add_placements(wanted);
  }

  std::vector<double> time(const std::vector<Launch>& launches) override {
    return unprofiled().time(completed(launches));
  }

  std::vector<Span> run_isolated(const std::vector<Launch>& launches,
                                 std::int64_t idle_ns) override {
    return unprofiled().run_isolated(completed(launches), idle_ns);
  }

  Counted count(const std::vector<Launch>& asked) override {
    const std::vector<Launch> launches = completed(asked);
    Context& open = context();
    const auto run = [&](std::size_t i, const std::function<void()>& ready) {
      if (launches.empty()) {
        ready();
        open.helpers.flush_cache();
      } else {
        launcher().run_profiled(launches[i], ready);
      }
      require(cuStreamSynchronize(open.stream.get()), "running the kernel");
    };
    try {
      return {counters_->occupancy(open.handle, std::max<std::size_t>(launches.size(), 1), run)};
    } catch (const Error& error) {
      return {{}, error.what(), error.remedy()};
    }
  }

  void set_aside(const std::vector<Launch>& launches) override {
    for (const Launch& launch : launches) aside_.push_back({launcher_, launch});
    launcher_.reset();
  }

  Profiled profile(const std::vector<Launch>& asked,
                   const std::vector<std::string>& metrics) override {
    std::vector<ProblemLaunch> launches = std::exchange(aside_, {});
    for (const Launch& launch : completed(asked)) launches.push_back({launcher_, launch});
    const auto run = [&](std::size_t i, const std::function<void()>&) {
      launches[i].problem->run_as_sampled(launches[i].launch, launches[i].is_warm);
      require(cuStreamSynchronize(context().stream.get()), "running the kernel");
    };
    try {
      return {counters_->read(context().handle, metrics, share_warm_ups(launches), run)};
    } catch (const Error& error) {
      return {{}, error.what(), error.remedy()};
    }
  }

  void prepare_profile(const std::string& chip, const std::vector<std::string>& metrics) override {
    counters_->prepare(chip, metrics);
  }

  void wake_profiler(const std::vector<std::string>& metrics) override {
    CUcontext handle = context().handle;
    try {
      counters_->wake(handle, metrics);
    } catch (const Error&) {
      return;  // `profile` reports it
    }
  }

  void load_counters() override {
    try {
      counters_->load();
    } catch (const Error&) {
      return;  // their first use reports it
    }
  }

  void prepare_sampling() override {
    if (sampler_ && !sampler_->problem.empty()) return;
    int mode = CU_COMPUTEMODE_DEFAULT;
    cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, card().handle);
    try {
      if (mode != CU_COMPUTEMODE_DEFAULT) throw Error("the GPU admits only one process", "");
      sampler_ = {.chip = counters_->prepare_sampling()};
    } catch (const Error& error) {
      sampler_ = {.problem = error.what()};
    }
  }

  SamplerStart start_sampling() override {
    prepare_sampling();
    if (sampler_->problem.empty()) counters_->start_sampling();
    return *sampler_;
  }

  void stop_sampling() override { counters_->stop_sampling(); }

  std::vector<double> read_samples(const std::vector<Span>& spans) override {
    std::vector<double> values = counters_->read_samples(spans);
    for (double& value : values) {
      if (value >= 0) value = std::round(1e5 * value / most_warps()) / 1e5;
    }
    return values;
  }

  void start_trace(std::int64_t interval_ns) override { counters_->start_trace(interval_ns); }

  std::vector<Activity> finish_trace(const std::vector<Span>& spans) override {
    const std::vector<TraceSample> samples = counters_->finish_trace(spans);
    std::vector<Activity> activities;
    activities.reserve(spans.size());
    for (const Span& span : spans)
      activities.push_back(activity_of(launch_among(samples, span), most_warps()));
    return activities;
  }

  std::vector<MetricFault> vet_metrics(const std::vector<std::string>& metrics) override {
    static_cast<void>(card());  // CUPTI asks the driver for the chip
    try {
      return counters_->vet(metrics);
    } catch (const Error&) {
      return {};  // reading counters reports it, with its remedy
    }
  }

  std::vector<double> time_empty(const Dim3& grid, const Dim3& block) override {
    return unprofiled().time_empty(grid, block);
  }

  std::vector<double> time_spans() override { return unprofiled().time_spans(); }

  Telemetry telemetry() override {
    const bool gated = context().gate.works();
    Telemetry now = monitor_.read(card().info.uuid);
    now.gated = gated;
    return now;
  }

 private:
  [[nodiscard]] const Card& card() const { return card_.get(); }

  [[nodiscard]] double most_warps() const {
    return card().info.limits.threads_per_sm / double{kWarpSize};
  }

  Context& context() {
    if (!context_) {
      wake();
      context_.emplace(opening_.get(), card().info);
    }
    return *context_;
  }

  /// Closes the open problem. A registration's set-up may be slow, so it is kept if it is wanted
  /// again.
  void change_to(const Registration& registration) {
    const bool same = registered_ && registered_->registration() == registration;
    if (same && launcher_) launcher_->give_back();
    launcher_.reset();
    if (same) return;
    registered_.reset();
    if (!registration.library.empty())
      registered_.emplace(registration, context().handle, context().helpers);
  }

  std::vector<Launch> completed(std::vector<Launch> launches) {
    if (!registered_) return launches;
    for (Launch& launch : launches) registered_->complete(launch);
    return launches;
  }

  Launcher& launcher() {
    if (!launcher_) throw std::logic_error("no buffer set is open");
    return *launcher_;
  }

  Launcher& unprofiled() {
    counters_->stop();
    return launcher();
  }

  // NVML comes first, since it would have to wait for a driver that is starting.
  Monitor monitor_;
  int early_architecture_ = monitor_.only_architecture();
  std::string driver_version_ = monitor_.driver_version();
  std::shared_future<Card> card_ = std::async(std::launch::async, find_card);
  std::future<CUcontext> opening_;
  std::optional<Context> context_;
  std::optional<Registered> registered_;
  std::shared_ptr<Launcher> launcher_;
  std::vector<ProblemLaunch> aside_;
  std::unique_ptr<Counters> counters_ = make_counters();
  std::optional<SamplerStart> sampler_;
};

}  // namespace
}  // namespace launchtune

int main() {
  unsetenv("CUDA_LAUNCH_BLOCKING");  // it would stall behind the gate
  // It has one stream, and each further hardware queue takes time to make and to destroy.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

  launchtune::serve([] { return std::make_unique<launchtune::Gpu>(); });
}
