#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "protocol/device.h"
#include "sweep/plan.h"

namespace launchtune {

/// The device that a run uses now, and the means to replace it.
class Rig {
 public:
  using Factory = std::function<std::unique_ptr<Device>()>;

  explicit Rig(Factory factory) : factory_(std::move(factory)), device_(factory_()) {}

  Device& device() {
    if (!device_) {
      device_ = factory_();
      static_cast<void>(device_->info());  // a GPU that has gone is the machine's fault, not a row's
    }
    return *device_;
  }
  /// The next use starts a new one.
  void discard() { device_.reset(); }

 private:
  Factory factory_;
  std::unique_ptr<Device> device_;
};

/// Nothing more of this sweep can be verified.
class NoReference : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a sweep's rows on the rig. A row that turns out wrong, faults or hangs gets its status and its reason, and
/// the device is replaced and set up again if need be. Any call may throw NoReference.
class Bench {
 public:
  Bench(Rig& rig, SweepPlan& plan) : rig_(rig), plan_(plan) {}

  /// Makes the reference outputs, then runs the baseline against them. Returns whether the baseline passed.
  bool establish_reference();
  /// Returns nothing if the row failed.
  std::optional<Outcome> check(std::size_t row, double sample_above_us);
  /// A sample for each row, which may be listed many times, or nothing for one that has failed.
  std::vector<std::optional<double>> time(const std::vector<std::size_t>& rows);
  /// Needs no reference. A lost device is a Counted with no remedy, and fails no row.
  Counted count(const std::vector<std::size_t>& rows);
  Telemetry telemetry();

  [[nodiscard]] bool has_failed(std::size_t row) const {
    return plan_.sweep.rows[plan_.measured_row(row)].status != Status::planned;
  }

 private:
  Device& opened();
  Device& ready();
  void adopt_reference();
  Launch loaded(Launch launch);
  std::vector<Launch> launches_of(const std::vector<std::size_t>& rows);
  std::optional<std::vector<double>> time_together(const std::vector<std::size_t>& rows);
  void lose_device();
  void fail(std::size_t row, Status status, const std::string& reason);
  void fail(std::size_t row, const DeviceLost& lost);
  void fail(std::size_t row, const Outcome& outcome);
  [[nodiscard]] bool baseline_is_reference() const;

  Rig& rig_;
  SweepPlan& plan_;
  bool open_ = false;
  bool adopted_ = false;
  std::set<std::size_t> modules_;
};

}  // namespace launchtune
