#pragma once

#include <memory>
#include <optional>
#include <random>

#include "tune/search/search_space.h"

namespace launchtune {

/// Chooses which points to evaluate. The same seed and the same results give the same choices. By
/// itself it samples at random. The space must outlive it.
class Strategy {
 public:
  Strategy(const SearchSpace& space, std::uint64_t seed);
  virtual ~Strategy() = default;

  [[nodiscard]] bool is_exhausted() const { return untried_.empty(); }
  /// A point that has not been begun. There must be one.
  virtual std::size_t propose() { return random_point(); }
  /// Any untried point may be begun, proposed or not, and many may be under way.
  void begin(std::size_t point);
  /// For any point under way. Nothing is a failure.
  void finish(std::size_t point, std::optional<double> time);

 protected:
  [[nodiscard]] bool is_untried(std::size_t point) const { return place_[point] < untried_.size(); }
  std::size_t random_below(std::size_t end) {
    return random_() % end;
  }  // unlike a distribution, the same everywhere
  std::size_t random_point() { return untried_[random_below(untried_.size())]; }

  [[nodiscard]] const SearchSpace& space() const { return space_; }
  [[nodiscard]] const std::vector<std::size_t>& untried() const { return untried_; }
  [[nodiscard]] const std::vector<std::size_t>& begun() const { return begun_; }
  /// For the first of those begun.
  [[nodiscard]] const std::vector<std::optional<double>>& times() const { return times_; }

 private:
  const SearchSpace& space_;
  std::mt19937_64 random_;
  std::vector<std::size_t> untried_;
  std::vector<std::size_t> place_;  ///< Of each point in `untried_`.
  std::vector<std::size_t> begun_;
  std::vector<std::optional<double>> times_;
};

/// Bayesian optimisation: docs/search.md describes it.
std::unique_ptr<Strategy> make_model_strategy(const SearchSpace& space, std::uint64_t seed);

}  // namespace launchtune
