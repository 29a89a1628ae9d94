// The parts of `tune` that choose launches, apply a rule to them, and find their source.

#include "plan/compile/ptx.h"
#include "project/program/profile.h"
#include "project/program/program_runner.h"
#include "project/program/source_places.h"
#include "project/program/swap_rule.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Profiling : public ::testing::Test {
 protected:
  void launch(const std::string& symbol, std::uint64_t us, std::int64_t grid = 8) {
    times.add(link, {.symbol = symbol,
                     .grid = {grid, 1, 1},
                     .block = {256, 1, 1},
                     .calls = {{++calls, 1000 * us}}});
  }

  Link link{-1};
  LaunchTimes times;
  std::uint32_t calls = 0;
};

TEST_F(Profiling, TheKernelsThatMakeUp95PercentAreTuned) {
  launch("small", 4);
  launch("large", 80);
  launch("middle", 16);
  const std::vector<ProfiledKernel> kernels = profile_kernels(times, {});
  ASSERT_EQ(kernels.size(), 3);
  EXPECT_EQ(kernels[0].symbol, "large");
  EXPECT_EQ(kernels[0].second, 0);
  EXPECT_EQ(kernels[1].why_skipped, "");
  EXPECT_THAT(kernels[2].why_skipped, HasSubstr("last 5%"));
  EXPECT_EQ(profile_kernels(times, {"sm*"})[2].why_skipped, "");
  EXPECT_THAT(profile_kernels(times, {"sm*"})[0].why_skipped, HasSubstr("--kernel"));
}

TEST_F(Profiling, AColdFirstLaunchIsNotTheCostliestButAHeavyOneIs) {
  for (const std::uint64_t us : {130, 100, 101, 100, 60, 60}) launch("cold", us);
  for (const std::uint64_t us : {300, 100, 100, 100}) launch("heavy", us);
  const std::vector<ProfiledKernel> kernels = profile_kernels(times, {});
  EXPECT_EQ(std::pair(kernels[0].costliest, kernels[0].second), std::pair(1UL, 3UL));
  EXPECT_EQ(std::pair(kernels[1].costliest, kernels[1].second), std::pair(4UL, 1UL));
}

TEST_F(Profiling, TheSecondLaunchHasTheOtherShapeThatTakesMostTime) {
  launch("k", 50, 2);
  launch("k", 30, 4);
  launch("k", 30, 4);
  launch("k", 900);
  launch("k", 5, 1);
  const ProfiledKernel kernel = profile_kernels(times, {})[0];
  EXPECT_EQ(std::pair(kernel.costliest, kernel.second), std::pair(4UL, 3UL));
}

class Swapping : public ::testing::Test {
 protected:
  static SeenCall call(std::int64_t grid, std::vector<std::uint64_t> fields = {},
                       std::int64_t block = 256) {
    return {{{grid, 1, 1}, {block, 1, 1}}, std::move(fields)};
  }
  [[nodiscard]] SeenCall swapped(const SeenCall& seen) const {
    return replacement_for(rule, change, seen).call;
  }

  SwapRule rule{.block = {256, 1, 1}, .axes = {{"block.x"}, {}, {}}, .grids = {{10, 1, 1}}};
  KernelChange change{.block = {384, 1, 1}, .maxnreg = 40, .entry = "k2", .cubin = "1.cubin"};
};

TEST_F(Swapping, OnlyAVerifiedLaunchGetsTheBlockButAllGetTheCode) {
  EXPECT_EQ(swapped(call(10)), call(7, {}, 384));
  for (const SeenCall& other : {call(12), call(10, {}, 128)}) {
    EXPECT_EQ(swapped(other), other);
    EXPECT_EQ(replacement_for(rule, change, other).entry, "k2");
  }
}

TEST_F(Swapping, AtAnotherGridNoThreadIsAddedUnlessAnArgumentBoundsTheWork) {
  rule.covers_other_grids = true;
  EXPECT_EQ(swapped(call(12)), call(8, {}, 384));
  EXPECT_EQ(swapped(call(13)), call(13));

  rule.fields = {{{2, 0, 4}}};
  rule.axes[0].factors = {0};
  EXPECT_EQ(swapped(call(13, {3100})), call(9, {3100}, 384));
  // Here the program does not follow the rule itself.
  EXPECT_EQ(swapped(call(13, {9000})), call(13, {9000}));
  EXPECT_EQ(swapped(call(13, {0xffffffff})), call(13, {0xffffffff}));
}

TEST_F(Swapping, AnAxisThatWasOneBlockWideHasShownNoRule) {
  rule.covers_other_grids = true;
  SeenCall taller = call(12);
  taller.shape.grid[1] = 5;
  EXPECT_EQ(swapped(taller), taller);
}

