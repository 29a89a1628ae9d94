// The audit's decisions, on a scripted device.

#include <algorithm>

#include "results/analysis/clearance.h"
#include "support/auditing.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

bool has_plants(const Probe& probe) {
  return std::ranges::any_of(probe.inputs,
                             [](const VariedInput& each) { return !each.plants.empty(); });
}

bool has_flat_data(const Probe& probe) {
  return !probe.inputs.empty() && probe.inputs[0].variation.low == probe.inputs[0].variation.high;
}

const AuditStep& step_of_winner(const Sweep& sweep, AuditTest test) {
  return audit_of(sweep, sweep.verdict.value().best)->steps.at(static_cast<std::size_t>(test));
}

TEST_F(Auditing, ASoundWinnerIsRecommendedWithWhatItPassed) {
  EXPECT_EQ(winner_of(tune()), 64);
  EXPECT_THAT(report, HasSubstr("Output check: strong. It compares 100000 values, and the winner "
                                "passed the audit: fresh data, planted extremes, buffer bounds."));
  const Result shipped = export_runs();
  EXPECT_THAT(shipped.out + shipped.err,
              AllOf(HasSubstr("block 64"), Not(HasSubstr("Output check"))));
}

TEST_F(Auditing, AWinnerThatMissesAPlantIsRejectedUnderEveryCapAndTheNextIsAudited) {
  differ_when([](const Launch& launch, const Probe& probe) {
    return launch.block[0] == 64 && has_plants(probe);
  });
  const Sweep sweep = tune();
  for (const std::optional<int> cap : {std::optional<int>(), std::optional(32)}) {
    EXPECT_EQ(row_with(sweep, 64, cap).status, Status::wrong_result);
    EXPECT_EQ(row_with(sweep, 64, cap).rejection.value().cause, Cause::skipped_input);
  }
  EXPECT_THAT(row_with(sweep, 64).reason,
              HasSubstr("with high values planted in in[], out[3] is 1"));
  EXPECT_EQ(winner_of(sweep), 128);
  EXPECT_EQ(step_of_winner(sweep, AuditTest::planted_values).outcome, AuditOutcome::passed);
  EXPECT_THAT(export_runs().out, HasSubstr("block 128"));
}

TEST_F(Auditing, AFaultOfOneCapSparesTheOtherCapsOfTheBaselinesBlock) {
  project.write("k.cu", chain_source(""));
  make_fastest(1, 256);
  differ_when([](const Launch& launch, const Probe& probe) {
    return launch.module == 1 && !probe.inputs.empty();
  });
  const Sweep sweep =
      tune({"name: chain", kChainArguments, "sweep: {block: 256, maxrregcount: [none, 32, 48]}"});
  EXPECT_EQ(row_with(sweep, 256, 32).status, Status::wrong_result);
  EXPECT_EQ(row_with(sweep, 256, 48).status, Status::ok);
  EXPECT_EQ(row_with(sweep, 256).status, Status::ok);
}

TEST_F(Auditing, AProbeOnWhichTheBaselineFaultsIsNotHeldAgainstTheWinner) {
  fault_when([](const Launch&, const Probe& probe) { return has_plants(probe); });
  const Sweep sweep = tune();
  EXPECT_EQ(winner_of(sweep), 64);
  EXPECT_THAT(report, HasSubstr("Skipped planted extremes: the baseline faults on such data."));
  EXPECT_THAT(export_runs().out, HasSubstr("Skipped planted extremes"));
}

TEST_F(Auditing, NorIsOneOnWhichTheBaselineDisagreesWithItself) {
  script.on_probe = [](const Launch&, const Probe& probe, ProbeUse use) {
    return use == ProbeUse::compare && has_plants(probe) ? mismatch_in_out() : Outcome();
  };
  const Sweep sweep = tune();
  EXPECT_EQ(winner_of(sweep), 64);
  EXPECT_THAT(step_of_winner(sweep, AuditTest::planted_values).detail,
              HasSubstr("disagrees with itself"));
}

