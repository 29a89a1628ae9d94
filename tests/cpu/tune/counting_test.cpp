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

/// Each step has an occupancy of its own.
class CountingSteps : public Counting {
 protected:
  CountingSteps() {
    script.time_us = [](const Launch& launch) { return launch.block[0] == 192 ? 100 : 120; };
    script.occupancy = [](const Launch& launch) {
      return static_cast<double>(resident_blocks(launch) * warps_in(launch.block)) / 64;
    };
  }

  static void expect_own_samples(const Sweep& sweep) {
    ASSERT_GT(sweep.ladders.size(), 1);
    for (const Ladder& ladder : sweep.ladders) {
      for (const Step& step : ladder.steps) {
        EXPECT_NEAR(step.achieved_occupancy.value_or(-1), step.time ? step.occupancy + 0.002 : -1,
                    1e-5);
      }
    }
    EXPECT_EQ(sweep.occupancy_sources->range_profiler, 0);
  }

  const std::vector<std::string> keys{"problem: {n: 1_000_000}", "measure: {ladder: full}",
                                      "sweep: {block: [128, 192, 256], maxrregcount: none}"};
};

TEST_F(CountingSteps, AStepIsSampledInItsOnlyCheck) {
  std::size_t checks = 0;
  script.on_launch = [&](Call call, const Launch& launch) {
    checks += call == Call::check && launch.carveout_percent >= 0 ? 1 : 0;
    return Outcome();
  };
  const Sweep result = sweep(keys);
  expect_own_samples(result);
  std::size_t steps = 0;
  for (const Ladder& ladder : result.ladders) steps += ladder.steps.size();
  EXPECT_EQ(checks, steps);
}

TEST_F(CountingSteps, ALadderThatStopsEarlyKeepsItsReadingsInPlace) {
  script.on_launch = [](Call, const Launch& launch) {
    return resident_blocks(launch) == 3 ? throw DeviceLost("it hangs", true) : Outcome();
  };
  const Sweep result = sweep(keys);
  EXPECT_EQ(result.ladders.at(0).steps.at(0).state, StepState::failed);
  expect_own_samples(result);
}

TEST_F(CountingSteps, LaddersThatAreReplacedLeaveNoReadings) {
  script.on_launch = [](Call call, const Launch& launch) {
    const bool is_wrong =
        call == Call::check && launch.block[0] == 128 && resident_blocks(launch) == 2;
    return is_wrong ? Outcome{Outcome::Result::wrong, "it races"} : Outcome();
  };
  script.time_us = [](const Launch& launch) { return launch.block[0]; };
  const Sweep result = sweep(keys);
  EXPECT_EQ(row_with(result, 128).status, Status::wrong_result);
  expect_own_samples(result);
  EXPECT_EQ(result.occupancy_sources->pm_sampling,
            2 + result.ladders[0].steps.size() + result.ladders[1].steps.size());
}

TEST_F(CountingSteps, AStepThatSeemsToWinIsChallengedWithSamplingOff) {
  std::size_t unsampled = 0;
  script.time_us = [&](const Launch& launch) {
    const bool is_find = resident_blocks(launch) == 4;
    unsampled += is_find && !script.is_sampling ? 1 : 0;
    return is_find ? 50 : 100;
  };
  const Sweep result = sweep(keys);
  ASSERT_TRUE(result.challenge);
  EXPECT_GE(unsampled, result.challenge->step_time.samples.size());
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
