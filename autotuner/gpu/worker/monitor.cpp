#include "gpu/worker/monitor.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>

namespace launchtune {
namespace {

// From nvml.h, which not every toolkit ships.
constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;

}  // namespace

template <class... Arguments>
int Monitor::call(const char* function, Arguments... arguments) const {
  const auto [place, is_new] = functions_.try_emplace(function);
  void*& address = place->second;
  if (is_new && library_ != nullptr) address = dlsym(library_, function);
  return address != nullptr ? reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) : -1;
}

// If it does not start, every other call fails.
Monitor::Monitor() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) { call("nvmlInit_v2"); }

void* Monitor::find(const std::string& uuid) const {
  // CUDA does not say whether it is a MIG slice's, which NVML knows under another prefix.
  for (const std::string& name : {uuid, "MIG" + uuid.substr(uuid.find('-'))}) {
    void* device = nullptr;
    if (call("nvmlDeviceGetHandleByUUID", name.c_str(), &device) == kSuccess) return device;
  }
  return nullptr;
}

int Monitor::only_architecture() const {
  unsigned gpus = 0;
  void* device = nullptr;
  int major = 0;
  int minor = 0;
  const bool is_known =
      call("nvmlDeviceGetCount_v2", &gpus) == kSuccess && gpus == 1 &&
      call("nvmlDeviceGetHandleByIndex_v2", 0U, &device) == kSuccess &&
      call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor) == kSuccess;
  return is_known ? 10 * major + minor : 0;
}

std::string Monitor::driver_version() const {
  std::array<char, 80> text{};
  return call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size())) ==
                 kSuccess
             ? text.data()
             : "";
}

Telemetry Monitor::read(const std::string& uuid) {
  if (!device_) device_ = find(uuid);
  void* const device = *device_;
  if (device == nullptr) return {};
  const auto clock = [&](int which) {
    unsigned mhz = 0;
    return call("nvmlDeviceGetClockInfo", device, which, &mhz) == kSuccess ? static_cast<int>(mhz)
                                                                           : -1;
  };
  // With no room for the list, NVML answers with its length. Process ids would be of no use in a
  // container.
  unsigned processes = 0;
  const int listed = call("nvmlDeviceGetComputeRunningProcesses_v3", device, &processes,
                          static_cast<void*>(nullptr));
  return {clock(kSmClock), clock(kMemoryClock),
          listed == kInsufficientSize ? std::max(static_cast<int>(processes) - 1, 0) : -1};
}

}  // namespace launchtune
