// Times below the step of a coarse timer.

#include "measure/timer_step.h"

#include <fmt/core.h>

#include <random>

#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

constexpr double kAmpereStepUs = 1.024;

/// Of spans from 3 to 12 us. `off_step` of them lie a little short of a step, as on an RTX 3090.
std::vector<double> span_readings(double step_us, double off_step, std::mt19937& random) {
  std::uniform_real_distribution<double> unit;
  std::vector<double> readings;
  for (int i = 0; i < 64; ++i) {
    const double us = 3 + 9 * (i + unit(random)) / 64;
    const double early =
        unit(random) < off_step ? 0.032 * static_cast<double>(1 + random() % 4) : 0;
    readings.push_back(step_us > 0 ? step_us * std::floor(us / step_us + unit(random)) - early
                                   : us);
  }
  return readings;
}

TEST(TimerStep, IsFoundFromTheReadings) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    for (const double step : {0.0, 0.032, 0.5, 1.0, kAmpereStepUs})
      EXPECT_DOUBLE_EQ(find_timer_step(span_readings(step, 0, random)), step);
    EXPECT_DOUBLE_EQ(find_timer_step(span_readings(kAmpereStepUs, 0.15, random)), kAmpereStepUs);
  }
  EXPECT_EQ(find_timer_step({7.168, 7.168, 7.168}), 0) << "equal readings show no step";
}

class CoarseTimer : public ScriptedSweep {
 protected:
  CoarseTimer() {
    script.timer_step_us = kAmpereStepUs;
    audit = AuditMode::off;
  }

  /// The baseline is 256. Noise is 0.5%, and one launch in fifty is up to twice as slow.
  Sweep sweep_with(const std::map<std::int64_t, double>& true_us, unsigned seed) {
    script.time_us = [&, random = std::mt19937(seed)](const Launch& launch) mutable {
      const double outlier = random() % 50 == 0 ? std::uniform_real_distribution<>()(random) : 0;
      return true_us.at(launch.block[0]) * (std::normal_distribution<>(1, 0.005)(random) + outlier);
    };
    return sweep({"sweep: {block: [64, 128, 256], maxrregcount: none}", "measure: {ladder: off}"},
                 seed);
  }
};

TEST_F(CoarseTimer, AFivePercentGainIsFoundAndIntervalsKeepTheirCoverage) {
  constexpr unsigned kRuns = 100;
  int found = 0;
  int covered = 0;
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    const double us = 5 * std::pow(10, seed / (kRuns - 1.0));
    const std::map<std::int64_t, double> true_us{{64, 1.2 * us}, {128, us}, {256, 1.05 * us}};
    const Sweep result = sweep_with(true_us, seed);
    found += result.rows[result.verdict->best].configuration.block[0] == 128 ? 1 : 0;
    for (const Row& row : result.rows) {
      const double truth = true_us.at(row.configuration.block[0]);
      covered += row.time->low <= truth && truth <= row.time->high ? 1 : 0;
    }
  }
  RecordProperty("found", fmt::format("{} of {}", found, kRuns));
  RecordProperty("covered", fmt::format("{} of {}", covered, 3 * kRuns));
  EXPECT_GE(found, 0.95 * kRuns);
  EXPECT_GE(covered, 0.95 * 3 * kRuns);
}

TEST_F(CoarseTimer, EqualTimesOnEitherSideOfAStepAreNoGain) {
  constexpr unsigned kRuns = 120;
  int false_gains = 0;
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    const Sweep result = sweep_with({{64, 9}, {128, 7.875}, {256, 7.895}}, seed);
    false_gains += result.verdict->best != result.baseline ? 1 : 0;
  }
  EXPECT_LE(false_gains, 0.025 * kRuns) << "what one side of a 95% interval allows";
}

TEST_F(CoarseTimer, NoIntervalIsNarrowerThanWhatWasResolved) {
  script.time_us = [](const Launch&) { return 600.3; };
  const Sweep result = sweep();
  EXPECT_EQ(result.sampling->timer_step_us, kAmpereStepUs);
  EXPECT_EQ(result.sampling->launches_per_sample, 1);
  for (const Row& row : result.rows) {
    EXPECT_LE(row.time->low, 600.3 - 1e-9);
    EXPECT_GE(row.time->high, 600.3);
  }
}

TEST_F(CoarseTimer, AFaultInARepeatFailsItsOwnRow) {
  script.time_us = [](const Launch&) { return 10.0; };
  script.on_launch = [seen = 0](Script::Call, const Launch& launch) mutable {
    if (launch.is_dithered && launch.block[0] == 128 && ++seen > 100)
      throw DeviceLost("a fault", false);
    return Outcome();
  };
  const Sweep result = sweep({"sweep: {block: [64, 128, 256], maxrregcount: none}"});
  for (const Row& row : result.rows)
    EXPECT_EQ(row.status, row.configuration.block[0] == 128 ? Status::crashed : Status::ok);
}

}  // namespace
}  // namespace launchtune::test
