// `sweep.carveout`, from the config to the export.

#include <nlohmann/json.hpp>

#include "project/export/winners.h"
#include "results/report/formats.h"
#include "support/exporting.h"
#include "tune/benchmark.h"

namespace launchtune::test {
namespace {

const std::string kCarveouts =
    "sweep: {block: [64, 256], maxrregcount: [none, 64], carveout: [none, 25, 50]}";

class Carveout : public Exporting {
 protected:
  Carveout() {
    script.time_us = [](const Launch& launch) {
      return 100.0 + (launch.carveout_percent == 25 ? 0 : 20) + (launch.block[0] == 64 ? 0 : 10);
    };
  }
};

TEST_F(Carveout, CostsNoCompilationAndLimitsThePlansOccupancy) {
  const Sweep plan = project.plan(scale_config({kCarveouts, "shared_bytes: 15KiB"}));
  ASSERT_EQ(plan.rows.size(), 12);
  const auto row = [&](std::optional<int> carveout) {
    return plan.rows.at(find_row(plan, {{.block = {64, 1, 1}, .carveout = carveout}}).value());
  };
  EXPECT_EQ(row(std::nullopt).residency->blocks_per_sm, 14);
  EXPECT_EQ(row(25).residency->blocks_per_sm, 4);
  EXPECT_EQ(row(25).flags, row(std::nullopt).flags);
  EXPECT_FALSE(row(25).same_as) << "another carve-out is another launch";
}

// The counts are those that an H100's achieved occupancy shows. Its driver answers as the scripted
// one does, with fewer.
TEST_F(Carveout, IsWidenedForTheBytesThatTheDriverReserves) {
  const auto resident = [&](const std::string& bytes) {
    const Sweep result = sweep({"sweep: {block: 64, maxrregcount: none, carveout: [0, 3, 10, 25]}",
                                "shared_bytes: " + bytes});
    std::vector<int> blocks;
    for (const Row& row : result.rows) {
      if (row.configuration.carveout) blocks.push_back(row.residency->blocks_per_sm);
    }
    return blocks;
  };
  EXPECT_THAT(resident("0"), ElementsAre(32, 32, 32, 32));
  EXPECT_THAT(resident("512"), ElementsAre(5, 21, 32, 32));
  EXPECT_THAT(resident("2048"), ElementsAre(2, 5, 21, 32));
}

TEST_F(Carveout, IsInEveryFormatOfARunThatSweepsIt) {
  const StoredRun run = store(scale_config({kCarveouts}));
  EXPECT_EQ(to_json(parse_run(to_json(run), {})), to_json(run));
  EXPECT_THAT(to_text_report(run, 10),
              AllOf(HasSubstr("Use block 64 with no register cap and "
                              "cudaFuncAttributePreferredSharedMemoryCarveout = 25"),
                    HasSubstr("carveout  regs")));
  EXPECT_THAT(to_csv(run), AllOf(HasSubstr(",mechanism,carveout\n"), HasSubstr(",none,25\n"),
                                 HasSubstr(",none,\n")));
  EXPECT_THAT(to_t4(run), AllOf(HasSubstr("\"carveout\":25"), HasSubstr("\"carveout\":-1")));
  EXPECT_THAT(to_html(run), HasSubstr("carveout=25"));
}

TEST_F(Carveout, IsRecommendedOnlyWhereItGains) {
  script.time_us = [](const Launch& launch) { return launch.block[0] == 64 ? 100.0 : 110.0; };
  const Sweep result =
      sweep({"sweep: {block: [64, 256], maxrregcount: none, carveout: [25, none]}"});
  EXPECT_EQ(result.rows[result.verdict->best].configuration, (Configuration{{{64, 1, 1}}}));
}

TEST_F(Carveout, IsFoundByASearch) {
  const Sweep result =
      sweep({"sweep: {block: 64, maxrregcount: none, carveout: {from: 0, to: 100, step: 25}, "
             "budget: 5}"});
  EXPECT_TRUE(result.is_sample());
  EXPECT_EQ(std::ranges::count_if(
                result.rows, [](const Row& row) { return row.configuration.sets_attribute(); }),
            4);
}

TEST_F(Carveout, IsExportedWithEachSizesOwnSharedBytes) {
  store(
      scale_config({kCarveouts, "shared_bytes: n // 100", "baseline: {block: 256, carveout: 50}"}));
  EXPECT_THAT(export_runs().out, HasSubstr("SharedMemoryCarveout = 25: 100 us"));
  EXPECT_EQ(
      nlohmann::json::parse(exported("tuned.json"))["kernels"][0]["sizes"][0]["carveout_percent"],
      25);
  EXPECT_EQ(print_with_header(R"(using namespace tuned::scale;
    for (const int n : {100000, 300000}) {
      const tuned::Launch l = launch(config(90, n), n);
      std::printf("%u %zu %d;", l.block.x, l.shared_bytes, l.carveout_percent);
    })"),
            "64 1000 25;256 3000 50;");
}

TEST_F(Carveout, IsTimedByABenchOfTheWinner) {
  store(scale_config({kCarveouts}));
  std::vector<std::string> notes;
  const StoredRun winners = winners_of(project.path("run"), notes);
  const Spec spec = load_spec({project.path("k.yaml")});
  WorkerPool pool([&] { return std::make_unique<ScriptedDevice>(script); }, kFewestWorkers);
  Benchmark bench(spec, &winners, pool, queue);
  EXPECT_THAT(bench.visit(0, 5, false), AllOf(Not(IsEmpty()), Each(100.0)));
}

TEST_F(Carveout, AMistakeNamesItsLine) {
  EXPECT_THAT(project.try_plan(scale_config({"sweep: {carveout: [101]}"})).err,
              AllOf(HasSubstr("k.yaml:7: carveout cannot be 101"), HasSubstr("Give 0 to 100")));
  EXPECT_THAT(project.try_plan(scale_config({"sweep: {carveout: auto}"})).err,
              HasSubstr("k.yaml:7: carveout has no `auto`"));
}

}  // namespace
}  // namespace launchtune::test
