#include "plan/spec/expression.h"

#include <random>

#include "plan/spec/element_type.h"
#include "support/project.h"

namespace launchtune::test {
namespace {

class Expressions : public ::testing::Test {
 protected:
  Expressions() {
    bindings.resize(kFirstOwnSlot + 2);
    bindings[scope.add("n", kFromProblem)] = std::int64_t{1000};
    bindings[scope.add("TYPE", kFromParameters)] = std::string_view("float");
    bindings[kSlotBlock] = std::int64_t{32};
  }

  Expression parse(const std::string& text, unsigned allowed = kPerLaunch) {
    return {text, where, scope, allowed};
  }
  std::string value(const std::string& text) { return to_text(parse(text).evaluate(bindings)); }
  std::string error(const std::string& text) {
    return input_error_of([&] { value(text); });
  }

  Location where = Location::of_file("k.yaml").at(7);
  Scope scope;
  Bindings bindings;
};

TEST_F(Expressions, ReadNumbersAsPeopleWriteThem) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1e6", "1000000"},
      {"1_000_000", "1000000"},
      {"064", "64"},
      {"48KiB", "49152"},
      {"1.5 MiB", "1572864"},
      {"0x10", "16"},
      {".5", "0.5"},
      {"0.5f", "0.5"},
      {"1e-3", "0.001"},
      {"16u", "16"},
      {"-inf", "-inf"},
      {"True", "1"},
      {"0x9E3779B97F4A7C15", "11400714819323198485"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value(text), expected) << text;
}

TEST_F(Expressions, FollowPythonsRules) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"2 + 3 * 4", "14"},
      {"7 / 2", "3.5"},
      {"-7 // 2", "-4"},
      {"-7 % 3", "2"},
      {"-2 ** 2", "-4"},
      {"2 ** 3 ** 2", "512"},
      {"2 ** -1", "0.5"},
      {"1 << 4 + 1", "32"},
      {"n >> 3", "125"},
      {"10 - 3 - 2", "5"},
      {"ceil_div(n, block.x)", "32"},
      {"min(3, n, 2)", "2"},
      {"max(1.5, 1)", "1.5"},
      {"1 < 2 < 2", "0"},
      {"32 <= block.x <= 1024", "1"},
      {"not 1 == 2", "1"},
      {"0 and 1 / 0", "0"},
      {"1 or 1 / 0", "1"},
      {"4 if TYPE == 'float' else 8", "4"},
      {"floor(2.5) + ceil(2.5)", "5"},
      {"abs(-3) * sqrt(4)", "6"},
      {"9007199254740993 * 2 / 2", "9007199254740993"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value(text), expected) << text;
}

