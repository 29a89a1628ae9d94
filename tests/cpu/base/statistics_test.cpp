#include "base/statistics.h"

#include <numeric>
#include <random>

#include "base/inference.h"

#include "support/project.h"

namespace launchtune::test {
namespace {

/// Noise of 1%, an outlier of up to 2x in one sample of twenty, and a drift of 1% over the series.
std::vector<double> noisy_series(std::size_t count, std::mt19937& random) {
  std::normal_distribution<double> noise(0, 1);
  std::uniform_real_distribution<double> unit(0, 1);
  std::vector<double> series;
  for (std::size_t i = 0; i < count; ++i) {
    const double drift = (static_cast<double>(i) + unit(random)) / static_cast<double>(count) - 0.5;
    series.push_back(100 + noise(random) + drift + (unit(random) < 0.05 ? 100 * unit(random) : 0));
  }
  return series;
}

TEST(Statistics, QuantilesInterpolate) {
  EXPECT_EQ(median({3}), 3);
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 3}), 2.5);
  EXPECT_EQ(quantile({1, 2, 3, 4, 5}, 0.25), 2);
  EXPECT_EQ(quantile({1, 2, 3}, 1), 3);
}

TEST(Statistics, OnlyValuesFarFromAllTheOthersAreOutliers) {
  EXPECT_EQ(without_outliers({100, 101, 150, 99, 100}, 3).size(), 4);
  EXPECT_EQ(without_outliers({100, 200, 100.5, 20, 100}, 3).size(), 3);
  EXPECT_EQ(without_outliers({100, 100, 100, 100, 102}, 3).size(), 5);

  std::mt19937 random(2);
  int trimmed = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> values(5);
    for (double& value : values) value = std::normal_distribution<>()(random);
    trimmed += without_outliers(values, 0).size() < values.size() ? 1 : 0;
  }
  EXPECT_LT(trimmed, 50);
}

TEST(Statistics, TheMiddleMeanLiesBetweenStepsAndIgnoresOutliers) {
  EXPECT_EQ(middle_mean({7, 8, 7, 8, 7, 8, 7, 90}), 7.5);
  EXPECT_EQ(middle_mean({3}), 3);
}

TEST(Statistics, IntervalsUseTheTabulatedRanks) {
  for (const auto& [count, rank] :
       std::vector<std::pair<int, int>>{{6, 1}, {8, 1}, {9, 2}, {20, 6}, {100, 40}, {5000, 2431}}) {
    std::vector<double> ranks(count);
    std::iota(ranks.rbegin(), ranks.rend(), 1);
    const Interval interval = median_interval(ranks, 9);
    EXPECT_EQ(interval.low, rank) << count;
    EXPECT_EQ(interval.high, count + 1 - rank) << count;
  }
}

TEST(Statistics, ARoundIsSlowOnlyIfItIsSlowForAll) {
  EXPECT_THAT(
      slow_rounds({{100, 150, 100, 100, 102, 102, 102}, {200, 200, 200, 200, 204, 204, 204}}),
      ElementsAre(false, false, false, false, true, true, true));
  EXPECT_THAT(slow_rounds({{100, 100, 102}}), Each(false));
}

TEST(Statistics, IntervalsCoverTheTrueMedianDespiteOutliersAndDrift) {
  std::mt19937 random(4);
  const double truth = median(noisy_series(200'000, random));
  for (const std::size_t count : {1, 2, 3, 5, 6, 9, 18, 72}) {
    constexpr int kTrials = 2000;
    int covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      SpreadPool pool;
      if (count < kFewestForOwnInterval) pool.add(noisy_series(50, random));
      const Interval interval = median_interval(noisy_series(count, random), pool.spread());
      if (interval.low <= truth && truth <= interval.high) ++covered;
    }
    RecordProperty("coverage_" + std::to_string(count), std::to_string(100.0 * covered / kTrials));
    EXPECT_GE(covered, 0.95 * kTrials) << count;
  }
}

TEST(Inference, StudentsTailMatchesTheTables) {
  for (const auto& [t, freedom, tail] :
       std::vector<std::tuple<double, double, double>>{{4.303, 2, 0.025},
                                                       {6.965, 2, 0.01},
                                                       {2.776, 4, 0.025},
                                                       {2.896, 8, 0.01},
                                                       {2.042, 30, 0.025},
                                                       {1.96, HUGE_VAL, 0.025}}) {
    EXPECT_NEAR(student_tail(t, freedom), tail, 2e-5) << freedom;
    EXPECT_NEAR(student_tail(-t, freedom), 1 - tail, 2e-5);
    EXPECT_NEAR(student_quantile(tail, freedom), t, 1e-3);
  }
  EXPECT_NEAR(student_tail(0, 2.5), 0.5, 1e-6);
}

TEST(Inference, WelchsFreedomLiesBetweenOneSidesAndBoth) {
  const Estimate wide = estimate_mean({1, 2, 3}, 0);
  EXPECT_DOUBLE_EQ(wide.variance, 1.0 / 3);
  EXPECT_DOUBLE_EQ(welch_difference(wide, wide).degrees_of_freedom, 4);
  EXPECT_NEAR(welch_difference(wide, estimate_mean({5, 5, 5}, 1e-6)).degrees_of_freedom, 2, 1e-6);
}

TEST(Inference, HolmsAdjustmentKeepsTheOrder) {
  const std::vector<double> adjusted = holm_adjust({0.04, 0.01, 0.03, 0.9});
  const std::vector<double> expected{0.09, 0.04, 0.09, 0.9};
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_DOUBLE_EQ(adjusted[i], expected[i]);
}

}  // namespace
}  // namespace launchtune::test
