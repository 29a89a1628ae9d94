#pragma once

#include "support/project.h"
#include "support/scripted_device.h"
#include "tune/session.h"

namespace launchtune::test {

/// Runs configs in this process, with real compilation and a scripted device.
class ScriptedSweep : public ::testing::Test {
 protected:
  StoredRun run(const std::string& config, CounterMode counters = CounterMode::automatic,
                std::uint64_t seed = 1) {
    const Spec spec = load_spec({project.write("k.yaml", config)});
    WorkerHandle worker([&] { return std::make_unique<ScriptedDevice>(script); }, sanitizer);
    Session session(spec, {&worker}, queue,
                    {.counters = counters, .shuffle_seed = seed, .audit = audit});

    try {
      session.measure({});
    } catch (const Interrupted&) {
      // The run says that it is incomplete.
    }
    return session.take_run();
  }

  Sweep sweep(const std::vector<std::string>& keys = {}, std::uint64_t seed = 1) {
    return run(scale_config(keys), CounterMode::automatic, seed).sweeps.at(0);
  }

  Project project;
  Script script;
  AuditMode audit = AuditMode::automatic;
  WorkerHandle::SanitizedFactory sanitizer;

  BuildQueue queue{find_toolchain(), "", 2};
};

}  // namespace launchtune::test
