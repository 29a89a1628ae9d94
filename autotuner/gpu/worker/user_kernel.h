#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpu/worker/buffers.h"

namespace launchtune {

/// The driver would not start a launch, and the device is unharmed.
class LaunchRefused : public DeviceLost {
 public:
  explicit LaunchRefused(const std::string& reason) : DeviceLost(reason, false) {}
};

/// One variant of the user's kernel, loaded, with its module's variables.
class UserKernel {
 public:
  /// A __device__ variable that is no buffer of the problem.
  struct Global {
    std::string name;
    CUdeviceptr address;
    std::size_t bytes;
    bool is_set_by_config;
    Memory start;  ///< What it holds before a launch.
  };

  UserKernel(const Module& module, const Buffers& buffers, CUstream stream);

  [[nodiscard]] const std::vector<Global>& globals() const { return globals_; }
  /// Of all its __device__ variables, those that are buffers too.
  [[nodiscard]] std::size_t variable_bytes() const { return variable_bytes_; }
  [[nodiscard]] bool uses_shared_memory(const Launch& launch) const {
    return static_shared_bytes_ > 0 || launch.shared_bytes > 0;
  }

  /// Sets the function's attributes for a launch. It comes before the other calls, and before a
  /// gate is closed.
  void configure(const Launch& launch);
  [[nodiscard]] int resident_blocks(const Launch& launch) const;
  /// Points the symbols' buffers at this module's variables.
  void place_symbols(Buffers& buffers) const;
  /// Sets the variables that the config gives a value, and puts back those that it does not name: a
  /// work queue's counter left at its end would make every later launch return at once.
  void reset_variables(const Launch& launch, const Buffers& buffers) const;
  /// After `reset_variables`, for a launch that will be checked: notes what the config has set.
  void note_start() const;
  void launch(const Launch& launch, const Buffers& buffers);
  /// A first launch loads code and may grow local memory, and would deadlock behind a closed gate.
  [[nodiscard]] bool has_run() const { return has_run_; }

 private:
  CUstream stream_;
  ModuleHandle module_;
  CUfunction function_ = nullptr;
  std::map<std::string, CUdeviceptr> named_;
  std::vector<Global> globals_;
  std::size_t variable_bytes_ = 0;
  int static_shared_bytes_ = 0;
  int shared_bytes_allowed_ = 0;
  int carveout_percent_ = -1;
  bool has_run_ = false;
};

}  // namespace launchtune
