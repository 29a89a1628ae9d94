#include "base/text.h"
#include "gpu/on_gpu.h"
#include "results/json/run_json.h"

namespace launchtune::test {
namespace {

using GpuFeatures = OnGpu;
using enum Status;

std::string arguments_with(const std::string& output) {
  return "args: [{name: out, type: float, " + output +
         "}, {name: in, type: float, count: n, access: read}, {name: n, type: int, value: n}]";
}

TEST_F(GpuFeatures, AccumulatesInPlace) {
  for (const char* size : {"problem: {n: 100_000}", "problem: {n: 100_000_000}"}) {
    EXPECT_THAT(statuses(sweep("features.cu", "accumulate",
                               {size, arguments_with("count: n"), "measure: {cache: warm}"})),
                Each(ok));
    EXPECT_THAT(statuses(sweep("features.cu", "accumulate",
                               {size, arguments_with("count: n, restore: false"),
                                "compile: {define: NOT_RESTORED}"})),
                Each(ok));
  }
}

TEST_F(GpuFeatures, HasLaunchBounds) {
  const Sweep result =
      sweep("features.cu", "bounded", {"sweep: {block: [256, 512], maxrregcount: [none, 32]}"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, unlaunchable, ok, unlaunchable));
  EXPECT_TRUE(row_with(result, 256, 32).resources->cap_ignored);
  EXPECT_EQ(result.occupancy_api_threads, 256);
}

TEST_F(GpuFeatures, UsesConstantMemoryInEveryVariant) {
  std::vector<float> expected(100'000);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = 3 * static_cast<float>(i % 4 + 1) * static_cast<float>(i % 10);
  project.write("out.npy", npy_file("<f4", "(100000,)", bytes_of(expected)));
  project.write("calls.bin", bytes_of<unsigned>({6}));
  const Sweep result =
      sweep("symbols.cu", "weigh",
            {"sweep: {block: [64, 256], maxrregcount: none, parameters: {SALT: [1, 2]}}",
             "shared_bytes: 16 * SALT", "baseline: {block: 256, parameters: {SALT: 1}}",
             "expected: {out: out.npy, calls: calls.bin}",
             "symbols: [{name: 'filter::taps', type: float, count: 4, fill: [1, 2, 3, 4]}, {name: "
             "gain, type: float, value: 3}, {name: calls, type: unsigned, count: 1, fill: 5}]",
             "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, "
             "count: n, access: read, fill: i % 10}, {name: n, type: int, value: n}]"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, ok, ok, ok));
  EXPECT_THAT(result.warnings, Contains(HasSubstr("Nothing initialises next_chunk")));
}

TEST_F(GpuFeatures, AReadPastATableFindsNoOtherVariantsTable) {
  const Sweep result =
      sweep("table_overrun.cu", "look_up",
            {"sweep: {block: [64, 128, 256], maxrregcount: none, parameters: {SALT: [1, 2, 3, 4]}}",
             "baseline: {block: 256, parameters: {SALT: 1}}"});
  EXPECT_THAT(statuses(result), AllOf(testing::SizeIs(12), Each(ok)));
}

TEST_F(GpuFeatures, NeedsOver48KibOfSharedMemory) {
  const Sweep result = sweep("features.cu", "reverse_through_shared",
                             {"shared_bytes: 800 * block.x", "baseline: {block: 32}",
                              "sweep: {block: [32, 64, 1024], maxrregcount: none}"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, ok, unlaunchable));
  EXPECT_EQ(row_with(result, 64).dynamic_shared_bytes, 51'200);
  EXPECT_THAT(row_with(result, 64).residency->limiter, ElementsAre("shared_memory"));
}

TEST_F(GpuFeatures, IsATemplateInAFileWithMain) {
  const Sweep result = sweep("with_main.cu", "scale", {"entry: 'app::scale<float, {block.x}>'"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, ok, ok));
  EXPECT_EQ(row_with(result, 128).resources->compiler, "nvcc");
  EXPECT_EQ(row_with(result, 128).resources->static_shared_bytes, 512);
}

TEST_F(GpuFeatures, AReductionIsCheckedByItsSum) {
  const Sweep result = sweep("features.cu", "block_sums",
                             {"sweep: {block: [64, 96, 256, 1024], maxrregcount: none}",
                              arguments_with("count: grid.x, access: write, check: sum")});
  EXPECT_THAT(statuses(result), ElementsAre(ok, wrong_result, ok, ok));
  EXPECT_THAT(row_with(result, 96).reason, HasSubstr("the sum of out is"));
}

TEST_F(GpuFeatures, TakesStructsNarrowTypesAndThreeDimensions) {
  std::vector<float> expected;
  std::vector<unsigned char> bytes;
  for (int i = 0; i < 20 * 10 * 5; ++i) {
    bytes.push_back(static_cast<unsigned char>(i % 251));
    expected.insert(expected.end(),
                    {static_cast<float>(i % 100) + 0.5F, 1.5F, static_cast<float>(i % 251), -6});
  }
  project.write("out.bin", bytes_of(expected));
  project.write("bytes.npy", npy_file("|u1", "(5, 10, 20)", bytes_of(bytes)));
  const Sweep result =
      sweep("features.cu", "mixed",
            {"problem: {n: 1000}", "threads: [20, 10, 5]", "baseline: {block: 8x4x2}",
             "sweep: {maxrregcount: none}", "expected: {out: out.bin}",
             "args: [{name: out, type: float4, count: n, access: write}, {name: box, fields: "
             "[{name: flag, type: char, value: -2}, {name: size, type: int3, value: [20, 10, 5]}, "
             "{name: narrow, type: half, count: n, access: read, fill: i % 100}, {name: scale, "
             "type: double, value: 3}]}, {name: brain, type: bfloat16, count: n, access: read, "
             "fill: 1.5}, {name: bytes, type: uint8, count: n, access: read, fill: bytes.npy}, "
             "{name: bias, type: half, value: 0.5}]"});
  EXPECT_GT(result.rows.size(), 50);
  EXPECT_THAT(statuses(result), Each(ok));
}

TEST_F(GpuFeatures, APointerChaseIsClearlySlowerColdThanWarm) {
  const auto time_with = [&](const std::string& cache) {
    // 4,000 steps of 256 bytes: 1 MB, which fits any L2.
    return sweep("features.cu", "chase",
                 {"problem: {n: 256000}", "threads: 32", "baseline: {block: 32}",
                  "sweep: {block: 32, maxrregcount: none}", "measure: {cache: " + cache + "}",
                  "args: [{name: out, type: int, count: 1, access: write}, {name: next, type: int, "
                  "count: n, access: read, fill: (i + 64 * 1237) % n}, {name: steps, type: int, "
                  "value: 3999}]"})
        .rows[0]
        .time->median;
  };
  const double cold = time_with("cold");
  const double warm = time_with("warm");
  std::printf("pointer chase: %.0f us cold, %.0f us warm\n", cold, warm);
  EXPECT_GT(cold, 1.4 * warm);
}

TEST_F(GpuFeatures, TheDriverAgreesWithTheOccupancyModelAndCountersStayBelowIt) {
  const Sweep measured =
      sweep("features.cu", "reverse_through_shared",
            {"problem: {n: 4_000_000}", "shared_bytes: 800 * block.x", "baseline: {block: 32}",
             "sweep: {block: {from: 8, to: 72, step: 8}, maxrregcount: none}"});
  const Result planned = project.launchtune({"plan", "k.yaml", "--json"});
  const Sweep model = parse_run(planned.out, {}).sweeps.at(0);
  const bool counters = contains(project.launchtune({"doctor"}).out, "readable");
  for (std::size_t i = 0; i < model.rows.size(); ++i) {
    const Row& row = measured.rows[i];
    EXPECT_EQ(row.residency->blocks_per_sm, model.rows[i].residency->blocks_per_sm);
    ASSERT_EQ(row.achieved_occupancy.has_value(), counters);
    if (!counters) continue;
    EXPECT_GT(*row.achieved_occupancy, 0);
    EXPECT_LT(*row.achieved_occupancy, 1.05 * row.residency->occupancy);
  }
}

TEST_F(GpuFeatures, LaunchBlockingInTheEnvironmentDoesNotStallTheGate) {
  project.environment.emplace_back("CUDA_LAUNCH_BLOCKING=1");
  EXPECT_THAT(project.run(scale_config()).sweeps[0].warnings,
              Not(Contains(HasSubstr("launch latency"))));
}

TEST_F(GpuFeatures, SearchesWithinABudget) {
  const Result result = project.launchtune(
      {"run", LAUNCHTUNE_SOURCE_DIR "/configs/matmul.yaml", "--budget", "60", "-o", "out"});
  ASSERT_EQ(result.status, 0) << result.err;
  const Sweep searched = load_run(project.path("out")).sweeps.at(0);
  EXPECT_EQ(searched.rows.size(), 60);
  EXPECT_THAT(statuses(searched), Each(::testing::AnyOf(ok, unlaunchable)));
  EXPECT_EQ(searched.rows[searched.baseline].status, ok);
  EXPECT_NE(searched.verdict->best, searched.baseline);
  EXPECT_THAT(result.out, HasSubstr("The search saw 60 of the"));
}

}  // namespace
}  // namespace launchtune::test
