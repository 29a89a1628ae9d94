#pragma once

#include <optional>
#include <span>

#include "project/capture/injected/cupti.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// Throws std::runtime_error.
int attribute_of(CUfunction function, CUfunction_attribute attribute);

/// The arguments of any of the driver's calls that launch a kernel.
struct LaunchCall {
  struct Parameter {
    std::size_t index = 0;
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  CUfunction handle = nullptr;  ///< Or a CUkernel, which the runtime passes.
  CUlaunchConfig config{};
  void** parameters = nullptr;
  void** extra = nullptr;
  LaunchMode mode;  ///< As far as it is not among the config's attributes.

  /// Nothing for any other call.
  static std::optional<LaunchCall> of(CUpti_CallbackId call, const void* arguments);

  /// A graph's kernel node. Throws std::runtime_error.
  static LaunchCall of(CUgraphNode node);

  static std::vector<Parameter> layout_of(CUfunction function);

  /// The function in the current context. Its module is loaded if it was not.
  [[nodiscard]] CUfunction function() const;
  [[nodiscard]] LaunchShape shape() const;
  /// With what the config's attributes say, and without what the kernel's code requires.
  [[nodiscard]] LaunchMode given_mode() const;
  /// Throws std::runtime_error.
  [[nodiscard]] std::span<const std::uint8_t> bytes_of(const Parameter& parameter) const;
  /// Fills in the shape, the mode and the parameters. Throws std::runtime_error.
  void describe(SeenLaunch& launch) const;

  void set_shape(const LaunchShape& shape);
  /// Puts it into the arguments of the call that it came from, which the driver reads after the
  /// callback. No header promises that. `room` must last until the call returns.
  void write_back(CUpti_CallbackId call, const void* arguments, CUlaunchConfig& room) const;
};

}  // namespace launchtune
