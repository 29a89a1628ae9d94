// Whether the race finds the truth on a scripted device with known times and seeded noise.

#include <deque>
#include <random>
#include <set>

#include "results/report/formats.h"
#include "support/scripted_sweep.h"
#include "tune/row_estimates.h"

namespace launchtune::test {
namespace {

const std::string kRising = "sweep: {block: {from: 8, to: 1024, step: 8}, maxrregcount: none}";

/// 200 is the best, 408 ties with it, 600 is 1.5% out, and the rest are 3% to 3x slower.
double true_us(std::int64_t block) {
  if (block == 200) return 100;
  if (block == 408) return 100.1;
  if (block == 600) return 101.5;
  return 103 + static_cast<double>(block * 37 % 199);
}

std::set<std::int64_t> top_tie(const Sweep& sweep) {
  std::set<std::int64_t> blocks;
  for (const Row& row : sweep.rows) {
    if (row.rank == 1) blocks.insert(row.configuration.block[0]);
  }
  return blocks;
}

class Racing : public ScriptedSweep {
 protected:
  /// Noise of 0.3%, a slow wander of 0.2%, and one sample in fifty up to twice as slow.
  void add_noise(
      unsigned seed, const std::function<double(int)>& slowdown = [](int) { return 1; }) {
    script.launches = 0;
    script.time_us = [=, this, random = std::mt19937(seed)](const Launch& launch) mutable {
      const double outlier =
          random() % 50 == 0 ? std::uniform_real_distribution<double>(0, 1)(random) : 0;
      const double wander = 0.002 * std::sin(script.launches / 40.0);
      return true_us(launch.block[0]) *
             (std::normal_distribution<double>(1, 0.003)(random) + wander + outlier) *
             slowdown(script.launches);
    };
  }
};

TEST_F(Racing, FindsTheTrueTieWithHonestIntervalsAndFewLaunches) {
  int rows = 0;
  int covered = 0;
  int finalists = 0;
  int finalists_covered = 0;
  double bias = 0;
  int launches = 0;
  constexpr unsigned kRuns = 200;
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    add_noise(seed);
    const Sweep result = sweep({kRising}, seed);
    EXPECT_THAT(top_tie(result), ElementsAre(200, 408)) << seed;
    EXPECT_FALSE(result.conditions->disturbed) << seed;
    EXPECT_LT(script.launches, 128 * 16) << seed;
    launches += script.launches;
    bias += (result.rows[result.verdict->best].time->median /
                 true_us(result.rows[result.verdict->best].configuration.block[0]) -
             1) /
            kRuns;
    for (const Row& row : result.rows) {
      const int hit = row.time->low <= true_us(row.configuration.block[0]) &&
                              true_us(row.configuration.block[0]) <= row.time->high
                          ? 1
                          : 0;
      ++rows;
      covered += hit;
      finalists += row.time->finalist ? 1 : 0;
      finalists_covered += row.time->finalist ? hit : 0;
    }
  }
  RecordProperty("coverage", std::to_string(100.0 * covered / rows));
  RecordProperty("finalist_coverage", std::to_string(100.0 * finalists_covered / finalists));
  EXPECT_GE(covered, 0.95 * rows);
  EXPECT_GE(finalists_covered, 0.95 * finalists);
  EXPECT_LT(std::abs(bias), 0.0005);
  EXPECT_LT(launches, kRuns * 128 * 10);
}

TEST_F(Racing, TheOrderOfTheCandidatesDoesNotMatter) {
  std::string falling = "sweep: {maxrregcount: none, block: [1024";
  for (int block = 1016; block > 0; block -= 8) falling += ", " + std::to_string(block);
  add_noise(1);
  EXPECT_THAT(top_tie(sweep({falling + "]}"})), ElementsAre(200, 408));
}

TEST_F(Racing, OneOutlierDoesNotEliminateTheBest) {
  for (const int spoiled : {1, 2, 3}) {
    script.time_us = [=, seen = 0](const Launch& launch) mutable {
      return true_us(launch.block[0]) * (launch.block[0] == 200 && ++seen == spoiled ? 5 : 1);
    };
    const Sweep result = sweep({kRising});
    EXPECT_EQ(result.rows[result.verdict->fastest].configuration.block[0], 200) << spoiled;
  }
}

// With this many long finalists, the budget allows no more rounds to narrow the leader's interval.
TEST_F(Racing, OneOutlierOfTheLeaderDoesNotKeepASlowBaseline) {
  for (int spoiled = 1; spoiled <= 16; ++spoiled) {
    script.time_us = [=, seen = 0](const Launch& launch) mutable {
      if (launch.block[0] == 200) return ++seen == spoiled ? 1300.0 : 1000.0;
      return launch.block[0] == 256 ? 1200.0 : 1001.0;
    };
    EXPECT_THAT(top_tie(sweep({kRising})), AllOf(Contains(200), Not(Contains(256)))) << spoiled;
  }
}

TEST_F(Racing, AFinalistThatSatOutWhileTheGpuSlowedDoesNotWin) {
  // 128 is on the margin, so it and 96 get many more rounds than the baseline. The step is too
  // small for the control.
  const std::map<std::int64_t, double> close{{96, 100}, {128, 100.5}, {256, 104.5}};
  for (int start = 40; start < 200; start += 10) {
    script.launches = 0;
    script.time_us = [&, random = std::mt19937(start)](const Launch& launch) mutable {
      return close.at(launch.block[0]) * (script.launches >= start ? 1.04 : 1) *
             std::normal_distribution<double>(1, 0.003)(random);
    };
    EXPECT_THAT(top_tie(sweep({"sweep: {block: [96, 128, 256], maxrregcount: none}"})),
                Not(Contains(256)))
        << start;
  }
}

TEST_F(Racing, AGpuThatSlowsUnderItsLoadMovesNeitherTheKneeNorTheGain) {
  // Blocks of one warp fill half an SM. 128 is on the margin, so it and 96 get many more rounds
  // than those. The step is too small for the control.
  const std::map<std::int64_t, double> close{{96, 100},   {128, 100.5}, {32, 104.3},
                                             {24, 104.4}, {16, 104.5},  {8, 104.6}};
  for (int start = 50; start < 250; start += 5) {
    script.launches = 0;
    script.time_us = [&, random = std::mt19937(start)](const Launch& launch) mutable {
      return close.at(launch.block[0]) * (script.launches >= start ? 1.028 : 1) *
             std::normal_distribution<double>(1, 0.002)(random);
    };
    const Verdict verdict = sweep({"sweep: {block: [8, 16, 24, 32, 96, 128], maxrregcount: none}",
                                   "baseline: {block: 32}"})
                                .verdict.value();
    EXPECT_GT(verdict.knee_occupancy, 0.5) << start;
    EXPECT_NEAR(verdict.speedup.value(), 1.04, 0.01) << start;
  }
}

TEST_F(Racing, AGpuThatSpeedsUpDoesNotAddToTheGain) {
  const std::map<std::int64_t, double> close{{96, 100}, {128, 100.5}, {256, 110}};
  for (int end = 50; end < 200; end += 10) {
    script.launches = 0;
    script.time_us = [&, random = std::mt19937(end)](const Launch& launch) mutable {
      return close.at(launch.block[0]) * (script.launches < end ? 1.028 : 1) *
             std::normal_distribution<double>(1, 0.002)(random);
    };
    const Sweep result = sweep({"sweep: {block: [96, 128, 256], maxrregcount: none}"});
    EXPECT_NEAR(result.verdict.value().speedup.value(), 1.097, 0.01) << end;
  }
}

TEST_F(Racing, AFinalistsTimeOwesNothingToTheRace) {
  script.time_us = [seen = 0](const Launch& launch) mutable {
    return launch.block[0] == 600 && ++seen <= 5 ? 90 : true_us(launch.block[0]);
  };
  const Sweep result = sweep({kRising});
  EXPECT_THAT(row_with(result, 600).time->samples, Each(101.5));
  EXPECT_THAT(top_tie(result), ElementsAre(200, 408));
}

TEST_F(Racing, APassingDisturbanceIsMeasuredAgain) {
  int remeasured = 0;
  for (int start = 60; start < 500; start += 40) {
    add_noise(2, [=](int launch) { return launch >= start && launch < start + 170 ? 1.4 : 1; });
    const Sweep result = sweep({kRising});
    EXPECT_TRUE(result.conditions->disturbed ||
                top_tie(result) == (std::set<std::int64_t>{200, 408}))
        << start;
    if (!result.conditions->disturbed) remeasured += result.conditions->remeasured;
  }
  EXPECT_GT(remeasured, 100);
}

// An H100 under steady load does this: a step of about 2%, too small for the control, that comes
// and goes.
TEST_F(Racing, ASmallStepInSpeedDoesNotReorderTheFinalists) {
  const std::map<std::int64_t, double> close{
      {96, 143.3}, {128, 144.02}, {160, 145.3}, {192, 145.6}, {224, 146.2}};
  for (const int length : {60, 150, 400, 100'000}) {
    for (int start = 60; start < 330; start += 15) {
      script.launches = 0;
      script.time_us = [&, random = std::mt19937(start)](const Launch& launch) mutable {
        const double step =
            script.launches >= start && script.launches < start + length ? 1.018 : 1;
        const double us = close.contains(launch.block[0]) ? close.at(launch.block[0]) : 150;
        return us * step * std::normal_distribution<double>(1, 0.002)(random);
      };
      const Sweep result =
          sweep({"sweep: {block: {from: 32, to: 256, step: 32}, maxrregcount: none}"});
      EXPECT_THAT(top_tie(result), AllOf(Contains(96), Each(::testing::Le(128))))
          << start << " for " << length;
    }
  }
}

TEST_F(Racing, ALastingDisturbanceIsFlaggedAfterBoundedRetries) {
  add_noise(3, [](int launch) { return 1 + launch / 500.0; });
  const Sweep result = sweep({kRising});
  EXPECT_TRUE(result.conditions->disturbed);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("its speed drifted")));
  EXPECT_LT(script.launches, 20'000);
}

// A kernel that thrashes its cache varies like this on an idle GPU.
TEST_F(Racing, ABaselineThatIsNoisyByItselfIsNoDisturbance) {
  int flagged = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    script.time_us = [random = std::mt19937(seed)](const Launch& launch) mutable {
      return launch.block[0] == 256 ? std::normal_distribution<double>(1700, 70)(random)
                                    : 6 * true_us(launch.block[0]);
    };
    flagged += sweep({kRising}, seed).conditions->disturbed ? 1 : 0;
  }
  EXPECT_LE(flagged, 1);
}

