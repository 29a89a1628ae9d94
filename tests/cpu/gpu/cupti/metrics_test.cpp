// CUPTI's host half, which needs no GPU.

#include <cuda.h>

#include "base/word_list.h"
#include "gpu/worker/counters/counter_faults.h"
#include "gpu/worker/counters/metric_config.h"
#include "results/analysis/evidence.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Metrics : public ::testing::Test {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "CUPTI loads its libraries with RTLD_DEEPBIND, which AddressSanitizer refuses";
#elif CUDA_VERSION >= 13050
    if (!fs::exists("/proc/driver/nvidia"))
      GTEST_SKIP() << "This CUPTI does not start without a driver";
#endif
  }
};

TEST_F(Metrics, AchievedOccupancyTakesOnePassOnEveryGeneration) {
  for (const char* chip : {"TU102", "GA100", "AD102", "GH100", "GB100", "GB202"})
    EXPECT_EQ(MetricConfig(chip, {kAchievedOccupancy}).passes(), 1) << chip;
  EXPECT_THROW(MetricConfig("XX000", {kAchievedOccupancy}), Error);
}

TEST_F(Metrics, SamplingAndTracingTakeOnePassOnEveryGeneration) {
  for (const char* chip : {"TU104", "GA100", "AD102", "GH100", "GB100", "GB202"}) {
    MetricConfig config(chip, traced_metrics(), MetricConfig::Gpu::untouched,
                        CUPTI_PROFILER_TYPE_PM_SAMPLING);
    EXPECT_EQ(config.metrics().size(), traced_metrics().size()) << chip;
    EXPECT_EQ(config.passes(), 1) << chip;
  }
}

TEST_F(Metrics, TheDiagnosisAsksOnlyForMetricsThatExist) {
  for (const char* chip : {"TU102", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"}) {
    const bool has_one_fma_pipe = is_one_of(chip, "TU102 GA100");
    EXPECT_EQ(MetricConfig(chip, diagnosis_metrics()).metrics().size(),
              diagnosis_metrics().size() - (has_one_fma_pipe ? 1 : 0))
        << chip;
  }
  EXPECT_LE(MetricConfig("GH100", diagnosis_metrics()).passes(), 6);
  // A Tegra has no counters for DRAM, and the rest are still read.
  EXPECT_EQ(MetricConfig("GA10B", diagnosis_metrics()).metrics().size(),
            diagnosis_metrics().size() - 2);
}

TEST_F(Metrics, AMetricThatCannotBeReadGetsItsRemedy) {
  std::vector<std::string> remedies;
  for (const MetricFault& fault : MetricConfig("GH100", {kAchievedOccupancy})
                                      .vet({"dram__bytes.sum", "dram__bytez.sum", "dram__bytes",
                                            "smsp__sass_branch_targets.sum", ""})) {
    remedies.push_back(fault.remedy);
  }
  EXPECT_THAT(remedies, ElementsAre("Did you mean dram__bytes?", HasSubstr(".sum.per_second"),
                                    HasSubstr("hardware metric"), HasSubstr("--query-metrics")));
}

TEST(Counters, EachCauseHasItsOwnRemedy) {
  const auto remedy = [](int code) {
    return counter_fault(static_cast<CUptiResult>(code), "NAME").remedy();
  };
  EXPECT_THAT(remedy(35), HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"));
  EXPECT_THAT(remedy(26), HasSubstr("dcgmi"));
  EXPECT_THAT(remedy(39), HasSubstr("outside Nsight"));
  EXPECT_THAT(remedy(43), HasSubstr("whole GPU"));
}

}  // namespace
}  // namespace launchtune::test
