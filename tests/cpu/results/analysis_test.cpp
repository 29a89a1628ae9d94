#include <algorithm>
#include <random>

#include "support/project.h"
#include "support/sweeps.h"

namespace launchtune::test {
namespace {

std::vector<int> ranks_of(const Sweep& sweep) {
  std::vector<int> ranks;
  ranks.reserve(sweep.rows.size());
  for (const Row& row : sweep.rows) ranks.push_back(row.rank.value_or(0));
  return ranks;
}

Verdict verdict_of(std::vector<Row> rows) { return judged(std::move(rows)).verdict.value(); }

TEST(Ranking, TiesAreMeasuredFromTheFastestAndNeverChained) {
  EXPECT_THAT(ranks_of(judged({timed_row(32, {}, 1, 100), timed_row(64, {}, 1, 100.4),
                               timed_row(96, {}, 1, 100.8), timed_row(128, {}, 1, 101.2)})),
              ElementsAre(1, 1, 2, 2));
}

TEST(Ranking, RowsThatTheDataCannotTellApartTie) {
  EXPECT_THAT(ranks_of(judged({timed_row(32, {}, 1, 103, 2), timed_row(64, {}, 1, 100, 2),
                               timed_row(96, {}, 1, 106, 2)})),
              ElementsAre(1, 1, 2));
}

TEST(Ranking, ARowLeavesTheTieOnceItIsShownToBeTheMarginBehind) {
  EXPECT_THAT(ranks_of(judged({timed_row(32, {}, 1, 100, 0.1), timed_row(64, {}, 1, 100.6, 0.1),
                               timed_row(96, {}, 1, 100.7, 0.1)})),
              ElementsAre(1, 1, 2));
}

TEST(Ranking, AnOutlierOfTheFastestDoesNotTieItWithRowsThatAnotherClearlyBeats) {
  Row fastest = timed_row(64, {}, 1, 100, 0.1);
  fastest.time->high = 130;
  const Row baseline = timed_row(256, {}, 1, 120, 0.1);
  const Sweep sweep = judged({baseline, fastest, timed_row(128, {}, 1, 100.1, 0.1)});
  EXPECT_THAT(ranks_of(sweep), ElementsAre(2, 1, 1));
  EXPECT_NE(sweep.verdict->best, sweep.baseline);
  EXPECT_THAT(ranks_of(judged({baseline, fastest})), ElementsAre(1, 1)) << "nothing else is known";

  Row twin = fastest;
  twin.same_as = 1;
  EXPECT_THAT(ranks_of(judged({baseline, fastest, twin, twin, timed_row(128, {}, 1, 100.1, 0.1)})),
              ElementsAre(2, 1, 1, 1, 1));
}

TEST(Ranking, OneIntervalThatIsNarrowByLuckDoesNotPartEqualRows) {
  const Sweep sweep = judged({timed_row(256, {}, 1, 103, 1), timed_row(32, {}, 1, 100, 3),
                              timed_row(64, {}, 1, 100.5, 3), timed_row(96, {}, 1, 101, 0.1)});
  EXPECT_THAT(ranks_of(sweep), Each(1));
  EXPECT_EQ(sweep.verdict->best, sweep.baseline);
}

TEST(Ranking, AFailedRowIsNeverRanked) {
  const Row wrong{.status = Status::wrong_result};
  const Sweep sweep = judged({wrong, timed_row(64, {}, 1, 100)});
  EXPECT_THAT(ranks_of(sweep), ElementsAre(0, 1));
  EXPECT_EQ(sweep.verdict->speedup, std::nullopt);
  EXPECT_FALSE(judged({wrong}).verdict);
}

TEST(Ranking, WithinATieTheBaselineComesFirstAndThenNoCap) {
  const Row capped = timed_row(64, 40, 1, 100);
  const Row uncapped = timed_row(128, {}, 1, 100.3);
  EXPECT_EQ(verdict_of({timed_row(256, 32, 1, 100.4), capped, uncapped}).best, 0);
  const Verdict verdict = verdict_of({timed_row(256, 32, 1, 120.36), capped, uncapped});
  EXPECT_EQ(std::tie(verdict.best, verdict.fastest), std::make_tuple(2, 1));
  EXPECT_DOUBLE_EQ(verdict.speedup.value(), 1.2);
}

TEST(Ranking, ARowThatTiesOnlyForWantOfSamplesIsNotRecommended) {
  Row vague = timed_row(448, {}, 1, 106, 7);
  vague.time->finalist = false;
  const Sweep sweep = judged({timed_row(256, {}, 1, 120), vague, timed_row(128, 64, 1, 100)});
  EXPECT_EQ(sweep.rows[1].rank, 1);
  EXPECT_EQ(sweep.verdict->best, 2);
}

TEST(Ranking, TheRecommendationIgnoresOrderAndNoiseWithinTheTie) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> us(100, 100.2);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Row> rows{timed_row(256, {}, 1, 150), timed_row(256, 40, 1, 100.45)};
    for (const std::int64_t block : {64, 128, 384, 512})
      rows.insert(rows.end(),
                  {timed_row(block, 40, 1, us(random)), timed_row(block, 64, 1, us(random))});
    rows.push_back(timed_row(1024, 32, 1, 100));
    std::shuffle(rows.begin() + 1, rows.end(), random);
    const Row& best = rows[verdict_of(rows).best];
    ASSERT_EQ(
        std::make_pair(best.configuration.block[0], best.configuration.maxrregcount.value_or(0)),
        std::make_pair(std::int64_t{384}, 64));
  }
}

