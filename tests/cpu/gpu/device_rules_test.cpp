// The parts of the worker that need no GPU.

#include <set>

#include "base/elements.h"
#include "base/text.h"
#include "gpu/worker/burst.h"
#include "gpu/worker/sample_sequence.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

constexpr std::array kFloatingTypes{Scalar::f16, Scalar::bf16, Scalar::f32, Scalar::f64};

TEST(Elements, PoisonIsANotANumberThatMatchesOnlyItself) {
  for (const Scalar type : kFloatingTypes) {
    const std::uint64_t poison = kPoison & mask_of(type);
    EXPECT_TRUE(std::isnan(to_double(type, poison)));
    EXPECT_TRUE(elements_match(type, poison, poison, {}, true));
    EXPECT_FALSE(elements_match(type, poison, floating_bits(type, NAN), {}, true));
    EXPECT_FALSE(elements_match(type, floating_bits(type, 0), poison, {1e30, 1}, true));
  }
}

TEST(Elements, NanAndInfinityNeverEqualANumber) {
  for (const Scalar type : kFloatingTypes) {
    const auto match = [&](double value, double reference) {
      return elements_match(type, floating_bits(type, value), floating_bits(type, reference),
                            {1, 0.5}, false);
    };
    EXPECT_FALSE(match(NAN, 1) || match(1, NAN) || match(1, INFINITY) || match(INFINITY, 1) ||
                 match(-INFINITY, INFINITY));
    EXPECT_TRUE(match(NAN, -NAN) && match(INFINITY, INFINITY) && match(0.0, -0.0));
    EXPECT_TRUE(match(7, 4));  // 3 <= 1 + 0.5 * 4
    EXPECT_FALSE(match(7.5, 4));
  }
}

TEST(Elements, IntegersAreExact) {
  constexpr std::uint64_t kLarge = std::uint64_t{1} << 62;
  EXPECT_FALSE(elements_match(Scalar::i64, kLarge + 1, kLarge, {}, false));
  EXPECT_TRUE(elements_match(Scalar::i8, 0xff, 0, {1, 0}, false));
  EXPECT_FALSE(elements_match(Scalar::u8, 0xff, 0, {1, 0}, false));
}

TEST(Elements, RandomFillsHaveTheirRangeAndMoments) {
  constexpr int kCount = 20'000;
  std::set<std::int64_t> integers;
  double sum = 0;
  double squares = 0;
  for (std::uint64_t i = 0; i < kCount; ++i) {
    const double coarse =
        to_double(Scalar::bf16, uniform_element(Scalar::bf16, 1, 2, random_bits(1, i)));
    ASSERT_TRUE(coarse >= 1 && coarse < 2) << coarse;
    ASSERT_NE(random_bits(1, i + 1), random_bits(2, i));
    integers.insert(widen(Scalar::i16, uniform_element(Scalar::i16, -2, 2, random_bits(1, i))));
    const double normal =
        to_double(Scalar::f64, normal_element(Scalar::f64, 5, 2, random_bits(1, i)));
    sum += normal;
    squares += (normal - 5) * (normal - 5);
  }
  EXPECT_THAT(integers, ElementsAre(-2, -1, 0, 1));
  EXPECT_NEAR(sum / kCount, 5, 0.05);
  EXPECT_NEAR(squares / kCount, 4, 0.15);
}

/// Logs each step, and fails at one of them.
struct FakeSteps {
  std::vector<std::string> log;
  std::size_t fail_at = 0;
  bool closed = false;

  void step(const char* name) {
    log.emplace_back(name);
    if (log.size() == fail_at) throw std::runtime_error(name);
  }
  void restore() { step("restore"); }
  void flush() { step("flush"); }
  void launch() { step("launch"); }
  void dither() { step("dither"); }
  void record_start() { step("start"); }
  void record_stop() { step("stop"); }
  void close_gate() {
    step("close");
    closed = true;
  }
  void open_gate() { closed = false; }
  double wait() {
    step(closed ? "deadlock" : "wait");
    return 1;
  }
};

TEST(SampleSequence, RestoresThenSetsTheCacheThenTimes) {
  const auto steps_for = [](Preparation cache) {
    FakeSteps steps;
    take_sample(steps, cache);
    return join(steps.log, " ");
  };
  EXPECT_EQ(steps_for(Preparation::flush), "restore flush close dither start launch stop wait");
  EXPECT_EQ(steps_for(Preparation::warm_up),
            "restore launch restore close dither start launch stop wait");
  EXPECT_EQ(steps_for(Preparation::as_is), "restore close dither start launch stop wait");
}

TEST(SampleSequence, TheGateOpensWhicheverStepFails) {
  for (std::size_t step = 1; step <= 9; ++step) {
    FakeSteps steps{.fail_at = step};
    EXPECT_THROW(take_sample(steps, Preparation::warm_up), std::runtime_error);
    EXPECT_FALSE(steps.closed) << step;
  }
}

Burst burst_of(std::size_t samples, double us) {
  Burst burst;
  for (std::size_t i = 0; i < samples; ++i) burst.add(us);
  return burst;
}

TEST(Bursts, OnlyADenseRunOfLaunchesPauses) {
  EXPECT_NEAR(burst_of(1, 144).pause_us(310), 50, 1e-6);
  EXPECT_NEAR(burst_of(9, 144).pause_us(1500), 300, 1e-6);
  EXPECT_NEAR(burst_of(1, 1000).pause_us(1100), 275, 1e-6);  // cold, and so with one launch
  EXPECT_EQ(burst_of(1, 14).pause_us(45), 0);
  EXPECT_EQ(burst_of(1, 50'000).pause_us(100'020), 0);
}

TEST(Bursts, EndLongBeforeTheGpuSlowsUnlessAPauseWouldNotHelp) {
  EXPECT_TRUE(burst_of(11, 400).has_room());
  EXPECT_FALSE(burst_of(12, 400).has_room());
  EXPECT_FALSE(burst_of(1, 9000).has_room());
  EXPECT_TRUE(burst_of(12, 50'000).has_room());
}

}  // namespace
}  // namespace launchtune::test
