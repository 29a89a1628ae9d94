// The ladder on a scripted device, whose time follows the resident blocks.

#include "results/analysis/ladder.h"

#include <algorithm>
#include <random>

#include "plan/space/architecture.h"
#include "plan/space/limiting.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "support/scripted_sweep.h"
#include "support/toolkit_version.h"

namespace launchtune::test {
namespace {

const std::string kLarge = "problem: {n: 4000000}";
const std::string kOnly128 = "sweep: {block: 128, maxrregcount: none}";
const std::string kBaseline128 = "baseline: {block: 128}";

double occupancy(const Launch& launch) {
  return static_cast<double>(resident_blocks(launch) * warps_in(launch.block)) / 64;
}

double saturating(const Launch& launch) { return 100 / std::min(occupancy(launch) / 0.25, 1.0); }
double rising(const Launch& launch) { return 100 / occupancy(launch); }
double thrashing(const Launch& launch) {
  return saturating(launch) * std::max(occupancy(launch) / 0.25, 1.0);
}

class Climbing : public ScriptedSweep {
 protected:
  StoredRun climb(std::vector<std::string> keys = {},
                  CounterMode counters = CounterMode::automatic) {
    keys.insert(keys.begin(), {kLarge, kOnly128, kBaseline128});
    StoredRun result = run(scale_config(keys), counters);
    EXPECT_EQ(to_json(parse_run(to_json(result), {})), to_json(result));
    return result;
  }

  std::string report(const std::vector<std::string>& keys = {}) {
    return to_text_report(climb(keys), 10);
  }

  void fail_below(int blocks, const std::function<Outcome()>& how) {
    script.on_launch = [=](Script::Call, const Launch& launch) {
      return resident_blocks(launch) < blocks ? how() : Outcome();
    };
  }
};

TEST_F(Climbing, TellsTheThreeShapesApart) {
  script.time_us = saturating;
  EXPECT_THAT(report(),
              HasSubstr("(best, baseline): saturates at 25%: 100 us there, 100 us at 100%."));
  script.time_us = rising;
  EXPECT_THAT(report(),
              HasSubstr("still rising when the SM is full: 114 us at 88%, 100 us at 100%."));
  EXPECT_THAT(report({"shared_bytes: 40000"}),
              HasSubstr("still rising when shared memory runs out"));
  script.time_us = thrashing;
  EXPECT_THAT(report(), HasSubstr("more warps make it slower: 100 us at 25%, 400 us at 100%."));
}

TEST_F(Climbing, NoiseAndOutliersDoNotChangeTheShape) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    script.time_us = [random = std::mt19937(seed)](const Launch& launch) mutable {
      return saturating(launch) * std::normal_distribution<double>(1, 0.004)(random) *
             (random() % 40 == 0 ? 1.2 : 1);
    };
    const Sweep result = climb().sweeps[0];
    const Ladder& ladder = result.ladders.at(0);
    EXPECT_EQ(ladder.verdict.value().shape, LadderShape::saturates) << seed;
    EXPECT_EQ(ladder.steps[ladder.verdict->step].blocks_per_sm, 4) << seed;
    EXPECT_FALSE(result.challenge && result.challenge->won) << seed;
  }
}

TEST_F(Climbing, ADisturbanceDuringTheLadderIsSeenAndItsStepsAreTimedAgain) {
  // It begins with one step's first sample, and slows every launch for a while.
  for (const int first_blocks : {12, 6, 4}) {
    std::optional<int> start;
    script.time_us = [&](const Launch& launch) {
      if (!start && launch.carveout_percent >= 0 && resident_blocks(launch) == first_blocks)
        start = script.launches;
      return saturating(launch) * (start && script.launches < *start + 32 ? 1.5 : 1);
    };
    const Sweep result = climb().sweeps[0];
    ASSERT_TRUE(start);
    for (const Step& step : result.ladders.at(0).steps)
      EXPECT_DOUBLE_EQ(step.time->median, 100 / std::min(step.occupancy / 0.25, 1.0))
          << first_blocks;
  }
}

TEST_F(Climbing, ADisturbanceThatOutlastsTheRetakesIsAWarning) {
  bool disturbed = false;
  script.time_us = [&](const Launch& launch) {
    disturbed = disturbed || launch.carveout_percent >= 0;
    return saturating(launch) * (disturbed ? 1.5 : 1);
  };
  const Sweep result =
      sweep({kLarge, "sweep: {block: {from: 32, to: 1024, step: 32}, maxrregcount: none}"});
  EXPECT_THAT(result.warnings, Contains(HasSubstr("drifted while a ladder was timed")));
}

