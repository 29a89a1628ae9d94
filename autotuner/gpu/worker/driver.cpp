#include "gpu/worker/driver.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "gpu/protocol/device.h"

namespace launchtune {

std::string describe(CUresult code) {
  const char* text = nullptr;
  const char* name = nullptr;
  if (cuGetErrorString(code, &text) != CUDA_SUCCESS ||
      cuGetErrorName(code, &name) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(code));
  }
  return fmt::format("{} ({})", text, name);
}

void require(CUresult code, const char* doing) {
  if (code == CUDA_SUCCESS) return;
  if (code == CUDA_ERROR_ASSERT) cuCtxSynchronize();  // this makes the driver print the assertion
  throw DeviceLost(fmt::format("{} while {}", describe(code), doing), false);
}

void require_room(CUresult code, std::uint64_t bytes) {
  if (code == CUDA_ERROR_OUT_OF_MEMORY) {
    std::size_t free = 0;
    std::size_t total = 0;
    cuMemGetInfo(&free, &total);
    throw EnvironmentError(
        fmt::format("the GPU is out of memory: {} more is needed, and {} of {} is free",
                    describe_bytes(bytes), describe_bytes(free), describe_bytes(total)),
        "Stop the other programs on this GPU (see nvidia-smi), or make the problem smaller.");
  }
  require(code, "allocating memory");
}

Memory::Memory(std::uint64_t bytes, CUstream stream)
    : size_(std::max<std::uint64_t>((bytes + 15) / 16, 1) * 16) {
  require_room(cuMemAlloc(memory_.receive(), size_), size_);
  require(cuMemsetD8Async(address(), 0, size_, stream), "clearing memory");
}

CUresult launch_kernel(CUfunction function, const Dim3& grid, const Dim3& block,
                       std::int64_t shared_bytes, CUstream stream, void** parameters) {
  const auto narrow = [](std::int64_t size) { return static_cast<unsigned>(size); };
  return cuLaunchKernel(function, narrow(grid[0]), narrow(grid[1]), narrow(grid[2]),
                        narrow(block[0]), narrow(block[1]), narrow(block[2]), narrow(shared_bytes),
                        stream, parameters, nullptr);
}

void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes, CUstream stream) {
  if (bytes > 0) require(cuMemcpyDtoDAsync(to, from, bytes, stream), "copying a buffer");
}

void upload(CUdeviceptr to, std::string_view bytes, CUstream stream) {
  require(cuMemcpyHtoDAsync(to, bytes.data(), bytes.size(), stream), "uploading data");
}

void download(void* to, CUdeviceptr from, std::uint64_t bytes, CUstream stream) {
  require(cuMemcpyDtoHAsync(to, from, bytes, stream), "reading results");
  require(cuStreamSynchronize(stream), "reading results");
}

}  // namespace launchtune
