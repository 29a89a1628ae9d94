// The one verdict on occupancy, from whole scripted sweeps.

#include <fmt/core.h>

#include <regex>

#include "base/text.h"
#include "results/analysis/evidence.h"
#include "results/analysis/ladder.h"
#include "results/report/formats.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

/// On the fullest SM.
double resident_warps(const Launch& launch) {
  const std::int64_t blocks =
      std::min<std::int64_t>(resident_blocks(launch), (volume(launch.grid) + 131) / 132);
  return static_cast<double>(blocks * warps_in(launch.block));
}

class OneVerdict : public ScriptedSweep {
 protected:
  std::string brief(const std::string& blocks, int baseline, int n = 4000000) {
    last = run(scale_config({fmt::format("problem: {{n: {}}}", n),
                             fmt::format("baseline: {{block: {}}}", baseline),
                             fmt::format("sweep: {{block: {}, maxrregcount: none}}", blocks)}));
    return to_text_report(last, 3, Detail::brief);
  }

  StoredRun last;
};

TEST_F(OneVerdict, ItComesFromTheLadderAndTheKneeOnlySupportsIt) {
  script.time_us = [](const Launch& launch) {
    return 100 / std::min(resident_warps(launch) / 16, 1.0);
  };
  const std::string report = brief("[32, 128, 256]", 128);
  EXPECT_THAT(report,
              AllOf(HasSubstr("\nOccupancy is enough at 25%: 100 us there, 100 us at 100%."),
                    Not(HasSubstr("knee")), Not(HasSubstr("stops helping"))));
  EXPECT_LE(std::ranges::count(report, '\n'), 11) << report;
  EXPECT_THAT(to_text_report(last, 3), HasSubstr("change too, the knee is at 50%."));
}

TEST_F(OneVerdict, AGridThatHoldsEveryRowIsNamed) {
  script.time_us = [](const Launch& launch) { return 800 / resident_warps(launch); };
  EXPECT_THAT(brief("[32, 64, 128, 256]", 256, 132 * 256),
              HasSubstr("More occupancy would help, but the grid runs out: 200 us at 6%, 100 us at "
                        "13%, in blocks of 128."));
  EXPECT_THAT(to_text_report(last, 3),
              AllOf(HasSubstr("The grid limits every row to 13% occupancy."),
                    Not(HasSubstr("The best at 100%"))));
  last.sweeps[0].ladders.clear();
  EXPECT_THAT(to_text_report(last, 3), HasSubstr("\nThe grid limits every row to 13% occupancy."));
}

TEST_F(OneVerdict, WarpsThatDoNotDivideAmongTheSchedulersAreNoTrend) {
  script.time_us = [](const Launch& launch) {
    const double warps = resident_warps(launch);
    return 100 / std::min(warps / 12, 1.0) * std::ceil(warps / 4) * 4 / warps;
  };
  EXPECT_THAT(brief("224", 224), HasSubstr("Occupancy is enough at 44%"));
  EXPECT_THAT(brief("448", 448), HasSubstr("Occupancy is enough at 44%"));
  EXPECT_THAT(brief("672", 672), Not(HasSubstr("makes it slower")));
  EXPECT_THAT(brief("608", 608), Not(HasSubstr("would help")));
}

TEST(LadderShape, IsJudgedFromTheWholeCurve) {
  const auto shape = [](std::int64_t threads, const std::vector<double>& times) {
    Ladder ladder;
    for (const double us : times)
      ladder.steps.push_back(
          {.blocks_per_sm = static_cast<int>(ladder.steps.size()) + 1, .time = Timing{us, us, us}});
    return shape_of(ladder, {threads, 1, 1}, 0.02).value().shape;
  };
  EXPECT_EQ(shape(192, {177, 129, 138, 123}), LadderShape::saturates);
  EXPECT_EQ(shape(192, {300, 180, 150, 123}), LadderShape::rising);
  EXPECT_EQ(shape(192, {177, 129, 138}), LadderShape::saturates);
  EXPECT_EQ(shape(256, {177, 129, 138}), LadderShape::slower);
  EXPECT_EQ(shape(192, {177, 129, 160}), LadderShape::slower);
}

