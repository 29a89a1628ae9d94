#include "gpu/on_gpu.h"

namespace launchtune::test {
namespace {

using GpuFaults = OnGpu;
using enum Status;

const std::string kCountingInput =
    "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, count: n, "
    "access: read, fill: i}, {name: n, type: int, value: n}]";

TEST_F(GpuFaults, WrongAtSomeBlockSizesOnly) {
  const Sweep result =
      sweep("faults.cu", "wrong_above_128", {"baseline: {block: 128}", kCountingInput});
  EXPECT_THAT(statuses(result), ElementsAre(ok, ok, wrong_result));
  EXPECT_THAT(row_with(result, 256).reason, HasSubstr("out[128] is 0, expected 128"));
  EXPECT_EQ(row_with(result, 256).rank, std::nullopt);
}

TEST_F(GpuFaults, WritesHalfItsOutput) {
  EXPECT_EQ(row_with(sweep("faults.cu", "half_at_64", {kCountingInput}), 64).reason,
            "out[50000] is unwritten, expected 50000 (50000 of 100000 values differ)");
  EXPECT_THAT(sweep("faults.cu", "half_at_64", {"baseline: {block: 64}"}).warnings,
              Contains(HasSubstr("writes only 50000 of the 100000")));
}

TEST_F(GpuFaults, IsCaughtInALongLaunchToo) {
  const Sweep result = sweep("faults.cu", "half_at_64", {"problem: {n: 200_000_000}"});
  EXPECT_THAT(statuses(result), ElementsAre(wrong_result, ok, ok));
}

// Buffers that outgrow L2 are reset for the next row as soon as one is done.
TEST_F(GpuFaults, NothingOfOneRowReachesTheNextInLargeBuffers) {
  const std::string large = "problem: {n: 100_000_000}";
  const std::string blocks = "sweep: {block: {from: 32, to: 512, step: 32}, maxrregcount: none}";
  for (const Row& row : sweep("faults.cu", "half_at_64", {large, blocks}).rows)
    EXPECT_EQ(row.status == ok, row.configuration.block[0] != 64) << row.reason;
  for (const Row& row : sweep("faults.cu", "misdeeds", {large, blocks}).rows)
    EXPECT_EQ(row.status == ok, row.configuration.block[0] > 96) << row.reason;
}

// Rows that share a warm-up are queued before the one ahead of them has been read.
TEST_F(GpuFaults, AFaultAmongQueuedSamplesIsLaidToItsOwnRow) {
  const std::string arguments =
      "args: [{name: out, type: float, count: n, access: write}, {name: in, type: float, count: n, "
      "access: read}, {name: last, type: unsigned, count: 1, access: read_write, fill: 0, restore: "
      "false, check: none}, {name: n, type: int, value: n}]";
  const Sweep result =
      sweep("faults.cu", "faults_after_another",
            {
                "problem: {n: 200_000_000}",
                "measure: {cache: warm}",
                arguments,
                "sweep: {block: {from: 256, to: 512, step: 32}, maxrregcount: none}",
            });
  EXPECT_THAT(statuses(result), Contains(crashed));
  for (const Row& row : result.rows)
    EXPECT_TRUE(row.status == ok || row.configuration.block[0] % 96 == 0) << row.reason;
  EXPECT_NE(best_of(result).configuration.block[0] % 96, 0);
  EXPECT_THAT(result.warnings, Not(Contains(HasSubstr("one at a time"))));
}

TEST_F(GpuFaults, WritesPastItsBuffer) {
  const Sweep result =
      sweep("faults.cu", "unguarded",
            {"problem: {n: 1024}", "sweep: {block: [64, 96, 256], maxrregcount: none}"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, wrong_result, ok));
  EXPECT_THAT(row_with(result, 96).reason,
              HasSubstr("wrote past the end of out, which has 1024 elements: out[1024] became"));
}

TEST_F(GpuFaults, WritesBeforeItsBufferOrToAnInputOrANan) {
  const Sweep result =
      sweep("faults.cu", "misdeeds",
            {"sweep: {block: [32, 64, 96, 128, 256], maxrregcount: none}", kCountingInput});
  EXPECT_THAT(statuses(result), ElementsAre(wrong_result, wrong_result, wrong_result, ok, ok));
  EXPECT_THAT(row_with(result, 32).reason, HasSubstr("out[-1] became 1"));
  EXPECT_THAT(row_with(result, 64).reason,
              HasSubstr("changed a `read` buffer: in[7] is -1, expected 7"));
  EXPECT_THAT(row_with(result, 96).reason, HasSubstr("out[7] is nan, expected 1"));
}

TEST_F(GpuFaults, FaultsOrAssertsAtOneBlockSize) {
  const Sweep result =
      sweep("faults.cu", "faults", {"sweep: {block: [32, 64, 128, 256], maxrregcount: none}"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, crashed, crashed, ok));
  EXPECT_THAT(row_with(result, 64).reason, HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(row_with(result, 128).reason,
              HasSubstr("Assertion `blockDim.x != 128 || i != 0` failed"));
}

TEST_F(GpuFaults, OutlastsTheTimeLimit) {
  const Sweep result = sweep("faults.cu", "slow_at_64", {"measure: {timeout: 500ms}"});
  EXPECT_THAT(statuses(result), ElementsAre(timed_out, ok, ok));
  EXPECT_THAT(row_with(result, 64).reason, HasSubstr("measure.timeout"));
}

TEST_F(GpuFaults, ABaselineThatWritesNothingOrOnlyNanIsDoubted) {
  EXPECT_THAT(sweep("faults.cu", "nothing").warnings,
              Contains(HasSubstr("the baseline writes nothing to out")));
  EXPECT_THAT(sweep("faults.cu", "only_nan").warnings,
              Contains(HasSubstr("the baseline writes only NaN to out")));
}

TEST_F(GpuFaults, ABaselineThatDisagreesWithItselfRanksNothing) {
  EXPECT_THAT(statuses(sweep("faults.cu", "unrepeatable", {}, 1)),
              ElementsAre(not_measured, not_measured, wrong_result));
}

TEST_F(GpuFaults, AHaloMustStayUnwritten) {
  const Sweep result = sweep("faults.cu", "interior", {kCountingInput});
  EXPECT_THAT(statuses(result), ElementsAre(wrong_result, ok, ok));
  EXPECT_THAT(row_with(result, 64).reason, HasSubstr("out[0] is 0, expected unwritten"));
}

TEST_F(GpuFaults, AReferenceKernelConvictsTheBaseline) {
  const Sweep result = sweep("faults.cu", "wrong_above_128",
                             {"expected: {kernel: {entry: copy_serially, grid: 1}}"});
  EXPECT_THAT(statuses(result), ElementsAre(ok, ok, wrong_result));
  EXPECT_EQ(result.verdict->speedup, std::nullopt);
}

}  // namespace
}  // namespace launchtune::test
