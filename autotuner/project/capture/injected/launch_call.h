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
  LaunchMode mode;  ///< As far as it is not among the config's attributes.

  /// Nothing for any other call.
  static std::optional<LaunchCall> of(CUpti_CallbackId call, const void* arguments);

  /// A graph's kernel node. Throws std::runtime_error.
  static LaunchCall of(CUgraphNode node);

  /// The function in the current context. Its module is loaded if it was not.
  [[nodiscard]] CUfunction function() const;
  /// Fills in the shape, the mode and the parameters. Throws
  /// std::runtime_error.
  void describe(SeenLaunch& launch) const;
};

}  // namespace launchtune
