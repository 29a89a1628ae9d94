#include <bit>
#include <regex>
#include <set>

#include "base/text.h"
#include "gpu/on_gpu.h"
#include "results/json/run_json.h"
#include "results/report/words.h"

namespace launchtune::test {
namespace {

using Blocks = std::set<std::string>;

const std::string kGpuTests = LAUNCHTUNE_SOURCE_DIR "/tests/gpu/";

Blocks blocks_with(const Sweep& sweep, Status status) {
  Blocks blocks;
  for (const Row& row : sweep.rows) {
    if (row.status == status) blocks.insert(describe_block(row.configuration.block));
  }
  return blocks;
}

class AuditOnGpu : public OnGpu {
 protected:
  /// Runs a config of tests/gpu/, unedited.
  Sweep tune(const std::string& config, std::vector<std::string> options = {}, int status = 0) {
    options.insert(options.begin(),
                   {"run", config, "-o", "out", "--force", "--counters", "off", "--top", "0"});
    const Result result = project.launchtune(options);
    report = std::regex_replace(result.out + result.err, std::regex("\\s+"), " ");
    EXPECT_EQ(result.status, status) << report;
    return load_run(project.path("out")).sweeps.at(0);
  }

  Sweep tune_case(const std::string& name, int status = 0) {
    return tune(kGpuTests + "cases/" + name, {}, status);
  }

  /// These blocks are rejected, and every other is ranked.
  void expect_rejected(const Sweep& sweep, const Blocks& wrong) {
    EXPECT_EQ(blocks_with(sweep, Status::wrong_result), wrong) << report;
    EXPECT_THAT(statuses(sweep), Each(::testing::AnyOf(Status::ok, Status::wrong_result)))
        << report;
  }

