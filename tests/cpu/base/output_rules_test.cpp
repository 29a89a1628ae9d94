#include "base/output_rules.h"

#include <algorithm>
#include <random>

#include "base/elements.h"
#include "base/tolerance.h"
#include "base/untyped.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

Tolerance usual_for(Scalar type, double typical, double noise = 0) {
  return scaled_tolerance(type, default_tolerance(type).relative, typical, noise);
}

ValueProfile profile_of(const std::vector<double>& values) {
  ValueProfile profile{.values = values.size()};
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    ++profile.finite;
    profile.sum += value;
    profile.square_sum += value * value;
    profile.high = std::max(profile.high, value);
  }
  return profile;
}

TEST(ScaledTolerance, IsEquallyStrictAtEveryScale) {
  for (const double scale : {1e-30, 1e-9, 1.0, 1e9}) {
    const Tolerance tolerance = usual_for(Scalar::f32, scale);
    EXPECT_FALSE(values_match(1.001 * scale, scale, tolerance)) << scale;
    EXPECT_TRUE(values_match(1e-6 * scale, 0, tolerance)) << scale;
  }
}

TEST(ScaledTolerance, ChecksSmallHalvesButAllowsOneStepAmongThem) {
  const Tolerance tolerance = usual_for(Scalar::f16, 0x1p-16);
  EXPECT_FALSE(values_match(4.5e-5, 3e-5, tolerance));
  EXPECT_TRUE(values_match(0x1p-20 + 0x1p-24, 0x1p-20, tolerance));
}

TEST(ScaledTolerance, RisesToTheNoiseUnlessTheConfigIsStrict) {
  EXPECT_EQ(usual_for(Scalar::f32, 1, 3e-3).absolute, 3e-3);
  EXPECT_LE(scaled_tolerance(Scalar::f32, 1e-6, 1, 3e-3).absolute, 1e-6);
  EXPECT_EQ(scaled_tolerance(Scalar::f32, 1e-6, 1, 3e-3).relative, 1e-6);
}

TEST(ScaledTolerance, OneOutlierDoesNotMoveTheTypicalMagnitude) {
  std::vector<unsigned long long> exponents(2048);
  exponents[1023 - 15] = 1000;
  exponents[1023 + 40] = 1;
  EXPECT_EQ(median_of_exponents(exponents, 0), 0x1p-15);
  EXPECT_EQ(median_of_exponents(exponents, 5000), 0);
}

TEST(OutputRules, AnInfiniteTermDoesNotExcuseTheOthers) {
  const auto sums = [](std::size_t count, double each) {
    std::vector<double> values(count, each);
    values[0] = HUGE_VAL;
    return profile_of(values);
  };
  EXPECT_TRUE(finite_parts_agree(sums(4000, 1), sums(1000, 4), {0, 1e-4}));
  EXPECT_FALSE(finite_parts_agree(sums(4000, 0.67), sums(1000, 4), {0, 1e-4}));
}

TEST(OutputRules, AnyOrderMatchesAndAnyOtherValueDoesNot) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<double> expected{NAN, HUGE_VAL};
    for (auto i = random() % 50; i < 50; ++i)
      expected.push_back(static_cast<double>(random() % 20));
    std::vector<double> values = expected;
    values.back() *= 1 + 1e-6;
    std::ranges::shuffle(values, random);
    EXPECT_EQ(unordered_error(values, expected, {0, 1e-4}), std::nullopt);
    values[random() % values.size()] = 0.5;
    EXPECT_NE(unordered_error(values, expected, {0, 1e-4}), std::nullopt);
  }
}

TEST(OutputRules, TwoDrawsShareADistributionAndAScaledOneDoesNot) {
  std::mt19937 random(4);
  const auto draw = [&](double high) {
    std::vector<double> values(10'000);
    std::ranges::generate(values,
                          [&] { return std::uniform_real_distribution(0.0, high)(random); });
    return profile_of(values);
  };
  EXPECT_TRUE(could_share_distribution(draw(1), draw(1)));
  EXPECT_FALSE(could_share_distribution(draw(1.5), draw(1)));
}

TEST(UntypedVariables, FloatsMayRoundAndCountsMayNot) {
  const auto difference = [](const auto& own, const auto& expected) {
    return untyped_difference(bytes_of(own), bytes_of(expected), {0, 1e-4}, {0, 1e-10});
  };
  EXPECT_EQ(difference(std::vector{1000.01F}, std::vector{1000.0F}).words, 0);
  EXPECT_EQ(difference(std::vector{1 + 1e-12}, std::vector{1.0}).words, 0);
  EXPECT_EQ(difference(std::vector{1.001}, std::vector{1.0}).value, "1.001");
  EXPECT_EQ(difference(std::vector{4'000'001LL}, std::vector{4'000'000LL}).words, 1);
  EXPECT_EQ(
      difference(std::vector<char>{1, 2, 3, 4, 5}, std::vector<char>{1, 2, 3, 4, 6}).first_byte, 4);
  const UntypedDifference counts =
      difference(std::vector{7, 7, 4'000'001}, std::vector{7, 7, 4'000'000});
  EXPECT_EQ(counts.first_byte, 8);
  EXPECT_EQ(counts.expected, "4000000");
}

}  // namespace
}  // namespace launchtune::test
