#include "project/capture/injected/subscription.h"

#include <algorithm>
#include <cerrno>

namespace launchtune {
namespace {

void call_subscriber(void* subscriber, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                     const void* data) {
  const int program_errno = errno;
  try {
    reinterpret_cast<Subscriber>(subscriber)(domain, id, data);
  } catch (const std::exception&) {
    // launchtune has gone, and the program goes on.
  }
  errno = program_errno;
}

}  // namespace

void subscribe(std::span<const std::string_view> calls, Subscriber subscriber) {
  CUpti_SubscriberHandle handle = nullptr;
  need(LAUNCHTUNE_CUPTI_CALL(cuptiSubscribe)(&handle, call_subscriber,
                                             reinterpret_cast<void*>(subscriber)),
       "attaching to the program");
  const auto enable = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    need(LAUNCHTUNE_CUPTI_CALL(cuptiEnableCallback)(1, handle, domain, id),
         "attaching to the program");
  };
  enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  const char* name = nullptr;
  // Past the header's last call, since the CUPTI that is loaded may be newer.
  for (CUpti_CallbackId id = 1; id < 2 * CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    if (LAUNCHTUNE_CUPTI_CALL(cuptiGetCallbackName)(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) !=
        CUPTI_SUCCESS)
      continue;
    const auto begins = [&](std::string_view start) {
      return std::string_view(name).starts_with(start);
    };
    if (std::ranges::any_of(calls, begins)) enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

}  // namespace launchtune
