// Times that depend on where the buffers lie, and on what the cache held.

#include <random>
#include <set>

#include "results/json/run_json.h"
#include "results/report/formats.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

using ::testing::Field;

const std::string kThreeBlocks = "sweep: {block: [64, 128, 256], maxrregcount: none}";
/// With its two buffers, 32 MB.
const std::string kNearL2 = "problem: {n: 4000000}";

std::int64_t best_block(const Sweep& sweep) {
  return sweep.rows[sweep.verdict->best].configuration.block[0];
}

class Placing : public ScriptedSweep {
 protected:
  /// Each block's time moves by 2% with the placement, and by 0.2% between launches.
  void scatter(unsigned seed, const std::map<std::int64_t, double>& typical_us) {
    script.time_us = [=, random = std::mt19937(seed)](const Launch& launch) mutable {
      std::seed_seq where{seed, static_cast<unsigned>(launch.placement),
                          static_cast<unsigned>(launch.block[0])};
      std::mt19937 own(where);
      return typical_us.at(launch.block[0]) * std::normal_distribution<>(1, 0.02)(own) *
             std::normal_distribution<>(1, 0.002)(random);
    };
  }

  /// The placements in which each block was timed.
  std::map<std::int64_t, std::set<std::size_t>> placements_in(const std::string& problem) {
    std::map<std::int64_t, std::set<std::size_t>> seen;
    script.time_us = [](const Launch&) { return 14.0; };
    script.on_launch = [&](Script::Call call, const Launch& launch) {
      EXPECT_TRUE(call == Script::Call::time || launch.placement == 0);
      seen[launch.block[0]].insert(launch.placement);
      return Outcome();
    };
    last = sweep({kThreeBlocks, problem});
    return seen;
  }

  Sweep last;
};

TEST_F(Placing, OneLuckyPlacementIsNoGainAndIntervalsCoverTheTypicalTime) {
  constexpr unsigned kRuns = 40;
  int kept = 0;
  int covered = 0;
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    scatter(seed, {{64, 14}, {128, 14}, {256, 14}});
    const Sweep result = sweep({kThreeBlocks, kNearL2}, seed);
    kept += best_block(result) == 256 ? 1 : 0;
    for (const Row& row : result.rows)
      covered += row.time->low <= 14 && 14 <= row.time->high ? 1 : 0;
  }
  EXPECT_GE(kept, kRuns - 1);
  EXPECT_GE(covered, 0.95 * 3 * kRuns);
}

TEST_F(Placing, AGainBeyondTheSpreadIsStillFound) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    scatter(seed, {{64, 14}, {128, 13}, {256, 14}});
    EXPECT_EQ(best_block(sweep({kThreeBlocks, kNearL2}, seed)), 128) << seed;
  }
}

TEST_F(Placing, AllFinalistsHaveTheSamePlacementsAndOnlyNearTheSizeOfL2) {
  auto seen = placements_in(kNearL2);
  EXPECT_EQ(seen[256].size(), 16);
  EXPECT_EQ(seen[64], seen[256]);
  EXPECT_EQ(last.sampling->placements, 16);

  for (const char* far : {"problem: {n: 100000}", "problem: {n: 40000000}"}) {
    EXPECT_THAT(placements_in(far)[256], ElementsAre(0)) << far;
    EXPECT_FALSE(last.sampling);
  }
}

TEST_F(Placing, ItTakesOnlyThoseThatThereIsRoomFor) {
  script.room_for_placements = 3;
  EXPECT_THAT(placements_in(kNearL2)[256], ElementsAre(0, 1, 2));
  EXPECT_EQ(last.sampling->placements, 3);
}

TEST_F(Placing, AKernelThatFaultsOnceItsBuffersMoveLosesNoRow) {
  script.on_launch = [](Script::Call, const Launch& launch) {
    if (launch.placement != 0) throw DeviceLost("an illegal address", false);
    return Outcome();
  };
  const Sweep result = sweep({kThreeBlocks, kNearL2});
  for (const Row& row : result.rows) EXPECT_EQ(row.status, Status::ok);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("could not be moved (an illegal address)")));
  EXPECT_FALSE(result.sampling);
}

class OtherCaches : public ScriptedSweep {
 protected:
  /// Block 128 wins on a cold cache, with 16 us against 18.
  std::string report_with(double dirty_128_us, const std::string& problem = kNearL2) {
    script.time_us = [=](const Launch& launch) {
      if (launch.cache == CacheState::dirty) return launch.block[0] == 128 ? dirty_128_us : 22.0;
      return launch.block[0] == 128 ? 16.0 : 18.0;
    };
    last = run(scale_config({kThreeBlocks, problem}));
    return to_text_report(last, 1);
  }

  StoredRun last;
};

TEST_F(OtherCaches, TheReportSaysWhenTheGainDoesNotSurvive) {
  EXPECT_THAT(
      report_with(23.5),
      AllOf(HasSubstr("Use block 128"),
            HasSubstr("does not survive a dirty cache: 23.5 us, against the baseline's 22.0"),
            Not(HasSubstr("survive a warm"))));
  EXPECT_EQ(to_text_report(parse_run(to_json(last), {}), 1), to_text_report(last, 1));
}

TEST_F(OtherCaches, ATimeThatDependsOnTheCacheIsMentioned) {
  EXPECT_THAT(report_with(20.5), AllOf(HasSubstr("before it: 20.5 us with a dirty cache. It beats"),
                                       Not(HasSubstr("survive"))));
  EXPECT_THAT(report_with(16.5), Not(HasSubstr("stay in L2")));
}

TEST_F(OtherCaches, AnOutputThatL2CannotHoldIsNotTimedAgain) {
  report_with(23.5, "problem: {n: 40000000}");
  EXPECT_THAT(last.sweeps[0].other_caches, IsEmpty());
}

TEST_F(OtherCaches, ADirtySweepTriesTheOtherTwo) {
  CacheState opened = CacheState::cold;
  script.on_open = [&](const BufferSet& buffer_set) { opened = buffer_set.cache; };
  const Sweep result = sweep({"measure: {cache: dirty}"});
  EXPECT_EQ(opened, CacheState::dirty);
  EXPECT_EQ(result.cache, "dirty");
  EXPECT_THAT(result.other_caches, ElementsAre(Field(&OtherCache::cache, CacheState::warm),
                                               Field(&OtherCache::cache, CacheState::cold)));
}

}  // namespace
}  // namespace launchtune::test