TEST_F(Auditing, ABlockThatReadsLeftoversInSharedMemoryIsRejected) {
  differ_when([](const Launch& launch, const Probe& probe) {
    return launch.block[0] == 64 && probe.shared_poison == kSharedPoisons[2];
  });
  const Sweep sweep = tune({"shared_bytes: 1024"});
  EXPECT_EQ(row_with(sweep, 64).rejection.value().cause, Cause::unwritten_shared_memory);
  EXPECT_EQ(winner_of(sweep), 128);
}

TEST_F(Auditing, AReadPastABufferCountsOnlyIfTheBaselineMakesNone) {
  const auto is_tight = [](const Probe& probe) {
    return probe.fence.side == Fence::Side::after && probe.fence.gap == 0;
  };
  fault_when([&](const Launch& launch, const Probe& probe) {
    return launch.block[0] == 64 && is_tight(probe);
  });
  EXPECT_THAT(row_with(tune(), 64).reason,
              HasSubstr("past the end of a buffer, which the baseline does not"));

  fault_when([&](const Launch&, const Probe& probe) { return is_tight(probe); });
  const Sweep shared = tune();
  EXPECT_EQ(winner_of(shared), 64);
  EXPECT_THAT(shared.warnings, Contains(HasSubstr("The baseline reads past the end of a buffer")));
}

TEST_F(Auditing, ABlockThatNeedsAlignedBuffersIsNotTakenToOverrunThem) {
  fault_when([](const Launch& launch, const Probe& probe) {
    return launch.block[0] == 64 && probe.fence.side == Fence::Side::after &&
           probe.fence.alignment < 16;
  });
  EXPECT_EQ(winner_of(tune()), 64);
}

TEST_F(Auditing, AFlagIsTriedOnConstantDataWhereOnlyMissingThePlantCounts) {
  constexpr int kSet = 1;
  // On constant data block 64 never sets the flag, and block 128 gives a third value, as after a
  // tie.
  const auto value_of = [](const Launch& launch, const Probe& probe) {
    if (!has_flat_data(probe)) return probe.inputs.empty() ? 0 : kSet;
    return launch.block[0] == 128 ? 2 : launch.block[0] == 256 && has_plants(probe) ? kSet : 0;
  };
  script.output_follows_data = false;
  script.on_probe = [=, kept = 0](const Launch& launch, const Probe& probe, ProbeUse use) mutable {
    if (use == ProbeUse::keep) kept = value_of(launch, probe);
    return use == ProbeUse::compare && value_of(launch, probe) != kept ? mismatch_in_out()
                                                                       : Outcome();
  };
  const Sweep sweep =
      tune({"args: [{name: out, type: float, count: 1, access: write}, {name: in, type: float, "
            "count: n, access: read}, {name: n, type: int, value: n}]"});
  EXPECT_THAT(row_with(sweep, 64).reason, HasSubstr("among constant values"));
  EXPECT_EQ(winner_of(sweep), 128);
}

TEST_F(Auditing, AFlagIsAlsoTriedJustOverItsThreshold) {
  // Block 64 drops the thread that sees the plant, but its neighbours see half of it.
  const auto is_set = [](const Launch& launch, const Probe& probe) {
    if (!has_flat_data(probe)) return true;
    return has_plants(probe) &&
           probe.inputs[0].plants[0].value > (launch.block[0] == 64 ? 2e-3 : 1e-3);
  };
  script.output_follows_data = false;
  differ_when(is_set);
  project.write(
      "k.cu",
      "__global__ void scale(int* out, const float* in, int n) { if (in[n] > 0) *out = 1; }");
  const Sweep sweep =
      tune({"args: [{name: out, type: int, count: 1, access: write}, {name: in, type: float, "
            "count: n, access: read}, {name: n, type: int, value: n}]"});
  EXPECT_THAT(row_with(sweep, 64).reason, HasSubstr("with 0.00138107 planted"));
  EXPECT_EQ(winner_of(sweep), 128);
}

