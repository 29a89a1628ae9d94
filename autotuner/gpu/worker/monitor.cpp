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

Monitor::Monitor(const std::string& uuid) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
  if (call("nvmlInit_v2") != kSuccess) return;
  // CUDA does not say whether it is a MIG slice's, which NVML knows under another prefix.
  for (const std::string& name : {uuid, "MIG" + uuid.substr(uuid.find('-'))}) {
    if (call("nvmlDeviceGetHandleByUUID", name.c_str(), &device_) == kSuccess) return;
  }
  device_ = nullptr;
}

std::string Monitor::driver_version() const {
  std::array<char, 80> text{};
  return call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size())) ==
                 kSuccess
             ? text.data()
             : "";
}

Telemetry Monitor::read() const {
  if (device_ == nullptr) return {};
  const auto clock = [&](int which) {
    unsigned mhz = 0;
    return call("nvmlDeviceGetClockInfo", device_, which, &mhz) == kSuccess ? static_cast<int>(mhz)
                                                                            : -1;
  };
  // With no room for the list, NVML answers with its length. Process ids would be of no use in a
  // container.
  unsigned processes = 0;
  const int listed = call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &processes,
                          static_cast<void*>(nullptr));
  return {clock(kSmClock), clock(kMemoryClock),
          listed == kInsufficientSize ? std::max(static_cast<int>(processes) - 1, 0) : -1};
}

}  // namespace launchtune