  std::string report;
};

TEST_F(AuditOnGpu, RejectsAMaximumThatIgnoresPartOfItsInput) {
  Blocks wrong;
  for (unsigned block = 32; block <= 1024; block += 32) {
    if (!std::has_single_bit(block)) wrong.insert(std::to_string(block));
  }
  expect_rejected(tune_case("max_reduction/k.yaml"), wrong);
  EXPECT_THAT(report, HasSubstr("Output check: strong"));
}

TEST_F(AuditOnGpu, RejectsASumThatDropsItsTail) {
  expect_rejected(tune_case("dropped_tail/k.yaml"), {"384", "768"});
  EXPECT_THAT(report, Not(HasSubstr("rounding")));
}

TEST_F(AuditOnGpu, RejectsARace) {
  expect_rejected(tune_case("race/k.yaml"), {"64", "128", "256", "1024"});
  EXPECT_THAT(report, AllOf(HasSubstr("a race"), Not(HasSubstr("assume its block size"))));
}

TEST_F(AuditOnGpu, RejectsAnOverrunOfASharedArray) {
  expect_rejected(tune_case("shared_overrun/k.yaml"), {"512", "1024"});
}

TEST_F(AuditOnGpu, RejectsAndDoesNotExportAHalfLoadedTable) {
  expect_rejected(tune_case("stale_shared/k.yaml"), {"64", "128", "192"});
  const Result result = project.launchtune({"export", "out", "-o", "shipped"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("256"));
}

TEST_F(AuditOnGpu, ChecksSmallValuesBesideAnOutlier) {
  expect_rejected(tune_case("half_softmax/k.yaml"), {"384", "768"});
}

TEST_F(AuditOnGpu, RanksSumsThatCancel) { expect_rejected(tune_case("cancellation/k.yaml"), {}); }

TEST_F(AuditOnGpu, ChecksASumThatIsNotFinite) {
  expect_rejected(tune_case("sum_with_inf/k.yaml"), {"192", "384", "768"});
}

TEST_F(AuditOnGpu, ChecksDeviceVariables) {
  expect_rejected(tune_case("device_variable_output/k.yaml"), {"384", "768"});
  expect_rejected(tune_case("device_variable_output/unnamed.yaml"), {"384", "768"});
}

TEST_F(AuditOnGpu, NamesAnAccumulatorThatIsDeclaredWrite) {
  for (const char* config : {"accumulator_as_write/k.yaml", "accumulator_as_write/small.yaml"}) {
    EXPECT_THAT(tune_case(config).warnings, Contains(HasSubstr("Give bins `access: read_write`")))
        << config;
    EXPECT_THAT(report, Not(HasSubstr("race")));
  }
}

TEST_F(AuditOnGpu, NamesOutputInAnyOrderAndItsRemedyWorks) {
  EXPECT_FALSE(tune_case("compaction/k.yaml", 1).verdict);
  EXPECT_THAT(report, HasSubstr("give kept `check: unordered`"));

  const std::string folder = kGpuTests + "cases/compaction/";
  project.write("k.cu", read_file(folder + "k.cu"));
  project.write("k.yaml", replace_all(read_file(folder + "k.yaml"), "access: write",
                                      "access: write, check: unordered"));
  expect_rejected(tune("k.yaml"), {});
}

TEST_F(AuditOnGpu, NamesRandomNumbersThatFollowTheThread) {
  expect_rejected(tune_case("curand/k.yaml"), {"128", "512", "1024"});
  EXPECT_THAT(report, AllOf(HasSubstr("random numbers follow the thread"),
                            Not(HasSubstr("assume its block size"))));
}

TEST_F(AuditOnGpu, KeepsTheBlockOfALaunchThatDoesAlmostNothing) {
  const TempDir
      binaries;  // nvcc hands its output's path to a shell, and the project's has quotes in it
  const std::string program = binaries.path() / "first_launch";
  const Finished built =
      run_to_end({{find_in_path("nvcc").value_or(LAUNCHTUNE_NVCC), "-arch=native",
                   kGpuTests + "programs/first_launch.cu", "-o", program}});
  ASSERT_EQ(built.status, 0) << built.output;

  const Result first =
      project.launchtune({"capture", "--kernel", "relax", "--out", "first.yaml", "--", program});
  EXPECT_THAT(first.err, HasSubstr("--launch costliest"));
  const Sweep weak = tune("first.yaml");
  EXPECT_EQ(weak.rows[weak.verdict.value().best].configuration.block[0], 256);
  EXPECT_THAT(report, HasSubstr("changes only 16 of the 16777216 values"));
  const Result shipped = project.launchtune({"export", "out", "-o", "shipped"});
  EXPECT_THAT(shipped.out + shipped.err, HasSubstr("Output check: weak"));

  project.launchtune({"capture", "--kernel", "relax", "--launch", "costliest", "--out", "last.yaml",
                      "--", program});
  EXPECT_EQ(blocks_with(tune("last.yaml"), Status::ok), Blocks{"256"});
  EXPECT_THAT(report, HasSubstr("appears to assume its block size"));
}

TEST_F(AuditOnGpu, KeepsTheBlockWhereNoDataCouldShowAFault) {
  for (const auto& [file, kernel] :
       {std::pair("masked", "first_descent"), {"masked", "count_key"}, {"sound", "table_sum"}}) {
    const Sweep sweep = tune(kGpuTests + "kernels/" + file + ".yaml", {"--kernel", kernel});
    EXPECT_EQ(sweep.verdict.value().best, sweep.baseline) << report;
    EXPECT_THAT(report, HasSubstr("Output check: weak"));
  }
}

/// A kernel of tests/gpu/kernels/, and the blocks of its sweep at which it is wrong.
struct Truth {
  std::string file;
  std::string kernel;
  Blocks wrong;

  friend std::ostream& operator<<(std::ostream& out, const Truth& truth) {
    return out << truth.kernel;
  }
};

std::vector<Truth> truths() {
  const Blocks no_power_of_two{"96", "192", "384"};
  std::vector<Truth> all{{"subtle", "scan", {"768", "1024"}},
                         {"subtle", "histogram", {"64", "128"}},
                         {"subtle", "argmax", {"160", "192", "320", "384"}},
                         {"subtle", "dilate", {"32"}},
                         {"subtle", "tiled_stencil", {"32x4", "32x8", "16x8"}},
                         {"subtle", "segmented_sum", {"64", "128", "192"}},
                         {"subtle", "padded_maximum", {"192", "384", "768"}},
                         {"subtle", "early_load", {"96", "384", "768"}},
                         {"subtle", "clip", {"96", "384", "768"}},
                         {"subtle", "sort_rows", {"32", "64", "128"}},
                         {"subtle", "two_pass_minimum", {"128", "192", "256"}},
                         {"subtle", "count_outliers", {"288", "512", "1024"}},
                         {"subtle", "tiled_product", {"32x2", "32x8", "32x32"}},
                         {"subtle", "row_energy", {"80", "208"}},
                         {"masked", "brightness", {"512", "1024"}},
                         {"masked", "transpose", {"32x8", "32x16", "16x8"}},
                         {"masked", "short_filter", {"32", "40"}},
                         {"masked", "shared_out_sum", {"96", "384", "768"}}};
  for (const char* kernel : {"any_differ", "used_bits", "half_peak", "attraction",
                             "gathered_minimum", "checksum", "smooth", "pixel_sums"}) {
    all.push_back({"masked", kernel, no_power_of_two});
  }
  for (const char* kernel :
       {"dot", "naive_softmax", "normalise", "sparse_product", "sorted_search", "scatter",
        "float_histogram", "warp_histograms", "nearest_centre", "count_steps", "row_argmax",
        "running_sum", "row_product", "spare_bins", "row_is_positive", "masked_log_sum", "run_ends",
        "least_place", "round_off"}) {
    all.push_back({"sound", kernel, {}});
  }
  return all;
}

class AuditedKernel : public AuditOnGpu, public ::testing::WithParamInterface<Truth> {};

TEST_P(AuditedKernel, HasExactlyItsWrongBlocksRejected) {
  const Truth& truth = GetParam();
  expect_rejected(tune(kGpuTests + "kernels/" + truth.file + ".yaml", {"--kernel", truth.kernel}),
                  truth.wrong);
  EXPECT_THAT(report, HasSubstr("Output check: strong"));
}

INSTANTIATE_TEST_SUITE_P(Kernels, AuditedKernel, ::testing::ValuesIn(truths()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace launchtune::test
