// Where achieved occupancy comes from.

#include "results/json/run_json.h"
#include "support/scripted_cli.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

using Call = Script::Call;

class Counting : public ScriptedSweep {
 protected:
  Counting() {
    script.sampled_occupancy = [this](const Launch& launch) {
      return script.occupancy(launch) + 0.002;
    };
    script.on_launch = [this](Call call, const Launch&) {
      counted += call == Call::count ? 1 : 0;
      return Outcome();
    };
  }

  static void expect_all_read(const Sweep& sweep, double offset) {
    for (const Row& row : sweep.rows) {
      EXPECT_NEAR(row.achieved_occupancy.value_or(-1),
                  static_cast<double>(row.configuration.block[0]) / 1024 + offset, 1e-5);
    }
  }

  const std::vector<std::string> many{
      "sweep: {block: {from: 32, to: 1024, step: 32}, maxrregcount: none}",
      "measure: {ladder: off}"};
  int counted = 0;
};

TEST_F(Counting, SamplingNeedsNoLaunchOfItsOwnAndIsOffInTheFinal) {
  int last_sampled = 0;
  int last_timed = 0;
  script.time_us = [&](const Launch& launch) {
    (script.is_sampling ? last_sampled : last_timed) = script.launches;
    return 100.0 + static_cast<double>(launch.block[0]);
  };
  const StoredRun stored = run(scale_config(many));
  const Sweep sweep = parse_run(to_json(stored), {}).sweeps.at(0);
  expect_all_read(sweep, 0.002);
  EXPECT_EQ(counted, 0);
  EXPECT_EQ(script.checks_of_block[1024], 1);
  EXPECT_GE(last_timed - last_sampled, 2 * 9) << "the rounds of the winner and the baseline";
  EXPECT_EQ(sweep.occupancy_sources->pm_sampling, 32);
  EXPECT_EQ(sweep.occupancy_sources->range_profiler, 0);
  EXPECT_NEAR(*sweep.occupancy_sources->largest_gap, 0.002, 1e-5);
  EXPECT_FALSE(sweep.diagnoses.at(0).counters.contains(kAchievedOccupancy));
}

TEST_F(Counting, WithoutSamplingTheProfilerReadsAllAndTheRunSaysWhy) {
  script.sampled_occupancy = {};
  const Sweep result = sweep(many);
  expect_all_read(result, 0);
  EXPECT_EQ(result.occupancy_sources->range_profiler, 32);
  EXPECT_EQ(result.occupancy_sources->why_no_sampling, "this GPU has none");
}

TEST_F(Counting, AFewMissedLaunchesAreReadBesideTheDiagnosis) {
  script.sampled_occupancy = [&](const Launch& launch) {
    return launch.block[0] == 96 || launch.block[0] == 256 ? -1 : script.occupancy(launch);
  };
  const Sweep result = sweep(many);
  expect_all_read(result, 0);
  EXPECT_EQ(result.occupancy_sources->range_profiler, 2);
  EXPECT_EQ(counted, 0);
  EXPECT_EQ(script.profiles, 1);
}

TEST_F(Counting, SamplesThatWereLostOnceAreTakenAgain) {
  // What is found among so many losses is not to be trusted.
  script.sampled_occupancy = [&](const Launch& launch) {
    const std::size_t before = script.sampled.size();
    return before < 5 ? 0.999 : before < 32 ? -1 : script.occupancy(launch);
  };
  const Sweep result = sweep(many);
  expect_all_read(result, 0);
  EXPECT_EQ(result.occupancy_sources->pm_sampling, 32);
  EXPECT_EQ(counted, 0);
}

TEST_F(Counting, SamplingThatKeepsMissingGivesWayToTheProfiler) {
  script.sampled_occupancy = [](const Launch&) { return -1; };
  const Sweep result = sweep(many);
  expect_all_read(result, 0);
  EXPECT_EQ(script.sampled.size(), 2 * 32);
  EXPECT_THAT(result.occupancy_sources->why_no_sampling, HasSubstr("could not be found"));
}

TEST_F(Counting, SamplesThatTheProfilerContradictsAreAllReplaced) {
  script.sampled_occupancy = [](const Launch&) { return 0.6; };
  const Sweep result = sweep(many);
  expect_all_read(result, 0);
  EXPECT_EQ(result.occupancy_sources->pm_sampling, 0);
  EXPECT_THAT(result.occupancy_sources->why_no_sampling, HasSubstr("disagreed"));
}

TEST_F(Counting, LadderStepsAreSampledToo) {
  const Sweep result = sweep();
  ASSERT_THAT(result.ladders, Not(IsEmpty()));
  for (const Step& step : result.ladders[0].steps)
    EXPECT_EQ(step.achieved_occupancy.has_value(), step.time.has_value());
  EXPECT_EQ(result.occupancy_sources->range_profiler, 0);
}

// A checked launch of a short kernel can show half as much again as the profiler does.
TEST_F(Counting, ATopStepThatSamplingMissedKeepsItsLaddersShape) {
  script.time_us = [](const Launch& launch) {
    return 5 + 100.0 / resident_blocks(launch) / static_cast<double>(warps_in(launch.block));
  };
  script.occupancy = [](const Launch&) { return 0.02; };
  script.sampled_occupancy = [](const Launch& launch) {
    const bool is_top = launch.carveout_percent >= 0 && resident_blocks(launch) == 8;
    return is_top ? -1 : 0.03;
  };
  const Sweep result =
      sweep({"problem: {n: 1_000_000}", "sweep: {block: [256], maxrregcount: none}"});
  const Ladder& ladder = result.ladders.at(0);
  EXPECT_EQ(ladder.steps.back().achieved_occupancy, 0.02);
  EXPECT_EQ(ladder.steps.back().state, StepState::unconfirmed);
  EXPECT_TRUE(ladder.verdict);
}

TEST_F(Counting, SweepsShareTheirPassesAndKeepTheirOwnCounters) {
  script.counters = [](const Launch& launch) {
    return std::map<std::string, double>{{"a.sum", launch.counts[0]}, {"b.sum", launch.block[0]}};
  };
  const std::string config = scale_config() + another_kernel("other", {"problem: {n: 5000}"});
  const auto expect_own_counters = [](const Sweep& sweep, double n) {
    for (const Diagnosis& each : sweep.diagnoses) {
      EXPECT_EQ(each.counters.at("a.sum"), n);
      EXPECT_EQ(each.counters.at("b.sum"), sweep.rows[each.row].configuration.block[0]);
    }
  };
  const StoredRun together = run(config);
  EXPECT_EQ(script.profiles, 1);
  expect_own_counters(together.sweeps[0], 100000);
  expect_own_counters(together.sweeps[1], 5000);

  script.on_launch = [](Call call, const Launch& launch) {
    return call == Call::profile && launch.counts[0] == 100000 ? throw DeviceLost("fault", false)
                                                               : Outcome();
  };
  const StoredRun apart = run(config);
  EXPECT_THAT(apart.sweeps[0].warnings, Contains(HasSubstr("The diagnosis has no counters")));
  expect_own_counters(apart.sweeps[1], 5000);
}

TEST_F(Counting, SweepsThatWouldCrowdTheMemoryAreDiagnosedInTurn) {
  run(scale_config({"problem: {n: 10000000}"}) +
      another_kernel("other", {"problem: {n: 10000000}"}));
  EXPECT_EQ(script.profiles, 2);
}

}  // namespace
}  // namespace launchtune::test
