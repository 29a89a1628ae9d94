// The program as a user meets it, with the scripted worker in place of a GPU.

#include <csignal>

#include "base/text.h"
#include "results/json/run_json.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Cli : public ::testing::Test {
 protected:
  Cli() {
    project.program = LAUNCHTUNE_SCRIPTED_PROGRAM;
    project.write("k.yaml", scale_config());
  }

  /// Runs two kernels, and sends the signal while the worker is stuck in the second.
  Result signal_during_run(
      int signal, const std::function<void()>& meanwhile = [] {}) {
    project.write("k.yaml",
                  scale_config() + scale_config({"name: second", "entry: scale",
                                                 "sweep: {block: 96, maxrregcount: none}"})
                                       .substr(9));
    project.environment.emplace_back("SCRIPT_STALL=96");
    fs::remove(project.path("stalled"));
    return project.launchtune({"run", "k.yaml", "--out", "out", "--force"}, [&](Process& process) {
      EXPECT_TRUE(eventually([&] { return fs::exists(project.path("stalled")); }));
      meanwhile();
      kill(process.id(), signal);
    });
  }

  bool worker_is_gone() {
    try {
      return contains(read_file("/proc/" + read_file(project.path("stalled")) + "/stat"), ") Z ");
    } catch (const std::system_error&) {
      return true;
    }
  }

  Project project;
};

TEST_F(Cli, RunWritesItsFilesAndReportRepeatsThem) {
  const Result run = project.launchtune({"run", "k.yaml", "--out", "a/b"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(
      run.out,
      HasSubstr("Use block 64 with no register cap: 164 us, 2.17x faster than the baseline"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("scale n=100000: checking"), Not(HasSubstr("\r"))));
  EXPECT_EQ(project.launchtune({"report", "a/b"}).out, run.out);
  EXPECT_EQ(project.launchtune({"report", "a/b/run.json", "--format", "csv"}).out,
            read_file(project.path("a/b/results.csv")));
  EXPECT_EQ(project.launchtune({"report", "a/b", "--format", "md"}).out,
            read_file(project.path("a/b/report.md")));
  const StoredRun stored = load_run(project.path("a/b"));
  EXPECT_GT(stored.phases_s.at("total"), stored.phases_s.at("screen"));
  EXPECT_THAT(stored.config_json, HasSubstr(R"("cache":"cold")"));
}

TEST_F(Cli, NeverOverwritesARunUnasked) {
  for (int i = 0; i < 2; ++i) ASSERT_EQ(project.launchtune({"run", "k.yaml", "-q"}).status, 0);
  EXPECT_EQ(std::distance(fs::directory_iterator(project.path("launchtune-runs")), {}), 2);

  project.write("out/run.json", "precious");
  const Result refused = project.launchtune({"run", "k.yaml", "--out", "out"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_EQ(signal_during_run(SIGTERM).status, 128 + SIGTERM);
  EXPECT_EQ(read_file(project.path("out/run.json")), "precious");
  EXPECT_TRUE(project.run(scale_config()).complete);
}

TEST_F(Cli, ASignalKeepsTheFinishedRowsAndEndsTheWorker) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove_all(project.path("out"));
    const Result result = signal_during_run(signal);
    EXPECT_EQ(result.status, 128 + signal);
    EXPECT_THAT(result.out, HasSubstr("This run is incomplete"));
    EXPECT_TRUE(worker_is_gone());
    const StoredRun run = load_run(project.path("out"));
    EXPECT_FALSE(run.complete);
    EXPECT_EQ(row_with(run.sweeps[0], 64).rank, 1);
    EXPECT_EQ(row_with(run.sweeps[1], 96).status, Status::not_measured);
  }
}

TEST_F(Cli, NoWorkerOutlivesAKilledRun) {
  EXPECT_EQ(signal_during_run(SIGKILL).status, -SIGKILL);
  EXPECT_TRUE(eventually([&] { return worker_is_gone(); }));
}

TEST_F(Cli, TwoRunsNeverShareAFolder) {
  signal_during_run(SIGTERM, [&] {
    Project other;
    other.write("k.yaml", scale_config());
    EXPECT_THAT(other.launchtune({"run", "k.yaml", "--force", "--out", project.path("out")}).err,
                HasSubstr("another run is writing"));
  });
}

TEST_F(Cli, AWorkerThatDiesCostsOneRow) {
  project.environment.insert(project.environment.end(),
                             {"SCRIPT_SEGFAULT=64", "SCRIPT_ASSERT=128"});
  const Sweep sweep = project.run(scale_config()).sweeps[0];
  EXPECT_THAT(row_with(sweep, 64).reason, HasSubstr("the worker ended with signal 9"));
  EXPECT_THAT(row_with(sweep, 128).reason, HasSubstr("Assertion `i < n` failed"));
  EXPECT_EQ(row_with(sweep, 256).rank, 1);
}

TEST_F(Cli, AKernelWithNoValidConfigurationIsAFinding) {
  project.environment.emplace_back("SCRIPT_ASSERT=256");
  EXPECT_FALSE(project.run(scale_config(), 1).sweeps[0].verdict);
  EXPECT_EQ(project.try_plan(scale_config({"shared_bytes: 1MiB"})).status, 1);
}

TEST_F(Cli, BadInputExitsTwoAndLeavesNothingBehind) {
  project.write("late.yaml", scale_config({"name: late", "entry: nope"}));
  project.write("huge.yaml", scale_config({"problem: {n: 1e9}"}));
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{}, "Usage"},
      {{"sweep"}, "sweep"},
      {{"run"}, "CONFIG is required"},
      {{"run", "none.yaml"}, "cannot read none.yaml"},
      {{"run", "k.cu"}, "a source file, not a config"},
      {{"run", "k.yaml", "late.yaml"}, "late.yaml:9: k.cu has no kernel"},
      {{"run", "huge.yaml", "--out", "new/folder"}, "huge.yaml:8: the buffers need"},
      {{"run", "k.yaml", "--kernel", "scal"}, "Did you mean \"scale\"?"},
      {{"run", "k.yaml", "--counters", "maybe"}, "--counters"},
      {{"run", "k.yaml", "--out", "k.cu"}, "names a file"},
      {{"plan", "k.yaml", "--arch", "sm_99"}, "unknown architecture"},
      {{"report", "k.yaml"}, "k.yaml:1: this is not valid JSON"},
      {{"report", "."}, "cannot read"}};
  for (const auto& [arguments, expected] : cases) {
    const Result result = project.launchtune(arguments);
    EXPECT_EQ(result.status, 2) << expected;
    EXPECT_THAT(result.err, HasSubstr(expected));
    EXPECT_EQ(result.out, "");
  }
  EXPECT_FALSE(fs::exists(project.path("launchtune-runs")) || fs::exists(project.path("new")));
}

