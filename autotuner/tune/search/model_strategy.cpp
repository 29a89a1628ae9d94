#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tune/search/gaussian_process.h"
#include "tune/search/strategy.h"

namespace launchtune {
namespace {

/// The first points are spread out with no model, each the best of some drawn at random.
constexpr std::size_t kOpeningPoints = 10;
constexpr std::size_t kOpeningDraws = 20;
constexpr std::size_t kFewestResults = 4;
/// A failure counts as a little below this quantile of the speeds. As 0, it would scare the search
/// off the fast points that often lie at the edge of what can launch.
constexpr double kFailureQuantile = 0.3;
/// Failures are kept away instead by the chance of passing, which is never taken to be below this.
constexpr double kLeastChance = 0.02;
/// The model is overconfident, since it is fitted where it has chosen to look.
constexpr double kOptimism = 1.3;
/// The head start of powers of two fades with the results, and is a factor of e after this many.
constexpr double kPriorResults = 30;

// These bound a proposal's time, whatever the sizes of the space and the budget.
constexpr std::size_t kMostModelled = 200;
constexpr std::size_t kMostNear = 1500;
constexpr std::size_t kMostFar = 3000;
constexpr std::size_t kMostExact = 200;

double expected_improvement(double lead, double deviation) {
  const double z = lead / deviation;
  return lead * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

class ModelStrategy : public Strategy {
 public:
  ModelStrategy(const SearchSpace& points, std::uint64_t seed)
      : Strategy(points, seed), model_(points) {}

  std::size_t propose() override {
    const auto passed = [](const std::optional<double>& time) { return time.has_value(); };
    if (begun().size() < kOpeningPoints || times().size() < kFewestResults ||
        std::ranges::none_of(times(), passed))
      return opening_point();
    const std::vector<double> speeds = relative_speeds();
    std::vector<std::size_t> points;
    std::vector<double> values;
    std::vector<double> passes;
    for (const std::size_t i : modelled_results(speeds)) {
      points.push_back(begun()[i]);
      values.push_back(speeds[i]);
      passes.push_back(times()[i] ? 1 : 0);
    }
    points.insert(points.end(), begun().begin() + std::ssize(times()), begun().end());
    // The weights have far to go at first, when a fit costs little.
    for (std::size_t steps = values.size() < 30   ? 3
                             : values.size() < 80 ? 1
                                                  : 0;
         steps > 0; --steps) {
      model_.fit(points, values, passes);
      model_.learn();
    }
    model_.fit(points, values, passes);
    const std::size_t choice =
        most_promising(shortlist(begun()[std::ranges::max_element(speeds) - speeds.begin()]));
    model_.learn();
    return choice;
  }

 private:
  std::size_t opening_point() {
    const std::size_t dimensions = space().dimensions.size();
    const std::size_t recent = std::min(begun().size(), kMostModelled);
    std::pair<double, std::size_t> best{HUGE_VAL, 0};
    for (std::size_t draw = 0; draw < kOpeningDraws; ++draw) {
      const std::size_t point = random_point();
      double crowding = 0;  // 1 on average, for random points
      for (std::size_t i = begun().size() - recent; i < begun().size(); ++i) {
        for (std::size_t d = 0; d < dimensions; ++d) {
          if (space().level(point, d) != space().level(begun()[i], d)) continue;
          crowding += static_cast<double>(space().dimensions[d].size()) /
                      static_cast<double>(recent * dimensions);
        }
      }
      // Where all have failed, the powers of two may be to blame.
      const double cost =
          crowding + (times().size() < kOpeningPoints ? space().odd_sizes(point) : 0);
      if (cost < best.first) best = {cost, point};
    }
    return best.second;
  }

  /// The best has 1. On this scale, unlike that of time, the slow points do not drown out the fast
  /// ones.
  [[nodiscard]] std::vector<double> relative_speeds() const {
    std::vector<double> sorted;
    for (const std::optional<double>& time : times()) {
      if (time) sorted.push_back(*time);
    }
    std::ranges::sort(sorted, std::greater());
    const double failed =
        sorted[static_cast<std::size_t>(kFailureQuantile * static_cast<double>(sorted.size() - 1))];
    std::vector<double> speeds;
    for (const std::optional<double>& time : times())
      speeds.push_back(sorted.back() / time.value_or(failed) * (time ? 1 : 0.9));
    return speeds;
  }

  /// The fastest, and then the latest.
  static std::vector<std::size_t> modelled_results(const std::vector<double>& speeds) {
    std::vector<std::size_t> results(speeds.size());
    std::iota(results.begin(), results.end(), 0);
    if (results.size() <= kMostModelled) return results;
    std::ranges::stable_sort(results, std::greater(), [&](std::size_t i) { return speeds[i]; });
    std::sort(results.begin() + kMostModelled / 2, results.end(), std::greater());
    results.resize(kMostModelled);
    return results;
  }

  /// In a large space, those that differ from the best in one or two dimensions, and some from
  /// anywhere.
  std::vector<std::size_t> shortlist(std::size_t best) {
    if (untried().size() <= kMostNear + kMostFar) return untried();
    std::vector<std::size_t> near;
    for (std::size_t point = 0; point < space().size; ++point) {
      std::size_t differences = 0;
      for (std::size_t d = 0; d < space().dimensions.size(); ++d)
        differences += space().level(point, d) != space().level(best, d) ? 1 : 0;
      if (differences <= 2 && is_untried(point)) near.push_back(point);
    }
    for (; near.size() > kMostNear; near.pop_back()) near[random_below(near.size())] = near.back();
    while (near.size() < kMostNear + kMostFar) near.push_back(random_point());
    return near;
  }

  std::size_t most_promising(const std::vector<std::size_t>& points) {
    struct Prospect {
      double bound;
      double lead;
      double discount;
      std::size_t point;

      [[nodiscard]] double promise(double deviation) const {
        return discount * expected_improvement(lead, kOptimism * deviation);
      }
    };
    const double handicap = kPriorResults / static_cast<double>(begun().size());
    std::vector<Prospect> prospects;
    for (const std::size_t point : points) {
      const GaussianProcess::Glance glance = model_.glance(point);
      const double chance = std::clamp(glance.chance, kLeastChance, 1.0);
      Prospect prospect{0, glance.mean - 1,
                        chance * chance * std::exp(-handicap * space().odd_sizes(point)), point};
      prospect.bound = prospect.promise(glance.most_deviation);
      prospects.push_back(prospect);
    }
    std::ranges::stable_sort(prospects, std::greater(), &Prospect::bound);
    std::pair<double, std::size_t> best{-1, prospects[0].point};
    for (std::size_t i = 0;
         i < std::min(prospects.size(), kMostExact) && prospects[i].bound > best.first; ++i) {
      const double exact = prospects[i].promise(model_.deviation(prospects[i].point));
      if (exact > best.first) best = {exact, prospects[i].point};
    }
    return best.second;
  }

  GaussianProcess model_;
};

}  // namespace

std::unique_ptr<Strategy> make_model_strategy(const SearchSpace& space, std::uint64_t seed) {
  return std::make_unique<ModelStrategy>(space, seed);
}

}  // namespace launchtune
