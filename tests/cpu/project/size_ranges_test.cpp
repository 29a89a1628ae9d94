// `export --ranges`.

#include "base/text.h"
#include "support/exporting.h"

namespace launchtune::test {
namespace {

class SizeRanges : public Exporting {
 protected:
  /// Block 64 is fastest up to 5,000 threads, and block 512 from there.
  Result export_sizes(const std::string& problem) {
    script.time_us = [](const Launch& launch) {
      const bool is_large = launch.grid[0] * launch.block[0] > 5000;
      return launch.block[0] == (is_large ? 512 : 64) ? 100.0
             : launch.block[0] == 256                 ? 120.0
                                                      : 110.0;
    };
    store(scale_config({"problem: " + problem, "sweep: {block: [64, 256, 512], maxrregcount: none}",
                        "measure: {ladder: off}"}));
    return export_runs({"run", "--ranges"});
  }

  std::string blocks_for(const std::string& sizes) {
    return print_with_header("for (const int n : {" + sizes +
                             "}) std::printf(\"%u \", tuned::scale::config(90, n).block.x);");
  }
};

TEST_F(SizeRanges, ASizeBetweenTheMeasuredOnesGetsTheLaunchOfTheNearest) {
  EXPECT_THAT(export_sizes("{n: [1100, 4400, 9900, 90000]}").out,
              AllOf(HasSubstr("n from 1100 to 6600: block 64"),
                    HasSubstr("n from 6601 to 90000: block 512"),
                    HasSubstr("at worst 10% slower, at n=4400")));
  EXPECT_EQ(blocks_for("1099, 1100, 6600, 6601, 90000, 90001"), "256 64 64 512 512 256 ");
  export_runs();
  EXPECT_EQ(blocks_for("6600, 6601"), "256 256 ");
}

TEST_F(SizeRanges, ABlockThatHasOnlyMetSizesThatItDividesIsNotGivenOthers) {
  export_sizes("{n: [1024, 16384, 65536]}");
  EXPECT_EQ(blocks_for("2304, 16384, 16640"), "64 512 64 ");
}

TEST_F(SizeRanges, ABlockThatIsWrongAtAnyMeasuredSizeServesOnlyItsOwn) {
  script.on_launch = [](Script::Call, const Launch& launch) {
    return launch.block[0] == 512 && launch.grid[0] == 3
               ? Outcome{Outcome::Result::wrong, "differs"}
               : Outcome();
  };
  export_sizes("{n: [1100, 9900, 90000]}");
  EXPECT_EQ(blocks_for("9900, 9901"), "512 64 ");
}

TEST_F(SizeRanges, ALargerBlockInAFixedGridHasShownNoGuard) {
  script.time_us = [](const Launch& launch) { return launch.block[0] == 512 ? 100.0 : 120.0; };
  const std::string config = scale_config({"problem: {n: [8192, 65536]}", "measure: {ladder: off}",
                                           "sweep: {block: [256, 512], maxrregcount: none}"});
  store(replace_all(config, "threads: [n]", "grid: [8]"));
  export_runs({"run", "--ranges"});
  EXPECT_EQ(blocks_for("8192, 10240"), "512 256 ");
}

TEST_F(SizeRanges, AConditionOnTheSizeLeavesNone) {
  store(scale_config({"problem: {n: [1100, 9900]}",
                      "sweep: {block: [64, 256], maxrregcount: none, where: n % 4 == 0}"}));
  EXPECT_THAT(export_runs({"run", "--ranges"}).out, HasSubstr("no ranges, since its `where`"));
}

TEST_F(SizeRanges, SizesThatDifferInTwoNamesGetNone) {
  EXPECT_THAT(export_sizes("{n: [1100, 9900], m: [1, 2]}").out, HasSubstr("scale gets no ranges"));
}

}  // namespace
}  // namespace launchtune::test
