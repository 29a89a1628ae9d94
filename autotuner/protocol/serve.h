#pragma once

#include <functional>
#include <memory>

#include "protocol/device.h"

namespace launchtune {

/// The whole life of a worker process: makes the device, and answers its parent until the parent hangs up or the
/// device is lost. The process dies with its parent, even in the middle of a launch.
[[noreturn]] void serve(const std::function<std::unique_ptr<Device>()>& make_device);

}  // namespace launchtune
