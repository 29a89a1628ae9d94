// What a sweep spares itself, with real faults, counters and compilers.

#include <csignal>
#include <fstream>
#include <thread>

#include "base/text.h"
#include "gpu/on_gpu.h"
#include "results/json/run_json.h"

namespace launchtune::test {
namespace {

void signal_children(pid_t parent, int signal) {
  const std::string mark = "PPid:\t" + std::to_string(parent);
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::optional<std::size_t> id = parse_count(entry.path().filename().string());
    std::ifstream status(entry.path() / "status");
    for (std::string line; id && std::getline(status, line);) {
      if (line == mark) kill(static_cast<pid_t>(*id), signal);
    }
  }
}

class CostsOnGpu : public OnGpu {
 protected:
  /// Builds k.cu as a user would, and checks it against the run.
  Result check_release() {
    const TempDir folder;
    fs::copy_file(project.path("k.cu"), folder.path() / "k.cu");
    const Finished nvcc =
        run_to_end({{find_in_path("nvcc").value_or(LAUNCHTUNE_NVCC), "-arch=native", "-c", "k.cu"},
                    folder.path()});
    EXPECT_EQ(nvcc.status, 0) << nvcc.output;
    return project.launchtune({"export", "out", "--check", folder.path() / "k.o"});
  }
};

TEST_F(CostsOnGpu, AFaultingBlockIsSparedItsOtherCaps) {
  const Sweep sweep = project.run(project.config_of("crash_cost")).sweeps.at(0);
  EXPECT_THAT(statuses(sweep), Contains(Status::not_measured));
  EXPECT_THAT(sweep.warnings, Contains(HasSubstr("`where: n % block.x == 0`")));
  for (const Row& row : sweep.rows) {
    EXPECT_EQ(row.status == Status::ok, row.configuration.block[0] == 256);
    EXPECT_EQ(row.achieved_occupancy.has_value(), row.status == Status::ok);
  }
}

TEST_F(CostsOnGpu, ABudgetLeavesSlowCompilesBehind) {
  const StoredRun run = project.run(project.config_of("budget_overrun"), 0, {"--budget", "6s"});
  EXPECT_TRUE(run.complete && run.sweeps.at(0).verdict);
  EXPECT_GT(run.sweeps[0].rows.size(), 1);
  EXPECT_LT(run.sweeps[0].rows.size(), 32);
}

TEST_F(CostsOnGpu, ACorrectBuildPassesWhereNvrtcDiffers) {
  EXPECT_THAT(project.run(project.config_of("nvrtc_differs")).sweeps.at(0).warnings,
              Not(Contains(HasSubstr("NVRTC"))));
  const Result check = check_release();
  EXPECT_EQ(check.status, 0) << check.out;
}

TEST_F(CostsOnGpu, TwoKernelsOfOneFileShipWithTheirOwnCaps) {
  project.write("k.cu", chain_source("") + replace_all(chain_source(""), "chain(", "twin("));
  // Each baseline spills badly, so the only other cap wins.
  const auto kernel = [](const std::string& name, const std::string& cap) {
    return scale_config({"name: " + name, kChainArguments, "baseline: {block: 256, maxnreg: 24}",
                         "sweep: {block: [128, 256], maxnreg: [" + cap + "]}"});
  };
  project.run(kernel("chain", "72") + kernel("twin", "96").substr(std::size("kernels:")));
  ASSERT_EQ(project.launchtune({"export", "out"}).status, 0);
  EXPECT_EQ(check_release().status, 1);

  const Finished git =
      run_to_end({{find_in_path("git").value(), "apply", "tuned/tuned.patch"}, project.path()});
  ASSERT_EQ(git.status, 0) << git.output;
  EXPECT_THAT(read_file(project.path("k.cu")),
              AllOf(HasSubstr("__maxnreg__(72) chain("), HasSubstr("__maxnreg__(96) twin(")));
  const Result check = check_release();
  EXPECT_EQ(check.status, 0) << check.out;
}

TEST_F(CostsOnGpu, SamplingAgreesWithTheProfiler) {
  project.write("k.cu", chain_source(""));
  const Sweep sweep =
      project
          .run(scale_config({"name: chain", kChainArguments, "problem: {n: 1048576}",
                             "sweep: {block: auto, maxnreg: [none, 64]}"}))
          .sweeps.at(0);
  ASSERT_TRUE(sweep.occupancy_sources);
  if (sweep.occupancy_sources->pm_sampling == 0)
    GTEST_SKIP() << sweep.occupancy_sources->why_no_sampling;
  EXPECT_GT(sweep.occupancy_sources->pm_sampling, 4 * sweep.occupancy_sources->range_profiler);
  EXPECT_LT(sweep.occupancy_sources->largest_gap.value_or(1), 0.03);
}

// Each sweep stops the sampler twice, at any point of its decoding.
TEST_F(CostsOnGpu, StoppingTheSamplerLosesNoLaunches) {
  const StoredRun run = project.run(scale_config(
      {"problem: {n: {from: 50_000_000, to: 95_000_000, step: 5_000_000}}",
       "sweep: {block: [128, 192, 256], maxrregcount: none}", "measure: {ladder: full}"}));
  std::size_t missed = 0;
  for (const Sweep& sweep : run.sweeps) {
    const OccupancySources& sources = sweep.occupancy_sources.value();
    if (sources.pm_sampling == 0) GTEST_SKIP() << sources.why_no_sampling;
    missed += sources.range_profiler;
  }
  EXPECT_LE(missed, 2);
}

// The GPU goes on sampling while the workers stand still, and so overflows its buffer.
TEST_F(CostsOnGpu, SamplingRecoversFromAStall) {
  project.write("k.yaml",
                scale_config({"problem: {n: 200_000_000}",
                              "sweep: {block: {from: 8, to: 1024, step: 8}, maxrregcount: none}"}));
  const fs::path log = project.path("out/run.journal/sweep-0.log");
  const Result result = project.launchtune({"run", "k.yaml", "--out", "out"}, [&](Process& run) {
    EXPECT_TRUE(eventually([&] { return fs::exists(log); }));
    signal_children(run.id(), SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    signal_children(run.id(), SIGCONT);
  });
  ASSERT_EQ(result.status, 0) << result.err;
  const Sweep sweep = load_run(project.path("out")).sweeps.at(0);
  ASSERT_TRUE(sweep.occupancy_sources);
  EXPECT_GT(sweep.occupancy_sources->pm_sampling, 4 * sweep.occupancy_sources->range_profiler)
      << sweep.occupancy_sources->why_no_sampling;
  EXPECT_THAT(sweep.timelines, Not(IsEmpty())) << sweep.why_no_timeline;
}

}  // namespace
}  // namespace launchtune::test
