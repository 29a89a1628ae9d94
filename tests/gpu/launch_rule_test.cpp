// How a capture finds that a launch follows its block.

#include "base/text.h"
#include "gpu/capturing.h"

namespace launchtune::test {
namespace {

class LaunchRuleOnGpu : public CaptureOnGpu {
 protected:
  Sweep tune_program(const std::string& name, const std::string& kernel) {
    build(name, "-O3");
    return tune(kernel, {"--source", kPrograms + name + ".cu"});
  }
};

TEST_F(LaunchRuleOnGpu, ABlockForEachRowKeepsItsGrid) {
  const Sweep sweep = tune_program("row_per_block", "scale_rows");
  expect_all_verified(sweep);
  EXPECT_THAT(config, HasSubstr("the rule that held: the grid is kept"));
  EXPECT_EQ(best_of(sweep).grid[0], 512);
  EXPECT_GE(best_of(sweep).configuration.block[0], 256);
}

TEST_F(LaunchRuleOnGpu, AMacroFollowsTheBlockAndTheExportTakesTheSize) {
  const Sweep sweep = tune_program("macro_block", "shift");
  expect_all_verified(sweep, 6);
  EXPECT_THAT(config, AllOf(HasSubstr("THREADS is block.x"), HasSubstr("problem: {n: 8388608}")));
  EXPECT_GE(best_of(sweep).configuration.block[0], 128);
  EXPECT_EQ(project.launchtune({"export", "out"}).status, 0);
  EXPECT_THAT(read_file(project.path("tuned/tuned.h")), HasSubstr("long long problem_n)"));
}

TEST_F(LaunchRuleOnGpu, AMacroIsAMultipleOfTheBlock) {
  const Sweep sweep = tune_program("tile_macro", "by_tiles");
  expect_all_verified(sweep, 6);
  EXPECT_THAT(config, HasSubstr("TILE is 4 * block.x"));
  EXPECT_GE(best_of(sweep).configuration.block[0], 64);
}

TEST_F(LaunchRuleOnGpu, AnArgumentAndSharedMemoryFollowTheBlock) {
  const Sweep sweep = tune_program("tiles_arg", "pair_sum");
  expect_all_verified(sweep, 6);
  EXPECT_THAT(config, AllOf(HasSubstr("tiles is grid.x"), HasSubstr("4 * block.threads")));
  EXPECT_GE(best_of(sweep).configuration.block[0], 128);
}

TEST_F(LaunchRuleOnGpu, RowsGoOverBlockY) {
  const Sweep sweep = tune_program("warp_rows", "row_copy");
  expect_all_verified(sweep);
  const Row& best = best_of(sweep);
  EXPECT_GT(best.configuration.block[1], 2);
  EXPECT_EQ(best.grid[0] * best.configuration.block[1], 131072);
}

TEST_F(LaunchRuleOnGpu, AKernelThatAssumesItsBlockKeepsItAndSweepsCaps) {
  EXPECT_EQ(best_of(tune_program("first_launch", "relax")).configuration.block[0], 256);

  const Sweep sweep =
      tune("relax", {"--launch", "costliest", "--source", kPrograms + "first_launch.cu"});
  EXPECT_EQ(best_of(sweep).configuration.block[0], 256);
  EXPECT_THAT(sweep.why_one_block, HasSubstr("the grid is kept"));
  EXPECT_THAT(report, HasSubstr("Could not vary the block"));
  EXPECT_GT(sweep.rows.size(), 1);
}

TEST_F(LaunchRuleOnGpu, AGridStrideLoopGetsWholeWaves) {
  const Sweep sweep = tune_program("groups", "strided");
  expect_all_verified(sweep);
  EXPECT_THAT(config, HasSubstr("waves: auto"));
  EXPECT_GT(best_of(sweep).grid[0], 16);
}

}  // namespace
}  // namespace launchtune::test