TEST_F(Climbing, ClimbsTheBestTheBaselineAndTheBestBinaryAt128Threads) {
  script.time_us = [](const Launch& launch) {
    return saturating(launch) * (launch.block[0] == 64 ? 1 : 2);
  };
  const Sweep result = sweep({kLarge});
  std::vector<std::int64_t> blocks;
  blocks.reserve(result.ladders.size());
  for (const Ladder& ladder : result.ladders)
    blocks.push_back(result.rows[ladder.row].configuration.block[0]);
  EXPECT_THAT(blocks, ElementsAre(64, 256, 128));
  EXPECT_EQ(result.rows.size(), 3);
}

TEST_F(Climbing, RecommendsAStepThatBeatsTheWinnerWithItsSettings) {
  script.time_us = thrashing;
  const StoredRun result = climb();
  EXPECT_THAT(to_text_report(result, 10), HasSubstr("\nWithout a limit, keep the baseline"));
  EXPECT_THAT(to_text_report(result, 10),
              HasSubstr("cache\nUse block 128 with no register cap, held to 4 blocks an SM: 100 "
                        "us, 4.00x faster than the baseline (block 128, no cap). Set "
                        "cudaFuncAttributePreferredSharedMemoryCarveout to 8, and launch with 7168 "
                        "bytes of dynamic shared memory.\nMore occupancy makes it slower"));
  EXPECT_GE(result.sweeps[0].challenge->step_time.samples.size(), 6);
}

TEST_F(Climbing, AStepThatWasOnlyLuckyLosesItsChallenge) {
  script.time_us = [seen = 0](const Launch& launch) mutable {
    return resident_blocks(launch) == 6 && ++seen <= 9 ? 90 : saturating(launch);
  };
  const StoredRun result = climb();
  EXPECT_FALSE(result.sweeps[0].challenge.value().won);
  EXPECT_THAT(to_text_report(result, 10), HasSubstr("cache\nKeep the baseline"));
}

TEST_F(Climbing, MentionsAStepThatBeatsOnlyTheBaseline) {
  script.time_us = [](const Launch& launch) {
    return launch.block[0] == 64 ? 90 : thrashing(launch);
  };
  EXPECT_THAT(to_text_report(run(scale_config({kLarge})), 10),
              AllOf(HasSubstr("\nUse block 64 with no register cap: 90.0 us"),
                    HasSubstr("If you must keep block 256, no cap, hold it to 2 blocks an SM: 100 "
                              "us, 4.0x faster than unlimited.")));
}

TEST_F(Climbing, AStepThatDidNotTakeDecidesNothing) {
  // The driver ignores every limit above three blocks, so those steps are as fast as the top.
  const auto real = [](const Launch& launch) {
    return resident_blocks(launch) > 3 ? 1 : occupancy(launch);
  };
  script.time_us = [=](const Launch& launch) { return 100 / real(launch); };
  script.occupancy = [=](const Launch& launch) { return 0.95 * real(launch); };
  const StoredRun result = climb();
  const Ladder& ladder = result.sweeps[0].ladders.at(0);
  EXPECT_EQ(std::ranges::count(ladder.steps, StepState::did_not_take, &Step::state), 5);
  EXPECT_FALSE(ladder.verdict);
  EXPECT_THAT(to_text_report(result, 10), HasSubstr("5 steps left out, as the limit did not hold"));
}

TEST_F(Climbing, ACarveOutThatLimitsTheTopStepVoidsTheLadder) {
  script.time_us = saturating;
  script.occupancy = [](const Launch& launch) {
    return launch.carveout_percent < 0 ? 0.9 : std::min(occupancy(launch), 0.5);
  };
  EXPECT_THAT(report(), HasSubstr("no verdict: 1 step left out, as the limit did not hold"));
}

TEST_F(Climbing, WithoutCountersEveryStepIsUnconfirmedAndSaysWhy) {
  script.time_us = saturating;
  EXPECT_THAT(to_text_report(climb({}, CounterMode::off), 10),
              HasSubstr("(steps unconfirmed: --counters off)"));
  script.counter_fault = {{}, "no permission", "Ask for it."};
  const Sweep result = climb().sweeps[0];
  for (const Step& step : result.ladders.at(0).steps) {
    EXPECT_EQ(std::make_pair(step.state, step.reason),
              std::make_pair(StepState::unconfirmed, std::string("no permission")));
  }
}

