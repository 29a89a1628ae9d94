#pragma once

#include <cuda.h>

#include "gpu/protocol/device.h"

namespace launchtune {

/// Starts the driver and returns the first visible GPU. Throws EnvironmentError, with the remedy,
/// if there is none.
CUdevice first_gpu();

/// Needs no context. `driver` names the CUDA version that the driver offers.
DeviceInfo describe_gpu(CUdevice gpu);

/// Throws EnvironmentError if the GPU is taken.
CUcontext open_context(CUdevice gpu);

}  // namespace launchtune
