#include "results/analysis/diagnosis.h"

#include "results/analysis/evidence.h"
#include "results/report/formats.h"
#include "support/scripted_sweep.h"
#include "support/sweeps.h"

namespace launchtune::test {
namespace {

using Counters = std::map<std::string, double>;

const std::string kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld";

/// The counters of a healthy, coalesced kernel that saturates nothing. Each change names part of
/// one metric's name.
Counters counters_with(const Counters& changes = {}) {
  Counters all{{"dram__bytes.sum.pct", 30},
               {"per_second", 1e12},
               {"issue_active", 40},
               {"long_scoreboard", 30},

               {"t_sectors_pipe_lsu_mem_global", 4000},
               {"t_requests", 1000},
               {"set_accesses", 1000},
               {"wavefronts.sum", 1000},
               {"thread_inst", 32}};
  Counters counters;
  for (const std::string& name : diagnosis_metrics()) {
    counters[name] = 0;
    for (const Counters* source : {&std::as_const(all), &changes}) {
      for (const auto& [part, value] : *source)
        counters[name] = name.find(part) == std::string::npos ? counters[name] : value;
    }
  }
  // The tests give L1's hits as a percentage.
  counters[kLoadSectors + "_lookup_hit.sum"] =
      counters[kLoadSectors + ".sum"] * (changes.contains("hits") ? changes.at("hits") : 80) / 100;
  return counters;
}

/// A recommended row of 64 threads, and a baseline of 256 that is three times slower. The tests
/// diagnose the baseline.
class Diagnosing : public ::testing::Test {
 protected:
  Diagnosing() {
    for (Row& each : sweep.rows) each.grid[0] = 100 * 4 * 132;
    sweep.diagnoses = choose_subjects(sweep);
    sweep.diagnoses.at(0).counters = counters_with();
  }

  /// "cause: text" for each finding.
  std::vector<std::string> found(const Counters& counters) {
    sweep.diagnoses.at(1).counters = counters;
    diagnose(sweep, 132);
    std::vector<std::string> lines;
    for (const Finding& finding : sweep.diagnoses[1].findings)
      lines.push_back(finding.cause + ": " + finding.text);
    return lines;
  }

  static auto only(const std::string& cause, const std::string& figure) {
    return ElementsAre(AllOf(::testing::StartsWith(cause + ":"), HasSubstr(figure)));
  }

  void give_ladder(LadderShape shape) {
    sweep.ladders = {{.row = 0, .verdict = LadderVerdict{shape}}};
  }