/// What is wrong with a full report of one sweep, or "".
std::string contradiction_in(const std::string& report, const Sweep& sweep) {
  const auto says = [&](const char* pattern) {
    return std::regex_search(report, std::regex(pattern));
  };
  const bool enough = says("\nOccupancy is enough");
  const bool lacks = says("\nMore occupancy would help");
  const bool slower = says("\nMore occupancy makes it slower");
  const bool by_sweep =
      says("stops helping|is already as fast as any|cannot show (its|the) effect");
  if (std::ranges::count(std::array{enough, lacks, slower, by_sweep}, true) != 1)
    return "not one verdict";
  if (!winning_step(sweep)) {
    if (!enough && says(R"(\(best(, baseline)?\): saturates)")) return "its ladder saturates";
    if (!lacks && says(R"(\(best(, baseline)?\): still rising)")) return "its ladder rises";
    if (!slower && says(R"(\(best(, baseline)?\): more warps make)")) return "its ladder falls";
    if ((enough || slower) && says(R"(\(best(, baseline)?\): .*Too few warps)"))
      return "too few warps";
    if (lacks && says(R"(\(best(, baseline)?\): .*is (already )?saturated)")) return "saturated";
    if (says("but the SM is full") && says(R"(\(best(, baseline)?\): .*Too few warps)"))
      return "a full SM";
  }
  if (lacks && says("fewer warps are resident")) return "fewer warps won";
  if (says("\nKeep the baseline") && says("Why it wins")) return "the baseline wins";
  if (says("The grid limits every row") && says("the knee is at|but the SM is full"))
    return "the grid";
  if (says(R"(\b(nan|inf)\b|-\d+%)")) return "a figure";
  return "";
}

TEST_F(OneVerdict, NoReportContradictsItself) {
  std::set<std::string> verdicts;
  for (unsigned seed = 0; seed < 120; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(random);
    };
    const double enough = between(4, 100);
    const double too_many = between(8, 150);
    const double imbalance = between(0, 1);
    const double favourite = between(32, 512);
    const double noise = between(0.0001, 0.01);
    script.time_us = [&](const Launch& launch) {
      const double warps = resident_warps(launch);
      return 100 * std::max(enough / warps, 1.0) * std::max(warps / too_many, 1.0) *
             std::pow(std::ceil(warps / 4) * 4 / warps, imbalance) *
             (1 + std::abs(static_cast<double>(launch.block[0]) - favourite) / 4000) *
             between(1, 1 + noise);
    };
    script.occupancy = [](const Launch& launch) { return 0.9 * resident_warps(launch) / 64; };
    script.counters = [&](const Launch&) {
      std::map<std::string, double> counters;
      for (const std::string& name : diagnosis_metrics()) {
        if (random() % 30 != 0)
          counters[name] = between(0, contains(name, "active.avg") ? 100 : 70);
      }
      return counters;
    };
    brief(seed % 3 == 0 ? "[32, 160, 352]" : "[64, 128, 192, 1024]", 96 << seed % 3,
          seed % 4 == 0 ? 132 * 128 * static_cast<int>(1 + seed % 7) : 4000000);
    const std::string report = to_text_report(last, 3);
    ASSERT_EQ(contradiction_in(report, last.sweeps[0]), "") << seed << "\n" << report;
    for (const char* words : {"is enough", "would help", "makes it slower", "The grid limits"}) {
      if (contains(report, words)) verdicts.insert(words);
    }
  }
  EXPECT_THAT(verdicts, ::testing::SizeIs(4));
}

}  // namespace
}  // namespace launchtune::test
