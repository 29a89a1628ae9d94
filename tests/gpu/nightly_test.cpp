#include <csignal>

#include "base/text.h"
#include "gpu/on_gpu.h"
#include "results/json/run_json.h"

namespace launchtune::test {
namespace {

class GpuNightly : public OnGpu {
 protected:
  void bench(const std::string& out, const std::string& source, const std::string& config) {
    project.write("k.cu", source);
    project.write("k.yaml", config);
    const Result result = project.launchtune({"bench", "k.yaml", "--out", out, "--force"});
    ASSERT_EQ(result.status, 0) << result.err;
  }
};

TEST_F(GpuNightly, UnchangedCodePassesAndSlowerCodeFails) {
  const std::string config =
      scale_config({"name: chain", "problem: {n: 1048576}", kChainArguments});
  bench("base", chain_source(""), config);
  bench("same", chain_source(""), config);
  bench("slow", chain_source("__launch_bounds__(256, 8)"), config);
  EXPECT_THAT(project.launchtune({"compare", "base", "same", "--strict"}).out,
              HasSubstr("PASS: 1 unchanged"));
  EXPECT_THAT(project.launchtune({"compare", "base", "slow"}).out,
              AllOf(HasSubstr("FAIL: 1 slower"), HasSubstr("registers 80 -> 32")));
}

TEST_F(GpuNightly, StoredCodeRunsBesideAKernelWithAnotherSignature) {
  const std::string config =
      scale_config({"name: chain", "problem: {n: 1048576}", kChainArguments});
  bench("base", chain_source(""), config);
  const std::vector<std::string> gate{"bench", "k.yaml",      "--against",
                                      "base",  "--threshold", "0.5%"};

  project.write("k.cu", replace_all(chain_source(""), "int rounds)", "int rounds, double unused)"));
  project.write("k.yaml", replace_all(config, "value: 16}",
                                      "value: 16}, {name: unused, type: double, value: 1}"));
  EXPECT_THAT(project.launchtune(gate).out,
              AllOf(HasSubstr("PASS: 1 unchanged"), HasSubstr("Paired: for 1")));

  project.write("k.cu", chain_source(""));
  project.write("k.yaml", replace_all(config, "value: 16}", "value: 17}"));
  EXPECT_THAT(project.launchtune(gate).out, HasSubstr("FAIL: 1 slower"));
}

TEST_F(GpuNightly, ABaselineThatTurnsWrongFailsAndOneThatRoundsOtherwiseDoesNot) {
  bench("base", kScaleSource, scale_config());
  for (const auto& [body, result] : {std::pair("in[i] / 3 * 6", "unchanged"),
                                     {"2.1f * in[i]", "output_changed"},
                                     {"2 * in[n - 1 - i]", "output_changed"},
                                     {"i == 9 ? nanf(\"\") : 2 * in[i]", "output_changed"}}) {
    bench("new", replace_all(kScaleSource, "2 * in[i]", body), scale_config());
    EXPECT_THAT(
        project.launchtune({"compare", "base", "new", "--format", "json", "--threshold", "1000%"})
            .out,
        HasSubstr(result))
        << body;
  }
  bench("new", kScaleSource,
        replace_all(scale_config(), "access: read}", "access: read, fill: 3}"));
  EXPECT_THAT(project.launchtune({"compare", "base", "new"}).out, HasSubstr("Changed: the inputs"));
}

TEST_F(GpuNightly, AKilledRunResumes) {
  project.write("k.yaml",
                scale_config({"problem: {n: 50_000_000}",
                              "sweep: {block: {from: 8, to: 1024, step: 8}, maxrregcount: none}"}));
  const fs::path log = project.path("out/run.journal/sweep-0.log");
  project.launchtune({"run", "k.yaml", "--out", "out"}, [&](Process& process) {
    EXPECT_TRUE(eventually([&] { return fs::exists(log) && fs::file_size(log) > 1000; }));
    kill(process.id(), SIGKILL);
  });
  ASSERT_FALSE(fs::exists(project.path("out/run.json")));
  const std::string journal = read_file(log);
  const Result result =
      project.launchtune({"run", "k.yaml", "--out", "out", "--resume", "--devices", "all"});
  ASSERT_EQ(result.status, 0) << result.err;
  const Sweep resumed = load_run(project.path("out")).sweeps.at(0);
  EXPECT_THAT(statuses(resumed), Each(Status::ok));
  EXPECT_THAT(resumed.warnings, Not(Contains(HasSubstr("timed again"))));
  EXPECT_TRUE(std::ranges::any_of(resumed.rows, [&](const Row& row) {
    return contains(journal, "," + to_text(Datum(row.time->samples[0])) + "]");
  }));
}

TEST_F(GpuNightly, TwoRunsTakeTurnsAndNeitherIsDisturbed) {
  const std::string config =
      scale_config({"problem: {n: 50_000_000}", "sweep: {block: auto, maxrregcount: none}"});
  project.write("k.yaml", config);
  Project other;
  other.write("k.yaml", config);
  Result second;
  project.launchtune({"run", "k.yaml", "--out", "out"}, [&](Process&) {
    EXPECT_TRUE(eventually([&] { return fs::exists(project.path("out/run.journal")); }));
    second = other.launchtune({"bench", "k.yaml", "--out", "out"});
  });
  EXPECT_THAT(second.err, HasSubstr("waiting for it"));
  for (const Project* each : {&project, &other})
    EXPECT_LE(load_run(each->path("out")).sweeps.at(0).conditions->other_processes, 0);
}

}  // namespace
}  // namespace launchtune::test