TEST_F(Climbing, AFailingStepEndsTheLadderAndSparesTheRow) {
  script.time_us = saturating;
  fail_below(6, []() -> Outcome { throw DeviceLost("still running", true); });
  Sweep result = climb().sweeps[0];
  EXPECT_EQ(result.rows[0].status, Status::ok);
  EXPECT_EQ(result.ladders.at(0).steps.at(0).state, StepState::failed);
  EXPECT_THAT(report(), HasSubstr("saturates at 38% or lower: 100 us there, 100 us at 100% (the "
                                  "step of 4 blocks failed: it did not end"));
}

TEST_F(Climbing, AWrongStepUnranksItsBlockUnderEveryCap) {
  script.on_launch = [](Script::Call, const Launch& launch) {
    const bool is_wrong = launch.block[0] == 64 && launch.shared_bytes > 0;
    return is_wrong ? Outcome{Outcome::Result::wrong, "out[0] is 1"} : Outcome();
  };
  const Sweep result = sweep({kLarge, "sweep: {block: [64, 128, 256], maxrregcount: [none, 32]}"});
  EXPECT_EQ(row_with(result, 64).status, Status::wrong_result);
  EXPECT_EQ(row_with(result, 64, 32).status, Status::wrong_result);
  EXPECT_THAT(row_with(result, 64).reason, HasSubstr("blocks on an SM, out[0] is 1"));
  EXPECT_EQ(result.rows[result.verdict.value().best].configuration.block[0], 128);
  EXPECT_EQ(result.ladders.at(0).row, result.verdict->best);
}

TEST_F(Climbing, AWrongStepOfTheBaselineRanksNothing) {
  fail_below(16, [] { return Outcome{Outcome::Result::wrong, "out[0] is 1"}; });
  const Sweep result = climb().sweeps[0];
  EXPECT_FALSE(result.verdict);
  EXPECT_THAT(result.rows[0].reason, HasSubstr("with 14 blocks on an SM"));
}

TEST_F(Climbing, AWorkerLostAtAnyLaunchLeavesARunThatOpens) {
  script.time_us = thrashing;
  climb();
  const int launches = script.launches;
  for (int last = launches; last > launches - 180; last -= 3) {
    script.launches = 0;
    script.on_launch = [&](Script::Call, const Launch&) {
      return script.launches == last ? throw DeviceLost("gone", false) : Outcome();
    };
    EXPECT_THAT(to_html(climb()), HasSubstr("</html>")) << last;
  }
}

TEST_F(Climbing, StopsWhereTheGridOrTheSmDoes) {
  script.time_us = rising;
  EXPECT_THAT(report({"problem: {n: 3 * 128 * device.sms}"}),
              HasSubstr("still rising when the grid runs out"));
  EXPECT_THAT(report({"problem: {n: 1000}"}),
              HasSubstr("no ladder: the grid has no more than one block for each SM"));
  EXPECT_THAT(report({"shared_bytes: 200KiB"}),
              HasSubstr("no ladder: only one block fits on an SM"));
}

TEST_F(Climbing, TakesAtMostAFifthMoreGpuTimeUnlessToldOtherwise) {
  script.time_us = [](const Launch& launch) { return 500 * saturating(launch); };
  const auto seconds = [&](const std::string& mode, const std::string& blocks) {
    double total = 0.25;  // to start the worker
    script.on_launch = [&](Script::Call call, const Launch& launch) {
      // A sample is two launches, and so is the check of a long one.
      if (call == Script::Call::time || call == Script::Call::check)
        total += 2 * script.time_us(launch) / 1e6;
      return Outcome();
    };
    climb(
        {"measure: {ladder: " + mode + "}", "sweep: {maxrregcount: none, block: " + blocks + "}"});
    return total;
  };
  for (const std::string blocks : {"128", "[64, 128, 256]", "{from: 32, to: 1024, step: 32}"}) {
    EXPECT_LE(seconds("auto", blocks), 1.2 * seconds("off", blocks)) << blocks;
  }
  EXPECT_GT(seconds("full", "128"), 2 * seconds("off", "128"));
  script.on_launch = Script().on_launch;
  EXPECT_THAT(report(), HasSubstr("`--ladder full` lifts that limit"));
  EXPECT_THAT(report({"measure: {ladder: full, timeout: 150ms}"}),
              HasSubstr("could outlast `measure.timeout`"));
}

