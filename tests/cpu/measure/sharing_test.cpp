// One suite on several GPUs or machines, and one GPU among several runs.

#include <unistd.h>

#include <csignal>
#include <set>

#include "base/text.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

class Sharing : public ScriptedCli {
 protected:
  Sharing() {
    project.write("k.yaml", scale_config({"problem: {n: [100, 200, 300]}"}) +
                                another_kernel("second", {"problem: {n: [7, 8]}"}));
  }

  std::set<int> cards_used() {
    std::set<int> cards;
    for (const Logged& each : launches()) cards.insert(each.card);
    return cards;
  }

  static std::string timeless(StoredRun run) {
    run.started.clear();
    run.phases_s.clear();
    return to_json(run);
  }

  void plan_shard(const std::string& shard, const std::string& out,
                  const std::string& arch = "sm_90") {
    errors_of(0, {"plan", "k.yaml", "--arch", arch, "--shard", shard, "--out", out, "--force"});
  }
};

TEST_F(Sharing, EachSweepIsTimedWholeOnOneOfTheDevices) {
  project.write("k.yaml", scale_config({"problem: {n: {from: 100, to: 119}}"}));
  errors_of(0, {"run", "k.yaml", "--devices", "all", "--out", "out"}, {"SCRIPT_GPUS=3"});
  EXPECT_GE(cards_used().size(), 2);
  const StoredRun run = stored("out");
  for (const Sweep& sweep : run.sweeps) {
    const int slowdown = sweep.gpu_uuid.back() - '0' + 1;
    for (const Row& row : sweep.rows) {
      EXPECT_THAT(row.time->samples, Each(slowdown * (100 + row.configuration.block[0])));
      EXPECT_TRUE(row.achieved_occupancy);
    }
  }
  EXPECT_THAT(run.warnings,
              Contains(HasSubstr("The sizes of scale were timed on different cards")));
}

TEST_F(Sharing, DevicesCountWithinThoseThatAreVisible) {
  errors_of(0, {"run", "k.yaml", "--devices", "1"}, {"CUDA_VISIBLE_DEVICES=2,5"});
  EXPECT_THAT(cards_used(), ElementsAre(5));
  errors_of(0, {"run", "k.yaml"}, {"CUDA_VISIBLE_DEVICES=2,5"});
  EXPECT_THAT(cards_used(), ElementsAre(2));
  for (const char* devices : {"2", "0,0", "-1", "first", "0,"})
    EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--devices", devices}, {"CUDA_VISIBLE_DEVICES=2,5"}),
                HasSubstr("2 visible GPUs"));
  EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--devices", "all"}, {"SCRIPT_GPUS=4"}),
              HasSubstr("not all alike"));
}

TEST_F(Sharing, ARunOnTwoDevicesResumesOnOne) {
  errors_of(-SIGKILL, {"run", "k.yaml", "--devices", "all", "--out", "out"},
            {"SCRIPT_GPUS=2", "SCRIPT_KILL_AT=150"});
  errors_of(0, {"run", "k.yaml", "--resume", "--out", "out"});
  for (const Sweep& sweep : stored("out").sweeps)
    EXPECT_EQ(row_with(sweep, 256).time->median / 356, row_with(sweep, 64).time->median / 164);
}

TEST_F(Sharing, ASecondRunWaitsForTheGpu) {
  const std::string machine = "SCRIPT_MACHINE=shared-" + std::to_string(getpid());
  Project other;
  other.program = project.program;
  other.write("k.yaml", scale_config());
  other.environment.insert(other.environment.end(), {machine, "SCRIPT_STALL=256"});
  project.environment.push_back(machine);
  for (const char* command : {"run", "bench"}) {
    fs::remove(other.path("stalled"));
    fs::remove(project.path("launches"));
    other.launchtune({"run", "k.yaml"}, [&](Process& first) {
      EXPECT_TRUE(eventually([&] { return fs::exists(other.path("stalled")); }));
      const Result second = project.launchtune({command, "k.yaml"}, [&](Process&) {
        EXPECT_TRUE(eventually(
            [&] { return contains(read_file(project.path("stderr")), "waiting for it"); }));
        EXPECT_THAT(launches(), IsEmpty());
        kill(first.id(), SIGKILL);
      });
      EXPECT_EQ(second.status, 0) << second.err;
    });
  }
}

TEST_F(Sharing, NothingIsTimedOnceTheProfilerHasRun) {
  project.write("k.yaml", scale_config() + another_kernel("other"));
  for (const char* mode : {"auto", "required"}) {
    errors_of(0, {"run", "k.yaml", "--counters", mode});
    const std::vector<Logged> all = launches();
    EXPECT_EQ(all.back().call, Logged::profile);
    EXPECT_TRUE(std::ranges::is_partitioned(
        all, [](const Logged& each) { return each.call < Logged::count; }));
  }
}

TEST_F(Sharing, MergedShardsAreTheWholePlan) {
  const std::string whole =
      timeless(parse_run(call({"plan", "k.yaml", "--arch", "sm_90", "--json"}).out, {}));
  for (const int count : {1, 2, 5, 7}) {
    fs::remove_all(project.path("parts"));
    for (int i = 1; i <= count; ++i)
      plan_shard(std::to_string(i) + "/" + std::to_string(count), "parts/" + std::to_string(9 - i));
    errors_of(0, {"merge", "parts", "--out", "whole", "--force"});
    EXPECT_EQ(timeless(stored("whole")), whole);
  }
}

