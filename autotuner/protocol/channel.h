#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace launchtune {

/// Sends one message over a socket. Returns false if the other end is gone.
bool send_message(int socket, std::string_view message);

/// Waits for one message. Returns nothing if the other end is gone.
/// Throws Interrupted on a stop signal, and a timed-out DeviceLost after `patience_s`.
std::optional<std::string> receive_message(int socket, double patience_s);

}  // namespace launchtune
