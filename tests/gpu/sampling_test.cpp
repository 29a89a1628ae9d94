// Placements, cache states and the timer's step, on a real GPU.

#include <fmt/core.h>

#include <cmath>

#include "gpu/on_gpu.h"

namespace launchtune::test {
namespace {

class GpuSampling : public OnGpu {
 protected:
  /// 32 MB, which is near L2's size on the larger GPUs.
  void expect_intact_in_every_placement(const std::string& first_address,
                                        const std::string& second_address,
                                        const std::string& stored) {
    const Sweep result = sweep(
        "features.cu", "insist",
        {"problem: {n: 4000000}", "measure: {cache: warm}",
         fmt::format("args: [{{name: counts, type: int, count: n, access: read_write, fill: 7{}}}, "
                     "{{name: in, type: int, count: n, access: read, fill: i{}}}, "
                     "{{name: stored, type: uint64, count: 1, access: read, fill: {}}}, "
                     "{{name: n, type: int, value: n}}]",
                     first_address, second_address, stored)});
    EXPECT_THAT(statuses(result), Each(Status::ok));
    EXPECT_THAT(result.warnings, Not(Contains(HasSubstr("could not be"))));
    if (result.sampling->placements == 1)
      GTEST_SKIP() << "this GPU's L2 is far smaller than the data";
    EXPECT_EQ(result.sampling->placements, 16);
  }
};

TEST_F(GpuSampling, BuffersKeepTheirContentsInEveryPlacement) {
  expect_intact_in_every_placement("", "", "0");
}

TEST_F(GpuSampling, StoredPointersHoldInEveryPlacementOfFixedBuffers) {
  expect_intact_in_every_placement(", address: 0x520000000000", ", address: 0x520001000000",
                                   "0x520001000000");
}

TEST_F(GpuSampling, ADirtyCacheIsSlowerThanACleanOne) {
  const Sweep result =
      project.run(scale_config({"problem: {n: 6000000}", "measure: {cache: dirty}"})).sweeps.at(0);
  if (result.other_caches.empty()) GTEST_SKIP() << "this GPU's L2 cannot hold the output";
  const OtherCache& cold = result.other_caches.at(1);
  ASSERT_EQ(cold.cache, CacheState::cold);
  EXPECT_GT(result.rows[result.verdict->best].time->low, cold.best.high);
}

TEST_F(GpuSampling, AShortKernelIsResolvedBelowTheTimersStep) {
  const Sweep result =
      project.run(scale_config({"problem: {n: 1000}", "measure: {cache: warm}"})).sweeps.at(0);
  const double step = result.sampling->timer_step_us.value();
  EXPECT_GT(result.sampling->launches_per_sample, 1);
  EXPECT_TRUE(std::ranges::any_of(result.rows[result.baseline].time->samples, [&](double us) {
    return std::abs(std::remainder(us, step)) > step / 10;
  }));
}

}  // namespace
}  // namespace launchtune::test
