// The search for a launch rule, on scripted kernels that are right only under one.

#include "base/text.h"
#include "project/capture/host/trial_blocks.h"
#include "support/scripted_capture.h"

namespace launchtune::test {
namespace {

class LaunchRules : public Capture {
 protected:
  /// The config for a kernel that is right in the launches that meet the condition.
  std::string config_if(const std::string& condition,
                        const std::vector<std::string>& options = {}) {
    project.environment.back() = "SCRIPT_RIGHT_IF=" + condition;
    return config_from(options);
  }

  void set_last_argument(int value) { pretence.launch.parameters.back() = octets<int>({value}); }
};

TEST_F(LaunchRules, TheThreadsAreKeptAndTiedToTheirArgument) {
  EXPECT_THAT(config_if("grid.x * block.x >= last", {"--source", "k.cu"}),
              AllOf(HasSubstr("problem: {n: 1000}"), HasSubstr("threads: [n]"),
                    HasSubstr("the rule that held: the number of threads is kept"),
                    HasSubstr("block: auto"), Not(HasSubstr("waves"))));
}

TEST_F(LaunchRules, AnArgumentThatEqualsTheSizeByChanceIsNotTied) {
  EXPECT_THAT(config_if("grid.x * block.x >= 1000"),
              AllOf(HasSubstr("problem: {threads: 1024}"), HasSubstr("value: 1000")));
}

TEST_F(LaunchRules, TheGridIsKeptAndEveryRunSaysSo) {
  EXPECT_THAT(config_if("grid.x == 4"),
              AllOf(HasSubstr("grid: [blocks]"), HasSubstr("held: the grid is kept")));
  errors_of(0, {"run", "c.yaml", "-o", "out"});
  const Sweep sweep = stored("out").sweeps.at(0);
  EXPECT_EQ(row_with(sweep, 32).status, Status::ok);
  EXPECT_THAT(sweep.warnings, Contains(HasSubstr("only under the rule that the capture found")));
}

TEST_F(LaunchRules, OfTwoRulesThatPassTheOneWithFewerThreadsIsKept) {
  pretence.launch.block = {32, 8, 1};
  pretence.launch.grid = {125, 1, 1};
  EXPECT_THAT(config_if("grid.x * block.y >= last", {"--source", "k.cu"}),
              HasSubstr("grid: [\"ceil_div(n, block.y)\"]"));
}

TEST_F(LaunchRules, SharedBytesAreALineInTheBlock) {
  pretence.launch.shared_bytes = 8192;
  const std::string covers = "grid.x * block.x >= 1000 and shared >= ";
  EXPECT_THAT(config_if(covers + "32 * block.x"), HasSubstr("shared_bytes: 32 * block.threads "));
  EXPECT_THAT(config_if(covers + "8192"), HasSubstr("shared_bytes: 8192 "));
  EXPECT_THAT(config_if(covers + "4096 + 16 * block.x"),
              HasSubstr("shared_bytes: 4096 + 16 * block.threads "));
}

TEST_F(LaunchRules, AnArgumentFollowsTheBlock) {
  set_last_argument(4);
  EXPECT_THAT(config_if("grid.x * block.x == 1024 and last == grid.x", {"--source", "k.cu"}),
              HasSubstr("{name: n, type: int, value: grid.x}"));
  errors_of(0, {"run", "c.yaml", "-o", "out", "--budget", "12"});
  EXPECT_THAT(call({"export", "out"}).out, HasSubstr("grid.x"));
}

TEST_F(LaunchRules, AFollowerGetsTheGridRuleWithFewerThreads) {
  // No larger block can be tried, and with a smaller one the spare blocks do no harm.
  pretence.launch.block = {1024, 1, 1};
  set_last_argument(1024);
  EXPECT_THAT(config_if("grid.x >= 4 and last == block.x", {"--source", "k.cu"}),
              HasSubstr("held: the grid is kept, and n is block.x"));
}

TEST_F(LaunchRules, AMacroMayBeAMultipleOfTheBlock) {
  use_source("#define TILE 1024\n#define LIMIT 512\n" + kScaleSource);
  config_if("block.x == 256 and grid.x == 4", {"--source", "k.cu"});
  errors_of(0, {"run", "c.yaml", "-o", "out", "--budget", "1"});
  // n may count tiles, and TILE may follow, each under two grid rules.
  EXPECT_THAT(stored("out").sweeps.at(0).why_one_block, HasSubstr("4 ways for an argument"));
}

TEST_F(LaunchRules, AGridOfOneBlockCannotShowItsRule) {
  pretence.launch.grid = {1, 1, 1};
  config_if("block.x <= 256");
  errors_of(0, {"run", "c.yaml", "-o", "out", "--budget", "1"});
  EXPECT_THAT(stored("out").sweeps.at(0).warnings, Contains(HasSubstr("one block wide")));
}

TEST_F(LaunchRules, AKernelThatTakesAnyGridGetsWaves) {
  pretence.launch.grid = {64, 1, 1};
  pretence.image = fatbin_of(replace_all(kScaleSource, "2 * in[i]", "gridDim.x"), {"-arch=sm_90"});
  EXPECT_THAT(config_if("true"), HasSubstr("waves: auto"));
}

TEST_F(LaunchRules, WithNoRuleItSaysWhatWasTriedAndSweepsCaps) {
  EXPECT_THAT(config_if("block.x == 256 and grid.x == 4", {"--source", "k.cu"}),
              AllOf(HasSubstr("block: [256]"), HasSubstr("maxrregcount: auto")));
  const Result result = call({"run", "c.yaml", "-o", "out"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("Could not vary the block"));
  EXPECT_THAT(stored("out").sweeps.at(0).why_one_block,
              AllOf(HasSubstr("blocks of 128, 512"), HasSubstr("the grid is kept")));
}

TEST_F(LaunchRules, ALargerBlockWhoseThreadsIdleIsNoRule) {
  EXPECT_THAT(config_if("block.x >= 256 and grid.x >= 4"), HasSubstr("block: [256]"));
}

TEST_F(LaunchRules, ClustersAndLimitsAreCarried) {
  pretence.launch.mode.cluster = {2, 1, 1};
  pretence.launch.limits.stack_bytes = 4096;
  EXPECT_THAT(config_if("grid.x * block.x >= 1000 and cluster > 1"),
              AllOf(HasSubstr("    cluster: 2\n"), HasSubstr("cluster: [none, 4]"),
                    HasSubstr("limits: {stack: 4096}")));
}

TEST(TrialBlocks, EveryBlockHasOthersThatCanBeLaunched) {
  for (std::int64_t x = 1; x <= 1024; ++x) {
    for (std::int64_t y = 1; x * y <= 1024; y += y < 4 ? 1 : y) {
      const Dim3 own{x, y, 1};
      const std::vector<Dim3> trials = trial_blocks(own);
      ASSERT_THAT(trials, AllOf(Not(IsEmpty()), Not(Contains(own))));
      for (const Dim3& block : trials) ASSERT_TRUE(volume(block) >= 1 && volume(block) <= 1024);
    }
  }
}

TEST(TrialBlocks, SidesThatPassedOnlyTogetherKeepTheirRatio) {
  EXPECT_THAT(blocks_to_sweep({16, 16, 1}, {{8, 8, 1}, {32, 32, 1}}, true),
              ElementsAre(Dim3{4, 4, 1}, Dim3{8, 8, 1}, Dim3{16, 16, 1}, Dim3{32, 32, 1}));
  for (const Dim3& block : blocks_to_sweep({32, 4, 1}, {{32, 2, 1}, {32, 8, 1}}, false))
    EXPECT_EQ(block[0], 32);
}

}  // namespace
}  // namespace launchtune::test
