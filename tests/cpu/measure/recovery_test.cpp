// What a sweep does when rows or the device fail.

#include "plan/spec/manifest.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

using Call = Script::Call;
using Recovery = ScriptedSweep;

const std::string kManyBlocks =
    "sweep: {block: {from: 32, to: 256, step: 32}, maxrregcount: [none, 64]}";

std::size_t count_of(const Sweep& sweep, Status status) {
  return std::ranges::count(sweep.rows, status, &Row::status);
}

TEST_F(Recovery, ASoundSweepMeasuresIdenticalCodeOnce) {
  const Sweep result = sweep({kManyBlocks});
  EXPECT_EQ(count_of(result, Status::ok), 16);
  EXPECT_EQ(script.devices, 2);  // one times, and one counts
  EXPECT_EQ(script.checks_of_block[224], 1);
  EXPECT_EQ(row_with(result, 96, 64).time->samples, row_with(result, 96).time->samples);
  EXPECT_EQ(row_with(result, 96, 64).achieved_occupancy, 96.0 / 1024);
  EXPECT_EQ(&result.rows[result.verdict->best], &row_with(result, 32));
  EXPECT_THAT(result.warnings, IsEmpty());
}

TEST_F(Recovery, EachKindOfFailureCostsItsOwnRowAlone) {
  script.on_launch = [](Call, const Launch& launch) {
    if (launch.block[0] == 64) throw DeviceLost("illegal address", false);
    if (launch.block[0] == 96) throw DeviceLost("too slow", true);
    if (launch.block[0] == 128) return Outcome{Outcome::Result::refused, "no room"};
    return launch.block[0] == 32 ? Outcome{Outcome::Result::wrong, "out[1] is 2"} : Outcome();
  };
  const Sweep result = sweep({kManyBlocks});
  EXPECT_EQ(row_with(result, 32, 64).status, Status::wrong_result);
  EXPECT_EQ(row_with(result, 32, 64).reason, "out[1] is 2");
  EXPECT_EQ(row_with(result, 64).status, Status::crashed);
  EXPECT_EQ(row_with(result, 96).status, Status::timed_out);
  EXPECT_EQ(row_with(result, 128).status, Status::unlaunchable);
  EXPECT_EQ(count_of(result, Status::ok), 8);
  EXPECT_EQ(result.rows[result.verdict->best].configuration.block[0], 160);
  EXPECT_EQ(script.devices, 4);
}

TEST_F(Recovery, AFaultInABatchIsTracedToItsRow) {
  for (const bool named : {true, false}) {
    script.names_culprit = named;
    script.on_launch = [samples = 0](Call call, const Launch& launch) mutable {
      if (call == Call::time && launch.block[0] == 32 && ++samples > 5)
        throw DeviceLost("late fault", false);
      return Outcome();
    };
    const Sweep result = sweep({kManyBlocks});
    EXPECT_EQ(row_with(result, 32).status, Status::crashed);
    EXPECT_EQ(count_of(result, Status::ok), 14);
    EXPECT_TRUE(result.rows[result.verdict->best].time->finalist);
  }
}

TEST_F(Recovery, AFinalistIsCheckedAgain) {
  script.on_launch = [&](Call, const Launch& launch) {
    return launch.block[0] == 64 && script.checks_of_block[64] == 2
               ? Outcome{Outcome::Result::wrong, "a race"}
               : Outcome();
  };
  EXPECT_EQ(row_with(sweep(), 64).status, Status::wrong_result);
}

TEST_F(Recovery, ARowIsNotBlamedForAReferenceThatAnotherDamaged) {
  script.on_launch = [&](Call call, const Launch& launch) {
    const bool spoiled =
        call == Call::check &&
        (launch.block[0] == 128 || (launch.block[0] == 64 && script.checks_of_block[64] == 1));
    return spoiled ? Outcome{Outcome::Result::wrong, "differs", true} : Outcome();
  };
  script.time_us = [](const Launch&) { return 100; };
  const Sweep result = sweep({"sweep: {block: [64, 256], maxrregcount: none}"});
  EXPECT_EQ(row_with(result, 64).status, Status::ok);
  EXPECT_EQ(row_with(sweep(), 128).status, Status::wrong_result);
}

TEST_F(Recovery, NothingIsRankedAgainstABaselineThatFailsOrDisagreesWithItself) {
  for (const Call failing : {Call::adopt, Call::check}) {
    script.on_launch = [=](Call call, const Launch& launch) {
      return call == failing && launch.block[0] == 256
                 ? Outcome{Outcome::Result::wrong, "out[0] is 1"}
                 : Outcome();
    };
    const Sweep result = sweep();
    EXPECT_FALSE(result.verdict);
    EXPECT_EQ(row_with(result, 256).status, Status::wrong_result);
    EXPECT_EQ(row_with(result, 64).status, Status::not_measured);
    EXPECT_THAT(row_with(result, 64).reason, HasSubstr("`expected`"));
  }
}

