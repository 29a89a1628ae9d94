#include "plan/space/occupancy.h"

#include "base/text.h"
#include "plan/compile/toolchain.h"
#include "plan/space/architecture.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

GpuLimits h100() { return limits_of_architecture("sm_90", {}); }

TEST(Occupancy, NamesTheLimiter) {
  const auto fit = [](const KernelNeeds& kernel, std::int64_t threads, std::int64_t shared) {
    const Residency residency = model_residency(h100(), kernel, {threads, 1, 1}, shared);
    return std::make_tuple(residency.blocks_per_sm, residency.occupancy,
                           join(residency.limiter, "+"));
  };
  EXPECT_EQ(fit({16}, 256, 0), std::make_tuple(8, 1.0, "warps"));
  EXPECT_EQ(fit({16}, 16, 0), std::make_tuple(32, 0.5, "blocks"));
  EXPECT_EQ(fit({80}, 192, 0), std::make_tuple(4, 0.375, "registers"));
  EXPECT_EQ(fit({16}, 128, 100 << 10), std::make_tuple(2, 0.125, "shared_memory"));
  EXPECT_EQ(fit({16}, 128, 114 << 10),
            std::make_tuple(1, 0.0625, "shared_memory"));  // each block reserves 1 KiB more
}

TEST(Occupancy, GivesTheNeedAndTheLimitOfWhatCannotLaunch) {
  EXPECT_EQ(shape_obstacle({64, 32, 1}, {1, 1, 1}),
            "needs 2048 threads in a block; the limit is 1024");
  EXPECT_EQ(shape_obstacle({1, 1, 128}, {1, 1, 1}), "needs block.z = 128; the limit is 64");
  EXPECT_EQ(shape_obstacle({1, 1, 1}, {1, 65536, 1}), "needs grid.y = 65536; the limit is 65535");
  EXPECT_EQ(resource_obstacle(h100(), {16, 1024}, {32, 1, 1}, 227 << 10),
            "needs 233472 bytes of shared memory; the limit is 232448");
  EXPECT_THAT(resource_obstacle(h100(), {80}, {800, 1, 1}, 0).value_or(""),
              HasSubstr("allows 768 threads"));
  EXPECT_THAT(resource_obstacle(h100(), {16, 0, 0, 128}, {256, 1, 1}, 0).value_or(""),
              HasSubstr("__launch_bounds__ limits it to 128"));
  EXPECT_EQ(resource_obstacle(h100(), {64}, {1024, 1, 1}, 227 << 10), std::nullopt);
}

TEST(Occupancy, AutomaticCapsAreTheSteps) {
  EXPECT_THAT(caps_at_occupancy_steps(h100()),
              ElementsAre(32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255));
  EXPECT_THAT(caps_at_occupancy_steps(limits_of_architecture("7.5", {})),
              ElementsAre(64, 72, 80, 96, 128, 168, 255));
}

TEST(Occupancy, KnowsEveryArchitectureOfTheToolkit) {
  const Finished listed = run_to_end({{find_toolchain().nvcc, "--list-gpu-code"}});
  ASSERT_THAT(listed.output, HasSubstr("sm_90"));
  for (const std::string_view name : split(trim(listed.output), '\n')) {
    // CUDA 12 also has those before Turing, and sm_101 under the number that CUDA 13 has dropped.
    // The limits of sm_107 come from its driver.
    if (std::stoi(std::string(name.substr(3))) < 75 || name == "sm_101" || name == "sm_107")
      continue;
    const GpuLimits gpu = limits_of_architecture(name, {});
    EXPECT_EQ(model_residency(gpu, {24}, {128, 1, 1}, 0).occupancy, 1) << name;
    EXPECT_EQ(model_residency(gpu, {24}, {128, 1, 1}, gpu.shared_per_block).blocks_per_sm, 1)
        << name;
  }
}

TEST(Occupancy, KnowsWhichCodeRunsWhere) {
  EXPECT_TRUE(runs_on("sm_90a", h100(), {}));
  EXPECT_TRUE(runs_on("sm_80", limits_of_architecture("sm_86", {}), {}));
  EXPECT_FALSE(runs_on("sm_80", h100(), {}));
  EXPECT_FALSE(runs_on("sm_100a", limits_of_architecture("sm_103", {}), {}));
  EXPECT_THAT(input_error_of([] { limits_of_architecture("sm_70", {}); }),
              HasSubstr("Choose from: sm_75"));
}

}  // namespace
}  // namespace launchtune::test
