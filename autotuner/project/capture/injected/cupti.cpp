#include "project/capture/injected/cupti.h"

#include <execinfo.h>

#include <array>
#include <csignal>
#include <thread>

namespace launchtune {
namespace {

void* cupti_handle = nullptr;

}  // namespace

void load_cupti(const std::vector<std::string>& folders) {
  const std::string file = "libcupti.so." + std::to_string(CUDA_VERSION / 1000);
  cupti_handle = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD);
  for (const std::string& folder : folders) {
    if (cupti_handle == nullptr)
      cupti_handle = dlopen(std::string(folder).append("/").append(file).c_str(), RTLD_NOW);
  }
  if (cupti_handle == nullptr) cupti_handle = dlopen(file.c_str(), RTLD_NOW);
  if (cupti_handle == nullptr) throw std::runtime_error(file + " was not found");
}

void* cupti_symbol(const char* name) {
  void* function = dlsym(cupti_handle, name);
  if (function == nullptr) throw std::runtime_error(std::string("CUPTI has no ") + name);
  return function;
}

void need(CUptiResult code, const char* doing) {
  if (code == CUPTI_SUCCESS) return;
  if (code == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    throw std::runtime_error("another profiler is attached to the program");
  const char* name = "an unknown error";
  LAUNCHTUNE_CUPTI_CALL(cuptiGetResultString)(code, &name);
  throw std::runtime_error(std::string(name) + " while " + doing);
}

void need(CUresult code, const char* doing) {
  if (code == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuGetErrorString(code, &text);
  throw std::runtime_error(std::string(text != nullptr ? text : "an unknown error") + " while " +
                           doing);
}

int architecture_of_device(CUdevice device) {
  int major = 0;
  int minor = 0;
  cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return 10 * major + minor;
}

std::vector<std::string> calling_files() {
  std::array<void*, 64> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  std::vector<std::string> files;
  for (int i = 0; i < depth; ++i) {
    Dl_info found{};
    if (dladdr(frames.at(i), &found) != 0 && (files.empty() || files.back() != found.dli_fname))
      files.emplace_back(found.dli_fname);
  }
  return files;
}

void start_quiet_thread(std::function<void()> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(work)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace launchtune
