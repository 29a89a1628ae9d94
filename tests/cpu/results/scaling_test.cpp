#include "results/analysis/scaling.h"

#include "results/report/formats.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

double threads_of(const Launch& launch) {
  return static_cast<double>(volume(launch.grid) * volume(launch.block));
}

/// 10 us until the GPU's 270,336 threads are all taken, and proportional from there.
double flat_then_linear(const Launch& launch) {
  return 10 * std::max(threads_of(launch) / 270336, 1.0);
}

class Sizes : public ScriptedSweep {
 protected:
  StoredRun across(const std::string& problem, std::vector<std::string> keys = {}) {
    keys.insert(keys.begin(), {"problem: " + problem, "measure: {ladder: off, diagnosis: false}"});
    return run(scale_config(keys));
  }
};

const std::string kSizes = "{n: {from: 4096, to: 16777216, times: 4}}";

TEST_F(Sizes, FindsWhereTimeTurnsFromFlatToLinear) {
  script.time_us = flat_then_linear;
  const StoredRun result = across(kSizes, {"bytes: 8 * n", "operations: n"});
  EXPECT_THAT(
      to_text_report(result, 1),
      AllOf(HasSubstr(
                "For all sizes, keep the baseline (block 256, no cap): it is the fastest at each."),
            HasSubstr("Time is flat, at about 10.0 us, up to n=262144 (0.97 waves), and is linear "
                      "in operations from n=262144"),
            HasSubstr("621 us (216 GB/s, 27 GFLOP/s)")));
  EXPECT_THAT(result.warnings, IsEmpty());
  const Curve curve = find_scaling(result).at(0).curves.at(0);
  ASSERT_GE(curve.boundaries.size(), 5);
  for (const WaveBoundary& boundary : curve.boundaries)
    EXPECT_NEAR(boundary.size, boundary.waves * 270336.0, 1);
}

TEST_F(Sizes, TheSingleChoiceHasTheLeastWorstLossAndIsValidEverywhere) {
  script.time_us = [](const Launch& launch) {
    const bool small = threads_of(launch) < 1e5;
    const std::map<std::int64_t, double> times{
        {64, small ? 100 : 300}, {128, small ? 110 : 210}, {256, small ? 150 : 200}};
    return times.at(launch.block[0]);
  };
  EXPECT_THAT(to_markdown(across("{n: [4096, 1048576]}"), 1),
              HasSubstr("use block 128 with no register cap: at worst it is 10% slower than a "
                        "size's own fastest, at n=4096."));
  script.on_launch = [](Script::Call, const Launch& launch) {
    return launch.block[0] == 128 && launch.grid[0] > 100 ? Outcome{Outcome::Result::wrong, "wrong"}
                                                          : Outcome();
  };
  EXPECT_EQ(find_scaling(across("{n: [4096, 1048576]}")).at(0).compromise.value().worst_ratio, 1.5);
}

TEST_F(Sizes, WarnsOfTimeThatDoesNotGrowAndSaysWhy) {
  script.time_us = [](const Launch&) { return 50; };
  EXPECT_THAT(across(kSizes).warnings,
              ElementsAre(AllOf(HasSubstr("(threads) grows 4096x and the time 1.00x"),
                                HasSubstr("reaches the kernel"))));
  EXPECT_THAT(across("{n: [1024, 8192]}").warnings,
              ElementsAre(HasSubstr("does not fill the GPU")));
  EXPECT_THAT(across("{n: 1000000, rounds: [1, 100]}").warnings,
              ElementsAre(HasSubstr("(rounds) grows 100x")));
  EXPECT_THAT(across("{n: 1000000, tile: [1, 100]}", {"bytes: 8 * n"}).warnings, IsEmpty());
}

TEST_F(Sizes, WarnsOfATimeNoLongerThanAnEmptyLaunch) {
  script.empty_us = 160;
  EXPECT_THAT(sweep().warnings,
              ElementsAre(HasSubstr("164.0 us, is hardly more than an empty launch")));
  script.empty_us = 140;
  const Sweep result = sweep();
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_EQ(result.diagnoses.at(0).findings.at(0).cause, "launch_cost");
}

TEST_F(Sizes, SeveralNamesMakeACurveForEachValueOfTheOthers) {
  script.time_us = flat_then_linear;
  const auto curves_of = [&](const std::string& problem) {
    const std::vector<Scaling> scalings = find_scaling(across(problem));
    std::vector<std::string> names;
    for (const Curve& curve : scalings.at(0).curves) {
      names.push_back(curve.axis + " " + to_text(curve.fixed) + " " +
                      std::to_string(curve.points.size()));
    }
    return names;
  };
  EXPECT_THAT(curves_of("{h: [100, 200], w: [4000, 1000, 2000], n: w * h}"),
              ElementsAre("w h=100 3", "w h=200 3"));
  EXPECT_THAT(curves_of("[{w: 1000, h: 100, n: w * h}, {w: 2000, h: 100, n: w * h}, {w: 2000, h: "
                        "200, n: w * h}]"),
              ElementsAre("threads  3"));
  EXPECT_THAT(curves_of("{n: 1000, shift: [-1, 0]}"), IsEmpty());
}

TEST_F(Sizes, ClaimsNoLinearEndThatIsNotThere) {
  script.time_us = [](const Launch& launch) {
    return threads_of(launch) * threads_of(launch) / 1e9;
  };
  EXPECT_THAT(to_text_report(across("{n: [262144, 524288, 1048576]}"), 1),
              HasSubstr("Time grows 16.0x for 4.0x the work (threads)."));
}

TEST_F(Sizes, AnAmountOfWorkMustBePositiveAndFollowOnlyTheProblem) {
  EXPECT_THAT(input_error_of([&] { sweep({"bytes: 0 * n"}); }),
              AllOf(HasSubstr("k.yaml:9"), HasSubstr("positive")));
  EXPECT_THAT(input_error_of([&] { sweep({"operations: block.x"}); }), HasSubstr("k.yaml:9"));
}

}  // namespace
}  // namespace launchtune::test
