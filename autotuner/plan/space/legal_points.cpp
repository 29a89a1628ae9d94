#include "plan/space/legal_points.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>
#include <random>

#include "base/process.h"
#include "base/signals.h"
#include "base/statistics.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

constexpr std::size_t kTriesPerReport = 1 << 14;
/// About half a second's work. A walk that gets this far is asked how long it will be.
constexpr std::size_t kTriesBeforeEstimate = 256 * kTriesPerReport;
constexpr std::size_t kWorthThreads = 1 << 20;

/// One level of the walk, at which a factor gets its value.
struct Stage {
  const Factor* factor = nullptr;
  std::size_t stride = 0;
  std::vector<Bounds> open;                 ///< Of its slots, while it has no value.
  std::vector<const Expression*> settled;   ///< The conditions whose last factor this is.
  std::vector<const Expression*> narrowed;  ///< Those that use it, and wait for more.
};

bool depends_on(const Expression& condition, const Factor& factor) {
  return std::ranges::any_of(factor.slots,
                             [&](std::size_t slot) { return condition.uses_slot(slot); });
}

/// The factors of whichever condition is cheapest to settle go first, and those of no condition
/// last.
std::vector<std::size_t> walking_order(const std::vector<Factor>& factors,
                                       const std::vector<Expression>& conditions) {
  std::vector<std::size_t> left(factors.size());
  std::iota(left.begin(), left.end(), 0);
  for (auto next = left.begin();;) {
    std::pair<double, const Expression*> cheapest{HUGE_VAL, nullptr};
    for (const Expression& condition : conditions) {
      double cost = 0;
      for (auto each = next; each != left.end(); ++each) {
        if (depends_on(condition, factors[*each]))
          cost = std::max(cost, 1.0) * static_cast<double>(factors[*each].size());
      }
      if (cost > 0 && cost < cheapest.first) cheapest = {cost, &condition};
    }
    if (cheapest.second == nullptr) return left;
    next = std::stable_partition(
        next, left.end(), [&](std::size_t i) { return depends_on(*cheapest.second, factors[i]); });
  }
}

std::vector<Bounds> bounds_of_slots(const Factor& factor) {
  std::vector<Bounds> all(factor.slots.size(), {HUGE_VAL, -HUGE_VAL});
  for (std::size_t i = 0; i < factor.values.size(); ++i) {
    const Bounds value = Bounds::of(factor.values[i]);
    Bounds& bounds = all[i % all.size()];
    bounds = {std::min(bounds.least, value.least), std::max(bounds.most, value.most)};
  }
  return all;
}

std::vector<Stage> stages_for(const std::vector<Factor>& factors,
                              const std::vector<Expression>& conditions) {
  std::vector<Stage> stages;
  for (const std::size_t index : walking_order(factors, conditions)) {
    stages.push_back({&factors[index], 1, bounds_of_slots(factors[index])});
    for (std::size_t later = index + 1; later < factors.size(); ++later)
      stages.back().stride *= factors[later].size();
  }
  for (const Expression& condition : conditions) {
    std::size_t last = stages.size() - 1;
    while (last > 0 && !depends_on(condition, *stages[last].factor)) --last;
    stages[last].settled.push_back(&condition);
    for (std::size_t i = 0; i < last; ++i) {
      if (depends_on(condition, *stages[i].factor)) stages[i].narrowed.push_back(&condition);
    }
  }
  return stages;
}

/// What the threads share.
struct Walk {
  const std::vector<Stage>& stages;
  const std::vector<Expression>& conditions;
  std::size_t most;
  std::atomic<std::size_t> found = 0;
  std::atomic<std::size_t> tried = 0;
  std::atomic<bool> failed = false;
};

class Walker {
 public:
  /// Walker `part` of `parts` takes that share of the branches at the depth where there are first
  /// enough of them.
  Walker(Walk& survey, Bindings bindings, std::size_t part, std::size_t parts)
      : survey_(survey), bindings_(std::move(bindings)), part_(part), parts_(parts) {
    for (const Value& value : bindings_) bounds_.push_back(Bounds::of(value));
    for (const Stage& stage : survey.stages) release(stage);
    for (std::size_t branches = 1; fork_ + 1 < survey.stages.size(); ++fork_) {
      if ((branches *= survey.stages[fork_].factor->size()) >= 64 * parts) break;
    }
  }

  std::vector<std::size_t> walk() {
    try {
      descend(0, 0, false);
    } catch (const std::exception&) {
      survey_.failed = true;
      throw;
    }
    return std::move(points_);
  }

 private:
  void release(const Stage& stage) {
    for (std::size_t i = 0; i < stage.open.size(); ++i)
      bounds_[stage.factor->slots[i]] = stage.open[i];
  }

