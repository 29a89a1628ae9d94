// The final and the proof, on scripted runs of a program. A finalist is known by its block.

#include "project/program/final.h"

#include "project/program/proof.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

constexpr std::int64_t kOwnBlock = 256;

class InTheProgram : public ::testing::Test {
 protected:
  using Blocks = std::map<std::string, std::int64_t>;

  void enter(const std::string& kernel, const std::vector<std::int64_t>& blocks) {
    Contest& contest = contests.emplace_back(Contest{{kernel, {}, {{kOwnBlock, 1, 1}}}});
    for (const std::int64_t block : blocks) contest.finalists.push_back({{{block, 1, 1}}});
  }

  KernelRecord launch_all(const std::string& kernel, const Lineup& lineup, ProgramRun& done) {
    const auto entrant = std::ranges::find(
        lineup.entrants, kernel, [](const Lineup::Entrant& each) { return each.swap.symbol; });
    std::vector<std::int64_t> blocks;
    if (lineup.races || entrant == lineup.entrants.end()) blocks.push_back(kOwnBlock);
    KernelRecord record;
    KernelOrders orders;
    if (entrant != lineup.entrants.end()) {
      for (const KernelChange& change : entrant->swap.changes) blocks.push_back(change.block[0]);
      orders = {.contestants = blocks.size(), .first_turn = entrant->first_turn};
      record = {.turns = in_graph ? 0 : launches, .calls = 1};
    }
    for (std::size_t launch = 0; launch < launches; ++launch) {
      const std::size_t turn = orders.contestants == 0 ? 0
                               : in_graph              ? lineup.round % blocks.size()
                                          : contestant_at(orders.first_turn + launch, orders);
      latest[kernel] = blocks[turn];
      if (fails(latest)) done.failure = "it ended with exit status 1";
      record.launches.push_back(
          {time_ms(kernel, latest, launch) * std::normal_distribution(1.0, noise)(random),
           orders.contestants > 0 ? static_cast<int>(turn) : KernelRecord::kNobody});
    }
    return record;
  }

  /// The block that each kernel ends with.
  Blocks decide() {
    const RunProgram run = [&](const Lineup& lineup) {
      ++runs;
      latest.clear();
      ProgramRun done{.wall_s = 5};
      for (const Contest& each : contests)
        done.kernels[each.swap.symbol] = launch_all(each.swap.symbol, lineup, done);
      return done;
    };
    ProgramRun first = run({});
    for (Contest& contest : contests) {
      for (const KernelRecord::Launch& launch : first.kernels[contest.swap.symbol].launches)
        contest.first_run_ms.push_back(launch.ms);
    }
    hold_final(contests, run);
    proof = prove_in_program(contests, first, run);
    Blocks chosen;
    for (const Contest& each : contests)
      chosen[each.swap.symbol] =
          each.leader() ? each.finalists[*each.leader()].change.block[0] : kOwnBlock;
    return chosen;
  }

  std::function<double(const std::string&, Blocks&, std::size_t)> time_ms =
      [](const std::string& kernel, Blocks& blocks, std::size_t) {
        return 1 + static_cast<double>(blocks[kernel]) / 1000;
      };
  std::function<bool(Blocks&)> fails = [](Blocks&) { return false; };
  std::size_t launches = 120;
  bool in_graph = false;
  double noise = 0.01;
  std::mt19937 random{20};
  Blocks latest;
  std::vector<Contest> contests;
  Proof proof;
  int runs = 0;
};

TEST_F(InTheProgram, OneRaceAndThreePairsDecideALongProgram) {
  enter("a", {512, 64, 128});
  enter("b", {512});
  EXPECT_EQ(decide(), (Blocks{{"a", 64}, {"b", 256}}));
  EXPECT_EQ(runs, 1 + 1 + 6);
  EXPECT_THAT(contests[1].finalists[0].why_dropped, HasSubstr("changed the time by +20."));
  const double truth = 2 * 1.256 / (1.064 + 1.256);
  EXPECT_LT(proof.kernel_time_ms.speedup_low, truth);
  EXPECT_GT(proof.kernel_time_ms.speedup_high, truth);
  EXPECT_LT(proof.wall_s.speedup_low, 1);
}

TEST_F(InTheProgram, LaunchesOfVeryDifferentWorkStillShowASmallGain) {
  time_ms = [](const std::string& kernel, Blocks& blocks, std::size_t launch) {
    return (launch % 2 == 0 ? 1 : 10 + static_cast<double>(launch) / 10) *
           (blocks[kernel] == 64 ? 0.95 : 1);
  };
  noise = 0.002;
  enter("a", {64});
  EXPECT_EQ(decide()["a"], 64);
}

TEST_F(InTheProgram, TheGainIsWeightedByTime) {
  // The block halves the many short launches, and slows the few long ones.
  time_ms = [](const std::string& kernel, Blocks& blocks, std::size_t launch) {
    const bool is_long = launch % 5 == 0;
    return (is_long ? 100 : 1) * (blocks[kernel] == kOwnBlock ? 1 : is_long ? 1.2 : 0.5);
  };
  enter("a", {64});
  EXPECT_EQ(decide()["a"], kOwnBlock);
}

TEST_F(InTheProgram, NoiseIsSeldomTakenForAGain) {
  time_ms = [](const std::string&, Blocks&, std::size_t) { return 1.0; };
  noise = 0.1;
  int changed = 0;
  for (int trial = 0; trial < 200; ++trial) {
    contests.clear();
    enter("a", {32, 64, 128, 512, 1024});
    changed += decide()["a"] != kOwnBlock ? 1 : 0;
  }
  EXPECT_LE(changed, 4);
}

TEST_F(InTheProgram, ALoneLaunchAndAGraphTakeTurnsRunByRun) {
  noise = 0.002;
  for (const std::size_t count : {1, 50}) {
    launches = count;
    in_graph = count > 1;
    contests.clear();
    enter("a", {512, 64, 128});
    EXPECT_EQ(decide()["a"], 64);
  }
}

TEST_F(InTheProgram, TheChangeThatFailsIsFoundAmongMany) {
  for (const char* kernel : {"a", "b", "c", "d", "e"}) enter(kernel, {64, 128});
  fails = [](Blocks& blocks) { return blocks["d"] == 64; };
  EXPECT_EQ(decide(), (Blocks{{"a", 64}, {"b", 64}, {"c", 64}, {"d", 128}, {"e", 64}}));
}

TEST_F(InTheProgram, OfTwoChangesThatFailTogetherOneIsKept) {
  enter("a", {64});
  enter("b", {64});
  fails = [](Blocks& blocks) { return blocks["a"] == 64 && blocks["b"] == 64; };
  EXPECT_EQ(decide(), (Blocks{{"a", 64}, {"b", 256}}));
}

TEST_F(InTheProgram, AChangeThatAnotherKernelPaysForIsDropped) {
  enter("a", {64});
  enter("b", {});
  time_ms = [](const std::string& kernel, Blocks& blocks, std::size_t) {
    return blocks["a"] != 64 ? 1 : kernel == "a" ? 0.9 : 1.3;
  };
  EXPECT_EQ(decide()["a"], kOwnBlock);
  EXPECT_THAT(contests[0].finalists[0].why_dropped, HasSubstr("together were no faster"));
}

}  // namespace
}  // namespace launchtune::test
