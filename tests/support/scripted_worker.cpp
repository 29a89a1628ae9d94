// Stands in for launchtune-worker. A launch misbehaves if its block.x is the value of one of these variables:
//
//   SCRIPT_SEGFAULT  the process is killed
//   SCRIPT_ASSERT    a device assert fails
//   SCRIPT_STALL     once it is timed, the process writes its id to the file `stalled` and never answers
//
// With SCRIPT_FAST_MODULE, the variant of that number takes half the time.

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/files.h"
#include "protocol/serve.h"
#include "support/scripted_device.h"

int main() {
  using namespace launchtune;
  test::Script script;
  script.on_launch = [](test::Script::Call call, const Launch& launch) {
    const auto named = [&](const char* variable) {
      return environment_variable(variable) == std::to_string(launch.block[0]);
    };
    if (named("SCRIPT_SEGFAULT")) std::raise(SIGKILL);
    if (named("SCRIPT_ASSERT")) {
      std::fputs("k.cu:3: Assertion `i < n` failed.\n", stderr);
      throw DeviceLost("device-side assert triggered", false);
    }
    if (named("SCRIPT_STALL") && call == test::Script::Call::time) {
      write_file("stalled", std::to_string(getpid()));
      sleep(120);
    }
    return Outcome();
  };
  script.time_us = [usual = script.time_us](const Launch& launch) {
    return usual(launch) / (environment_variable("SCRIPT_FAST_MODULE") == std::to_string(launch.module) ? 2 : 1);
  };
  serve([&] { return std::make_unique<test::ScriptedDevice>(script); });
}