TEST_F(Expressions, NameTheFaultTheLineAndTheValues) {
  EXPECT_THAT(error("n / (block.x - 32)"),
              AllOf(HasSubstr("k.yaml:7: division by zero"), HasSubstr("n=1000, block.x=32")));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n % 0", "division by zero"},
      {"ceil_div(n, 0)", "division by zero"},
      {"n ** 7", "overflow"},
      {"1 << 63", "overflow"},
      {"1e308 * 10", "overflow"},
      {"99999999999999999999", "overflow"},
      {"(-9223372036854775807 - 1) // -1", "overflow"},
      {"blok.x", "Did you mean \"block.x\"?"},
      {"ceildiv(1, 2)", "Did you mean \"ceil_div\"?"},
      {"2 ^ 20", "`**`"},
      {"48KB", "write KiB"},
      {"1,000", "1_000"},
      {"min(1", "quote it"},
      {"n = 3", "`==`"},
      {"TYPE + 1", "the text \"float\""},
      {"sqrt(-1)", "not a number"},
      {"device.sms", "--device-sms"},
      {std::string(100, '(') + "1", "nesting"},
      {std::string(2000, '1'), "longer than"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(error(text), HasSubstr(expected)) << text;
}

TEST_F(Expressions, RefuseAFractionWhereAnIntegerIsNeeded) {
  EXPECT_EQ(parse("n / 8").integer(bindings, "count", 1, 1000), 125);
  EXPECT_THAT(input_error_of(
                  [&] { static_cast<void>(parse("n / 3").integer(bindings, "count", 1, 1000)); }),
              HasSubstr("use `//`"));
}

TEST_F(Expressions, RefuseANameThatHasNoValueYet) {
  EXPECT_THAT(input_error_of([&] { parse("block.x", kPerSweep); }),
              HasSubstr("block.x has no value at this point"));
}

TEST_F(Expressions, FillTemplates) {
  EXPECT_EQ(TextTemplate("k<{TYPE}, {block.x / 2}>{{}}", where, scope, kPerLaunch).render(bindings),
            "k<float, 16>{}");
  EXPECT_THAT(input_error_of([&] { TextTemplate("k<{n>", where, scope, kPerLaunch); }),
              HasSubstr("brace is not matched"));
}

TEST_F(Expressions, DivisionIdentitiesHoldForAnyIntegers) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Value a = static_cast<std::int64_t>(random()) >> (2 + random() % 60);
    const Value b = static_cast<std::int64_t>(random()) >> (2 + random() % 60) | 1;
    ASSERT_EQ(add(multiply(floor_divide(a, b), b), modulo(a, b)), a);
    ASSERT_EQ(ceil_divide(a, b),
              subtract(std::int64_t{0}, floor_divide(subtract(std::int64_t{0}, a), b)));
  }
}

TEST_F(Expressions, AnyTextGivesAValueOrAnInputError) {
  const std::vector<std::string> pieces{"n",      "1",
                                        "0",      "-",
                                        "+",      "*",
                                        "/",      "//",
                                        "%",      "**",
                                        "<<",     "(",
                                        ")",      ",",
                                        "min(",   " if ",
                                        " else ", "<",
                                        "==",     " and ",
                                        "not ",   "1e300",
                                        ".",      "'",
                                        "0x",     "9223372036854775807",
                                        "KiB",    "TYPE",
                                        "inf"};
  std::mt19937 random(2);
  int values = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text;
    for (auto count = 1 + random() % 6; count > 0; --count)
      text += pieces[random() % pieces.size()];
    if (error(text) == "no error") ++values;
  }
  EXPECT_GT(values, 100);
}

TEST(ElementTypes, HaveCudasSizesAndAlignments) {
  const std::vector<std::tuple<std::string, unsigned, unsigned>> cases{
      {"half", 2, 2},    {"half2", 4, 4},    {"__nv_bfloat162", 4, 4}, {"bfloat16", 2, 2},
      {"float3", 12, 4}, {"float4", 16, 16}, {"uchar4", 4, 4},         {"double4", 32, 16},
      {"int16", 2, 2},   {"int32", 4, 4},    {"int3", 12, 4},          {"std::size_t", 8, 8}};
  for (const auto& [name, size, alignment] : cases) {
    EXPECT_EQ(parse_element_type(name, {}).size(), size) << name;
    EXPECT_EQ(parse_element_type(name, {}).alignment(), alignment) << name;
  }
}

TEST(ElementTypes, EncodeOnlyWhatFits) {
  EXPECT_EQ(encode(Scalar::f16, 1.5), 0x3e00);
  EXPECT_EQ(encode(Scalar::bf16, 1.5), 0x3fc0);
  EXPECT_EQ(encode(Scalar::i8, std::int64_t{-128}), 0x80);
  EXPECT_EQ(encode(Scalar::i32, 1e6), 1'000'000);
  const std::vector<std::pair<Scalar, Value>> misfits{
      {Scalar::i8, 128.0}, {Scalar::u64, -1.0},    {Scalar::i32, 2147483648.0},
      {Scalar::i32, 0.5},  {Scalar::boolean, 2.0}, {Scalar::f16, 1e5}};
  for (const auto& misfit : misfits)
    EXPECT_THROW(encode(misfit.first, misfit.second), ValueError) << to_text(misfit.second);
}

}  // namespace
}  // namespace launchtune::test
