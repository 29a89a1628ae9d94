#pragma once

#include <cupti_result.h>

#include <string>

#include "base/error.h"

namespace launchtune {

/// Why counters cannot be read, and what to do about it. `name` is CUPTI's own name for the code.
inline Error counter_fault(CUptiResult code, const std::string& name) {
  switch (code) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return {"this user may not read GPU counters",
              "Run as root or, in a container, with --cap-add SYS_ADMIN; or have an administrator "
              "load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0."};
    case CUPTI_ERROR_HARDWARE_BUSY:
      return {"another program holds the GPU's counters",
              "Stop the other profiler, or pause DCGM with `dcgmi profile --pause`."};
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return {"another CUPTI tool is attached to this process",
              "Run launchtune outside Nsight and compute-sanitizer."};
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
      return {"counters cannot be read on this MIG instance", "Use a whole GPU."};
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return {"this virtual GPU does not offer counters",
              "Have an administrator enable profiling for the vGPU."};
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return {"confidential computing hides the counters",
              "Use a GPU that is not in confidential mode."};
    case CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED:
      return {"counters cannot be read under this WSL",
              "Update the Windows driver, and allow counters in its control panel."};
    default:
      return {"CUPTI failed with " + name,
              "Check that the driver is as new as the toolkit and that no other profiler or DCGM "
              "is running."};
  }
}

}  // namespace launchtune
