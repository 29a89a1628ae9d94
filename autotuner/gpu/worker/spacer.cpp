#include "gpu/worker/spacer.h"

namespace launchtune {

Spacer::Spacer(const Module& module, CUstream stream) {
  require(cuModuleLoadData(module_.receive(), module.cubin.data()), "loading the kernel");
  for (const Module::Variable& variable : module.variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (variable.constant ||
        cuModuleGetGlobal(&address, &bytes, module_.get(), variable.symbol.c_str()) != CUDA_SUCCESS)
      continue;
    if (bytes > 0) require(cuMemsetD8Async(address, 0, bytes, stream), "loading the kernel");
  }
}

}  // namespace launchtune
