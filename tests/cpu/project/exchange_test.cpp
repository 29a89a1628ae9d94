// The autotuning community's formats: T1 in, and T4 out.

#include <nlohmann/json.hpp>
#include <random>

#include "base/text.h"
#include "project/init/python_text.h"
#include "support/scripted_cli.h"

namespace launchtune::test {
namespace {

std::string listed(const std::string& python) {
  std::vector<std::string> texts;
  for (const Datum& value : python_values(python)) texts.push_back(to_text(value));
  return join(texts, " ");
}

TEST(PythonText, ListsRangesAndComprehensions) {
  EXPECT_EQ(listed("[1] + [2 * i for i in range(1, 4)] + list(range(10, 4, -3))"), "1 2 4 6 10 7");
  EXPECT_EQ(listed("[2**i for i in range(6) if i % 2 if i not in (3,)]"), "2 32");
  EXPECT_EQ(listed("sorted(a * b for a in [3, 1] for b in range(1, a + 1))"), "1 3 6 9");
  EXPECT_EQ(listed("['a + b, [', \"for\", True, -0.5, 7 // 2,]"), "a + b, [ for 1 -0.5 3");
  EXPECT_EQ(listed("range(1, 1 + 2)"), "1 2");
}

TEST(PythonText, IsNeverRun) {
  for (const char* python :
       {"__import__('os').system('x')", "[open('f')]", "[1, 2", "range(0, 9, 0)", "range(10**12)",
        "[x for x]", "[0 for a in range(999) for b in range(999)]", "7"})
    EXPECT_THROW(python_values(python), InputError) << python;
  EXPECT_THROW(python_values(std::string(100'000, '[')), InputError);

  std::mt19937 random(3);
  const std::vector<std::string> words{"[",    "]",     "(", ")", ",",     "+",    " for ", " in ",
                                       " if ", " not ", "x", "2", "range", "list", "'"};
  int understood = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string python;
    for (std::size_t i = random() % 8; i > 0; --i) python += words[random() % words.size()];
    try {
      understood += python_values("[" + python + "]").empty() ? 0 : 1;
    } catch (const InputError&) {
      continue;  // nothing else may be thrown
    }
  }
  EXPECT_GT(understood, 100);
}

TEST(PythonText, BecomesAnExpression) {
  EXPECT_EQ(python_to_expression("32 <= bx*bxy <= Size[ 0 ] or t == 'bx'",
                                 {{"bx", "block.x"}, {"Size[0]", "n"}}),
            "32 <= block.x*bxy <= n or t == 'bx'");
  EXPECT_EQ(python_to_expression("a and b + 1 not in [2, 3] or (t in ('x',))", {}),
            "a and not (b + 1 == 2 or b + 1 == 3) or ((t == 'x'))");
}

class Exchange : public ScriptedCli {
 protected:
  Exchange() {
    project.write("in/k.cu", R"(
      __constant__ float taps[5];
      __global__ void blur(float* out, const float* taps_too, int n) { out[n] = taps[WIDE / 64 + ROWS] * TILE; })");
  }

  Result convert(int status = 0) {
    project.write("in/t1.json", t1.dump(1));
    Result result = call({"init", "in/t1.json", "--out", "t.yaml", "--force"});
    EXPECT_EQ(result.status, status) << result.err;
    return result;
  }

  nlohmann::json t1 = nlohmann::json::parse(R"json({
    "Search": {"Name": "Annealing"},
    "ConfigurationSpace": {
      "TuningParameters": [
        {"Name": "WIDE", "Type": "int", "Values": "[32 * i for i in range(1, 3)]", "Default": 64},
        {"Name": "ROWS", "Type": "int", "Values": "[1] + [2]", "Default": 2},
        {"Name": "TILE", "Type": "int", "Values": "range(3, 5)", "Default": 4}],
      "Conditions": [{"Parameters": ["WIDE", "ROWS"], "Expression": "32 < WIDE * ROWS <= 64"}]},
    "KernelSpecification": {
      "Language": "CUDA", "KernelName": "blur", "KernelFile": "k.cu", "CompilerOptions": ["-std=c++11"],
      "LocalSize": {"X": "WIDE", "Y": "2 * ROWS"}, "ProblemSize": [1000], "GridDivX": ["WIDE", "TILE"],
      "Arguments": [
        {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": "ProblemSize[0]"},
        {"Name": "taps", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "MemType": "Constant",
         "FillType": "Random", "Size": "max(TILE) + 1"},
        {"Name": "scratch", "Type": "float8", "MemoryType": "Local", "Size": "TILE"},
        {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillType": "Constant", "FillValue": 7}]}})json");
};

TEST_F(Exchange, AT1FileBecomesAConfigWithTheSamePoints) {
  EXPECT_THAT(convert().err,
              AllOf(HasSubstr("not carried over: Search\n"), HasSubstr("with 4 configurations")));
  errors_of(0, {"run", "t.yaml", "-o", "out"});
  const Sweep sweep = stored("out").sweeps[0];
  std::vector<std::string> rows;
  rows.reserve(sweep.rows.size());
  for (const Row& row : sweep.rows)
    rows.push_back(to_text({{"x", row.configuration.block[0]},
                            {"y", row.configuration.block[1]},
                            {"grid", row.grid[0]},
                            {"shared", row.dynamic_shared_bytes}}));
  EXPECT_THAT(rows, ElementsAre("x=64 y=2 grid=6 shared=96", "x=64 y=2 grid=4 shared=128",
                                "x=32 y=4 grid=11 shared=96", "x=32 y=4 grid=8 shared=128"));
  EXPECT_EQ(sweep.baseline, 3);  // the defaults together are not legal
}

TEST_F(Exchange, WhatCannotBeCarriedOverIsNamed) {
  t1["Budget"] = {{{"Type", "ConfigurationFraction"}, {"BudgetValue", 0.5}},
                  {{"Type", "TuningDuration"}, {"BudgetValue", 9}}};
  t1["KernelSpecification"]["Arguments"][0]["FillType"] = "Script";
  t1["KernelSpecification"]["Arguments"][0]["DataSource"] = "fill.py";
  EXPECT_THAT(convert().err,
              AllOf(HasSubstr("\"Script\" fill of out"), HasSubstr("Arguments[0].DataSource"),
                    HasSubstr("\"TuningDuration\" of 9")));
  EXPECT_THAT(read_file(project.path("t.yaml")), HasSubstr("budget: 2\n"));
  t1["ConfigurationSpace"]["Conditions"][0]["Expression"] = "os.system('touch\nhacked')";
  t1["ConfigurationSpace"]["TuningParameters"][2]["Values"] = "tiles()";
  EXPECT_THAT(convert().err,
              AllOf(HasSubstr("the condition \"os.system"), HasSubstr("the values of TILE")));
  EXPECT_THAT(errors_of(2, {"plan", "t.yaml"}), HasSubstr("<fill in>"));
}

TEST_F(Exchange, ABrokenT1FileIsAClearError) {
  t1["ConfigurationSpace"]["Conditions"] = 5;
  EXPECT_THAT(convert(2).err,
              HasSubstr("t1.json: this is not a readable T1 file: Conditions should be a list"));
  t1 = {1, 2};
  EXPECT_THAT(convert(2).err, HasSubstr("KernelName is missing"));
  project.write("bad.json", "{\n\"a\": 1,\n}");
  EXPECT_THAT(errors_of(2, {"init", "bad.json"}), HasSubstr("bad.json:3: this is not valid JSON"));
}

TEST_F(Exchange, T4HasEveryEvaluatedRowInMilliseconds) {
  project.write("k.yaml", scale_config({"sweep: {block: [64, 128, 256, 2048], maxrregcount: none}",
                                        "problem: {n: [10, 20]}"}));
  errors_of(0, {"run", "k.yaml", "-o", "out"}, {"SCRIPT_WRONG=128"});
  const auto results =
      nlohmann::json::parse(call({"report", "out", "--format", "t4"}).out).at("results");
  ASSERT_EQ(results.size(), 8);
  EXPECT_EQ(
      results[4]["configuration"].dump(),
      R"({"block_size_x":64,"block_size_y":1,"block_size_z":1,"kernel":"scale","maxrregcount":0,"min_blocks":0,"n":20})");
  EXPECT_EQ(results[0]["measurements"][0]["value"], 0.164);
  EXPECT_EQ(results[0]["times"]["runtimes"][0], 0.164);
  EXPECT_EQ(results[0]["correctness"], 1);
  EXPECT_EQ(results[1]["invalidity"], "correctness");
  EXPECT_EQ(results[3]["invalidity"], "runtime");
  errors_of(0, {"plan", "k.yaml", "--arch", "sm_90", "-o", "plan"});
  EXPECT_THAT(errors_of(2, {"report", "plan", "--format", "t4"}), HasSubstr("this is a plan"));
}

}  // namespace
}  // namespace launchtune::test
