#pragma once

#include <sys/types.h>

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.h"

namespace launchtune {

/// A program and its arguments. It is started directly, never through a shell.
struct Command {
  std::vector<std::string> arguments;
  fs::path folder;                       ///< The working folder, or empty for this process's.
  std::vector<std::string> environment;  ///< NAME=VALUE settings that override this process's.
  /// The user's own program: it keeps this process's streams and its process group, and so the
  /// terminal.
  bool attached = false;
  bool background = false;  ///< Yield the CPU to the processes that time kernels.
};

/// The descriptor at which a child finds its channel to the parent.
constexpr int kChannelDescriptor = 3;

/// A child in a process group of its own, so that Ctrl-C reaches only the parent. It is killed on
/// destruction.
class Process {
 public:
  /// Descriptors for the child. -1 gives /dev/null, or no channel.
  struct Streams {
    int output = -1;
    int errors = -1;
    int channel = -1;
    int input = -1;
  };

  /// Throws EnvironmentError if the program cannot be started.
  Process(const Command& command, const Streams& streams);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  /// Waits for the end. Returns the exit status, or minus the signal that ended it.
  int wait();
  /// As wait, but gives up after `seconds`.
  std::optional<int> wait_for(double seconds);
  /// Kills the child and whatever it started, without waiting.
  void kill();

 private:
  std::optional<int> reap(int options);

  pid_t id_ = -1;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;      ///< As Process::wait.
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a command to its end. Throws Interrupted, with the child gone, on a stop signal or a stop
/// request.
Finished run_to_end(const Command& command, const std::stop_token& stop = {});

/// "exit status 1" or "signal 11 (Segmentation fault)".
std::string describe_status(int status);

/// The first executable of this name in PATH.
std::optional<fs::path> find_in_path(const std::string& name);

/// How many cores this process may use, by its affinity mask and its cgroup's quota.
unsigned allowed_cores();

}  // namespace launchtune