TEST_F(Cli, AnUnwritableFolderIsFoundBeforeMeasuring) {
  const Result result = project.launchtune({"run", "k.yaml", "--out", "/proc/no/such"});
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, AllOf(HasSubstr("cannot write to"), Not(HasSubstr("checking"))));
}

TEST_F(Cli, TheRealWorkerSaysWhenThereIsNoGpu) {
  project.program = LAUNCHTUNE_PROGRAM;
  project.environment.emplace_back("CUDA_VISIBLE_DEVICES=-1");
  const Result run = project.launchtune({"run", "k.yaml"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, AllOf(HasSubstr("no GPU"), HasSubstr("launchtune plan")));
  const Result doctor = project.launchtune({"doctor"});
  EXPECT_EQ(doctor.status, 0);
  EXPECT_THAT(doctor.out, HasSubstr("problem: no GPU"));
  EXPECT_EQ(project.launchtune({"doctor", "--require-gpu"}).status, 3);
  EXPECT_THAT(project.launchtune({"plan", "k.yaml"}).out,
              HasSubstr("plan for sm_90, nothing measured"));
}

TEST_F(Cli, FlagsOverrideTheLadderAndTheDiagnosisAndAreRecorded) {
  const std::string config = scale_config({"measure: {ladder: full, diagnosis: false}"});
  StoredRun run = project.run(config, 0, {"--ladder", "off", "--metric", "a.sum"});
  EXPECT_THAT(run.sweeps[0].ladders, IsEmpty());
  EXPECT_THAT(run.sweeps[0].diagnoses, Not(IsEmpty()));
  EXPECT_THAT(run.config_json, HasSubstr(R"("ladder":"off","diagnosis":true,"metrics":["a.sum"])"));
  EXPECT_EQ(read_file(project.path("out/report.html")),
            project.launchtune({"report", "out", "--format", "html"}).out);

  run = project.run(scale_config(), 0, {"--no-diagnosis"});
  EXPECT_THAT(run.sweeps[0].ladders, Not(IsEmpty()));
  EXPECT_THAT(run.sweeps[0].diagnoses, IsEmpty());
  EXPECT_THAT(project.launchtune({"run", "k.yaml", "--metric", "typo"}).err,
              HasSubstr("--metric: no such metric"));
  EXPECT_EQ(project.launchtune({"run", "k.yaml", "--metric", "a.sum", "--counters", "off"}).status,
            2);
}

TEST_F(Cli, EveryCommandHasHelp) {
  for (const std::string command : {"run", "plan", "report", "occupancy", "doctor", "bench",
                                    "compare", "history", "submit", "merge"}) {
    const Result result = project.launchtune({command, "--help"});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, HasSubstr("launchtune " + command));
  }
}

TEST_F(Cli, TheBundledConfigsAreValid) {
  for (const fs::directory_entry& config :
       fs::recursive_directory_iterator(LAUNCHTUNE_SOURCE_DIR "/configs")) {
    if (config.is_directory()) continue;
    const Result result =
        project.launchtune({"plan", config.path(), "--arch", "sm_90", "-q", "--budget", "1000"});
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.err, "") << config.path();
  }
}

}  // namespace
}  // namespace launchtune::test
