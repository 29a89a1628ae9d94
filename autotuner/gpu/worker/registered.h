#pragma once

#include <map>
#include <vector>

#include "gpu/registration/user_code.h"
#include "gpu/worker/launcher.h"

namespace launchtune {

/// A registration on the GPU. It holds what the user's code declares against the memory that really
/// exists, since memory that is not restored would make a plausible but wrong ranking.
class Registered {
 public:
  Registered(const Registration& registration, CUcontext context, Helpers& helpers);

  [[nodiscard]] const Registration& registration() const { return code_.registration(); }

  Survey survey(const std::vector<Launch>& launches);
  /// The problem, with its declared buffers at their addresses in this process.
  [[nodiscard]] BufferSet placed(BufferSet buffer_set) const;
  /// Adds a launch's arguments and symbols. The user's code may run, so no gate may be closed and
  /// no range open.
  void complete(Launch& launch);
  /// The user's check, if there is one.
  Launcher::Judge judge();

 private:
  void await_gpu(const std::string& during) const;
  void check_buffer(const Declaration& buffer) const;
  void check_pointers(const Bytes& value) const;
  const Proposal& proposal_for(const Launch& launch);

  UserCode code_;
  Helpers& helpers_;
  std::map<std::pair<Dim3, std::vector<Setting>>, Proposal> proposals_;
};

}  // namespace launchtune
