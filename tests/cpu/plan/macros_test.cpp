#include "plan/compile/macros.h"

#include <random>

#include "support/project.h"

namespace launchtune::test {
namespace {

TEST(Macros, OnlyUnguardedDefinitionsGetAnotherValue) {
  const std::string guarded = "#ifndef B\n#define B 2\n#endif\n// #define A 7\n#define AA 1\n";
  EXPECT_EQ(with_macro_values(guarded + " # define A\t(1) // one\r\n", {{"A", "64"}, {"B", "9"}}),
            guarded + " # define A\t64 // one\r\n");
}

TEST(Macros, AnEditKeepsEveryLineAndWhatAPatchLeavesAlone) {
  const std::vector<std::string> lines{"#define A 1",
                                       "#define A (2) /* x */",
                                       "#ifndef A",
                                       "#if !defined(A)",
                                       "#endif",
                                       "#else",
                                       "#define B(x) x",
                                       "int a = A;",
                                       "/*",
                                       "*/",
                                       "#undef A",
                                       "#define A"};
  std::mt19937 random(19);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string code;
    for (auto count = random() % 8; count > 0; --count)
      code += lines[random() % lines.size()] + (random() % 2 == 0 ? "\n" : "\r\n");
    const std::string edited = with_macro_values(code, {{"A", "128"}});
    ASSERT_EQ(std::ranges::count(edited, '\n'), std::ranges::count(code, '\n')) << code;
    ASSERT_EQ(with_macro_values(edited, {{"A", "128"}}), edited) << code;
    ASSERT_EQ(hash_beside_patch(edited, {"A"}), hash_beside_patch(code, {"A"})) << code;
  }
}

}  // namespace
}  // namespace launchtune::test
