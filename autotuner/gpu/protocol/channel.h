#pragma once

#include <optional>
#include <string>

#include "gpu/protocol/framing.h"

namespace launchtune {

/// Waits for one message. Returns nothing if the other end is gone.
/// Throws Interrupted on a stop signal, and a timed-out DeviceLost after `patience_s`.
std::optional<std::string> receive_message(int socket, double patience_s);

}  // namespace launchtune
