#pragma once

#include <span>
#include <string_view>

#include "project/capture/injected/cupti.h"

namespace launchtune {

using Subscriber = void (*)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);

/// Has CUPTI report modules as they come and go, and the driver calls whose names begin in one of
/// these ways. The program sees neither what the subscriber throws nor what it does to errno.
/// Throws std::runtime_error.
void subscribe(std::span<const std::string_view> calls, Subscriber subscriber);

}  // namespace launchtune
