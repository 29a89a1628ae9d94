#include "gpu/protocol/channel.h"

#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "gpu/protocol/device.h"

namespace launchtune {
namespace {

/// Most answers come within a millisecond, and waking a sleeping core would add a tenth of that to
/// each. But while compilers keep every core busy, yielding costs a whole time slice, and a sleeper
/// gets its core back sooner.
void linger(int socket) {
  constexpr double kLingerS = 2e-3;
  constexpr double kLostCoreS = 1e-3;
  constexpr double kCrowdedForS = 0.05;
  thread_local std::optional<Stopwatch> since_lost_core;
  if (since_lost_core && since_lost_core->seconds() < kCrowdedForS) return;

  pollfd waiting{socket, POLLIN, 0};
  for (const Stopwatch watch; poll(&waiting, 1, 0) == 0 && watch.seconds() < kLingerS;) {
    const Stopwatch away;
    sched_yield();
    if (away.seconds() < kLostCoreS) continue;
    since_lost_core.emplace();
    return;
  }
}

bool receive_exactly(int socket, char* bytes, std::size_t size, double patience_s) {
  // Polls are counted, not wall time, so that a job which is suspended and resumed does not seem to
  // have hung.
  for (double waited_s = 0; size > 0;) {
    throw_if_stopped();
    const ssize_t count = recv(socket, bytes, size, MSG_DONTWAIT);
    if (count > 0) {
      bytes += count;
      size -= static_cast<std::size_t>(count);
      continue;
    }
    if (count == 0 || errno != EAGAIN) return false;

    pollfd waiting{socket, POLLIN, 0};
    if (poll(&waiting, 1, kStopPollMs) <= 0) waited_s += kStopPollMs / 1e3;
    if (waited_s > patience_s)
      throw DeviceLost(fmt::format("the worker did not answer within {:g} s", patience_s), true);
  }
  return true;
}

}  // namespace

std::optional<std::string> receive_message(int socket, double patience_s) {
  linger(socket);
  std::uint64_t size = 0;
  if (!receive_exactly(socket, reinterpret_cast<char*>(&size), sizeof size, patience_s))
    return std::nullopt;
  std::string message(size, '\0');
  if (!receive_exactly(socket, message.data(), size, patience_s)) return std::nullopt;
  return message;
}

}  // namespace launchtune