TEST_F(Auditing, AGpuWithNoRoomForItKeepsTheBlockAndSaysSo) {
  script.on_probe = [](const Launch&, const Probe&, ProbeUse) -> Outcome {
    throw EnvironmentError("the GPU is out of memory", "Make the problem smaller.");
  };
  const Sweep sweep = tune();
  EXPECT_EQ(winner_of(sweep), 256);
  EXPECT_EQ(row_with(sweep, 64).status, Status::ok);
  EXPECT_THAT(report, HasSubstr("the audit could not run the baseline (the GPU is out of memory"));
}

TEST_F(Auditing, AWeakCheckKeepsTheBlockAndTheExportSaysWhy) {
  script.output_follows_data = false;
  script.on_probe = [](const Launch&, const Probe&, ProbeUse) {
    return Outcome{.summaries = {{"out", false, 100'000, 16}}};
  };
  const Sweep sweep = tune();
  EXPECT_EQ(winner_of(sweep), 256);
  EXPECT_EQ(row_with(sweep, 64).status, Status::ok);
  const std::string line =
      "Output check: weak, so no change of block or parameters is recommended: the launch changes";
  EXPECT_THAT(report, AllOf(HasSubstr(line + " only 16 of the 100000 values of out. Give"),
                            Not(HasSubstr("Use block"))));
  const Result shipped = export_runs();
  EXPECT_THAT(shipped.out, HasSubstr("block 256"));
  EXPECT_THAT(shipped.out, HasSubstr(line));
}

TEST_F(Auditing, AWeakCheckStillRecommendsACap) {
  project.write("k.cu", chain_source(""));
  make_fastest(1, 64);
  script.output_follows_data = false;
  const Sweep sweep = tune({"name: chain", kChainArguments});
  EXPECT_THAT(report, HasSubstr("the output is the same whatever the input holds"));
  EXPECT_EQ(&sweep.rows[sweep.verdict.value().best], &row_with(sweep, 256, 32));
}

TEST_F(Auditing, NoCheckedOutputIsAWeakCheck) {
  EXPECT_EQ(winner_of(tune(
                {"args: [{name: out, type: float, count: n, access: write, check: none}, {name: "
                 "in, type: float, count: n, access: read}, {name: n, type: int, value: n}]"})),
            256);
  EXPECT_THAT(report, HasSubstr("no output is checked"));
}

TEST_F(Auditing, OffMakesNoProbeOfAnotherBlockAndSaysSo) {
  audit = AuditMode::off;
  fault_when([](const Launch& launch, const Probe&) {
    EXPECT_EQ(launch.block[0], 256);
    return false;
  });
  EXPECT_EQ(winner_of(tune()), 64);
  EXPECT_THAT(report, HasSubstr("The winner was not audited, because of --audit off."));
  EXPECT_THAT(export_runs().out, HasSubstr("--audit off"));
}

TEST_F(Auditing, OfManyBlocksOnlyFullAuditsAll) {
  const std::string blocks = "sweep: {block: {from: 32, to: 640, step: 32}, maxrregcount: none}";
  EXPECT_EQ(tune({blocks}).audit.value().rows.size(), 1);
  audit = AuditMode::full;
  EXPECT_EQ(tune({blocks}).audit.value().rows.size(), 19);
}

TEST_F(Auditing, OneRejectionHasEveryBlockScreened) {
  differ_when([](const Launch& launch, const Probe& probe) {
    return launch.block[0] != 256 && has_plants(probe);
  });
  const Sweep sweep = tune({"sweep: {maxrregcount: none}"});
  EXPECT_EQ(std::ranges::count(sweep.rows, Status::ok, &Row::status), 1);
  EXPECT_THAT(report, HasSubstr("appears to assume its block size"));
}

TEST_F(Auditing, AWorkerLostAtAnyProbeCostsNoMoreThanOneBlock) {
  tune();
  const int probes = script.probes;
  for (int last = 1; last <= probes; last += 2) {
    script.probes = 0;
    fault_when([&](const Launch&, const Probe&) { return script.probes == last; });
    EXPECT_GE(std::ranges::count(tune().rows, Status::ok, &Row::status), 4) << last;
  }
}

class NamingCauses : public Auditing {
 protected:
  /// Every block but the baseline's fails its check in this way.
  Sweep tune_with(Mismatch mismatch) {
    mismatch.kind = Mismatch::Kind::buffer;
    mismatch.name = "out";
    script.on_launch = [=](Script::Call, const Launch& launch) {
      return launch.block[0] == 256
                 ? Outcome()
                 : Outcome{.result = Outcome::Result::wrong, .mismatch = mismatch};
    };
    return tune();
  }

  const char* assumes = "appears to assume its block size";
};

TEST_F(NamingCauses, RoundingComesWithAToleranceThatWouldPass) {
  const Sweep sweep = tune_with({.largest_error = 9e-4, .relative_error = 3e-4, .typical = 2});
  EXPECT_THAT(report,
              AllOf(HasSubstr("`tolerance: {absolute: 0.002, relative: 0.0006}` would pass"),
                    Not(HasSubstr(assumes))));
  EXPECT_EQ(row_with(sweep, 64).rejection.value().cause, Cause::rounding);
}

TEST_F(NamingCauses, ASmallErrorThatAPlantMagnifiesIsNoRounding) {
  differ_when([](const Launch& launch, const Probe& probe) {
    return launch.block[0] != 256 && has_plants(probe);
  });
  tune_with({.largest_error = 9e-4, .relative_error = 3e-4, .typical = 2});
  EXPECT_THAT(report, AllOf(Not(HasSubstr("rounding")), HasSubstr(assumes)));
}

TEST_F(NamingCauses, AnotherOrder) {
  tune_with({.largest_error = 5, .relative_error = 1, .reordered = true});
  EXPECT_THAT(report, AllOf(HasSubstr("give out `check: unordered`"), Not(HasSubstr(assumes))));
}

TEST_F(NamingCauses, RandomNumbersNeedAGeneratorInTheSource) {
  const Mismatch alike{.largest_error = 5, .relative_error = 1, .same_distribution = true};
  tune_with(alike);
  EXPECT_THAT(report, HasSubstr(assumes));
  project.write("k.cu", "constexpr int seed = 1;\n" + kScaleSource);
  tune_with(alike);
  EXPECT_THAT(report,
              AllOf(HasSubstr("random numbers follow the thread"), Not(HasSubstr(assumes))));
}

TEST_F(NamingCauses, ARaceIsALaunchThatDisagreesWithItself) {
  script.on_probe = [](const Launch& launch, const Probe&, ProbeUse use) {
    return use == ProbeUse::compare && launch.block[0] != 256 ? mismatch_in_out() : Outcome();
  };
  tune_with({.largest_error = 5, .relative_error = 1});
  EXPECT_THAT(report, AllOf(HasSubstr("4 configurations were rejected for a race"),
                            Not(HasSubstr(assumes))));
}

TEST_F(NamingCauses, AnAccumulatorThatIsDeclaredWrite) {
  differ_when([](const Launch&, const Probe& probe) { return probe.zero_outputs; });
  EXPECT_THAT(tune().warnings, Contains(HasSubstr("Give out `access: read_write`")));
}

using AuditOption = ScriptedCli;

TEST_F(AuditOption, IsOnByDefaultAndStored) {
  for (const auto& [word, mode] : {std::pair("full", AuditMode::full), {"off", AuditMode::off}})
    EXPECT_EQ(project.run(scale_config(), 0, {"--audit", word}).sweeps[0].audit.value().mode, mode);
  EXPECT_EQ(project.run(scale_config()).sweeps[0].audit.value().mode, AuditMode::automatic);
  EXPECT_THAT(errors_of(2, {"run", "k.yaml", "--audit", "on"}),
              AllOf(HasSubstr("--audit"), HasSubstr("full")));
}

}  // namespace
}  // namespace launchtune::test