  /// A condition that is evaluated early may lack the guard of one that the config lists before it.
  /// So an error only sets `doubtful`, and whatever is left of its branch is judged in the config's
  /// order.
  bool admits(const Stage& stage, bool& doubtful) {
    for (const Expression* condition : stage.settled) {
      try {
        if (!condition->holds(bindings_)) return false;
      } catch (const InputError&) {
        doubtful = true;
      }
    }
    return std::ranges::all_of(stage.narrowed,
                               [&](const Expression* each) { return each->may_hold(bounds_); });
  }

  void count_try() {
    if (++tries_ % kTriesPerReport != 0) return;
    throw_if_stopped();
    const std::size_t tried = survey_.tried += kTriesPerReport;
    const bool is_hopeless = tried == kTriesBeforeEstimate && !survey_.conditions.empty() &&
                             Walker(survey_, bindings_, 0, 1).estimate_tries() > 2.0 * kMostTried;
    if (tried <= kMostTried && !is_hopeless) return;
    throw InputError(
        survey_.conditions.at(0).where(),
        fmt::format("the conditions would have to be tried on more than {} combinations",
                    kMostTried),
        "Shorten the lists, or add conditions that each name only a few parameters.");
  }

  void choose(const Stage& stage, std::size_t choice) {
    const std::vector<std::size_t>& slots = stage.factor->slots;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      bindings_[slots[i]] = stage.factor->values[choice * slots.size() + i];
      bounds_[slots[i]] = Bounds::of(bindings_[slots[i]]);
    }
  }

  /// Follows one random path, as if every branch were like the one taken. On average that gives
  /// the tries of the whole walk (Knuth's estimator).
  double tries_by_one_path(std::mt19937& random) {
    double tries = 0;
    double branches = 1;
    for (const Stage& stage : survey_.stages) {
      std::vector<std::size_t> admitted;
      for (std::size_t choice = 0; choice < stage.factor->size(); ++choice, ++tries_) {
        choose(stage, choice);
        if (bool doubtful = false; admits(stage, doubtful)) admitted.push_back(choice);
      }
      tries += branches * static_cast<double>(stage.factor->size());
      if (admitted.empty()) break;
      branches *= static_cast<double>(admitted.size());
      choose(stage, admitted[random() % admitted.size()]);
    }
    for (const Stage& stage : survey_.stages) release(stage);
    return tries;
  }

  /// The median of several means, so that one rare deep path cannot refuse a walk that would end.
  double estimate_tries() {
    constexpr std::size_t kTriesForEachMean = 200'000;
    std::mt19937 random;
    std::vector<double> means(9);
    for (double& mean : means) {
      std::vector<double> estimates;
      for (tries_ = 0; tries_ < kTriesForEachMean;) estimates.push_back(tries_by_one_path(random));
      mean =
          std::reduce(estimates.begin(), estimates.end()) / static_cast<double>(estimates.size());
    }
    return median(means);
  }

  void descend(std::size_t depth, std::size_t place, bool doubtful) {
    if (depth == survey_.stages.size()) {
      if (doubtful && !std::ranges::all_of(survey_.conditions, [&](const Expression& each) {
            return each.holds(bindings_);
          }))
        return;
      points_.push_back(place);
      ++survey_.found;
      return;
    }
    const Stage& stage = survey_.stages[depth];
    for (std::size_t choice = 0, choices = stage.factor->size();
         choice < choices && survey_.found <= survey_.most && !survey_.failed; ++choice) {
      if (depth == fork_ && branches_++ % parts_ != part_) continue;
      count_try();
      choose(stage, choice);
      bool in_doubt = doubtful;
      if (admits(stage, in_doubt)) descend(depth + 1, place + choice * stage.stride, in_doubt);
    }
    release(stage);
  }

  Walk& survey_;
  Bindings bindings_;
  std::vector<Bounds> bounds_;
  std::size_t part_;
  std::size_t parts_;
  std::size_t fork_ = 0;
  std::size_t branches_ = 0;
  std::size_t tries_ = 0;
  std::vector<std::size_t> points_;
};

}  // namespace

std::vector<std::size_t> legal_points(const std::vector<Factor>& factors,
                                      const std::vector<Expression>& conditions,
                                      const Bindings& bindings, std::size_t most) {
  std::size_t product = 1;
  for (const Factor& factor : factors) product *= factor.size();
  const std::vector<Stage> stages = stages_for(factors, conditions);
  Walk survey{stages, conditions, most};
  const std::size_t parts = product < kWorthThreads ? 1 : allowed_cores();
  std::vector<std::future<std::vector<std::size_t>>> shares;
  shares.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    shares.push_back(std::async(parts > 1 ? std::launch::async : std::launch::deferred, [&, part] {
      return Walker(survey, bindings, part, parts).walk();
    }));
  }
  std::vector<std::size_t> points;
  for (auto& share : shares) std::ranges::copy(share.get(), std::back_inserter(points));
  std::ranges::sort(points);
  return points;
}

}  // namespace launchtune
