// Which inputs the audit varies, and the values that it gives them.

#include "measure/check/probes.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "support/project.h"

namespace launchtune::test {
namespace {

using Kind = ProbedInput::Kind;

constexpr std::uint64_t kInputLength = 1200;

Buffer input_of(Scalar scalar, Fill::Kind fill = Fill::Kind::file, Access access = Access::read) {
  return {.scalar = scalar,
          .capacity = kInputLength,
          .access = access,
          .fill = {fill},
          .least_count = kInputLength};
}

ValueProfile shuffled_in(double low, double high) {
  return {.values = kInputLength,
          .finite = kInputLength,
          .ascents = 600,
          .descents = 599,
          .low = low,
          .high = high};
}

std::optional<Kind> kind_of(const Buffer& buffer, const ValueProfile& values) {
  const std::vector<ProbedInput> inputs = find_inputs({{buffer}}, {values});
  return inputs.empty() ? std::nullopt : std::optional(inputs[0].kind);
}

/// What the worker makes of a buffer's own values.
std::vector<double> varied(Scalar type, const Variation& variation,
                           const std::vector<double>& own) {
  std::vector<double> values(own.size());
  const auto load = [&](std::uint64_t i) { return bits_of(type, own.at(i)); };
  for (std::size_t i = 0; i < own.size(); ++i)
    values[i] = to_double(type, varied_element(type, 1, variation, i, load));
  return values;
}

TEST(ProbedInputs, IndicesAndOrderedValuesAreToldFromFreeData) {
  ValueProfile rising = shuffled_in(0, 1e6);
  rising.descents = 0;
  EXPECT_EQ(kind_of(input_of(Scalar::f32), shuffled_in(-1, 1)), Kind::free);
  EXPECT_EQ(kind_of(input_of(Scalar::f32), rising), Kind::structured);
  EXPECT_EQ(kind_of(input_of(Scalar::i32), rising), Kind::index);
  EXPECT_EQ(kind_of(input_of(Scalar::i32, Fill::Kind::uniform), shuffled_in(-1, kInputLength - 1)),
            Kind::index);
  EXPECT_EQ(kind_of(input_of(Scalar::i32, Fill::Kind::uniform), shuffled_in(-50, 50)), Kind::free);
  EXPECT_EQ(kind_of(input_of(Scalar::i32), shuffled_in(-50, 50)), Kind::structured);
}

TEST(ProbedInputs, PointersStructsSettingsAndAccumulatorsAreLeftAlone) {
  ValueProfile pointers = shuffled_in(1, 1e14);
  pointers.pointers = 1;
  EXPECT_EQ(kind_of(input_of(Scalar::u64), pointers), std::nullopt);
  Buffer structs = input_of(Scalar::f32);
  structs.holds_structs = true;
  EXPECT_EQ(kind_of(structs, shuffled_in(0, 1)), std::nullopt);
  Buffer settings = input_of(Scalar::f32);
  settings.least_count = 8;
  EXPECT_EQ(kind_of(settings, shuffled_in(0, 1)), std::nullopt);
  EXPECT_EQ(
      kind_of(input_of(Scalar::i32, Fill::Kind::pattern, Access::read_write), shuffled_in(0, 0)),
      std::nullopt);
}

TEST(Probes, KeepEveryTypeInItsRangeAndPlantBeyondTheRest) {
  std::mt19937_64 random(15);
  for (const Scalar type :
       {Scalar::i8, Scalar::u8, Scalar::i32, Scalar::u64, Scalar::f16, Scalar::f32, Scalar::f64}) {
    for (int trial = 0; trial < 20; ++trial) {
      const double low = static_cast<double>(random() % 60) - (is_unsigned(type) ? 0 : 50);
      const double high = low + 8 + static_cast<double>(random() % 60);
      std::vector<double> own(kInputLength);
      for (double& value : own) value = low + static_cast<double>(random() % 8);
      const Buffer buffer = input_of(type, trial % 2 == 0 ? Fill::Kind::uniform : Fill::Kind::file);
      const std::vector<ProbedInput> inputs = find_inputs({{buffer}}, {shuffled_in(low, high)});

      const std::vector<double> fresh =
          varied(type, fresh_probe(inputs, random()).inputs.at(0).variation, own);
      EXPECT_NE(fresh, own);
      EXPECT_THAT(fresh, Each(AllOf(::testing::Ge(low), ::testing::Le(high))));

      const VariedInput planted =
          planted_probe(inputs, {0, true}, random_places(0, kInputLength, 64)).inputs.at(0);
      const double rest = std::ranges::max(varied(type, planted.variation, own));
      for (const Plant& plant : planted.plants)
        EXPECT_TRUE(plant.value > rest && plant.value <= high) << plant.value;
    }
  }
}

TEST(Probes, ASqueezeKeepsTheOrderAndLeavesWhatIsNotFinite) {
  std::vector<double> own(100);
  std::iota(own.begin(), own.end(), -20);
  own.back() = HUGE_VAL;
  const std::vector<double> values = varied(
      Scalar::f32,
      {.squeeze = Variation::Squeeze::upper_half, .count = 100, .low = -20, .high = 78}, own);
  EXPECT_TRUE(std::ranges::is_sorted(values));
  EXPECT_EQ(values.front(), 29);
  EXPECT_EQ(values.back(), HUGE_VAL);
}

TEST(Probes, OneSignAndConstantDataStayInTheRange) {
  const auto inputs_in = [](Scalar type, double low, double high) {
    return find_inputs({{input_of(type, Fill::Kind::uniform)}}, {shuffled_in(low, high)});
  };
  EXPECT_FALSE(one_signed_probe(inputs_in(Scalar::f32, 0, 1), false));
  const Variation negative =
      one_signed_probe(inputs_in(Scalar::i32, -2, 9), false).value().inputs[0].variation;
  EXPECT_EQ(std::pair(negative.low, negative.high), std::pair(-2.0, -1.0));

  const auto level = [&](Scalar type, double low, double high) {
    const Variation flat =
        flattened(fresh_probe(inputs_in(type, low, high), 0)).inputs[0].variation;
    return varied(type, flat, std::vector<double>(40, high));
  };
  EXPECT_THAT(level(Scalar::f32, 1e-7, 1), Each(0));
  EXPECT_THAT(level(Scalar::f32, -3, -2), Each(-2));
  EXPECT_THAT(level(Scalar::i32, 1, 5000), Each(1));
}

TEST(Probes, ArePlantedAtBothEndsAndWhereTheGridEnds) {
  const std::vector<std::uint64_t> places =
      places_to_plant(1000, {{.grid = {2, 1, 1}, .block = {384, 1, 1}}}, 16);
  EXPECT_THAT(places, ::testing::IsSupersetOf({0, 383, 384, 767, 768, 999}));
  EXPECT_THAT(places, Each(::testing::Lt(1000)));
  EXPECT_GT(places.size(), 20);
  EXPECT_THAT(places_to_plant(1, {}, 16), ElementsAre(0));
}

}  // namespace
}  // namespace launchtune::test
