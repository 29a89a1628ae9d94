#include "gpu/worker/counters/sample_log.h"

#include <gtest/gtest.h>

#include <random>

namespace launchtune::test {
namespace {

/// A kernel that keeps `resident` warps on the SMs, and launches its warps at an even rate.
struct Burst {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t warps = 0;
  double resident = 0;

  [[nodiscard]] Span span() const { return {begin_ns - 4000, end_ns + 4000, warps}; }
  [[nodiscard]] std::int64_t launched_by(std::int64_t ns) const {
    return warps * (std::clamp(ns, begin_ns, end_ns) - begin_ns) / (end_ns - begin_ns);
  }
};

/// The sample that begins at `lost_ns` is left out.
SampleLog log_of(const std::vector<Burst>& bursts, std::int64_t lost_ns = -1) {
  SampleLog log;
  for (std::int64_t ns = 0; ns < bursts.back().end_ns + 10 * kSampleIntervalNs;
       ns += kSampleIntervalNs) {
    PmSample sample{ns, ns + kSampleIntervalNs};
    for (const Burst& burst : bursts) {
      const auto busy = static_cast<double>(std::max<std::int64_t>(
          std::min(burst.end_ns, sample.end_ns) - std::max(burst.begin_ns, ns), 0));
      sample.warps_launched +=
          static_cast<double>(burst.launched_by(sample.end_ns) - burst.launched_by(ns));
      sample.active_cycles += busy;
      sample.warp_cycles += busy * burst.resident;
    }
    if (ns != lost_ns) log.add(sample);
  }
  return log;
}

TEST(SampleLog, FindsEachIsolatedLaunchAmongItsNeighbours) {
  std::mt19937 random(1);
  const auto up_to = [&](std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(1, most)(random);
  };
  std::vector<Burst> bursts;
  for (std::int64_t ns = 0; bursts.size() < 400; ns = bursts.back().end_ns) {
    ns += kSampleIntervalNs + 8000 + up_to(100'000);
    bursts.push_back({ns, ns + 2000 + up_to(up_to(400'000)), 1000 + up_to(50'000),
                      static_cast<double>(up_to(64))});
  }
  SampleLog log = log_of(bursts);
  for (std::size_t i = 0; i < bursts.size(); i += 2) {
    EXPECT_TRUE(log.has_passed(bursts[i].span()));
    EXPECT_NEAR(log.take_resident_warps(bursts[i].span()).value_or(-1), bursts[i].resident, 1e-9)
        << i;
  }
}

TEST(SampleLog, FindsALaunchWhoseEndTheHostSawLate) {
  const Burst before{10'000, 55'000, 4096, 8};
  const Burst own{110'000, 330'000, 4096, 32};
  const Burst tail{330'000, 470'000, 0, 32};
  const Burst after{3'060'000, 3'070'000, 100, 4};
  const Span late{own.span().begin_ns, 3'000'000, own.warps};
  EXPECT_EQ(log_of({before, own, tail, after}).take_resident_warps(late), 32);

  EXPECT_EQ(log_of({before, after}).take_resident_warps(late), std::nullopt);
  for (const std::int64_t lost_ns : {200'000, 450'000})
    EXPECT_EQ(log_of({before, own, tail, after}, lost_ns).take_resident_warps(late), std::nullopt);
}

TEST(SampleLog, GivesNoValueRatherThanAWrongOne) {
  const Burst own{110'000, 330'000, 4096, 32};
  EXPECT_EQ(log_of({own}).take_resident_warps(own.span()), 32);
  EXPECT_EQ(log_of({own}, 200'000).take_resident_warps(own.span()), std::nullopt);
  EXPECT_EQ(log_of({own, {320'000, 340'000, 7, 2}}).take_resident_warps(own.span()), std::nullopt);

  const Span later{5'000'000, 5'220'000, own.warps};
  EXPECT_FALSE(log_of({own}).has_passed(later));
  EXPECT_EQ(log_of({own}).take_resident_warps(later), std::nullopt);
}

}  // namespace
}  // namespace launchtune::test
