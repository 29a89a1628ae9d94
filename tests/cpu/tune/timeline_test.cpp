// Occupancy over time, from a scripted device to the reports.

#include "results/analysis/timeline.h"

#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

/// 100 slices of 1 us. The SMs are full, and then for `tail` slices as the arguments say.
Activity with_tail(int tail, double occupancy, double busy_sms, double ipc) {
  Activity activity{.last_start_us = 99.0 - tail};
  for (int i = 0; i < 100; ++i) {
    const bool is_full = i < 100 - tail;
    activity.end_us.push_back(i + 1);
    activity.occupancy.push_back(is_full ? 1 : occupancy);
    activity.busy_sms.push_back(is_full ? 1 : busy_sms);
    activity.ipc.push_back(is_full ? 2 : ipc);
  }
  return activity;
}

TEST(Tail, ItLosesWhatItsWorkWouldNotHaveTakenBefore) {
  const Tail tail = tail_of(with_tail(20, 0.25, 0.75, 1));
  EXPECT_DOUBLE_EQ(tail.begin_us, 80);
  EXPECT_DOUBLE_EQ(tail.share, 0.2);
  EXPECT_DOUBLE_EQ(tail.idle_sms, 0.25);
  EXPECT_DOUBLE_EQ(tail.lost_share, 0.1);
  EXPECT_EQ(tail_of(with_tail(20, 0.25, 1, 2)).lost_share, 0) << "few warps can be enough";
  EXPECT_EQ(tail_of(with_tail(0, 0, 0, 0)).share, 0);
}

TEST(Tail, TheLossLiesBetweenTheIdleSmsAndTheMissingWarps) {
  EXPECT_DOUBLE_EQ(tail_of(with_tail(20, 0.25, 0.75, 4)).lost_share, 0.05);
  EXPECT_DOUBLE_EQ(tail_of(with_tail(20, 0.25, 0.75, 0)).lost_share, 0.15);
}

TEST(Tail, AFirstWaveThatIsFullerThanTheRestBeginsNone) {
  Activity activity = with_tail(90, 0.5, 1, 1);
  activity.last_start_us = 98;
  EXPECT_EQ(tail_of(activity).share, 0);
}

class Timelines : public ScriptedSweep {
 protected:
  Timelines() {
    script.sampled_occupancy = [this](const Launch& launch) { return script.occupancy(launch); };
    script.time_us = [](const Launch& launch) { return launch.block[0] == 128 ? 100.0 : 125.0; };
    script.activity = [this](const Launch& launch, std::int64_t interval_ns) {
      intervals.push_back(interval_ns);
      if (interval_ns < least_interval_ns) return Activity();
      return with_tail(launch.block[0] == 128 ? 4 : 44, 0.5, 0.5, 1);
    };
  }

  const std::string config = scale_config({"measure: {ladder: off}"});
  std::vector<std::int64_t> intervals;
  std::int64_t least_interval_ns = 0;
};

TEST_F(Timelines, TheWinnersAndTheBaselinesAreStoredAndGiveTheReason) {
  const StoredRun stored = parse_run(to_json(run(config)), {});
  EXPECT_THAT(intervals, ElementsAre(2000, 2000));
  EXPECT_THAT(to_text_report(stored, 3),
              AllOf(HasSubstr("it loses 2% of its time to the tail, from 22%"),
                    HasSubstr("(baseline): occupancy falls from 56.0 us to the end at 100 us, with "
                              "50% of the SMs idle on average. That tail loses 22% of the time.")));
  EXPECT_THAT(to_html(stored), HasSubstr("\"tailBegins\":96.0"));
}

TEST_F(Timelines, ALaunchThatIsMissedIsTracedMoreCoarselyOrSaysWhyNot) {
  least_interval_ns = 8000;
  EXPECT_EQ(run(config).sweeps[0].timelines.size(), 2);
  EXPECT_THAT(intervals, ElementsAre(2000, 2000, 8000, 8000));
  least_interval_ns = 32'000;
  EXPECT_THAT(to_text_report(run(config), 3), HasSubstr("Not traced: a launch was not found"));
}

TEST_F(Timelines, AShortLaunchOrNoDiagnosisHasNone) {
  EXPECT_THAT(sweep({"measure: {diagnosis: false}"}).timelines, IsEmpty());
  script.time_us = [](const Launch&) { return 12.0; };
  EXPECT_THAT(sweep({}).why_no_timeline, HasSubstr("under 20 us"));
  EXPECT_THAT(intervals, IsEmpty());
}

TEST_F(Timelines, LaunchesOfVeryDifferentLengthsGetTheirOwnIntervals) {
  script.time_us = [](const Launch& launch) { return launch.block[0] == 128 ? 100.0 : 9000.0; };
  EXPECT_EQ(run(config).sweeps[0].timelines.size(), 2);
  EXPECT_THAT(intervals, ElementsAre(2000, 32'000));
}

TEST_F(Timelines, AFaultWhileTracedIsAWarningAndEndsTheTrace) {
  script.on_launch = [this](Script::Call, const Launch&) {
    if (script.trace_interval_ns > 0) throw DeviceLost("an illegal address", false);
    return Outcome();
  };
  const Sweep result = run(config).sweeps[0];
  EXPECT_THAT(result.warnings, Contains(HasSubstr("while it was traced: an illegal address")));
  EXPECT_EQ(script.trace_interval_ns, 0);
  EXPECT_THAT(result.diagnoses.at(0).counters, Not(IsEmpty()));
}

TEST_F(Timelines, StoredListsOfUnequalLengthAreRefused) {
  StoredRun stored = run(config);
  stored.sweeps[0].timelines[0].activity.ipc.pop_back();
  EXPECT_THROW(parse_run(to_json(stored), {}), InputError);
}

}  // namespace
}  // namespace launchtune::test
