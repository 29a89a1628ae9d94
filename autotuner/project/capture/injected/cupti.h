#pragma once

// CUPTI and the driver, as the injected library calls them.

#include <cupti.h>
#include <dlfcn.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace launchtune {

/// Uses the CUPTI that the program has loaded, else the one in these folders, else the system's.
void load_cupti(const std::vector<std::string>& folders);
void* cupti_symbol(const char* name);

/// These two throw std::runtime_error unless the call succeeded.
void need(CUptiResult code, const char* doing);
void need(CUresult code, const char* doing);

/// 90 for sm_90.
int architecture_of_device(CUdevice device);

/// The files of the functions on this thread's stack, the innermost first.
std::vector<std::string> calling_files();

/// The parameters that a callback is given.
template <class Parameters>
const Parameters& as(const void* parameters) {
  return *static_cast<const Parameters*>(parameters);
}

/// Starts a thread that is never joined, and that takes none of the program's signals.
void start_quiet_thread(std::function<void()> work);

}  // namespace launchtune

/// One of CUPTI's functions, with its own type.
#define LAUNCHTUNE_CUPTI_CALL(name) \
  reinterpret_cast<decltype(&(name))>(::launchtune::cupti_symbol(#name))
