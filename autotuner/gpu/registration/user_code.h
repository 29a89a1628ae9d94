#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "base/error.h"
#include "gpu/protocol/device.h"

namespace launchtune {

class Recorder;

/// A registration's function, waiting in its loop on a thread of its own so that its variables stay
/// alive. It knows nothing of CUDA. Whatever the user's code does wrong is an InputError at the
/// config's line.
class UserCode {
 public:
  /// Loads the library and runs the function up to its loop. `prepare_thread` runs first, on the
  /// same thread.
  UserCode(const Registration& registration, const std::function<void()>& prepare_thread);
  UserCode(const UserCode&) = delete;
  UserCode& operator=(const UserCode&) = delete;
  /// Ends the loop, and waits for the function to return.
  ~UserCode();

  [[nodiscard]] const Registration& registration() const { return registration_; }
  [[nodiscard]] const std::vector<Declaration>& buffers() const;
  [[nodiscard]] bool checks_output() const;

  /// Runs the loop's body for a launch's block and parameters. Its grid and shared bytes are the
  /// defaults.
  Proposal propose(const Launch& launch);
  /// What the user's check finds wrong after this launch, or "".
  std::string judge(const Launch& launch);

  /// The error for a registration that `does` something.
  [[nodiscard]] InputError error(const std::string& does, const std::string& remedy) const;

 private:
  /// Runs `turn`, in which the user's code does something `during`, and throws if that went wrong.
  void watch(const std::string& during, const std::function<void()>& turn);
  void stop();
  /// What the parent is told, in case the worker does not survive it.
  [[nodiscard]] std::string activity(const std::string& during) const;

  Registration registration_;
  std::unique_ptr<Recorder> recorder_;
  std::jthread thread_;
};

/// "for block 128x1x1, TILE=8".
std::string for_configuration(const Launch& launch);

}  // namespace launchtune
