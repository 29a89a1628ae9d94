#include "gpu/worker/discovery.h"

#include <fmt/core.h>

#include <array>

#include "base/driver_version.h"
#include "base/error.h"
#include "gpu/worker/driver.h"

namespace launchtune {
namespace {

std::string cuda_version(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

std::string uuid_of(CUdevice gpu) {
  CUuuid uuid{};
  // The first version gives a MIG slice the identity of its whole GPU.
  require(cuDeviceGetUuid_v2(&uuid, gpu), "asking for the GPU's identity");
  std::string text = "GPU";
  for (std::size_t i = 0; i < sizeof uuid.bytes; ++i) {
    if (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0)) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

CUdevice first_gpu() {
  CUdevice gpu = 0;
  CUresult code = cuInit(0);
  if (code == CUDA_SUCCESS) code = cuDeviceGet(&gpu, 0);
  if (code != CUDA_SUCCESS) {
    throw EnvironmentError(
        "no GPU: " + describe(code),
        "Check nvidia-smi and CUDA_VISIBLE_DEVICES. `launchtune plan` needs no GPU.");
  }
  int version = 0;
  require(cuDriverGetVersion(&version), "asking for the driver's version");
  if (const std::string fault = why_driver_is_too_old(version, CUDA_VERSION); !fault.empty()) {
    throw EnvironmentError(
        fault, "Update the NVIDIA driver, or build launchtune with its CUDA, from 12.4 on.");
  }
  return gpu;
}

DeviceInfo describe_gpu(CUdevice gpu) {
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    require(cuDeviceGetAttribute(&value, which, gpu), "asking for the GPU's limits");
    return value;
  };
  std::array<char, 256> name{};
  require(cuDeviceGetName(name.data(), name.size(), gpu), "asking for the GPU's name");
  std::size_t memory = 0;
  require(cuDeviceTotalMem(&memory, gpu), "asking for the GPU's memory");
  int version = 0;
  require(cuDriverGetVersion(&version), "asking for the driver's version");
  int visible = 0;
  require(cuDeviceGetCount(&visible), "counting the GPUs");
  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which toolkits and drivers before 12.3 do not know.
  constexpr auto kMpsEnabled = static_cast<CUdevice_attribute>(133);
  int under_mps = 0;
  if (cuDeviceGetAttribute(&under_mps, kMpsEnabled, gpu) != CUDA_SUCCESS) under_mps = 0;
  return {.name = name.data(),
          .uuid = uuid_of(gpu),
          .driver = "for CUDA " + cuda_version(version),
          .limits =
              {.major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
               .minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
               .threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
               .shared_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
               .shared_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
               .reserved_shared_per_block =
                   attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
               .registers_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
               .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
               .sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
               .memory_bytes = memory},
          .l2_bytes = static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
          .visible_gpus = visible,
          .under_mps = under_mps != 0};
}

CUcontext open_context(CUdevice gpu) {
  CUcontext context = nullptr;
  if (const CUresult code = cuDevicePrimaryCtxRetain(&context, gpu); code != CUDA_SUCCESS) {
    throw EnvironmentError("cannot use the GPU: " + describe(code),
                           "Check with nvidia-smi whether another program holds it, or choose "
                           "another with CUDA_VISIBLE_DEVICES.");
  }
  return context;
}

}  // namespace launchtune
