// A sweep's first look at its rows: what it learns from faults, and what it spares slow rows.

#include <set>

#include "base/signals.h"
#include "support/scripted_sweep.h"

namespace launchtune::test {
namespace {

using Call = Script::Call;

class FirstLook : public ScriptedSweep {
 protected:
  FirstLook() { audit = AuditMode::off; }

  void fault_where(const std::function<bool(const Launch&)>& faults) {
    script.on_launch = [=, this](Call, const Launch& launch) {
      if (!faults(launch)) return Outcome();
      ++faulted;
      throw DeviceLost("an illegal memory access", false);
    };
  }

  Sweep sweep_chain(const std::string& space, std::uint64_t seed = 1) {
    project.write("k.cu", chain_source(""));
    return sweep({"name: chain", kChainArguments, "problem: {n: 1048576}", "sweep: " + space,
                  "measure: {ladder: off}"},
                 seed);
  }

  const std::string all_blocks = "{block: {from: 32, to: 768, step: 32}, maxrregcount: none}";
  int faulted = 0;
};

TEST_F(FirstLook, ABlockThatFaultsUnderTwoCapsIsSparedTheRest) {
  fault_where([](const Launch& launch) { return launch.block[0] == 128; });
  const Sweep result = sweep_chain("{block: [128, 256], maxrregcount: [none, 32, 40, 48]}");
  EXPECT_EQ(faulted, 2);
  EXPECT_EQ(std::ranges::count(result.rows, Status::ok, &Row::status), 4);
  EXPECT_EQ(std::ranges::count(result.rows, Status::crashed, &Row::status), 2);
  EXPECT_THAT(std::ranges::find(result.rows, Status::not_measured, &Row::status)->reason,
              HasSubstr("under two other register limits"));
}

TEST_F(FirstLook, OneFaultIsEnoughWhereTheBlockDoesNotDivideTheThreads) {
  fault_where([](const Launch& launch) { return launch.block[0] == 96; });
  const Sweep result = sweep_chain("{block: [96, 256], maxrregcount: [none, 32, 40, 48]}");
  EXPECT_EQ(faulted, 1);
  EXPECT_EQ(std::ranges::count(result.rows, Status::not_measured, &Row::status), 3);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("`where: n % block.x == 0`")));
}

TEST_F(FirstLook, OneCapsFaultCostsNoOtherRow) {
  fault_where([](const Launch& launch) { return launch.module == 1; });
  const Sweep result = sweep_chain("{block: [32, 64, 96, 160, 256], maxrregcount: [none, 32]}");
  for (const Row& row : result.rows)
    EXPECT_EQ(row.status, row.configuration.maxrregcount ? Status::crashed : Status::ok);
  EXPECT_THAT(result.warnings, Not(Contains(HasSubstr("where"))));
}

TEST_F(FirstLook, ARuleIsLearntFromFewFaultsAndLosesNoGoodRow) {
  const std::map<std::string, std::function<bool(std::int64_t)>> rules{
      {"n % block.x == 0", [](std::int64_t threads) { return 1048576 % threads == 0; }},
      {"block.threads < 288", [](std::int64_t threads) { return threads <= 256; }},
      {"block.threads > 224", [](std::int64_t threads) { return threads >= 256; }}};
  for (const auto& rule : rules) {
    const auto& passes = rule.second;
    for (unsigned seed = 0; seed < 3; ++seed) {
      faulted = 0;
      fault_where([&](const Launch& launch) { return !passes(launch.block[0]); });
      const Sweep result = sweep_chain(all_blocks, seed);
      for (const Row& row : result.rows)
        EXPECT_EQ(row.status == Status::ok, passes(row.configuration.block[0])) << rule.first;
      EXPECT_LE(faulted, 8) << rule.first;
      EXPECT_THAT(result.warnings, Contains(HasSubstr("`where: " + rule.first + "`")));
      EXPECT_THAT(sweep_chain("{block: {from: 32, to: 768, step: 32}, maxrregcount: none, where: " +
                              rule.first + "}")
                      .rows,
                  Each(::testing::Field(&Row::status, Status::ok)));
    }
  }
}

TEST_F(FirstLook, FaultsThatFollowNoRuleSkipNothing) {
  const std::set<std::int64_t> bad{64, 160, 512, 544};
  fault_where([&](const Launch& launch) { return bad.contains(launch.block[0]); });
  for (unsigned seed = 0; seed < 3; ++seed) {
    for (const Row& row : sweep_chain(all_blocks, seed).rows)
      EXPECT_EQ(row.status,
                bad.contains(row.configuration.block[0]) ? Status::crashed : Status::ok);
  }
}

TEST_F(FirstLook, AStoppedRunHasItsBaselineAndRecommendsNothing) {
  script.on_launch = [&](Call, const Launch&) {
    return script.checks_of_block.size() > 5 ? throw Interrupted() : Outcome();
  };
  const Sweep result = sweep_chain(all_blocks);
  EXPECT_EQ(std::ranges::count(result.rows, Status::ok, &Row::status), 5);
  EXPECT_EQ(result.rows[result.baseline].status, Status::ok);
  EXPECT_FALSE(result.verdict);
}

TEST_F(FirstLook, ARowFarBehindIsLaunchedOnce) {
  std::map<std::pair<std::size_t, std::int64_t>, int> launches;
  script.time_us = [&](const Launch& launch) {
    ++launches[{launch.module, launch.block[0]}];
    return (launch.module == 1 ? 5000.0 : 1000.0) + static_cast<double>(launch.block[0]);
  };
  const Sweep result =
      sweep_chain("{block: {from: 32, to: 768, step: 32}, maxrregcount: [none, 32]}");
  int once = 0;
  for (const Row& row : result.rows) {
    const std::int64_t block = row.configuration.block[0];
    const bool is_slow = row.configuration.maxrregcount.has_value();
    EXPECT_NEAR(row.time->median, static_cast<double>((is_slow ? 5000 : 1000) + block), 3);
    once += is_slow && launches[{1, block}] == 1 ? 1 : 0;
    if (row.time->median < 1.25 * 1032) {
      EXPECT_GT((launches[{0, block}]), 1);
    }
  }
  EXPECT_GE(once, 16);
}

}  // namespace
}  // namespace launchtune::test