TEST_F(Climbing, TheLastLadderHasAVerdictWhereTimeIsShort) {
  for (const double scale : {2.0, 2.5, 3.0, 3.5, 4.0}) {
    script.time_us = [scale, random = std::mt19937(1)](const Launch& launch) mutable {
      return scale * (launch.block[0] == 64 ? saturating(launch) : thrashing(launch)) *
             std::normal_distribution<double>(1, 0.015)(random);
    };
    const Sweep result = sweep({kLarge});
    ASSERT_EQ(result.ladders.size(), 3);
    EXPECT_TRUE(result.ladders.back().verdict) << scale << ": " << result.ladders.back().note;
  }
}

TEST_F(Climbing, RefiningOneLadderDoesNotStarveTheOthers) {
  script.time_us = [random = std::mt19937(1)](const Launch& launch) mutable {
    return (launch.block[0] == 64 ? 2.5 : 3) * saturating(launch) *
           std::normal_distribution<double>(1, 0.015)(random);
  };
  const Sweep result = sweep({kLarge});
  ASSERT_EQ(result.ladders.size(), 3);
  for (const Ladder& ladder : result.ladders) EXPECT_GE(ladder.steps.size(), 5) << ladder.note;
}

TEST(Limiting, EveryStepHoldsExactlyItsBlocksOnEveryArchitecture) {
  std::mt19937 random(7);
  for (const std::string& arch :
       architectures({"sm_75", "sm_80", "sm_86", "sm_89", "sm_90"}, {"sm_100", "sm_120"})) {
    const GpuLimits gpu = limits_of_architecture(arch, {});
    for (int trial = 0; trial < 200; ++trial) {
      const KernelNeeds kernel{static_cast<int>(16 + random() % 48),
                               static_cast<std::int64_t>(random() % 2 * (random() % 9000))};
      const Dim3 block{static_cast<std::int64_t>(1 + random() % 512), 1, 1};
      const auto own = static_cast<std::int64_t>(random() % 2 * (random() % 20000));
      const int top = model_residency(gpu, kernel, block, own).blocks_per_sm;
      const Limiting limiting = plan_limiting(gpu, kernel, block, own, top);
      const std::int64_t carveout =
          carveout_for(gpu, std::int64_t{gpu.shared_per_sm} * limiting.carveout_percent / 100);
      ASSERT_GE(limiting.steps.size(), std::min(top, 7)) << arch << " " << trial;
      ASSERT_EQ(limiting.steps.back().dynamic_shared_bytes, own);
      for (const Step& step : limiting.steps) {
        const std::int64_t fit =
            carveout /
            std::max<std::int64_t>(
                model_allocation(gpu, kernel, block, step.dynamic_shared_bytes).shared_bytes, 1);
        ASSERT_GE(step.dynamic_shared_bytes, own);
        ASSERT_EQ(std::min<std::int64_t>(fit, top), step.blocks_per_sm) << arch << " " << trial;
      }
    }
  }
}

TEST(LadderShape, IsBorderlineWhereTheIntervalsAllowAnother) {
  const auto verdict = [](double lower_us, double half_width) {
    Ladder ladder;
    for (const double us : {lower_us, 100.0}) {
      ladder.steps.push_back({.blocks_per_sm = 7 + static_cast<int>(ladder.steps.size()),
                              .time = Timing{us, us - half_width, us + half_width}});
    }
    const LadderVerdict found = shape_of(ladder, {128, 1, 1}, 0.02).value();
    return std::make_pair(found.shape, found.borderline);
  };
  EXPECT_EQ(verdict(110, 1), std::make_pair(LadderShape::rising, false));
  EXPECT_EQ(verdict(102.5, 1), std::make_pair(LadderShape::rising, true));
  EXPECT_EQ(verdict(101.5, 1), std::make_pair(LadderShape::saturates, true));
  EXPECT_EQ(verdict(100.5, 0.1), std::make_pair(LadderShape::saturates, false));
  EXPECT_EQ(verdict(97.5, 1), std::make_pair(LadderShape::slower, true));
  EXPECT_EQ(verdict(90, 1), std::make_pair(LadderShape::slower, false));
}

}  // namespace
}  // namespace launchtune::test
