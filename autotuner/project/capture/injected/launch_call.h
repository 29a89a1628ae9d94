#pragma once

#include <optional>

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// The arguments of any of the driver's calls that launch a kernel.
struct LaunchCall {
  CUfunction handle = nullptr;  ///< Or a CUkernel, which the runtime passes.
  CUlaunchConfig config{};
  void** parameters = nullptr;
  void** extra = nullptr;
  bool cooperative = false;

  /// Nothing for any other call.
  static std::optional<LaunchCall> of(CUpti_CallbackId call, const void* arguments);

  /// The function in the current context. Its module is loaded if it was not.
  [[nodiscard]] CUfunction function() const;
  /// Fills in the shape and the parameters, and any obstacle in the attributes. Throws
  /// std::runtime_error.
  void describe(SeenLaunch& launch) const;
};

}  // namespace launchtune
