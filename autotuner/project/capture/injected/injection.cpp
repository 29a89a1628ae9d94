// launchtune-capture.so. The driver loads it from CUDA_INJECTION64_PATH as a program starts CUDA.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/personality.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/driver_version.h"
#include "project/capture/injected/cupti.h"
#include "project/capture/injected/swapper.h"
#include "project/capture/injected/tracing.h"
#include "project/capture/injected/watcher.h"

namespace launchtune {
namespace {

/// A replay needs this program's device addresses to be free in another process. Where addresses
/// are not randomised, every process gets the same ones, so this one's are moved out of the way. It
/// costs no memory.
void leave_room_for_replay() {
  int level = 2;
  std::ifstream("/proc/sys/kernel/randomize_va_space") >> level;
  if (level != 0 && (personality(0xffffffff) & ADDR_NO_RANDOMIZE) == 0) return;
  static_cast<void>(mmap(nullptr, std::size_t{1} << 38, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

/// NVIDIA's OpenCL loads this library too, and MPI_Init starts OpenCL to look for GPUs. An exit
/// handler that is set so early would run only after CUDA has shut down.
bool is_in_opencl(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 && std::strstr(found.dli_fname, "libnvidia-opencl") != nullptr;
}

void attach(Link& link) {
  const CaptureSettings settings = link.receive()[1];
  try {
    // A call that the driver lacks would end the program.
    int driver = 0;
    cuDriverGetVersion(&driver);
    if (const std::string fault = why_driver_is_too_old(driver, CUDA_VERSION); !fault.empty())
      throw std::runtime_error(fault);
    load_cupti(settings.cupti_folders);
    std::function<void()> report_more = [] {};
    if (settings.task == CaptureSettings::Task::list) {
      claim_cupti();
    } else if (settings.task == CaptureSettings::Task::swap) {
      report_more = swap_launches(link, settings);
    } else {
      leave_room_for_replay();
      watch_launches(link, settings);
    }
    if (settings.traces) trace_launches(link, report_more);
  } catch (const std::runtime_error& error) {
    link.send("problem", error.what());
  }
}

}  // namespace
}  // namespace launchtune

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" int InitializeInjection() {
  const char* path = std::getenv(launchtune::kSocketVariable);
  if (path == nullptr || launchtune::is_in_opencl(__builtin_return_address(0))) return 1;
  static std::atomic_flag is_attached;
  if (is_attached.test_and_set()) return 1;  // the settings come only once
  try {
    static auto* const kLink =
        new launchtune::Link(std::string(path));  // it is used until the program's very end
    launchtune::attach(*kLink);
  } catch (const std::exception&) {
    // launchtune has what it wanted, or has gone.
  }
  return 1;
}
