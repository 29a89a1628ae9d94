#pragma once

#include <map>

#include "measure/kernel_runner.h"

namespace launchtune {

/// How a launch failed a test.
struct Defect {
  std::string reason;
  Rejection rejection;
};

/// Compares launches with one that is trusted, mostly the baseline's, under probes.
class Prober {
 public:
  struct Result {
    std::string dropped;  ///< Why the probe is outside the kernel's domain. Nothing is then held
                          ///< against a launch.
    std::map<std::size_t, Defect> defects;  ///< By the launch's place.
  };

  /// `longest_us` bounds the time of any launch that it will be given, on the config's own data.
  Prober(KernelRunner& runner, Launch trusted, double longest_us)
      : runner_(runner), trusted_(std::move(trusted)), longest_us_(longest_us) {}

  Result compare(const Probe& probe, const std::vector<Launch>& launches);

  /// Runs the trusted launch, and keeps its outputs. Returns nothing if it faults.
  std::optional<Outcome> keep(const Probe& probe);
  /// Whether the trusted launch gives other outputs under `changed` than under `usual`. Not if the
  /// first faults.
  bool notices(const Probe& usual, const Probe& changed);
  /// Whether a launch gives, under `changed`, what the trusted one gives under `usual`.
  bool overlooks(const Launch& launch, const Probe& usual, const Probe& changed);
  /// Whether a launch gives other outputs from one time to the next. What was kept is lost.
  bool varies(const Launch& launch, const Probe& probe);
  /// What goes wrong with a launch under a probe, if anything. A lost device is a crash.
  std::optional<Defect> attempt(Launch launch, const Probe& probe, ProbeUse use);

  [[nodiscard]] const Launch& trusted() const { return trusted_; }
  /// Why `keep` last returned nothing.
  [[nodiscard]] const std::string& last_fault() const { return last_fault_; }

 private:
  Outcome run(Launch launch, const Probe& probe, ProbeUse use);
  bool is_steady(Probe probe);
  bool widen(const Probe& probe);

  KernelRunner& runner_;
  Launch trusted_;
  double longest_us_;
  std::string last_fault_;
};

}  // namespace launchtune
