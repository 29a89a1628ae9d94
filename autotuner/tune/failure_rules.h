#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/sweep_plan.h"

namespace launchtune {

/// Learns from a sweep's failures which blocks to leave for last, or out. A fault or a hang costs a
/// new worker, and as much time as hundreds of rows.
class FailureRules {
 public:
  explicit FailureRules(const SweepPlan& plan) : plan_(plan) {}

  /// For a row that has been checked. `status` is `planned` if it passed.
  void note(std::size_t row, Status status);
  /// How many rules that explain the faults so far expect this row to fault too.
  [[nodiscard]] std::size_t suspicion(std::size_t row) const;
  /// Why the row is not worth trying, or nothing.
  [[nodiscard]] std::optional<std::string> why_skip(std::size_t row) const;
  /// The rule that the faults followed, with its `where`, or nothing.
  [[nodiscard]] std::optional<std::string> advice() const;

 private:
  /// What a block must be like to pass.
  enum class Rule { divides_threads, power_of_two, whole_warps, small_enough, large_enough };

  struct ShapeRecord {
    std::size_t row = 0;
    int faults = 0;
    bool has_passed = false;
    bool has_crashed = false;  ///< A hang may only be a slow register limit.
    bool is_proven = false;    ///< It faulted in code that passes with another block.
    std::set<const Variant*> faulted_in;
  };

  [[nodiscard]] bool breaks(Rule rule, std::size_t row) const;
  [[nodiscard]] std::string describe(Rule rule) const;
  [[nodiscard]] std::string condition_of(Rule rule) const;
  void review();

  const SweepPlan& plan_;
  std::map<Configuration, ShapeRecord> shapes_;
  std::map<Dim3, std::size_t> passed_blocks_;  ///< With a row of each.
  std::set<const Variant*> passed_variants_;
  std::vector<ShapeRecord*> faulted_;
  std::vector<Rule> standing_;
  std::size_t proofs_ = 0;  ///< Blocks that are proven.
  std::int64_t fewest_faulting_threads_ = 0;
  std::int64_t most_faulting_threads_ = 0;
};

}  // namespace launchtune
