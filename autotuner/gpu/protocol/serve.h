#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpu/protocol/device.h"

namespace launchtune {

/// The whole life of a worker process: makes the device, and answers its parent until the parent
/// hangs up or the device is lost. The process dies with its parent, even in the middle of a
/// launch.
[[noreturn]] void serve(const std::function<std::unique_ptr<Device>()>& make_device);

/// Tells the parent that the user's code is about to run, or with "" that it has returned. If the
/// worker ends or hangs in between, however that happens, the parent's error begins with this text.
void announce(const std::string& activity);

}  // namespace launchtune
