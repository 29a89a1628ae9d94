#pragma once

#include <functional>
#include <map>
#include <string>

#include "protocol/device.h"

namespace launchtune::test {

/// How a pretended H100 behaves, and what it has been asked. It outlives the devices that follow it.
struct Script {
  enum class Call { adopt, check, time, count };

  /// Called for every launch, in order.
  std::function<double(const Launch&)> time_us = [](const Launch& launch) {
    return 100.0 + static_cast<double>(launch.block[0]);
  };
  /// May throw DeviceLost, and returns the outcome of a check.
  std::function<Outcome(Call, const Launch&)> on_launch = [](Call, const Launch&) { return Outcome(); };
  std::function<Telemetry()> telemetry = [] { return Telemetry{1980, 2619, 0}; };
  bool names_culprit = true;
  Counted counter_fault;

  int devices = 0;
  int launches = 0;
  std::map<std::int64_t, int> checks_of_block;
};

/// Follows a Script, and holds its caller to the rules of the Device interface.
class ScriptedDevice : public Device {
 public:
  explicit ScriptedDevice(Script& script) : script_(script) { ++script.devices; }

  DeviceInfo info() override;
  void open(const Problem& problem) override;
  void load(const Module& module) override;
  Outcome adopt(const Launch& launch) override;
  Outcome check(const Launch& launch, double sample_above_us) override;
  std::vector<double> time(const std::vector<Launch>& launches) override;
  Counted count(const std::vector<Launch>& launches) override;
  Telemetry telemetry() override { return script_.telemetry(); }

 private:
  Outcome run(Script::Call call, const Launch& launch);

  Script& script_;
  std::map<std::size_t, std::string> modules_;
  bool needs_reference_ = false;
  bool lost_ = false;
};

}  // namespace launchtune::test
