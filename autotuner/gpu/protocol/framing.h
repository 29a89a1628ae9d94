#pragma once

// A message on a socket is its length in 8 bytes, and then itself. This needs no library, so the
// code that is injected into a user's program can share it.

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>

namespace launchtune {

/// Sends one message. Returns false if the other end is gone.
inline bool send_message(int socket, std::string_view message) {
  const std::uint64_t size = message.size();
  const std::string framed =
      std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  for (std::string_view rest = framed; !rest.empty();) {
    const ssize_t count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace launchtune
