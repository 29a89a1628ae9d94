// What `submit` asks of Slurm. tests/project/slurm_test.py runs it on a real cluster.

#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

class Submitting : public ScriptedCli {
 protected:
  std::string array_call(std::vector<std::string> options,
                         const std::vector<std::string>& settings = {}) {
    options.insert(options.begin(), {"submit", "k.yaml", "--out", "out", "--dry-run"});
    const std::string out = call(options, settings).out;
    return out.substr(0, out.find('\n'));
  }
};

TEST_F(Submitting, AGpuIsAddedToOtherResources) {
  const auto has_both = HasSubstr(" --gres=lscratch:50,gpu:1 --parsable");
  EXPECT_THAT(array_call({"--", "--gres=lscratch:50"}), has_both);
  EXPECT_THAT(array_call({"--", "--gres", "lscratch:50"}), has_both);
  EXPECT_THAT(array_call({}, {"SBATCH_GRES=lscratch:50"}), has_both);
  EXPECT_THAT(array_call({"--", "--tres-per-task=cpu=2"}), HasSubstr("--gres=gpu:1"));
  for (const char* own : {"--gres=lscratch:50,gpu:a100:2", "--gres=shard:2", "--gres=none", "-G2",
                          "--tres-per-task=gres/gpu=2"})
    EXPECT_THAT(array_call({"--", own}), Not(HasSubstr("gpu:1"))) << own;
}

TEST_F(Submitting, AShardGetsCpusToCompileOnUnlessTheUserChooses) {
  EXPECT_THAT(array_call({}), HasSubstr("--cpus-per-task=4"));
  EXPECT_THAT(array_call({"--jobs", "12"}), HasSubstr("--cpus-per-task=12"));
  for (const char* own : {"-c2", "--cpus-per-gpu=8", "--exclusive", "--tres-per-task=cpu=2"})
    EXPECT_THAT(array_call({"--", own}), Not(HasSubstr("--cpus-per-task"))) << own;
}

TEST_F(Submitting, TheMergeFollowsTheShardsToTheirClusterAndSmallNodesStillServe) {
  const fs::path sbatch = project.write("bin/sbatch", R"(#!/bin/sh
case "$*" in *--cpus-per-task*) exit 1 ;; esac
echo "$*" >>calls
echo '7;west'
)");
  fs::permissions(sbatch, fs::perms::owner_all);
  errors_of(0, {"submit", "k.yaml", "--out", "out", "--", "-M", "east,west"},
            {"PATH=" + sbatch.parent_path().string()});
  EXPECT_THAT(read_file(project.path("calls")),
              HasSubstr("--clusters=west --dependency=afterany:7"));
}

}  // namespace
}  // namespace launchtune::test
