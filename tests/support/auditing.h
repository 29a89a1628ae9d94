#pragma once

#include <regex>

#include "results/report/formats.h"
#include "support/exporting.h"

namespace launchtune::test {

/// Scripted sweeps in which a smaller block is faster, and the baseline's is 256.
class Auditing : public Exporting {
 protected:
  using Condition = std::function<bool(const Launch&, const Probe&)>;

  /// Stores the run for an export, and keeps its report, with every run of white space as one
  /// space.
  Sweep tune(std::vector<std::string> keys = {}) {
    keys.insert(keys.begin(), "sweep: {block: [64, 128, 256], maxrregcount: [none, 32]}");
    const StoredRun stored = store(scale_config(keys));
    EXPECT_EQ(to_json(load_run(project.path("run"))), to_json(stored));
    report = std::regex_replace(to_text_report(stored, kAllRows), std::regex("\\s+"), " ");
    return stored.sweeps.at(0);
  }

  static Outcome mismatch_in_out() {
    return {.result = Outcome::Result::wrong,
            .reason = "out[3] is 1",
            .mismatch = {Mismatch::Kind::buffer, "out"}};
  }

  /// Where the condition holds, a launch has other outputs than where it does not.
  void differ_when(const Condition& holds) {
    script.on_probe = [=, kept = false](const Launch& launch, const Probe& probe,
                                        ProbeUse use) mutable {
      if (use == ProbeUse::keep) kept = holds(launch, probe);
      return use == ProbeUse::compare && holds(launch, probe) != kept ? mismatch_in_out()
                                                                      : Outcome();
    };
  }

  void fault_when(const Condition& holds) {
    script.on_probe = [=](const Launch& launch, const Probe& probe, ProbeUse) {
      return holds(launch, probe) ? throw DeviceLost("illegal address", false) : Outcome();
    };
  }

  static std::int64_t winner_of(const Sweep& sweep) {
    return sweep.rows[sweep.verdict.value().best].configuration.block[0];
  }

  std::string report;
};

}  // namespace launchtune::test
