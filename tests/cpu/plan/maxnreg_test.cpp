// A cap for one kernel, written into its PTX.

#include <random>

#include "plan/compile/ptx.h"
#include "plan/compile/written_caps.h"
#include "support/logging_nvcc.h"

namespace launchtune::test {
namespace {

const std::string kPtx = R"(// .entry commented(
.version 8.0
.target sm_90a, debug
.file 1 "a .entry quoted( {"
.extern .entry elsewhere(.param .u64 p);
.visible .entry first(.param .u64 first_param_0)
{ ret; }
.entry first_bounded()
.maxntid 256, 1, 1
{ ret; }
.weak .entry capped()
.maxnreg 40
{ ret; }
)";

TEST(Ptx, NamesTheKernelsThatItDefines) {
  for (const std::string& text : {kPtx, replace_all(kPtx, "\n", "\r\n")}) {
    EXPECT_THAT(ptx_entries(text), ElementsAre("first", "first_bounded", "capped"));
    EXPECT_EQ(ptx_target(text), "sm_90a");
    EXPECT_FALSE(has_launch_bounds(text, "first"));
    EXPECT_TRUE(has_launch_bounds(text, "first_bounded"));
  }
}

TEST(Ptx, ACapReachesOneKernelAndReplacesItsOwn) {
  EXPECT_EQ(with_maxnreg(kPtx, "first", 64),
            replace_all(kPtx, "first_param_0)\n", "first_param_0)\n\n.maxnreg 64\n"));
  EXPECT_EQ(with_maxnreg(kPtx, "capped", 128), replace_all(kPtx, "maxnreg 40", "maxnreg 128"));
  EXPECT_EQ(with_maxnreg(kPtx, "elsewhere", 64), kPtx);
}

TEST(Ptx, DamagedTextKeepsItsKernelsUnderACap) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = kPtx;
    text.erase(random() % text.size(), random() % 40);
    text.resize(random() % (text.size() + 1));
    const std::vector<std::string> entries = ptx_entries(text);
    EXPECT_LE(ptx_target(text).size(), text.size());
    for (const std::string& entry : entries)
      EXPECT_EQ(ptx_entries(with_maxnreg(text, entry, 32)).size(), entries.size()) << text;
  }
}

TEST(WrittenCaps, AreRemovedFromCodeAloneAndKeepTheLines) {
  EXPECT_EQ(without_maxnreg("void __maxnreg__((1) +\n2) k(); // __maxnreg__(3)"),
            "void \nk(); // __maxnreg__(3)");
  EXPECT_EQ(without_maxnreg("void __maxnreg__(3"), "void __maxnreg__(3");
}

class Maxnreg : public ::testing::Test {
 protected:
  Maxnreg() { project.write("k.cu", chain_source("") + kScaleSource); }

  static std::string config(const std::string& caps, std::vector<std::string> keys = {}) {
    keys.insert(keys.begin(),
                {"name: chain", kChainArguments, "sweep: {block: 256, " + caps + "}"});
    return scale_config(keys);
  }

  std::string error_of(const std::string& text) {
    const Result result = project.try_plan(text);
    EXPECT_EQ(result.status, 2);
    return result.err;
  }

  static std::vector<int> registers_in(const Sweep& sweep) {
    std::vector<int> all;
    all.reserve(sweep.rows.size());
    for (const Row& row : sweep.rows) all.push_back(row.resources->registers);
    return all;
  }

  Project project;
};

TEST_F(Maxnreg, RunsTheFrontEndOnceForAllCaps) {
  const LoggingNvcc nvcc(project);
  const std::string text = config("maxnreg: [none, 32, 48, 64]");
  const Sweep sweep = project.plan(text);
  EXPECT_THAT(registers_in(sweep), ElementsAre(::testing::Gt(72), 32, 48, 64));
  EXPECT_GT(sweep.rows[1].resources->spill_store_bytes, 0);
  EXPECT_EQ(sweep.rows[1].configuration.maxnreg, 32);
  EXPECT_EQ(sweep.rows[1].configuration.maxrregcount, std::nullopt);
  EXPECT_EQ(nvcc.runs_on(".cu"), 1);
  EXPECT_EQ(nvcc.runs_on(".ptx"), 4);

  project.plan(text);
  EXPECT_EQ(nvcc.runs_on("."), 5) << "the second plan finds all in the cache";
}

TEST_F(Maxnreg, WinsOverTheFilesCapAndLeavesItInPlace) {
  const Sweep sweep =
      project.plan(config("maxnreg: [none, 64]", {"baseline: {block: 256, maxrregcount: 40}"}));
  EXPECT_THAT(registers_in(sweep), ElementsAre(40, 64));
  EXPECT_EQ(sweep.rows[1].configuration.maxrregcount, 40);
}

TEST_F(Maxnreg, IsSweptBesideTheFlagAndNotAcrossIt) {
  EXPECT_THAT(registers_in(project.plan(config("maxrregcount: [none, 40], maxnreg: [none, 64]"))),
              ElementsAre(::testing::Gt(72), 40, 64));
}

TEST_F(Maxnreg, ReachesAnInstanceOfATemplate) {
  project.write("k.cu",
                replace_all(replace_all(chain_source(""), "extern \"C\"", "template <int N>"),
                            "s[STATE]", "s[N]"));
  const Sweep sweep = project.plan(config("maxnreg: [none, 48]", {"entry: chain<72>"}));
  EXPECT_THAT(registers_in(sweep), ElementsAre(::testing::Gt(72), 48));
}

TEST_F(Maxnreg, NeedsOnlyThePtx) {
  const TempDir folder;
  write_file(folder.path() / "k.cu", chain_source("") + kScaleSource);
  ASSERT_EQ(
      run_to_end({{find_toolkit().nvcc, "-ptx", "-arch=sm_80", "k.cu"}, folder.path()}).status, 0);
  project.write("k.ptx", read_file(folder.path() / "k.ptx"));
  EXPECT_THAT(registers_in(project.plan(config("maxnreg: [none, 48]", {"source: k.ptx"}))),
              ElementsAre(::testing::Gt(72), 48));
  EXPECT_THAT(error_of(config("maxrregcount: [48]", {"source: k.ptx"})),
              AllOf(HasSubstr("k.yaml:7"), HasSubstr("can be swept as `maxnreg`")));
}

TEST_F(Maxnreg, SaysWhatStandsInItsWay) {
  EXPECT_THAT(error_of(config("maxnreg: [64]", {"compile: {compiler: nvrtc}"})),
              AllOf(HasSubstr("k.yaml:7"), HasSubstr("needs nvcc")));
  EXPECT_THAT(error_of(config("maxnreg: [300]")), AllOf(HasSubstr("k.yaml:7"), HasSubstr("255")));
  EXPECT_THAT(error_of(config("maxnreg: [64]", {"defined_in: k.cu"})),
              HasSubstr("whose `source` is PTX"));

  project.write("k.cu", chain_source("__launch_bounds__(256)"));
  const Row bounded = project.plan(config("maxnreg: [none, 64]")).rows.at(1);
  EXPECT_EQ(bounded.status, Status::compile_error);
  EXPECT_THAT(bounded.reason, HasSubstr("sweep `min_blocks`"));
}

}  // namespace
}  // namespace launchtune::test
