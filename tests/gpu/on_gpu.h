#pragma once

#include <algorithm>

#include "support/project.h"

namespace launchtune::test {

/// Skips the test where there is no GPU. With LAUNCHTUNE_REQUIRE_GPU set it runs, and so fails.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!environment_variable("LAUNCHTUNE_REQUIRE_GPU").empty()) return;
    // A run stops at once without a GPU, and with one it stops at this kernel's missing arguments.
    project.write("k.yaml", scale_config({"args: []"}));
    const Result probe = project.launchtune({"run", "k.yaml"});
    if (probe.status != 2) GTEST_SKIP() << probe.err;
  }

  /// Sweeps a kernel of tests/gpu/kernels/, with the keys of scale_config.
  Sweep sweep(const std::string& file, const std::string& kernel,
              std::vector<std::string> keys = {}, int status = 0) {
    project.write("k.cu", read_file(LAUNCHTUNE_SOURCE_DIR "/tests/gpu/kernels/" + file));
    keys.insert(keys.begin(), "name: " + kernel);
    return project.run(scale_config(keys), status).sweeps.at(0);
  }

  static const Row& best_of(const Sweep& sweep) {
    return sweep.rows.at(sweep.verdict.value().best);
  }

  static void expect_audited(const Sweep& sweep) {
    ASSERT_TRUE(sweep.audit && sweep.verdict);
    EXPECT_FALSE(is_weak(sweep.audit));
    for (const AuditedRow& audited : sweep.audit->rows) {
      for (const AuditStep& step : audited.steps)
        EXPECT_NE(step.outcome, AuditOutcome::failed) << step.detail;
    }
    const std::size_t best = sweep.verdict->best;
    EXPECT_TRUE(best == sweep.baseline ||
                std::ranges::count(sweep.audit->rows, best, &AuditedRow::row) == 1);
  }

  static std::vector<Status> statuses(const Sweep& sweep) {
    std::vector<Status> all;
    all.reserve(sweep.rows.size());
    for (const Row& row : sweep.rows) all.push_back(row.status);
    return all;
  }

  Project project;
};

}  // namespace launchtune::test
