// The ladder and the diagnosis on a real GPU.

#include <algorithm>

#include "gpu/on_gpu.h"
#include "results/analysis/timeline.h"
#include "results/json/run_json.h"

namespace launchtune::test {
namespace {

class GpuExplanation : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped()) return;
    const std::string report = project.launchtune({"doctor"}).out;
    if (report.find("readable") == std::string::npos) GTEST_SKIP() << report;
    is_hopper = report.find("sm_90") != std::string::npos;
  }

  Sweep bundled(const std::string& config, const std::string& kernel) {
    const Result result =
        project.launchtune({"run", LAUNCHTUNE_SOURCE_DIR "/configs/" + config, "--kernel", kernel,
                            "--counters", "required", "--out", kernel});
    EXPECT_EQ(result.status, 0) << result.err;
    return load_run(project.path(kernel)).sweeps.at(0);
  }

  static std::vector<std::string> causes(const Diagnosis& diagnosis) {
    std::vector<std::string> names;
    names.reserve(diagnosis.findings.size());
    for (const Finding& finding : diagnosis.findings) names.push_back(finding.cause);
    return names;
  }

  static std::vector<std::string> causes_at(const Sweep& sweep, std::size_t row) {
    const auto found = std::ranges::find(sweep.diagnoses, row, &Diagnosis::row);
    return found == sweep.diagnoses.end() ? std::vector<std::string>() : causes(*found);
  }

  static const Ladder& ladder_at_128(const Sweep& sweep) {
    for (const Ladder& ladder : sweep.ladders) {
      for (const Step& step : ladder.steps)
        EXPECT_EQ(step.state, StepState::confirmed) << step.reason;
      if (volume(sweep.rows[ladder.row].configuration.block) == 128) return ladder;
    }
    throw std::out_of_range("no ladder has 128 threads");
  }

  bool is_hopper = false;
};

TEST_F(GpuExplanation, TheWorkloadsHaveTheirKnownShapesAndCauses) {
  if (!is_hopper) GTEST_SKIP() << "the shapes are known for sm_90";
  const Sweep chain = bundled("workloads.yaml", "chain");
  const Ladder& ladder = ladder_at_128(chain);
  EXPECT_EQ(ladder.verdict.value().shape, LadderShape::saturates);
  EXPECT_LE(ladder.steps[ladder.verdict->step].occupancy, 0.25);
  EXPECT_EQ(chain.rows[chain.diagnoses.at(2).row].residency->occupancy, 1);
  EXPECT_EQ(causes(chain.diagnoses[2])[0], "spills");

  const Sweep flux = bundled("workloads.yaml", "flux");
  EXPECT_EQ(ladder_at_128(flux).verdict.value().shape, LadderShape::rising);
  EXPECT_THAT(causes(flux.diagnoses.at(0)), Contains("latency"));

  const Sweep rows = bundled("workloads.yaml", "rows");
  EXPECT_EQ(ladder_at_128(rows).verdict.value().shape, LadderShape::slower);
  EXPECT_THAT(causes_at(rows, rows.baseline), Contains("cache_thrashing"));
}

TEST_F(GpuExplanation, TheHeadlineNamesAGridThatLimitsAndTheBusiestUnit) {
  if (!is_hopper) GTEST_SKIP() << "the cases are sized for an H100";
  const auto report_of = [&](const std::string& name) {
    return project
        .launchtune({"run", kGpuTests + "cases/" + name + "/k.yaml", "-o", name, "--details"})
        .out;
  };
  EXPECT_THAT(
      report_of("grid_limited_occupancy"),
      AllOf(HasSubstr("The grid limits every row to 13%"), Not(HasSubstr("The SM is full"))));
  EXPECT_THAT(report_of("fp64_bound"), AllOf(HasSubstr("Its busiest unit is"),
                                             ContainsRegex("is the FP64 pipe, at [67][0-9]%"),
                                             Not(HasSubstr("Not measured"))));
}

TEST_F(GpuExplanation, ATimelineAgreesWithTheLaunchAndShowsTheIdleSmsOfAnUnevenGrid) {
  const Sweep result = bundled("examples/waves.yaml", "springs");
  if (result.occupancy_sources->pm_sampling == 0)
    GTEST_SKIP() << result.occupancy_sources->why_no_sampling;
  ASSERT_THAT(result.timelines, Not(IsEmpty())) << result.why_no_timeline;
  for (const Timeline& timeline : result.timelines) {
    const Row& row = result.rows[timeline.row];
    EXPECT_GE(timeline.activity.end_us.size(), 10);
    EXPECT_NEAR(timeline.activity.end_us.back(), row.time->median, 0.1 * row.time->median);
    EXPECT_NEAR(std::ranges::max(timeline.activity.occupancy), row.residency->occupancy, 0.02);
  }
  if (!is_hopper) return;
  ASSERT_EQ(result.timelines.size(), 2);
  EXPECT_LT(tail_of(result.timelines[0].activity).idle_sms + 0.03,
            tail_of(result.timelines[1].activity).idle_sms);
}