TEST_F(Racing, ARowOnTheMarginKeepsItsRankFromRunToRun) {
  const std::map<std::int64_t, double> close{{96, 144}, {128, 144.72}, {160, 145.7}};
  int steady = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    script.time_us = [&, random = std::mt19937(seed)](const Launch& launch) mutable {
      return (close.contains(launch.block[0]) ? close.at(launch.block[0]) : 150) *
             std::normal_distribution<double>(1, 0.003)(random);
    };
    steady += top_tie(sweep({"sweep: {block: {from: 32, to: 256, step: 32}, maxrregcount: none}"},
                            seed)) == std::set<std::int64_t>{96, 128}
                  ? 1
                  : 0;
  }
  EXPECT_GE(steady, 56);
}

TEST_F(Racing, AnErraticRowThatTheVerdictQuotesIsTimedAfresh) {
  script.time_us = [seen = 0](const Launch& launch) mutable {
    return launch.block[0] == 1024 ? 300 + ++seen % 2 * 200 : launch.block[0] == 32 ? 100 : 900;
  };
  const StoredRun result =
      run(scale_config({"sweep: {block: [32, 256, 1024], maxrregcount: none}"}));
  EXPECT_GE(row_with(result.sweeps[0], 1024).time->samples.size(), 6);
  EXPECT_THAT(to_text_report(result, 1), HasSubstr("(its time varies, from 300 us to 500 us)"));
}