TEST_F(Sharing, ShardsFromTwoCardsMergeButTwoModelsDoNot) {
  errors_of(0, {"run", "k.yaml", "--shard", "1/2", "--out", "a"});
  errors_of(0, {"run", "k.yaml", "--shard", "2/2", "--out", "b"}, {"CUDA_VISIBLE_DEVICES=1"});
  errors_of(0, {"run", "k.yaml", "--shard", "2/2", "--out", "c"}, {"CUDA_VISIBLE_DEVICES=3"});
  errors_of(0, {"run", "k.yaml", "--shard", "6/6", "--out", "empty", "--counters", "off"});
  EXPECT_THAT(call({"report", "a"}).out, HasSubstr("This is shard 1/2, with 3 of 5 sweeps"));
  EXPECT_THAT(errors_of(0, {"merge", "b", "a/run.json", "--out", "whole"}),
              HasSubstr("timed on different cards"));
  const StoredRun run = stored("whole");
  for (std::size_t i = 0; i < 5; ++i)
    EXPECT_EQ(row_with(run.sweeps.at(i), 256).time->median, i % 2 == 0 ? 356 : 712);
  EXPECT_THAT(errors_of(2, {"merge", "a", "c"}), HasSubstr("the GPU model is Other GPU"));
  EXPECT_THAT(errors_of(2, {"export", "a"}), HasSubstr("launchtune merge"));
}

TEST_F(Sharing, MergeNamesTheShardThatIsAmiss) {
  plan_shard("1/3", "a");
  plan_shard("2/3", "b");
  plan_shard("3/3", "c");
  EXPECT_THAT(errors_of(2, {"merge", "b"}),
              HasSubstr("shard 1/3 is missing; shard 3/3 is missing"));
  fs::copy(project.path("b"), project.path("copy"));
  EXPECT_THAT(errors_of(2, {"merge", "a", "b", "c", "copy"}),
              HasSubstr("copy/run.json: shard 2/3 is duplicated: it is also in b/run.json"));
  project.write("copy/run.json", replace_all(read_file(project.path("b/run.json")),
                                             "\"complete\": true", "\"complete\": false"));
  EXPECT_THAT(errors_of(2, {"merge", "a", "copy", "c"}),
              HasSubstr("shard 2/3 in copy/run.json is unfinished"));
  plan_shard("3/4", "c");
  EXPECT_THAT(errors_of(2, {"merge", "a", "b", "c"}), HasSubstr("it is one of 4 shards, not of 3"));
  plan_shard("3/3", "c", "sm_86");
  EXPECT_THAT(errors_of(2, {"merge", "a", "b", "c"}), HasSubstr("sm_86, not sm_90"));
  project.write("k.cu", kScaleSource + "// edited");
  plan_shard("3/3", "c");
  EXPECT_THAT(errors_of(2, {"merge", "a", "b", "c"}), HasSubstr("the source of scale differs"));
  errors_of(0, {"plan", "k.yaml", "--arch", "sm_90", "--out", "whole"});
  EXPECT_THAT(errors_of(2, {"merge", "whole"}), HasSubstr("not a shard"));
  EXPECT_FALSE(fs::exists(project.path("launchtune-runs")));
  for (const char* shard : {"0/2", "3/2", "1", "1/2/3", "a/b", "1/0"})
    EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--shard", shard}), HasSubstr("is not a shard"));
}

TEST_F(Sharing, SubmitGivesGpusToTheShardsAlone) {
  const auto commands = [&](const std::vector<std::string>& options) {
    std::vector<std::string> arguments{"submit",    "k.yaml", "--out",    "out", "--dry-run",
                                       "--at-once", "1",      "--ladder", "off"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    const std::string out = call(arguments).out;
    return std::vector{out.substr(0, out.find('\n')), out.substr(out.find('\n') + 1)};
  };
  EXPECT_THAT(commands({}),
              ElementsAre(AllOf(HasSubstr("--gres=gpu:1"), HasSubstr("--array=1-2%1"),
                                HasSubstr("--ladder=off --resume")),
                          AllOf(HasSubstr("--dependency=afterany:"), Not(HasSubstr("--gres")))));
  EXPECT_THAT(
      commands({"--merge-option=-pcpu", "--", "-G", "2", "-p", "big", "--mem-per-gpu=9G", "-t10"}),
      ElementsAre(AllOf(HasSubstr(" -G 2 -p big --mem-per-gpu=9G -t10 "), Not(HasSubstr("--gres"))),
                  AllOf(HasSubstr("sbatch -p big -t10 --job-name"), HasSubstr(" -pcpu "))));
  EXPECT_THAT(errors_of(2, {"submit", "k.yaml", "--", "--array=1-9"}), HasSubstr("--shards"));
  EXPECT_THAT(errors_of(3, {"submit", "k.yaml", "--out", "out"}, {"PATH=/nowhere"}),
              HasSubstr("sbatch is not in PATH"));
  EXPECT_FALSE(fs::exists(project.path("out")));
}

}  // namespace
}  // namespace launchtune::test