TEST_F(GpuExplanation, SeesScatteredLoadsAmongBroadcastOnes) {
  const Sweep result = bundled("examples/row_dot.yaml", "row_dot");
  EXPECT_THAT(causes(result.diagnoses.at(0)), Contains("uncoalesced"));
}

TEST_F(GpuExplanation, NamesEachAilmentAndNoOther) {
  const auto causes_of = [&](const std::string& kernel, const std::string& threads) {
    return causes(sweep("causes.cu", kernel, {"problem: {n: 16777216}", "threads: " + threads})
                      .diagnoses.at(0));
  };
  EXPECT_THAT(causes_of("conflicted", "1000000"),
              AllOf(Contains("bank_conflicts"), Not(Contains("divergence"))));
  EXPECT_THAT(causes_of("divergent", "1000000"),
              AllOf(Contains("divergence"), Not(Contains("bank_conflicts"))));
  EXPECT_THAT(causes_of("wide", "n / 4"), Not(Contains("uncoalesced")));
  EXPECT_THAT(causes_of("divergent", "1024"), Contains("small_grid"));
}

TEST_F(GpuExplanation, RestoresBuffersBetweenPassesAndReadsTheUsersMetrics) {
  for (const std::string cache : {"cold", "warm"}) {
    const Sweep result =
        sweep("causes.cu", "once",
              {"args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, "
               "count: n, fill: 0}, {name: n, type: int, value: n}]",
               "measure: {cache: " + cache + ", metrics: [sm__ctas_launched.sum]}"});
    ASSERT_THAT(result.diagnoses, Not(IsEmpty()));
    for (const Diagnosis& diagnosis : result.diagnoses) {
      ASSERT_EQ(diagnosis.why_no_counters, "");
      EXPECT_EQ(diagnosis.counters.at("sm__ctas_launched.sum"), result.rows[diagnosis.row].grid[0]);
    }
  }
}

TEST_F(GpuExplanation, AMisspeltMetricIsRefusedBeforeAnythingIsMeasured) {
  project.write("k.yaml", scale_config({"measure: {metrics: [dram__bytez.sum]}"}));
  const Result result = project.launchtune({"run", "k.yaml"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("k.yaml:9"), HasSubstr("Did you mean dram__bytes?"),
                                Not(HasSubstr("checking"))));
}

TEST_F(GpuExplanation, AKernelThatNeedsAllItsBlocksKeepsItsRanking) {
  const Sweep result = sweep("causes.cu", "rendezvous",
                             {"problem: {n: 4 * 128 * device.sms}", "baseline: {block: 128}",
                              "sweep: {block: 128, maxrregcount: none}"});
  EXPECT_EQ(result.rows.at(0).status, Status::ok);
  EXPECT_TRUE(result.rows[0].achieved_occupancy);
  EXPECT_THAT(result.ladders.at(0).note, HasSubstr("all its blocks resident at once"));
  EXPECT_FALSE(result.ladders[0].verdict);
}

TEST_F(GpuExplanation, WarnsOfAKernelThatDoesNothing) {
  project.write("k.cu", read_file(LAUNCHTUNE_SOURCE_DIR "/tests/gpu/kernels/causes.cu"));
  const StoredRun run = project.run(
      scale_config({"name: idle", "problem: {n: [1000, 1000000]}", "threads: 1000000"}));
  EXPECT_THAT(run.warnings, Contains(HasSubstr("does not grow with its work")));
  EXPECT_THAT(run.sweeps.at(1).warnings, Contains(HasSubstr("empty launch")));
}

TEST_F(GpuExplanation, ASweptCarveoutChangesTheResidentBlocksAsTheCounterConfirms) {
  const StoredRun run = project.run(
      scale_config({"problem: {n: 64 * 1024 * 1024}", "shared_bytes: 16KiB",
                    "baseline: {block: 128}", "measure: {ladder: off}",
                    "sweep: {block: 128, maxrregcount: none, carveout: [none, 0, 25, 50]}"}));
  const std::vector<Row>& rows = run.sweeps.at(0).rows;
  ASSERT_THAT(statuses(run.sweeps[0]), Each(Status::ok));
  for (const Row& row : rows)
    EXPECT_LE(row.achieved_occupancy.value(), 1.01 * row.residency->occupancy);
  EXPECT_LT(rows.at(1).achieved_occupancy, rows.at(2).achieved_occupancy);
  EXPECT_LT(rows.at(2).achieved_occupancy, rows.at(3).achieved_occupancy);
  EXPECT_GT(rows.at(1).time->median, 2 * rows.at(0).time->median);
}

}  // namespace
}  // namespace launchtune::test