TEST_F(Racing, OnlyALevelThatCouldHoldTheKneeHasAFinalist) {
  // Their occupancies are 100%, 50%, 69% and 75%.
  const std::map<std::int64_t, double> times{{256, 100}, {32, 124}, {704, 112}, {768, 106}};
  script.time_us = [&](const Launch& launch) { return times.at(launch.block[0]); };
  const auto finalists_under = [&](const std::string& tolerance) {
    std::vector<std::int64_t> blocks;
    for (const Row& row : sweep({"sweep: {block: [32, 256, 704, 768], maxrregcount: none}",
                                 "measure: {knee_tolerance: " + tolerance + "}"})
                              .rows) {
      if (row.time->finalist) blocks.push_back(row.configuration.block[0]);
    }
    return blocks;
  };
  EXPECT_THAT(finalists_under("2%"), ElementsAre(256, 768));
  EXPECT_THAT(finalists_under("25%"), ElementsAre(32, 256, 704, 768));
}

TEST_F(Racing, OnlyLongLaunchesThatGainLittleFromTheCacheShareWarmUps) {
  const std::string large = "problem: {n: 20_000_000}";
  const std::string warm = "measure: {cache: warm}";
  std::deque<double> cold_excess_us;  // the last one stays
  const auto expect_shared = [&](bool is_shared, double us, const std::vector<std::string>& keys) {
    script.time_us = [&, us](const Launch& launch) {
      if (launch.cache != CacheState::cold || cold_excess_us.empty())
        return launch.may_share_warm_up ? us + 1 : us;
      const double excess_us = cold_excess_us.front();
      if (cold_excess_us.size() > 1) cold_excess_us.pop_front();
      return us + excess_us;
    };
    const Sweep result = sweep(keys);
    const double expected_us = is_shared ? us + 1 : us;
    SCOPED_TRACE(keys[0] + ", " + keys[1]);
    for (const Row& row : result.rows) EXPECT_THAT(row.time->samples, Each(expected_us));
    EXPECT_EQ(result.ladders.at(0).steps.back().time->median, expected_us);
  };
  expect_shared(true, 150, {large, warm});
  expect_shared(false, 80, {large, warm});
  expect_shared(false, 400, {"problem: {n: 10_000_000}", warm});
  expect_shared(false, 400, {large, "measure: {cache: cold}"});
  expect_shared(false, 400, {large, "measure: {cache: warm, min_samples: 3}"});

  // It touches little of its buffers, and that stays in L2.
  cold_excess_us = {60};
  expect_shared(false, 400, {large, warm});
  cold_excess_us = {60, 4};
  expect_shared(true, 400, {large, warm});
}

