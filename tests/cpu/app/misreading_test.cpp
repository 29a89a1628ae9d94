// Input that could be taken for something else, or blamed on the wrong cause.

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "plan/spec/data_file.h"
#include "results/report/markup.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

const std::string kBench = LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/nightly/run-format-1-bench.json";

class Misreading : public ::testing::Test {
 protected:
  static std::string refusal(const Result& result, int status = 2) {
    EXPECT_EQ(result.status, status) << result.err;
    return result.err;
  }

  Result plan_with_data(const std::string& file) {
    return project.try_plan(
        scale_config({fmt::format("args: [{{name: out, type: float, count: n}}, {{name: in, type: "
                                  "float, count: 4, fill: {}}}, "
                                  "{{name: n, type: int, value: 4}}]",
                                  file)}));
  }

  Project project;
};

TEST_F(Misreading, AMacroThatIsNullIsNotDefinedAndAnEmptyOneIs) {
  const std::string config =
      scale_config({"compile: {define: {A: null, B: None, C: ~, D: , E: 'None', F}}"});
  std::string wide = "\xff\xfe";
  for (const char c : config) wide += {c, '\0'};
  for (const std::string& saved : {config, "\ufeff" + config, wide}) {
    EXPECT_THAT(project.plan(saved).rows[0].flags,
                ElementsAre("-arch=sm_90", "-DD=1", "-DE=None", "-DF=1"));
  }
  EXPECT_THAT(refusal(project.try_plan(scale_config({"compile: {define: {A: NULL}}"}))),
              HasSubstr("Quote it"));
}

TEST_F(Misreading, AStoredConfigTellsAnUndefinedMacroFromAnEmptyOne) {
  project.write("k.yaml", scale_config({"compile: {define: {A: null, D: }}"}));
  EXPECT_THAT(project.launchtune({"plan", "k.yaml", "--json"}).out,
              HasSubstr(R"("define":{"D":null})"));
}

TEST_F(Misreading, ThousandsInASizeAreWarnedOf) {
  EXPECT_THAT(project.plan(scale_config({"threads: [4,194,304]"})).warnings,
              Contains(HasSubstr("write 4_194_304")));
  for (const char* key : {"threads: [4, 194, 304]", "threads: [512,256]", "threads: [100,100]"})
    EXPECT_THAT(project.plan(scale_config({key})).warnings, Not(Contains(HasSubstr("YAML"))));
}

TEST_F(Misreading, OptionsAreDecimalAndHaveNoThousands) {
  const Result result = project.launchtune({"occupancy", "--registers", "072", "--json"});
  EXPECT_EQ(nlohmann::json::parse(result.out).at("registers"), 72);
  EXPECT_THAT(refusal(project.launchtune({"occupancy", "--registers", "32", "--block", "1,024"})),
              HasSubstr("Write 1024"));
  EXPECT_THAT(project.launchtune({"occupancy", "--registers", "32", "--grid", "65,536"}).err,
              HasSubstr("for one number write 65536"));
}

TEST_F(Misreading, TextAndStructuredArraysAreNoFloats) {
  project.write("text.dat", "0.0\n1.0\n2.0\n3.0\n");
  project.write("data.csv", "1,2\n");
  for (const char* file : {"text.dat", "data.csv"})
    EXPECT_THAT(refusal(plan_with_data(file)), HasSubstr("is a text file")) << file;
  EXPECT_EQ(inspect_data_file(project.path("data.csv"), Scalar::u8, {}).count, 4);
  fs::copy(project.path("text.dat"), project.path("text.bin"));
  EXPECT_EQ(plan_with_data("text.bin").status, 0);

  const std::string plain = npy_file("..............", "(4,)", std::string(16, '\0'));
  project.write("named.npy", replace_all(plain, "'..............'", "[('xf4', '<f4')]"));
  EXPECT_THAT(refusal(plan_with_data("named.npy")), HasSubstr("structured array"));
}

