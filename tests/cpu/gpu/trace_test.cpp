#include "gpu/worker/counters/trace.h"

#include <gmock/gmock.h>

namespace launchtune::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::IsEmpty;

constexpr std::int64_t kTracedNs = 2000;

/// Kernels that start their 640 warps at once, and keep 16 on every SM.
std::vector<TraceSample> trace_of(const std::vector<Span>& kernels) {
  std::vector<TraceSample> samples;
  for (std::int64_t ns = 0; ns < 1'000'000; ns += kTracedNs) {
    TraceSample sample{{ns, ns + kTracedNs}, kTracedNs};
    for (const Span& kernel : kernels) {
      const auto busy = static_cast<double>(std::max<std::int64_t>(
          std::min(kernel.end_ns, sample.end_ns) - std::max(kernel.begin_ns, ns), 0));
      if (kernel.begin_ns >= ns && kernel.begin_ns < sample.end_ns) sample.warps_launched += 640;
      sample.active_cycles += busy;
      sample.warp_cycles += 16 * busy;
      sample.instructions += 3 * busy;
      sample.longest_active_percent += 100 * busy / kTracedNs;
    }
    samples.push_back(sample);
  }
  return samples;
}

TEST(Trace, ALaunchIsToldFromItsLikeAndTimedWithinItsEndSamples) {
  const std::vector<TraceSample> samples =
      trace_of({{10'000, 40'000}, {101'500, 150'300}, {210'000, 260'000}});
  const Activity activity = activity_of(launch_among(samples, {95'000, 160'000, 640}), 64);
  ASSERT_EQ(activity.end_us.size(), 26);
  EXPECT_NEAR(activity.end_us.back(), 48.8, 1e-9);
  EXPECT_EQ(activity.last_start_us, 0);
  EXPECT_THAT(activity.occupancy, Each(DoubleNear(0.25, 1e-9)));
  EXPECT_THAT(activity.busy_sms, Each(DoubleNear(1, 1e-9)));
  EXPECT_THAT(activity.ipc, Each(DoubleNear(3, 1e-9)));
}

TEST(Trace, ALongLaunchHasItsSamplesJoined) {
  const Activity activity =
      activity_of(launch_among(trace_of({{3000, 901'000}}), {0, 910'000, 640}), 64);
  ASSERT_EQ(activity.end_us.size(), 150);
  EXPECT_NEAR(activity.end_us.back(), 898, 1e-9);
  EXPECT_THAT(activity.occupancy, Each(DoubleNear(0.25, 1e-9)));
}

TEST(Trace, ALaunchThatIsCutShortOrSharesASampleIsNotFound) {
  const Span span{95'000, 160'000, 640};
  std::vector<TraceSample> samples = trace_of({{101'500, 150'300}});
  EXPECT_THAT(launch_among(std::span(samples).first(70), span), IsEmpty());
  EXPECT_THAT(launch_among(samples, {300'000, 365'000, 640}), IsEmpty()) << "another launch's";
  samples.erase(samples.begin() + 70);
  EXPECT_THAT(launch_among(samples, span), IsEmpty());
  EXPECT_THAT(launch_among(trace_of({{101'500, 150'300}, {151'000, 170'000}}), span), IsEmpty());
}

}  // namespace
}  // namespace launchtune::test
