#pragma once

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

struct Watched {
  int status = 0;              ///< As Process::wait. 0 if the program was ended on request.
  std::exception_ptr failure;  ///< Why the observer did not hear all that it wanted.
};

/// Runs the user's program to its end with the library injected, and passes stop signals on to it.
/// Whatever goes wrong here, the program goes on undisturbed. With `end_early`, it gets SIGTERM
/// once the observer has heard enough.
Watched watch_program(Command command, const fs::path& library, const CaptureSettings& settings,
                      Observer& observer, bool end_early);

}  // namespace launchtune