TEST_F(Recovery, ABaselineThatFaultsOnlyOnPoisonedOutputsIsToldToDeclareThem) {
  script.on_launch = [](Call, const Launch&) -> Outcome {
    throw DeviceLost("illegal address", false);
  };
  script.on_probe = [](const Launch&, const Probe& probe, ProbeUse) {
    return probe.zero_outputs ? Outcome() : throw DeviceLost("illegal address", false);
  };
  EXPECT_THAT(row_with(sweep(), 64).reason, HasSubstr("`access: read_write`"));
}

TEST_F(Recovery, ABaselineThatDisagreesOnlyLaterStillVoidsTheRanking) {
  script.on_launch = [&](Call, const Launch& launch) {
    return launch.block[0] == 256 && script.checks_of_block[256] == 3
               ? Outcome{Outcome::Result::wrong, "a race"}
               : Outcome();
  };
  EXPECT_EQ(count_of(sweep(), Status::ok), 0);
}

TEST_F(Recovery, ACapturedLaunchThatGoesWrongOnlyLaterVoidsTheRanking) {
  fs::create_directory(project.path("c"));
  project.write("c/out.bin", std::string(400'000, '\0'));
  seal_capture(project.path("c"), {.kernel = "scale", .gpu = script.gpu.name});
  script.on_launch = [&](Call, const Launch& launch) {
    return launch.block[0] == 256 && script.checks_of_block[256] > 1
               ? Outcome{Outcome::Result::wrong, "out[9] is 124"}
               : Outcome();
  };
  const Sweep result = sweep({"capture: c", "expected: {out: c/out.bin}"});
  EXPECT_FALSE(result.verdict);
  EXPECT_THAT(row_with(result, 64).reason, HasSubstr("only at first"));
}

TEST_F(Recovery, WithExpectedOutputsAWrongBaselineIsJustARow) {
  script.on_launch = [](Call, const Launch& launch) {
    return launch.block[0] == 256 ? Outcome{Outcome::Result::wrong, "no"} : Outcome();
  };
  project.write("out.bin", std::string(400'000, '\0'));
  for (const char* expected :
       {"expected: {out: out.bin}", "expected: {kernel: {entry: scale, block: 32}}"}) {
    const Sweep result = sweep({expected});
    EXPECT_EQ(row_with(result, 256).status, Status::wrong_result);
    EXPECT_EQ(result.rows[result.verdict->best].configuration.block[0], 64);
  }
}

TEST_F(Recovery, AnInterruptionAnywhereKeepsTheFinishedRows) {
  sweep({kManyBlocks});
  const int whole = script.launches;
  std::size_t kept = 0;
  for (int stop_at = 1; stop_at < whole; stop_at += 3) {
    script.launches = 0;
    script.on_launch = [&](Call, const Launch&) {
      return script.launches == stop_at ? throw Interrupted() : Outcome();
    };
    const StoredRun stopped = run(scale_config({kManyBlocks}));
    const Sweep& result = stopped.sweeps[0];
    ASSERT_FALSE(stopped.complete);
    ASSERT_EQ(count_of(result, Status::ok) + count_of(result, Status::not_measured), 16);
    ASSERT_GE(count_of(result, Status::ok), kept);
    kept = count_of(result, Status::ok);
  }
  EXPECT_EQ(kept, 16);
}

TEST_F(Recovery, WithoutCountersTheRankingStillComesOut) {
  script.counter_fault = {{}, "no permission", "Ask for it."};
  const StoredRun result = run(scale_config());
  EXPECT_TRUE(result.complete && result.sweeps[0].verdict);
  EXPECT_EQ(result.sweeps[0].rows[0].achieved_occupancy, std::nullopt);
  EXPECT_EQ(result.sweeps[0].rows[0].why_no_achieved_occupancy, "no permission");
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("no permission. Ask for it.")));
  EXPECT_THAT(run(scale_config(), CounterMode::off).warnings, IsEmpty());
  EXPECT_THROW(run(scale_config(), CounterMode::required), EnvironmentError);
}

TEST_F(Recovery, AFaultUnderTheProfilerCostsOneRowsCounter) {
  script.on_launch = [](Call call, const Launch& launch) {
    return call == Call::count && launch.block[0] == 128 ? throw DeviceLost("fault", false)
                                                         : Outcome();
  };
  const Sweep result = sweep();
  EXPECT_THAT(row_with(result, 128).why_no_achieved_occupancy, HasSubstr("under the profiler"));
  EXPECT_EQ(row_with(result, 256).achieved_occupancy, 0.25);
}

}  // namespace
}  // namespace launchtune::test
