#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <random>
#include <string>

#include "base/files.h"
#include "gpu/protocol/device.h"
#include "gpu/registration/user_code.h"

namespace launchtune::test {

/// How a pretended H100 behaves, and what it has been asked. It outlives the devices that follow
/// it.
struct Script {
  enum class Call { adopt, check, time, count, profile, isolate };

  /// Called for every launch, in order.
  std::function<double(const Launch&)> time_us = [](const Launch& launch) {
    return 100.0 + static_cast<double>(launch.block[0]);
  };
  /// May throw DeviceLost, and returns the outcome of a check.
  std::function<Outcome(Call, const Launch&)> on_launch = [](Call, const Launch&) {
    return Outcome();
  };
  /// The same for a probe. Unless it fills them in, a kept probe has an output for each checked
  /// buffer, all written.
  std::function<Outcome(const Launch&, const Probe&, ProbeUse)> on_probe =
      [](const Launch&, const Probe&, ProbeUse) { return Outcome(); };
  /// Of an input's values. By default they are uniform in [0, 1).
  std::function<ValueProfile(const Buffer&)> values = [](const Buffer& buffer) {
    const std::uint64_t count = buffer.capacity;
    return ValueProfile{.values = count,
                        .finite = count,
                        .ascents = count / 2,
                        .descents = count / 2,
                        .high = 1,
                        .typical = 0.5};
  };
  bool output_follows_data =
      true;  ///< A launch differs from what was kept under other inputs, or another grid.
  std::function<Telemetry()> telemetry = [] { return Telemetry{1980, 2619, 0}; };
  DeviceInfo gpu{"Scripted GPU",
                 "GPU-scripted",
                 "1.0",
                 {9, 0, 2048, 228 << 10, 227 << 10, 1024, 65536, 65536, 132, 1U << 30},
                 50 << 20};
  /// May throw EnvironmentError.
  std::function<void(const BufferSet&)> on_open = [](const BufferSet&) {};
  bool names_culprit = true;
  Counted counter_fault;
  /// Achieved occupancy. By default every limit holds.
  std::function<double(const Launch&)> occupancy = [](const Launch& launch) {
    return launch.shared_bytes == 0 ? static_cast<double>(launch.block[0]) / 1024 : 0.01;
  };
  std::function<std::map<std::string, double>(const Launch&)> counters = [](const Launch&) {
    return std::map<std::string, double>{
        {"smsp__issue_active.avg.pct_of_peak_sustained_active", 40}};
  };
  std::function<std::vector<std::size_t>(const std::vector<std::size_t>&)> written =
      [](const auto&) { return std::vector<std::size_t>(); };
  /// The contents of a buffer after the last launch.
  std::function<std::string(std::size_t)> contents;
  /// What PM sampling finds for a launch, or -1. Without it, the GPU has no PM sampling.
  std::function<double(const Launch&)> sampled_occupancy;
  /// What a trace finds for a launch, at an interval in nanoseconds.
  std::function<Activity(const Launch&, std::int64_t)> activity = [](const Launch&, std::int64_t) {
    return Activity();
  };
  double empty_us = 2;
  /// If not 0, readings are multiples of it. Only a dithered launch starts at a random phase.
  double timer_step_us = 0;
  std::mt19937 phases;
  std::size_t room_for_placements = 100;

  bool is_sampling = false;
  std::int64_t trace_interval_ns = 0;  ///< While one is on.
  std::vector<Activity> traced;
  std::vector<double> sampled;  ///< A span begins at its place in here.
  int devices = 0;
  int alive = 0;
  int launches = 0;  ///< Without probes.
  int probes = 0;
  int profiles = 0;
  std::vector<std::string> metrics;  ///< Of the last profile.
  std::map<std::int64_t, int> checks_of_block;
};

/// The blocks that the pretended H100 holds on an SM, for a kernel with few registers and no static
/// shared memory.
int resident_blocks(const Launch& launch);

/// Follows a Script, and holds its caller to the rules of the Device interface.
class ScriptedDevice : public Device {
 public:
  explicit ScriptedDevice(Script& script) : script_(script) {
    ++script.devices;
    ++script.alive;
  }
  ScriptedDevice(const ScriptedDevice&) = delete;
  ScriptedDevice& operator=(const ScriptedDevice&) = delete;
  ~ScriptedDevice() override {
    --std::atomic_ref(script_.alive);
  }  // a pool ends its devices all at once

  int early_architecture() override { return script_.gpu.limits.architecture(); }
  DeviceInfo info() override { return script_.gpu; }
  /// It runs the user's real code, whose pointers it never follows.
  Survey survey(const Registration& registration, const std::vector<Launch>& launches) override;
  void open(const BufferSet& buffer_set) override;
  void load(const Module& module) override;
  Outcome adopt(const Launch& launch) override;
  Outcome check(const Launch& launch, const CheckTiming& timing) override;
  Outcome probe(const Launch& launch, const Probe& probe, ProbeUse use) override;
  std::vector<ValueProfile> profile_inputs() override;
  std::vector<std::size_t> find_written(const Launch&,
                                        const std::vector<std::size_t>& buffers) override {
    return script_.written(buffers);
  }
  void dump(std::size_t buffer, const std::string& path) override {
    write_file(path, script_.contents(buffer));
  }
  std::size_t add_placements(std::size_t wanted) override;
  std::vector<double> time(const std::vector<Launch>& launches) override;
  std::vector<double> time_spans() override;
  Counted count(const std::vector<Launch>& launches) override;
  void set_aside(const std::vector<Launch>& launches) override;
  Profiled profile(const std::vector<Launch>& launches,
                   const std::vector<std::string>& metrics) override;
  SamplerStart start_sampling() override;
  void stop_sampling() override {}  // it takes effect as late as it may
  void await_stop() override { script_.is_sampling = false; }
  std::vector<double> read_samples(const std::vector<Span>& spans) override;
  void start_trace(std::int64_t interval_ns) override { script_.trace_interval_ns = interval_ns; }
  std::vector<Activity> finish_trace(const std::vector<Span>& spans) override;
  std::vector<Span> run_isolated(const std::vector<Launch>& launches,
                                 std::int64_t idle_ns) override;
  /// It knows the metrics that have a dot.
  std::vector<MetricFault> vet_metrics(const std::vector<std::string>& metrics) override;
  std::vector<double> time_empty(const Dim3&, const Dim3&) override { return {script_.empty_us}; }
  Telemetry telemetry() override { return script_.telemetry(); }

 private:
  Outcome run(Script::Call call, const Launch& launch);
  void read_counters(const std::vector<Launch>& launches);
  double reading_of(double us, bool is_dithered);

  Script& script_;
  std::optional<UserCode> user_code_;
  std::map<std::size_t, std::string> modules_;
  BufferSet buffer_set_;
  std::optional<Probe> kept_;
  std::vector<std::map<std::string, double>> aside_;
  std::size_t placements_ = 1;
  bool needs_reference_ = false;
  bool lost_ = false;
};

}  // namespace launchtune::test
