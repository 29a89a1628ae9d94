#include "measure/check/probes.h"

#include <algorithm>
#include <cmath>

namespace launchtune {
namespace {

/// Far from the seeds that a config's fills are likely to have.
constexpr std::uint64_t kProbeSeed = 0x5eed0a0d17;

/// Each differs from the others, so that none can stand in for another. They stay in the quarter of
/// the range that the squeezed data leaves free.
double planted_value(const ProbedInput& input, const Extreme& extreme, std::size_t number) {
  const Variation& range = input.fresh;
  const double inward = extreme.is_high ? -1 : 1;
  const double share = static_cast<double>(number) / kMostPlants;
  if (extreme.beyond > 0)
    return -inward * extreme.beyond * std::max(-range.low, range.high) * (1 - share / 2);
  const double distance = share * (range.high / 4 - range.low / 4);
  return (extreme.is_high ? range.high : range.low) +
         inward * (is_floating(input.scalar) ? distance : std::trunc(distance));
}

}  // namespace

Probe fresh_probe(const std::vector<ProbedInput>& inputs, std::uint64_t seed) {
  Probe probe{.shared_poison = kSharedPoisons.at(seed % kSharedPoisons.size())};
  for (const ProbedInput& input : inputs) {
    Variation variation = input.fresh;
    variation.seed = random_bits(kProbeSeed + seed, input.buffer);
    if (input.keeps_order())
      variation.squeeze =
          seed % 2 == 0 ? Variation::Squeeze::upper_half : Variation::Squeeze::lower_half;
    probe.inputs.push_back({input.buffer, variation});
  }
  return probe;
}

Probe squeezed_probe(const std::vector<ProbedInput>& inputs, Variation::Squeeze squeeze) {
  Probe probe;
  for (const ProbedInput& input : inputs) {
    Variation& variation =
        probe.inputs.emplace_back(VariedInput{input.buffer, input.fresh}).variation;
    variation.source = Variation::Source::own;
    variation.squeeze = squeeze;
  }
  return probe;
}

std::optional<Probe> one_signed_probe(const std::vector<ProbedInput>& inputs, bool is_positive) {
  Probe probe = fresh_probe(inputs, is_positive ? 3 : 4);
  bool changes_any = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Variation& range = probe.inputs[i].variation;
    if (inputs[i].kind != ProbedInput::Kind::free || range.low >= 0 || range.high <= 0) continue;
    const double inner = (is_positive ? range.high : range.low) / 4;
    const double whole = is_positive ? std::ceil(inner) : std::floor(inner);
    (is_positive ? range.low : range.high) = is_floating(inputs[i].scalar) ? inner : whole;
    range.source = Variation::Source::uniform;
    changes_any = true;
  }
  return changes_any ? std::optional(probe) : std::nullopt;
}

Probe planted_probe(const std::vector<ProbedInput>& inputs, const Extreme& extreme,
                    const std::vector<std::uint64_t>& places) {
  Probe probe = fresh_probe(inputs, extreme.is_high ? 5 : 6);
  VariedInput& varied = probe.inputs.at(extreme.input);
  varied.variation.squeeze =
      extreme.is_high ? Variation::Squeeze::lower_half : Variation::Squeeze::upper_half;
  for (std::size_t i = 0; i < std::min(places.size(), kMostPlants); ++i)
    varied.plants.push_back({places[i], planted_value(inputs[extreme.input], extreme, i)});
  return probe;
}

Probe flattened(Probe probe, double share) {
  for (VariedInput& input : probe.inputs) {
    Variation& range = input.variation;
    if (range.source == Variation::Source::own) continue;
    const double nearest = std::clamp(0.0, range.low, range.high);
    // A draw from [0, 1) comes close to zero without reaching it. An integer's range is exact.
    const bool is_close =
        nearest != std::trunc(nearest) && 100 * std::abs(nearest) < range.high - range.low;
    range.low = range.high = is_close ? 0 : nearest;
    range.source = Variation::Source::uniform;
    for (auto& plant : input.plants) plant.value = std::lerp(range.low, plant.value, share);
  }
  return probe;
}

std::vector<std::uint64_t> places_to_plant(std::uint64_t count, const std::vector<Launch>& launches,
                                           std::size_t random) {
  std::vector<std::uint64_t> wanted{count - 1, 0};
  for (const Launch& launch : launches) {
    const auto block = static_cast<std::uint64_t>(volume(launch.block));
    const auto threads = static_cast<std::uint64_t>(volume(launch.grid)) * block;
    // 48 blocks also end where a tile of 2, 3, 4, 8 or 16 values for each thread does.
    wanted.insert(wanted.end(), {block - 1, block, 48 * block - 1, threads - 1, threads});
  }
  std::ranges::copy(random_places(0, count, random), std::back_inserter(wanted));
  std::vector<std::uint64_t> places;
  for (const std::uint64_t place : wanted) {
    if (place < count && std::ranges::count(places, place) == 0) places.push_back(place);
  }
  return places;
}

Dim3 halved(Dim3 grid) {
  *std::ranges::max_element(grid) /= 2;
  return grid;
}

std::vector<std::uint64_t> random_places(std::uint64_t begin, std::uint64_t end,
                                         std::size_t count) {
  std::vector<std::uint64_t> places(count);
  for (std::size_t i = 0; i < count; ++i)
    places[i] = begin + random_bits(kProbeSeed - 1, i) % (end - begin);
  return places;
}

}  // namespace launchtune