TEST_F(Misreading, AT1DefaultIsComparedAsPythonWould) {
  project.write("T1.JSON", R"({"ConfigurationSpace": {"TuningParameters": [
      {"Name": "A", "Values": "[1, 2, 4]", "Default": 4.0},
      {"Name": "B", "Values": "[0.5, 1.0]", "Default": 1},
      {"Name": "C", "Values": "[False, True]", "Default": "True"},
      {"Name": "D", "Values": "[1, 2]", "Default": 8}]},
    "KernelSpecification": {"Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu",
      "LocalSize": {"X": "32"}, "GlobalSize": {"X": "1"}, "Arguments": [{"Name": "y", "Size": 4,
      "Type": "float", "MemoryType": "Vector", "FillType": "Random", "FillValue": -5}]}})");
  const Result result = project.launchtune({"init", "T1.JSON", "--out", "-"});
  EXPECT_THAT(result.out, HasSubstr("parameters: {A: 4, B: 1.0, C: 1, D: 1}"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("the default of D"), HasSubstr("FillValue \"-5\"")));
}

TEST_F(Misreading, ADeepCaptureAndAHugeDatabaseAreRefused) {
  project.write("c/capture.json",
                "{\"format\":" + std::string(200'000, '[') + std::string(200'000, ']') + "}");
  EXPECT_THAT(refusal(project.try_plan(scale_config({"capture: c"}))), HasSubstr("is damaged"));
  fs::resize_file(project.write("big.json", ""), std::uintmax_t{3} << 30);
  EXPECT_THAT(refusal(project.try_plan(scale_config({"compile: {database: big.json}"}))),
              HasSubstr("big.json is larger than 1 GiB"));
}

TEST_F(Misreading, ADamagedCubinIsTheInputsFault) {
  project.write("m.cubin", read_file(LAUNCHTUNE_SOURCE_DIR "/tests/fixtures/damaged.cubin"));
  EXPECT_THAT(refusal(project.try_plan(
                  scale_config({"name: k", "source: m.cubin", "sweep: {block: 256}"}))),
              HasSubstr("m.cubin is damaged"));
}

TEST_F(Misreading, ConditionsThatWouldTakeHoursAreRefused) {
  EXPECT_THAT(
      refusal(project.try_plan(scale_config(
          {"sweep: {block: 256, parameters: {A: &all [{from: 1, to: 1000, step: 1}], B: "
           "*all, C: *all, D: *all}, where: ['A * B * C * D % 1000003 == 1000002 + A']}"}))),
      HasSubstr("would have to be tried on more than"));
}

TEST_F(Misreading, AnOptionInCudacxxIsNamed) {
  project.environment.emplace_back("CUDACXX=nvcc -allow-unsupported-compiler");
  EXPECT_THAT(refusal(project.try_plan(scale_config({"compile: {compiler: nvcc}"})), 3),
              AllOf(HasSubstr("CUDACXX is"), HasSubstr("NVCC_APPEND_FLAGS")));
}

TEST_F(Misreading, AHistoryReplacesNoRunAndLeavesNothingIfItFails) {
  const fs::path run = project.write("runs/1/run.json", read_file(kBench));
  EXPECT_THAT(refusal(project.launchtune({"history", "runs", "--out", run})),
              HasSubstr("a stored run"));
  EXPECT_EQ(read_file(run), read_file(kBench));

  fs::create_directory(project.path("site"));
  const std::string launchtune = std::exchange(project.program, find_in_path("prlimit").value());
  EXPECT_THAT(refusal(project.launchtune({"--fsize=4096", launchtune, "history", "runs", "--out",
                                          "site/page.html"}),
                      3),
              HasSubstr("File too large"));
  EXPECT_TRUE(fs::is_empty(project.path("site")));
}

TEST_F(Misreading, AKeywordIsNoNameForAnExport) {
  EXPECT_THAT(refusal(project.launchtune({"export", kBench, "--name", "class"})),
              HasSubstr("no C++ keyword"));
}

TEST(MarkdownText, BeginsNoList) {
  EXPECT_EQ(escape_markdown("1. x"), "1\\. x");
  EXPECT_EQ(escape_markdown(" - x"), " \\- x");
  for (const char* plain : {"1.5 us", "-3%", "-", "12", ""})
    EXPECT_EQ(escape_markdown(plain), plain);
}

}  // namespace
}  // namespace launchtune::test
