#pragma once

// What the library in the user's program and launchtune say to each other. The library
// only reports and obeys; every decision is launchtune's. A message is a CBOR array: a word, and
// what goes with it.
//
//   launchtune, first        settings CaptureSettings
//   the library, any time    module ID CUBIN | unloaded ID | dropped N | kernels [LaunchTally] |
//                            sighting SeenLaunch, for each new shape of a wanted kernel |
//                            problem TEXT | bye
//   the library asks         wanted SYMBOL | launch SYMBOL      and launchtune says   answer BOOL
//   the library, once        image BYTES, the fatbin or the PTX that the chosen kernel came from |
//                            objects BYTES, the fatbins that a device link made that image from
//   the library pauses       before SeenLaunch | after SeenEnd  and launchtune says   go BOOL,
//   after any of these:      locate ADDRESS -> Place | variable SYMBOL -> ADDRESS |
//                            save RANGE PATH | differs RANGE PATH -> BOOL |
//                            textures -> [SeenTexture]
//   The library replies to each of those with   reply VALUE | failed TEXT
//
// swap_wire.h has the messages by which launches are changed.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/address_range.h"
#include "base/launch_shape.h"
#include "gpu/protocol/framing.h"
#include "gpu/protocol/launch_json.h"

namespace launchtune {

constexpr const char* kSocketVariable = "LAUNCHTUNE_CAPTURE_SOCKET";

/// Two files. Where the program loads the bytes of the first, the driver gets the second.
struct ImageSwap {
  std::string original;
  std::string replacement;
  int architecture = 0;
};

struct CaptureSettings {
  enum class Task { list, capture_one, capture_several, swap };

  Task task = Task::list;
  double patience_s = 0;                   ///< For the GPU to fall idle.
  std::vector<std::string> cupti_folders;  ///< Tried if the program has not loaded CUPTI itself.
  bool traces = true;                      ///< Whether launches are timed.
  std::vector<std::string> swapped;        ///< The symbols of the kernels that may be changed.
  std::vector<ImageSwap> images;
};

/// Launches of one kernel in one shape.
struct LaunchTally {
  std::string symbol;
  int architecture = 0;
  Dim3 grid{};
  Dim3 block{};
  int registers = 0;
  std::int64_t static_shared_bytes = 0;
  std::int64_t dynamic_shared_bytes = 0;
  std::uint64_t launches = 0;
  std::uint64_t nanoseconds = 0;
  /// For each launch: CUPTI's number for the call, which rises within a process,
  /// and its nanoseconds.
  std::vector<std::pair<std::uint32_t, std::uint64_t>> calls;
};

struct KnownMemory {
  AddressRange range;
  bool mapped = false;  ///< By cuMemMap, so a pointer into it may go on into the next one.
};

struct SeenLaunch {
  /// Why it cannot be captured, as far as the library can tell.
  enum class Obstacle { none, undivided_graph, graph_being_recorded, never_idle, failed };

  Obstacle obstacle = Obstacle::none;
  std::string failure;
  std::string symbol;
  std::string gpu;
  int architecture = 0;      ///< Of the GPU. The code may be older.
  std::int64_t module = -1;  ///< The ID of its cubin, or -1 if that is not known.
  int registers = 0;
  Dim3 grid{};
  Dim3 block{};
  std::int64_t shared_bytes = 0;
  bool has_cache_hints = false;  ///< A preferred carve-out, or an access policy window.
  LaunchMode mode;
  ContextLimits limits;
  std::vector<std::vector<std::uint8_t>> parameters;
  std::vector<KnownMemory> allocations;
  std::vector<std::string> callers;  ///< The files of the functions that led to the launch.

  [[nodiscard]] LaunchShape shape() const { return {grid, block, shared_bytes}; }
};

struct SeenTexture {
  Texture texture;
  /// Of its texels. An array's are copied to new memory, again each time that they are asked for.
  std::uint64_t address = 0;
  std::string obstacle;  ///< What it has that cannot be replayed.
};

struct SeenEnd {
  bool idle = false;
  std::string failure;
  double seconds = 0;  ///< Roughly, on the host's clock.
};

/// What lies at an address.
struct Place {
  enum class Kind { nothing, device, other_device, managed, host };
  Kind kind = Kind::nothing;
  AddressRange range;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, address, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageSwap, original, replacement, architecture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaptureSettings, task, patience_s, cupti_folders, traces,
                                   swapped, images)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchTally, symbol, architecture, grid, block, registers,
                                   static_shared_bytes, dynamic_shared_bytes, launches, nanoseconds,
                                   calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownMemory, range, mapped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenLaunch, obstacle, failure, symbol, gpu, module, registers,
                                   grid, block, shared_bytes, has_cache_hints, mode, limits,
                                   parameters, allocations, callers, architecture)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenTexture, texture, address, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenEnd, idle, failure, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, kind, range)

/// The other end has gone.
class LinkLost : public std::runtime_error {
 public:
  LinkLost() : std::runtime_error("the link is closed") {}
};

/// One end of the socket. Any thread may send, and one at a time may receive. Both throw LinkLost.
class Link {
 public:
  explicit Link(int socket) : socket_(socket) {}
  /// Connects to a listening socket. If that fails, the link is lost from the start.
  explicit Link(const std::string& path) : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_un address = address_of(path);
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      close(std::exchange(socket_, -1));
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(socket_); }

  static sockaddr_un address_of(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(&address.sun_path[0], sizeof address.sun_path - 1);
    return address;
  }

  [[nodiscard]] int descriptor() const { return socket_; }

  template <class... Parts>
  void send(const char* word, const Parts&... parts) {
    std::string bytes;
    nlohmann::json::to_cbor(nlohmann::json::array_t{nlohmann::json(word), nlohmann::json(parts)...},
                            bytes);
    const std::scoped_lock lock(sending_);
    if (!send_message(socket_, bytes)) throw LinkLost();
  }

  nlohmann::json receive() {
    std::uint64_t size = 0;
    fill(reinterpret_cast<char*>(&size), sizeof size);
    std::string bytes(size, '\0');
    fill(bytes.data(), size);
    return nlohmann::json::from_cbor(bytes);
  }

 private:
  void fill(char* bytes, std::size_t size) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t count = recv(socket_, bytes + done, size - done, MSG_WAITALL);
      if (count == 0 || (count < 0 && errno != EINTR)) throw LinkLost();
      if (count > 0) done += static_cast<std::size_t>(count);
    }
  }

  int socket_;
  std::mutex sending_;
};

}  // namespace launchtune
