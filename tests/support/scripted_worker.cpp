// Stands in for launchtune-worker. A launch misbehaves if its block.x is the value of one of these
// variables:
//
//   SCRIPT_SEGFAULT  the process is killed
//   SCRIPT_ASSERT    a device assert fails
//   SCRIPT_WRONG     its output is wrong
//   SCRIPT_STALL     once it is timed, the process writes its id to the file `stalled` and never
//                    answers. With SCRIPT_STALL_WHILE, only if that file exists
//
// SCRIPT_RIGHT_IF is a config's expression that a right launch meets. Beside `block` and `grid`, it
// has `shared`, `cluster`, and `last`, which is the last argument as an int.
//
// These change the whole GPU:
//
//   SCRIPT_FAST_MODULE  the variant of this number takes half the time
//   SCRIPT_SLOWDOWN     every time is multiplied by this
//   SCRIPT_BYTE_COST    each byte of dynamic shared memory adds this fraction to a launch's time
//   SCRIPT_OUTPUT       the sum of the baseline's output
//   SCRIPT_GPUS         how many there are. Card 1 is twice as slow as card 0, and so on, and
//                       card 3 is another model
//   SCRIPT_MACHINE      names the cards, which are otherwise the working folder's own, so that
//                       tests share none
//   SCRIPT_MODEL        names the model
//   SCRIPT_ARCH         its architecture, such as 103. An unknown one has an H100's limits
//   SCRIPT_MPS          if it is set, the GPU is under MPS
//   SCRIPT_KILL_AT      at the launch of this number, counted through SCRIPT_LOG, launchtune
//                       itself is killed
//   SCRIPT_LOG          a file that gets a line for each launch: the call, block.x, the card, and
//                       the process's id

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/files.h"
#include "base/text.h"
#include "gpu/protocol/serve.h"
#include "plan/space/architecture.h"
#include "plan/space/space.h"
#include "support/scripted_device.h"

namespace launchtune::test {
namespace {

std::string setting(const char* variable, const std::string& usual) {
  const std::string value = environment_variable(variable);
  return value.empty() ? usual : value;
}

/// Returns the number of its card.
int describe_machine(DeviceInfo& gpu) {
  const std::string visible = environment_variable("CUDA_VISIBLE_DEVICES");
  const int card = visible.empty() ? 0 : std::stoi(visible);
  gpu.visible_gpus = visible.empty() ? std::stoi(setting("SCRIPT_GPUS", "1"))
                                     : static_cast<int>(split(visible, ',').size());
  gpu.uuid = fmt::format(
      "GPU-{}-{}", setting("SCRIPT_MACHINE", std::to_string(fs::hash_value(fs::current_path()))),
      card);
  gpu.name = card == 3 ? "Other GPU" : setting("SCRIPT_MODEL", gpu.name);
  const int architecture = std::stoi(setting("SCRIPT_ARCH", "90"));
  gpu.limits.major = architecture / 10;
  gpu.limits.minor = architecture % 10;
  if (is_in_table(gpu.limits)) {
    const GpuLimits known = limits_of_architecture(architecture_name(gpu.limits), {});
    gpu.limits.threads_per_sm = known.threads_per_sm;
    gpu.limits.shared_per_sm = known.shared_per_sm;
    gpu.limits.shared_per_block = known.shared_per_block;
  }
  gpu.under_mps = !environment_variable("SCRIPT_MPS").empty();
  return card;
}

bool is_right(const Launch& launch) {
  const std::string condition = environment_variable("SCRIPT_RIGHT_IF");
  if (condition.empty()) return true;
  int last = 0;
  launch.arguments.back().data.copy(reinterpret_cast<char*>(&last), sizeof last);
  Scope scope;
  Bindings bindings(scope.size());
  for (const auto& [name, value] : std::vector<std::pair<std::string, std::int64_t>>{
           {"shared", launch.shared_bytes}, {"cluster", launch.mode.cluster[0]}, {"last", last}}) {
    scope.add(name, kFromProblem);
    bindings.emplace_back(value);
  }
  bind_block(launch.block, bindings);
  std::ranges::copy(launch.grid, bindings.begin() + kSlotGrid);
  return Expression(condition, {}, scope, kPerLaunch).holds(bindings);
}

Outcome misbehave(Script::Call call, const Launch& launch) {
  const auto named = [&](const char* variable) {
    return environment_variable(variable) == std::to_string(launch.block[0]);
  };
  if (named("SCRIPT_SEGFAULT")) std::raise(SIGKILL);
  if (named("SCRIPT_ASSERT")) {
    std::fputs("k.cu:3: Assertion `i < n` failed.\n", stderr);
    throw DeviceLost("device-side assert triggered", false);
  }
  if (named("SCRIPT_STALL") && call == Script::Call::time &&
      fs::exists(setting("SCRIPT_STALL_WHILE", "."))) {
    write_file("stalled", std::to_string(getpid()));
    sleep(120);
  }
  if (named("SCRIPT_WRONG") || !is_right(launch))
    return {Outcome::Result::wrong, "out[3] is 1, expected 2"};
  Outcome outcome;
  outcome.outputs.buffers.push_back(
      {"out", 100, std::stod(setting("SCRIPT_OUTPUT", "50")), 1, 0.01});
  return outcome;
}

}  // namespace
}  // namespace launchtune::test

int main() {
  using namespace launchtune;
  test::Script script;
  const int card = test::describe_machine(script.gpu);
  const Descriptor log(
      open(environment_variable("SCRIPT_LOG").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  constexpr off_t kLineBytes = 24;
  const off_t kill_at = std::stol(test::setting("SCRIPT_KILL_AT", "999999999"));
  script.on_launch = [&](test::Script::Call call, const Launch& launch) {
    if (lseek(log.get(), 0, SEEK_END) / kLineBytes + 1 >= kill_at) {
      kill(getppid(), SIGKILL);
      pause();
    }
    write_all(log.get(), fmt::format("{:1} {:7} {:2} {:10}\n", static_cast<int>(call),
                                     launch.block[0], card, getpid()));
    return test::misbehave(call, launch);
  };
  script.on_probe = [](const Launch& launch, const Probe&, ProbeUse) {
    return test::is_right(launch) ? Outcome()
                                  : Outcome{Outcome::Result::wrong, "out[3] is 1, expected 2"};
  };
  script.time_us = [&, usual = script.time_us](const Launch& launch) {
    const double factor = std::stod(test::setting("SCRIPT_SLOWDOWN", "1")) * (card + 1);
    const double work = 1 + std::stod(test::setting("SCRIPT_BYTE_COST", "0")) *
                                static_cast<double>(launch.shared_bytes);
    return factor * work * usual(launch) /
           (environment_variable("SCRIPT_FAST_MODULE") == std::to_string(launch.module) ? 2 : 1);
  };
  serve([&] { return std::make_unique<test::ScriptedDevice>(script); });
}
