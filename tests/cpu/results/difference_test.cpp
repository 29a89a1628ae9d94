// Why the winner wins, and which unit is busiest.

#include "results/analysis/difference.h"

#include "base/text.h"
#include "results/analysis/diagnosis.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "results/report/words.h"
#include "support/project.h"
#include "support/sweeps.h"

namespace launchtune::test {
namespace {

class Difference : public ::testing::Test {
 protected:
  Difference() {
    for (Row& each : sweep.rows) each.grid[0] = 100 * 4 * 132 / 8;
    sweep.diagnoses = choose_subjects(sweep);
  }

  void count(const std::string& metric, double winners, double baselines) {
    sweep.diagnoses[0].counters[metric] = winners;
    sweep.diagnoses[1].counters[metric] = baselines;
  }

  std::string said() { return join(answer({.environment = {.sms = 132}}, sweep), "\n"); }

  Sweep sweep = judged({timed_row(256, {}, 0.5, 150), timed_row(256, 96, 0.5, 100)});
  Row& baseline = sweep.rows[0];
  Row& winner = sweep.rows[1];
};

TEST_F(Difference, ItNamesWhatMovedWithTheWeightiestFirst) {
  count("sm__inst_executed.sum", 800, 1000);
  EXPECT_THAT(reasons_for_win(sweep, 132), ElementsAre("it executes 20% fewer instructions"));
  winner.resources->registers = 96;
  baseline.resources->spill_store_bytes = 200;
  EXPECT_THAT(reasons_for_win(sweep, 132),
              ElementsAre("the cap lets the compiler use 96 registers, from 32",
                          "it spills 0 bytes a thread, from 200", HasSubstr("instructions")));
}

TEST_F(Difference, WhatMovedTooLittleOrWasNotMeasuredIsNoReason) {
  count("sm__inst_executed.sum", 970, 1000);
  EXPECT_THAT(said(), HasSubstr("No counter that was read moved enough"));
  count("sm__inst_executed.sum", 500, 1000);
  sweep.diagnoses[0].counters.erase("sm__inst_executed.sum");
  EXPECT_THAT(reasons_for_win(sweep, 132), IsEmpty());
}

TEST_F(Difference, MoreWarpsAreAReasonOnlyIfTheBaselineLackedThem) {
  winner.residency->occupancy = 0.75;
  winner.resources->registers = 24;
  EXPECT_THAT(reasons_for_win(sweep, 132),
              ElementsAre("with 24 registers, from 32, more warps are resident (75%, from 50%)"));
  winner.resources->code_hash = "other";
  sweep.ladders = {{.row = 0, .verdict = LadderVerdict{LadderShape::saturates}}};
  EXPECT_THAT(reasons_for_win(sweep, 132), IsEmpty());
}

TEST_F(Difference, AGridThatSpreadsEvenlyIsAReason) {
  winner.grid[0] = 1188;
  baseline.grid[0] = 1485;
  EXPECT_THAT(reasons_for_win(sweep, 132),
              ElementsAre("the busiest SM gets 0% more work than the average, from 7%"));
}

TEST_F(Difference, TheBusiestUnitIsNamedAtAnyShareAndAMissingOneIsSaidToBe) {
  count("smsp__issue_active.avg.pct_of_peak_sustained_active", 50, 40);
  count("sm__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_active", 70, 30);
  EXPECT_THAT(said(),
              HasSubstr("Its busiest unit is the FP64 pipe, at 70% of its peak; the baseline's "
                        "is instruction issue, at 40%. Not measured: DRAM, L2,"));
  count("sm__inst_executed_pipe_fma.avg.pct_of_peak_sustained_active", 45, 30);
  count("sm__inst_executed_pipe_fmaheavy.avg.pct_of_peak_sustained_active", 90, 60);
  EXPECT_THAT(said(), HasSubstr("the FMA pipe, at 90% of its peak, against the baseline's 60%."));
}

TEST(RecordedWorkloads, EachGetsAReasonThatTellsWinnerFromBaseline) {
  const std::string report =
      to_text_report(explained_afresh(load_run(LAUNCHTUNE_SOURCE_DIR "/results/h100-workloads")), 3,
                     Detail::brief);
  EXPECT_THAT(report, ::testing::StartsWith("kernel  "));
  const std::vector<std::string_view> lines = split(report, '\n');
  EXPECT_THAT(lines, Contains(::testing::StartsWith("Why it wins: ")).Times(4));
  EXPECT_THAT(report, AllOf(HasSubstr("the cap lets the compiler use 96 registers, from 32"),
                            ::testing::ContainsRegex(
                                "registers run out.* spills [0-9]+ bytes a thread and takes")));
}

TEST(FileWideFlag, ItMustGainOverOnePercentOnTheBestRowWithoutOne) {
  const auto best = [](double capped_us, std::optional<int> baseline_cap) {
    return judged({timed_row(256, baseline_cap, 1, 150), timed_row(128, {}, 1, 100),
                   timed_row(64, 40, 1, capped_us)})
        .verdict->best;
  };
  EXPECT_EQ(best(99.2, {}), 1);
  EXPECT_EQ(best(98.9, {}), 2);
  EXPECT_EQ(best(99.2, 40), 2);  // the file has that flag already

  Row own_cap = timed_row(256, {}, 1, 99.2);
  own_cap.configuration.maxnreg = 40;
  EXPECT_EQ(judged({timed_row(256, {}, 1, 100), own_cap}).verdict->best, 1);
  EXPECT_THAT(answer({}, judged({timed_row(256, {}, 1, 100), timed_row(256, 40, 1, 99.2)})).at(0),
              HasSubstr("too little to be worth a flag on the whole file"));
}

}  // namespace
}  // namespace launchtune::test
