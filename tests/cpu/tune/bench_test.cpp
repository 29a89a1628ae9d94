#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/text.h"
#include "support/scripted_cli.h"
#include "support/scripted_sweep.h"
#include "tune/benchmark.h"

namespace launchtune::test {
namespace {

class Benching : public ScriptedCli {
 protected:
  static const Row& shipped(const Sweep& sweep) { return sweep.rows.at(sweep.shipped->row); }

  std::size_t processes_that(int what, int block) {
    std::set<int> processes;
    for (const Logged& each : launches()) {
      if (each.call == what && each.block == block) processes.insert(each.process);
    }
    return processes.size();
  }
};

TEST_F(Benching, TimesTheBaselineInFiveWorkersThatEachCheckIt) {
  const Result result = call({"bench", "k.yaml", "--out", "b", "--benchmark_format=json"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(processes_that(Logged::time, 256), 5);
  EXPECT_EQ(processes_that(Logged::check, 256), 5);
  EXPECT_EQ(processes_that(Logged::time, 64), 0);
  const StoredRun run = stored("b");
  EXPECT_EQ(run.kind, RunKind::bench);
  EXPECT_THAT(run.sweeps[0].shipped->worker_us, ElementsAre(356, 356, 356, 356, 356));

  const auto results = nlohmann::json::parse(result.out).at("benchmarks");
  EXPECT_EQ(results,
            nlohmann::json::parse(read_file(project.path("b/benchmark.json"))).at("benchmarks"));
  ASSERT_EQ(results.size(), 5 + 4);
  EXPECT_EQ(results[0]["name"], "scale/n:100000/manual_time");
  EXPECT_NEAR(results[0]["real_time"].get<double>(), 356, 1e-6);
  EXPECT_EQ(results[0]["registers"], shipped(run.sweeps[0]).resources->registers);
  EXPECT_EQ(results[0]["spill_store_bytes"], 0);
  EXPECT_EQ(results[0]["occupancy"], 1);
  EXPECT_THAT(errors_of(2, {"export", "b"}), HasSubstr("this is a bench"));
}

TEST_F(Benching, TimesARunsWinnersWithTodaysSourceAndChecksThemAgainstTheBaseline) {
  const std::string sweep =
      "sweep: {block: [64, 256], maxrregcount: none, parameters: {U: [1, 2]}}";
  project.write("k.cu", replace_all(kScaleSource, "2 *", "U * 3.f *"));
  project.write("k.yaml", scale_config({sweep, "baseline: {block: 256, parameters: {U: 1}}"}));
  errors_of(0, {"run", "k.yaml", "--out", "tuned"}, {"SCRIPT_FAST_MODULE=1"});
  errors_of(0, {"bench", "tuned", "--out", "b"});
  EXPECT_EQ(processes_that(Logged::adopt, 256), 5);
  EXPECT_EQ(processes_that(Logged::time, 256), 0);
  const Row winner = shipped(stored("b").sweeps[0]);
  EXPECT_EQ(winner.configuration.block[0], 64);
  EXPECT_EQ(to_text(winner.configuration.parameters), "U=2");
  EXPECT_THAT(errors_of(1, {"bench", "tuned"}, {"SCRIPT_WRONG=64"}),
              HasSubstr("wrong_result: out[3] is 1"));

  project.write("k.yaml", read_file(project.path("k.yaml")) +
                              another_kernel("added", {"compile: {define: U=1}"}));
  EXPECT_THAT(errors_of(0, {"bench", "k.yaml", "--winners", "b"}),
              HasSubstr("added n=100000: The stored run has no winner"));
  project.write("k.yaml", replace_all(read_file(project.path("k.yaml")), "U: [1, 2]", "U: [1, 4]"));
  EXPECT_THAT(errors_of(2, {"bench", "k.yaml", "tuned"}),
              HasSubstr("k.yaml:7: the winner of scale has U=2"));
  fs::remove(project.path("k.yaml"));
  EXPECT_THAT(errors_of(2, {"bench", "tuned"}), HasSubstr("its config, k.yaml, is not there"));
}

TEST_F(Benching, GoogleBenchmarksFlagsWork) {
  project.write("k.yaml", scale_config() + another_kernel("second"));
  EXPECT_EQ(call({"bench", "k.yaml", "--benchmark_list_tests"}).out,
            "scale/n:100000/manual_time\nsecond/n:100000/manual_time\n");
  EXPECT_FALSE(fs::exists(project.path("launchtune-runs")));

  errors_of(0, {"bench", "--benchmark_filter=^sec", "k.yaml", "--out", "b", "--workers", "3",
                "--benchmark_repetitions=1", "--benchmark_min_time=0.1s",
                "--benchmark_time_unit=ms", "--benchmark_out=own.json"});
  const auto results = nlohmann::json::parse(read_file(project.path("own.json"))).at("benchmarks");
  ASSERT_EQ(results.size(), 1);
  EXPECT_GE(results[0]["iterations"].get<double>() * results[0]["real_time"].get<double>(), 100);
  EXPECT_EQ(processes_that(Logged::time, 256), 3);
  EXPECT_EQ(stored("b").sweeps.size(), 1);

  errors_of(0, {"bench", "k.yaml", "--out", "b", "--force", "--benchmark_repetitions=12",
                "--benchmark_min_warmup_time=0.01"});
  EXPECT_EQ(stored("b").sweeps[1].shipped->worker_us.size(), 5);
}

TEST_F(Benching, TheFoldersBenchmarkJsonIsNeverLostOrStale) {
  project.write("taken/benchmark.json", "precious");
  EXPECT_THAT(errors_of(2, {"bench", "k.yaml", "--out", "taken"}),
              HasSubstr("benchmark.json: this file is already there"));
  errors_of(0, {"bench", "k.yaml", "--out", "b", "--benchmark_out=b/benchmark.json"});
  EXPECT_TRUE(fs::exists(project.path("b/benchmark.json")));
  errors_of(0, {"bench", "k.yaml", "--out", "b", "--force", "--benchmark_out=elsewhere.json"});
  EXPECT_FALSE(fs::exists(project.path("b/benchmark.json")));
}

TEST_F(Benching, AFlagThatWouldLeaveNothingTimedIsBadInput) {
  for (const char* flag :
       {"--benchmark_filter=nothing", "--benchmark_filter=(", "--benchmark_format=xml",
        "--benchmark_time_unit=h", "--benchmark_repetitions=0", "--benchmark_min_time=soon",
        "--benchmark_out=no/such.json", "--benchmark_out=", "--benchmark_filtre=x", "--fiter",
        "--workers=2"}) {
    EXPECT_NE(errors_of(2, {"bench", "k.yaml", flag}), "") << flag;
  }
  EXPECT_FALSE(fs::exists(project.path("launchtune-runs")));
}

TEST_F(Benching, ACrashCostsItsOwnKernelInEveryFormat) {
  project.write("k.yaml", scale_config({"baseline: {block: 64}"}) + another_kernel("second"));
  for (const std::string format : {"console", "json", "csv"}) {
    const Result result =
        call({"bench", "k.yaml", "--out", "b", "--force", "--benchmark_format=" + format},
             {"SCRIPT_SEGFAULT=64"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("crashed: the worker ended"),
                                  HasSubstr("second/n:100000/manual_time_mean")));
    EXPECT_EQ(shipped(stored("b").sweeps[1]).status, Status::ok);
  }
}

TEST_F(Benching, AStoppedBenchIsSavedAndFailsAComparison) {
  errors_of(0, {"bench", "k.yaml", "--out", "base"});
  project.environment.emplace_back("SCRIPT_STALL=256");
  const Result result =
      project.launchtune({"bench", "k.yaml", "--out", "b"}, [&](Process& process) {
        EXPECT_TRUE(eventually([&] { return fs::exists(project.path("stalled")); }));
        kill(process.id(), SIGTERM);
      });
  EXPECT_EQ(result.status, 128 + SIGTERM) << result.err;
  EXPECT_FALSE(stored("b").complete);
  errors_of(1, {"compare", "base", "b"});
}

TEST_F(Benching, TheConfigsThresholdReachesTheComparison) {
  project.write("k.yaml", scale_config({"measure: {regression_threshold: 8%}"}));
  errors_of(0, {"bench", "k.yaml", "--out", "base"});
  errors_of(0, {"bench", "k.yaml", "--out", "new"}, {"SCRIPT_SLOWDOWN=1.05"});
  errors_of(0, {"compare", "base", "new"});
  errors_of(1, {"compare", "base", "new", "--threshold", "scale=4%"});
}

TEST_F(Benching, UnderMpsASweepIsRefusedUnlessItIsAllowed) {
  EXPECT_THAT(errors_of(3, {"run", "k.yaml"}, {"SCRIPT_MPS=1"}), HasSubstr("--allow-mps"));
  EXPECT_THAT(launches(), IsEmpty());
  errors_of(0, {"run", "k.yaml", "--allow-mps"}, {"SCRIPT_MPS=1"});
  EXPECT_THAT(call({"submit", "k.yaml", "--allow-mps", "--dry-run"}).out, HasSubstr("--allow-mps"));
  errors_of(0, {"bench", "k.yaml"}, {"SCRIPT_MPS=1"});
}

class FiveWorkers : public ScriptedSweep {
 protected:
  Sweep retime(const StoredRun* winners = nullptr) {
    const Spec spec = load_spec({project.write("k.yaml", scale_config())});
    WorkerPool pool([&] { return std::make_unique<ScriptedDevice>(script); }, 5);
    Benchmark bench(spec, winners, pool, queue);
    bench.visit(0, 10, false);
    bench.finish();
    return bench.take_run().sweeps.at(0);
  }
};

TEST_F(FiveWorkers, AnotherProcessIsADisturbanceOnlyIfTheWorkersDisagree) {
  script.telemetry = [] { return Telemetry{1980, 2619, 4}; };
  EXPECT_THAT(retime().warnings, IsEmpty()) << "these are its own workers";

  script.telemetry = [] { return Telemetry{1980, 2619, 5}; };
  const Sweep steady = retime();
  EXPECT_FALSE(steady.conditions->disturbed);
  EXPECT_THAT(steady.warnings, ElementsAre(HasSubstr("using it, but the times were steady")));

  double us = 100;
  script.on_open = [&](const BufferSet&) { us *= 1.03; };
  script.time_us = [&](const Launch&) { return us; };
  EXPECT_TRUE(retime().conditions->disturbed);
}

TEST_F(FiveWorkers, TheTimeIsTheMedianWorkersHoweverManySamplesANoisyOneTook) {
  std::mt19937 random(1);
  int worker = 0;
  script.on_launch = [&](Script::Call call, const Launch&) {
    worker += call == Script::Call::adopt ? 1 : 0;
    return Outcome();
  };
  script.time_us = [&](const Launch&) {
    return worker == 2 ? std::normal_distribution<double>(200, 20)(random) : 100;
  };
  EXPECT_EQ(retime().rows[0].time->median, 100);
}

TEST_F(FiveWorkers, WorkersGoOneAtATimeWhereTheGpuHoldsNoMore) {
  script.on_open = [&](const BufferSet&) {
    if (script.alive > 1) throw EnvironmentError("the GPU is out of memory", "");
  };
  EXPECT_EQ(retime().shipped->worker_us.size(), 5);
  script.on_open = [](const BufferSet&) { throw EnvironmentError("the GPU is out of memory", ""); };
  EXPECT_THROW(retime(), EnvironmentError);
}

TEST_F(FiveWorkers, ANoisyKernelGetsMoreSamples) {
  EXPECT_EQ(retime().rows[0].time->samples.size(), 50);
  std::mt19937 random(1);
  script.time_us = [&](const Launch&) { return std::normal_distribution<double>(800, 40)(random); };
  EXPECT_GT(retime().rows[0].time->samples.size(), 500);
}

TEST_F(FiveWorkers, OnlyOutputsThatEveryWorkerAgreesOnAreRecorded) {
  script.on_launch = [&](Script::Call, const Launch&) {
    Outcome outcome;
    outcome.outputs.buffers.push_back({"steady", 1, 5});
    outcome.outputs.buffers.push_back({"address", 1, static_cast<double>(script.launches)});
    return outcome;
  };
  EXPECT_THAT(retime().outputs->buffers,
              ElementsAre(::testing::Field(&OutputDigest::name, "steady")));
}

TEST_F(FiveWorkers, AFailureInOneWorkerFailsTheKernel) {
  int checks = 0;
  script.on_launch = [&](Script::Call call, const Launch&) {
    return call == Script::Call::check && ++checks == 4 ? Outcome{Outcome::Result::wrong, "a race"}
                                                        : Outcome();
  };
  EXPECT_EQ(retime().rows[0].status, Status::wrong_result);
}

TEST_F(FiveWorkers, AShippedStepKeepsItsPaddingAndItsCarveOut) {
  StoredRun winners;
  winners.sweeps.push_back(retime());
  winners.sweeps[0].shipped->carveout_percent = 8;
  winners.sweeps[0].rows[0].dynamic_shared_bytes = 15360;
  script.time_us = [](const Launch& launch) {
    return launch.carveout_percent == 8 && launch.shared_bytes == 15360 ? 10 : 99;
  };
  const Row row = retime(&winners).rows[0];
  EXPECT_EQ(row.time->median, 10);
  EXPECT_EQ(row.residency->blocks_per_sm, 2);
}

}  // namespace
}  // namespace launchtune::test
