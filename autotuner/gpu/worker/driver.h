#pragma once

// Owners for the CUDA driver's handles, and its errors as exceptions.

#include <cuda.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/dim3.h"

namespace launchtune {

/// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
std::string describe(CUresult code);

/// Throws DeviceLost unless the call succeeded.
void require(CUresult code, const char* doing);

/// As require, for an allocation: too little free memory is an EnvironmentError.
void require_room(CUresult code, std::uint64_t bytes);

template <class Handle, auto Destroy>
class Owner {
 public:
  Owner() = default;
  Owner(Owner&& other) noexcept : handle_(std::exchange(other.handle_, Handle{})) {}
  Owner& operator=(Owner&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owner() {
    // After a hang these calls would block, and after a fault they would fail. The process ends in
    // either case.
    if (handle_ != Handle{} && std::uncaught_exceptions() == 0) Destroy(handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// For the call that creates the handle.
  Handle* receive() { return &handle_; }

 private:
  Handle handle_{};
};

using Event = Owner<CUevent, cuEventDestroy>;
using Stream = Owner<CUstream, cuStreamDestroy>;
using ModuleHandle = Owner<CUmodule, cuModuleUnload>;
using PinnedMemory = Owner<void*, cuMemFreeHost>;

/// Zeroed device memory, in one or more 16-byte words.
class Memory {
 public:
  Memory() = default;
  /// Throws EnvironmentError if the GPU has too little free.
  Memory(std::uint64_t bytes, CUstream stream);

  [[nodiscard]] CUdeviceptr address() const { return memory_.get(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  Owner<CUdeviceptr, cuMemFree> memory_;
  std::uint64_t size_ = 0;
};

CUresult launch_kernel(CUfunction function, const Dim3& grid, const Dim3& block,
                       std::int64_t shared_bytes, CUstream stream, void** parameters);

void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::uint64_t bytes, CUstream stream);
/// Returns once `bytes` may be reused.
void upload(CUdeviceptr to, std::string_view bytes, CUstream stream);
/// Returns once the stream's work is done and the data has arrived.
void download(void* to, CUdeviceptr from, std::uint64_t bytes, CUstream stream);

}  // namespace launchtune
