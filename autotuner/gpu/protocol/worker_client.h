#pragma once

#include <memory>

#include "base/process.h"
#include "gpu/protocol/device.h"

namespace launchtune {

/// Starts a worker process and returns at once, with a Device that stands for it. Destroying that
/// ends the process. The worker dies with the calling thread, so that must outlive the Device.
/// `under_tool` says that the command is a tool, such as compute-sanitizer, which starts the worker
/// in turn.
std::unique_ptr<Device> start_worker(const Command& command, bool under_tool = false);

}  // namespace launchtune