  Sweep sweep = judged({timed_row(256, {}, 1, 300), timed_row(64, {}, 0.25, 100)});
  Row& row = sweep.rows[0];
};

TEST_F(Diagnosing, SaysSoWhereTheEvidenceShowsNoCause) {
  EXPECT_THAT(found(counters_with()),
              only("none", "no clear cause: the busiest unit is instruction issue (40%)"));
  EXPECT_THAT(found({}), only("unknown", "Without counters"));
}

TEST_F(Diagnosing, SpillsCountOnlyIfTheyRun) {
  row.resources->spill_store_bytes = 900;
  EXPECT_THAT(found(counters_with({{"local", 36000}})),
              only("spills", "900 bytes a thread to local memory, which makes 90%"));
  EXPECT_THAT(found(counters_with({{"local", 40}})), only("none", ""));
  EXPECT_THAT(found(counters_with({{"local", 36000}, {"long_scoreboard", 2}})), only("none", ""));
  EXPECT_THAT(found({}), only("spills", "Probably"));
  row.resources->spill_store_bytes = 0;
  EXPECT_THAT(found(counters_with({{"local", 36000}})), only("local_memory", "90%"));
}

TEST_F(Diagnosing, ThrashingTakesAFasterLaunchWithFewerThreadsAndMoreHits) {
  sweep.diagnoses[0].counters = counters_with({{kLoadSectors, 32000}});
  EXPECT_THAT(found(counters_with({{kLoadSectors, 32000}, {"hits", 40}})),
              only("cache_thrashing",
                   "touches 32 sectors, and L1's hit rate falls from 80% with 256 resident threads "
                   "to 40% with 1024"));
  EXPECT_THAT(found(counters_with({{kLoadSectors, 32000}})), only("uncoalesced", "32 sectors"));
  EXPECT_THAT(found(counters_with({{"hits", 40}})), only("none", ""));
  row.resources->code_hash = "other";
  EXPECT_THAT(found(counters_with({{kLoadSectors, 32000}, {"hits", 40}})), only("uncoalesced", ""));
}

TEST_F(Diagnosing, WideLoadsAreNotScatteredOnes) {
  sweep.diagnoses[0].counters = counters_with({{kLoadSectors, 16000}});
  EXPECT_THAT(found(counters_with({{kLoadSectors, 17000}, {"set_accesses", 5000}})),
              only("none", ""));
  EXPECT_THAT(found(counters_with({{kLoadSectors, 16500}, {"set_accesses", 16500}})),
              only("uncoalesced", "Loads"));
  EXPECT_THAT(found(counters_with({{"sectors_pipe_lsu_mem_global_op_st", 32000}})),
              only("uncoalesced", "Stores"));
}

TEST_F(Diagnosing, NamesWhatIsSaturated) {
  EXPECT_THAT(found(counters_with({{"dram__bytes.sum.pct", 88}, {"long_scoreboard", 90}})),
              only("bandwidth", "88% of its peak (1000 GB/s)"));
  EXPECT_THAT(found(counters_with({{"lts__t_sectors.avg", 80}})), only("cache_bandwidth", "L2"));
  EXPECT_THAT(found(counters_with({{"issue_active", 97}})), only("compute", "97%"));
  EXPECT_THAT(found(counters_with({{"fp64", 91}})), only("compute", "the FP64 pipe"));
  EXPECT_THAT(found(counters_with({{"pipe_fma.", 95}})),
              only("compute", "the FMA pipe is busy in 95%"));
  EXPECT_THAT(found(counters_with({{"tensor", 80}})), only("compute", "the tensor pipe"));
}

TEST_F(Diagnosing, AChipWithNoCounterForDramIsNotSaidToWaitOnLatency) {
  Counters counters = counters_with({{"long_scoreboard", 70}, {"barrier", 30}});
  std::erase_if(counters, [](const auto& each) { return each.first.starts_with("dram"); });
  EXPECT_THAT(found(counters), only("none", ""));
}

TEST_F(Diagnosing, OnlyARisingLadderShowsTooFewWarps) {
  const Counters waiting = counters_with({{"long_scoreboard", 70}});
  EXPECT_THAT(found(waiting), only("latency", "Latency is not hidden: warps spend 70%"));
  give_ladder(LadderShape::rising);
  EXPECT_THAT(found(waiting),
              only("latency", "The SM is full, so give each thread more loads in flight"));
  const Dim3 grid = std::exchange(sweep.rows[0].grid, {132, 1, 1});
  EXPECT_THAT(found(waiting), Contains(HasSubstr("Too few warps")));
  sweep.rows[0].grid = grid;
  sweep.rows[0].residency->occupancy = 0.75;
  EXPECT_THAT(found(waiting), only("latency", "Too few warps to hide latency"));
  give_ladder(LadderShape::saturates);
  EXPECT_THAT(found(waiting), only("none", "global or local memory (70%)"));
}

TEST_F(Diagnosing, NamesConflictsDivergenceBarriersAndTraffic) {
  const Counters conflicts = counters_with({{"bank_conflicts", 600}, {"wavefronts.avg", 60}});
  EXPECT_THAT(found(conflicts), only("none", ""));
  row.dynamic_shared_bytes = 4096;
  EXPECT_THAT(found(conflicts), only("bank_conflicts", "60%"));
  EXPECT_THAT(found(counters_with({{"stalled_barrier", 45}})), only("barriers", "45%"));
  EXPECT_THAT(found(counters_with(
                  {{"_mem_global", 40000}, {"t_requests", 10000}, {"set_accesses", 10000}})),
              only("extra_traffic", "10.0x"));
  EXPECT_THAT(found(counters_with({{"thread_inst", 16}})), only("divergence", "16 of a warp's 32"));
  row.configuration.block[0] = 16;
  EXPECT_THAT(found(counters_with({{"thread_inst", 16}})), only("none", ""));
}

TEST_F(Diagnosing, TheGridAndTheBlockLimitNeedNoCounters) {
  const auto with_grid = [&](std::int64_t blocks) {
    row.grid[0] = blocks;
    return found({});
  };
  EXPECT_THAT(with_grid(32), only("small_grid", "100 of the 132 SMs stay idle"));
  EXPECT_THAT(with_grid(140), only("partial_wave", "the busiest gets 2"));
  EXPECT_THAT(with_grid(264), only("small_grid", "0.50 of a wave"));
  EXPECT_THAT(with_grid(660), only("partial_wave", "1.25 waves"));
  EXPECT_THAT(with_grid(1056), only("unknown", ""));
  row.residency = {32, 0.5, {"blocks"}};
  EXPECT_THAT(with_grid(32 * 132), only("block_limit", "at most 32 blocks"));
}

TEST_F(Diagnosing, AnyCounterMayBeMissing) {
  const Counters all = counters_with({{kLoadSectors, 32000},
                                      {"dram__bytes.sum.pct", 88},
                                      {"bank_conflicts", 600},
                                      {"local", 90000}});
  for (const auto& missing : all) {
    Counters rest = all;
    rest.erase(missing.first);
    EXPECT_THAT(found(rest), Not(Contains(::testing::StartsWith("none")))) << missing.first;
    EXPECT_THAT(found({missing}), Not(IsEmpty())) << missing.first;
  }
}

using DiagnosedSweep = ScriptedSweep;

TEST_F(DiagnosedSweep, ReadsAndShowsTheUsersMetrics) {
  script.counters = [](const Launch& launch) {
    return Counters{{"my__metric.sum", static_cast<double>(launch.block[0])}};
  };
  const StoredRun result = run(scale_config({"measure: {metrics: [my__metric.sum]}"}));
  EXPECT_THAT(script.metrics, Contains("my__metric.sum"));
  EXPECT_THAT(to_text_report(result, 10),
              AllOf(HasSubstr("my__metric.sum = 64."), HasSubstr("my__metric.sum = 256.")));
  EXPECT_THAT(input_error_of([&] { sweep({"measure: {metrics: [typo]}"}); }),
              HasSubstr("k.yaml:9: no such metric"));
  EXPECT_THAT(sweep({"measure: {diagnosis: false}"}).diagnoses, IsEmpty());
}

TEST_F(DiagnosedSweep, LosingTheProfilerCostsOnlyItsCounters) {
  script.on_launch = [](Script::Call call, const Launch&) {
    return call == Script::Call::profile ? throw DeviceLost("gone", false) : Outcome();
  };
  const Sweep result = sweep();
  EXPECT_TRUE(result.rows[0].achieved_occupancy);
  EXPECT_THAT(result.diagnoses.at(0).why_no_counters, HasSubstr("gone"));
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("--no-diagnosis")));
}

}  // namespace
}  // namespace launchtune::test