TEST_F(Racing, RowsOfOneCodeFollowEachOtherInRoundsThatShareWarmUps) {
  std::vector<Launch> shared;
  script.time_us = [&](const Launch& launch) {
    const bool is_step = launch.carveout_percent >= 0;
    if (launch.may_share_warm_up && !is_step) shared.push_back(launch);
    return 400.0;
  };
  project.write("k.cu", read_file(LAUNCHTUNE_SOURCE_DIR "/kernels/chain.cu"));
  const std::string arguments =
      "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, count: n, "
      "access: read}, {name: n, type: int, value: n}, {name: rounds, type: int, value: 1}]";
  sweep({"name: chain", "problem: {n: 20_000_000}", "measure: {cache: warm}", arguments,
         "sweep: {block: [64, 128, 192, 256], maxrregcount: [none, 32]}"});

  constexpr std::size_t kRows = 8;
  ASSERT_GE(shared.size(), 6 * kRows);
  std::set<std::pair<std::size_t, std::int64_t>> openers;
  for (std::size_t i = 0; i < shared.size(); ++i) {
    const Launch& opener = shared[i - i % kRows];
    EXPECT_EQ(shared[i].module == opener.module, i % kRows < kRows / 2) << i;
    openers.emplace(opener.module, opener.block[0]);
  }
  EXPECT_GT(openers.size(), 3) << "the rounds are still shuffled";
}

TEST(Finalists, GoOnOnlyWhileATieCouldFallEitherWay) {
  const auto row = [](double us) { return RowEstimate{9, us - 0.25, us, {us - 0.25, us + 0.25}}; };
  EXPECT_THAT(undecided({row(100), row(100.1), row(101.1)}), IsEmpty());
  EXPECT_THAT(undecided({row(100), row(100.2), row(102), row(105)}), ElementsAre(0, 1, 2));
  EXPECT_THAT(undecided({row(100), row(100.9)}), ElementsAre(0, 1));
}

TEST_F(Racing, TheFinalIsPacedSoThatItDoesNotSlowTheGpu) {
  script.time_us = [](const Launch& launch) { return launch.is_paced ? 100 : 102; };
  for (const Row& row : sweep().rows) EXPECT_THAT(row.time->samples, Each(100));
}

TEST_F(Racing, RecordsClocksAndOtherProcesses) {
  script.telemetry = [calls = 0]() mutable {
    return Telemetry{++calls == 2 ? 1400 : 1980, 2619, 1, false};
  };
  const Sweep result = sweep();
  EXPECT_EQ(result.conditions->sm_clock_min_mhz, 1400);
  EXPECT_THAT(result.warnings, ElementsAre(AllOf(HasSubstr("another process"),
                                                 HasSubstr("between 1400 and 1980 MHz")),
                                           HasSubstr("launch latency")));
  EXPECT_FALSE(result.conditions->disturbed) << "the times were steady";
}

TEST_F(Racing, AnotherProcessThatMakesTheTimesJumpIsADisturbance) {
  script.telemetry = [] { return Telemetry{1980, 2619, 1}; };
  script.time_us = [random = std::mt19937(1)](const Launch& launch) mutable {
    return true_us(launch.block[0]) * std::uniform_real_distribution<double>(1, 1.25)(random);
  };
  EXPECT_TRUE(sweep().conditions->disturbed);
}

TEST_F(Racing, MinSamplesAppliesToEveryRow) {
  add_noise(4);
  for (const Row& row : sweep({kRising, "measure: {min_samples: 11}"}).rows)
    EXPECT_GE(row.time->samples.size(), 11);
}

}  // namespace
}  // namespace launchtune::test
