// Starts the processes that own a GPU.
#pragma once

#include <memory>

#include "gpu/protocol/device.h"
#include "plan/compile/toolkit.h"

namespace launchtune {

/// `gpu` is an entry for CUDA_VISIBLE_DEVICES, or empty for the first visible one.
std::unique_ptr<Device> start_gpu_worker(const Toolkit& toolkit = find_toolkit(),
                                         const std::string& gpu = "");
/// The same under the toolkit's compute-sanitizer, which gets these options.
std::unique_ptr<Device> start_sanitized_worker(const std::vector<std::string>& options,
                                               const Toolkit& toolkit, const std::string& gpu);

}  // namespace launchtune
