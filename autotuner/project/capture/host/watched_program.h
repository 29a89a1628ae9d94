#pragma once

#include <cmath>

#include "base/process.h"
#include "project/capture/injected/wire.h"

namespace launchtune {

/// Hears what the injected library says. Each process of the program that starts CUDA has a link of
/// its own.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Returns whether it needs to hear more. Unless the program is ended then, it hears the rest all
  /// the same.
  virtual bool hear(Link& link, const nlohmann::json& message) = 0;
  /// The link's process has ended.
  virtual void part(const Link& link) = 0;
};

struct WatchOptions {
  bool ends_early = false;  ///< The program gets SIGTERM once the observer has heard enough.
  /// Without them, it has this process's streams and terminal.
  std::optional<Process::Streams> streams;
  double timeout_s = HUGE_VAL;  ///< It is killed after this.
};

struct Watched {
  int status = 0;              ///< As Process::wait. 0 if the program was ended on request.
  std::exception_ptr failure;  ///< Why the observer did not hear all that it wanted.
  double wall_s = 0;
  int stop_signal = 0;  ///< That this process got meanwhile.
};

/// The file of a program that the user named. Throws InputError in the name of `command`.
fs::path find_program(const std::vector<std::string>& words, const std::string& command);

/// Runs the user's program to its end with the library injected, and passes stop signals on to it.
/// Whatever goes wrong here, the program goes on undisturbed.
Watched watch_program(const std::vector<std::string>& program, CaptureSettings settings,
                      Observer& observer, const WatchOptions& options = {});

}  // namespace launchtune