TEST_F(Swapping, SharedBytesAndArgumentsFollowIfTheyFit) {
  rule.shared_bytes = "16 + 4 * block.threads";
  rule.fields = {{{2, 0, 2}, "block.x"}};
  SeenCall seen = call(10, {256});
  seen.shape.shared_bytes = 1040;
  EXPECT_EQ(swapped(seen), (SeenCall{{{7, 1, 1}, {384, 1, 1}, 1552}, {384}}));
  seen.shape.shared_bytes = 2000;
  EXPECT_EQ(swapped(seen), seen);

  rule = {{64, 1, 1}, rule.axes, {{{2, 0, 1}, "block.x"}}, "0", rule.grids};
  EXPECT_EQ(swapped(call(10, {64}, 64)), call(10, {64}, 64));
}

TEST_F(Swapping, ACooperativeLaunchThatWasNotVerifiedKeepsItsCodeToo) {
  SeenCall seen = call(12);
  seen.is_grouped = true;
  EXPECT_EQ(replacement_for(rule, change, seen).entry, "");
}

TEST_F(Swapping, SeededLaunchesAreAlwaysCoveredWhole) {
  std::mt19937 random(20);
  rule = {rule.block, {{"block.x", {0}}, {}, {}}, {{{2, 0, 4}}}, "0", rule.grids, true};
  for (int trial = 0; trial < 500; ++trial) {
    const auto n = static_cast<std::int64_t>(1 + random() % 100'000);
    change.block[0] = 32 * static_cast<std::int64_t>(1 + random() % 32);
    const LaunchShape made = swapped(call((n + 255) / 256, {static_cast<std::uint64_t>(n)})).shape;
    ASSERT_EQ(made.block, change.block);
    ASSERT_GE(made.grid[0] * made.block[0], n);
    ASSERT_LT((made.grid[0] - 1) * made.block[0], n);
  }
}

TEST(Turns, EachRoundHasEveryContestantAndNoneKeepsItsPlace) {
  const KernelOrders orders{.contestants = 3};
  std::map<std::pair<std::size_t, std::uint64_t>, int> at_place;
  for (std::uint64_t round = 0; round < 300; ++round) {
    std::set<std::size_t> seen;
    for (std::uint64_t place = 0; place < 3; ++place)
      ++at_place[{*seen.insert(contestant_at(3 * round + place, orders)).first, place}];
    ASSERT_EQ(seen.size(), 3);
  }
  ASSERT_EQ(at_place.size(), 9);
  for (const auto& each : at_place) EXPECT_NEAR(each.second, 100, 30);
}

TEST(OutputWords, NumbersUnitsAndAddressesDoNotCount) {
  EXPECT_THAT(words_in("took 1.5e+03 us at 0x7fab, run_12: PASS (-nan)"),
              ElementsAre("PASS", "nan", "took"));
}

TEST(SourcePlaces, ADefinitionAndItsLaunchesAreFoundAcrossFiles) {
  Project project;
  project.write("src/k.cuh", "// flux<<<1, 1>>>\ntemplate <class T>\n__global__ void\nflux(T*) {}");
  project.write(
      "src/main.cu",
      "void f() {\n  flux<Vec<float>> <<<g, b>>>(p);\n  if (flux < 3) influx<<<1, 1>>>();\n"
      "  cudaLaunchKernel((void*)flux<int>, g, b, args);\n  flux<<<g, b>>>(p);\n}\n");
  project.write(".git/old.cu", "__global__ void flux() {}");
  const KernelPlaces places = SourceTree({project.path()}).places_of("_Z4fluxIiEvPT_", {});
  EXPECT_THAT(places.definition, ::testing::EndsWith("src/k.cuh:4"));
  EXPECT_THAT(places.launches,
              ElementsAre(HasSubstr("main.cu:2"), HasSubstr("main.cu:4"), HasSubstr("main.cu:5")));
}

TEST(SourcePlaces, OfTwoDefinitionsOnlyTheBuildCanSayWhich) {
  Project project;
  const fs::path built =
      project.write("a.cu", "__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }");
  project.write("b.cu", "__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }");
  const SourceTree tree({project.path()});
  EXPECT_EQ(tree.places_of("k", {}).definition, "");
  EXPECT_THAT(tree.places_of("k", {built}).launches, ElementsAre(HasSubstr("a.cu:2")));
}

TEST(PtxCopies, ACopyEndsAtItsOwnBrace) {
  const std::string body = "(.param .u32 k_param_0)\n{\n { // }\n .pragma \"}\";\n }\n ret;\n}";
  const std::string ptx = ".file 1 \"/src/my k.cu\"\n.entry k" + body + "\n.entry k2()\n{\n}\n";
  EXPECT_EQ(copy_of_entry(ptx, "k", "c"), "\n.visible .entry c" + body + "\n");
  EXPECT_THAT(ptx_entries(with_entry_renamed(ptx, "k2", "c")), ElementsAre("k", "c"));
  EXPECT_EQ(without_entry(ptx, "k"), ".file 1 \"/src/my k.cu\"\n\n.entry k2()\n{\n}\n");
  EXPECT_THAT(ptx_files(ptx), ElementsAre("/src/my k.cu"));
}

}  // namespace
}  // namespace launchtune::test
