#include "gpu/worker/counters/cupti_library.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "base/error.h"

namespace launchtune {

void* cupti_function(const char* name) {
  static const std::string kFile = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
  static void* const kLibrary = dlopen(kFile.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (kLibrary == nullptr) {
    throw Error(kFile + " was not found",
                "Install the toolkit's CUPTI, or add its folder to LD_LIBRARY_PATH.");
  }
  void* function = dlsym(kLibrary, name);
  if (function == nullptr)
    throw Error(fmt::format("{} has no {}", kFile, name), "Install CUPTI 12.6 or newer.");
  return function;
}

}  // namespace launchtune