TEST(Ranking, ARowWhoseMedianAloneIsNearTheFastestIsNotPreferred) {
  const auto best_with = [](double half_width) {
    return verdict_of({timed_row(256, {}, 1, 150), timed_row(512, 40, 1, 100),
                       timed_row(256, 40, 1, 100.2, half_width)})
        .best;
  };
  EXPECT_EQ(best_with(0.01), 2);
  EXPECT_EQ(best_with(0.15), 1);
}

TEST(Knee, IsTheLowestLevelWithinTheTolerance) {
  const auto knee = [](double top_us, double half_width) {
    const Verdict verdict =
        verdict_of({timed_row(32, {}, 0.125, 200), timed_row(64, {}, 0.25, 101.5),
                    timed_row(96, {}, 0.25, 300), timed_row(128, {}, 0.5, 100),
                    timed_row(256, {}, 1, top_us, half_width)});
    EXPECT_EQ(verdict.knee_occupancy, 0.25);
    EXPECT_FALSE(verdict.knee_is_lowest);
    return std::make_pair(verdict.above_knee, verdict.borderline);
  };
  EXPECT_EQ(knee(110, 1), std::make_pair(AboveKnee::hurts, false));
  EXPECT_EQ(knee(101, 0.1), std::make_pair(AboveKnee::flat, false));
  EXPECT_EQ(knee(102.2, 0.5), std::make_pair(AboveKnee::hurts, true));
  EXPECT_EQ(knee(101.8, 0.5), std::make_pair(AboveKnee::flat, true));
}

TEST(Knee, ClaimsNothingBeyondTheSweptLevels) {
  EXPECT_EQ(verdict_of({timed_row(32, {}, 0.5, 200), timed_row(64, {}, 0.75, 100)}).above_knee,
            AboveKnee::nothing_higher);
  EXPECT_TRUE(
      verdict_of({timed_row(32, {}, 0.5, 100), timed_row(64, {}, 0.75, 200)}).knee_is_lowest);
}

TEST(OccupancyApi, IsTheBaselinesOwnVariantAtThatThreadCount) {
  EXPECT_EQ(verdict_of({timed_row(256, {}, 1, 100), timed_row(1024, 32, 1, 90),
                        timed_row(1024, {}, 1, 130)})
                .occupancy_api_row,
            2);
  EXPECT_EQ(verdict_of({timed_row(256, {}, 1, 100), timed_row(1024, 32, 1, 90)}).occupancy_api_row,
            std::nullopt);
}

}  // namespace
}  // namespace launchtune::test
