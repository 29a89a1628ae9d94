#include "project/capture/host/paused_program.h"

#include "base/text.h"

namespace launchtune {

nlohmann::json PausedProgram::await_reply() {
  for (;;) {
    const nlohmann::json message = link_.receive();
    if (message.at(0) == "reply") return message.at(1);
    if (message.at(0) != "failed") {
      overhear_(message);
      continue;
    }
    throw EnvironmentError("the capture failed: " + printable(message.at(1).get<std::string>()),
                           "Free some space, or choose another disk with --out.");
  }
}

}  // namespace launchtune
