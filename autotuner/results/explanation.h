#pragma once

// The parts of a sweep that say why it came out as it did. docs/run-format.md describes each field.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/activity.h"
#include "results/timing.h"

namespace launchtune {

enum class StepState { confirmed, unconfirmed, did_not_take, failed };
enum class LadderShape { saturates, rising, slower };

std::string_view name_of(StepState state);
std::string_view name_of(LadderShape shape);

/// A row's launch, held to fewer resident blocks by dynamic shared memory that it does not use.
struct Step {
  int blocks_per_sm = 0;
  double occupancy = 0;
  std::int64_t dynamic_shared_bytes = 0;  ///< The row's own, and the padding.
  StepState state = StepState::unconfirmed;
  std::string reason;  ///< Why it is not confirmed.
  std::optional<double> achieved_occupancy;
  std::optional<Timing> time;  ///< Absent if, and only if, it failed.

  /// Whether conclusions may rest on it.
  [[nodiscard]] bool counts() const {
    return state == StepState::confirmed || state == StepState::unconfirmed;
  }
};

struct LadderVerdict {
  LadderShape shape = LadderShape::saturates;
  std::size_t step = 0;  ///< The lowest one that is within the tolerance of the fastest.
  std::size_t fastest = 0;
  bool borderline = false;
};

/// One row's binary and block at several occupancies.
struct Ladder {
  std::size_t row = 0;
  std::optional<int> carveout_percent;  ///< The same for every step.
  std::optional<Timing> unlimited;      ///< The row's own launch, timed beside the steps.
  std::vector<Step> steps;              ///< Rising. The last has no padding.
  std::string note;                     ///< Why steps are missing.
  std::optional<LadderVerdict> verdict;
};

struct StepIndex {
  std::size_t ladder = 0;
  std::size_t step = 0;

  bool operator==(const StepIndex&) const = default;
};

/// A step that seemed faster than the recommended row, and the two of them timed afresh.
struct Challenge {
  StepIndex step;
  Timing step_time;
  Timing row_time;
  bool won = false;

  /// The step's speed over the row's.
  [[nodiscard]] double gain() const { return row_time.median / step_time.median; }
};

/// One launch of a row, or of a step of its ladder, over time.
struct Timeline {
  std::size_t row = 0;
  std::optional<StepIndex> step;
  Activity activity;
};

struct Finding {
  std::string cause;
  std::string text;
};

/// What the counters say of a row, or of one step of its ladder.
struct Diagnosis {
  std::size_t row = 0;
  std::optional<StepIndex> step;
  std::map<std::string, double> counters;  ///< By CUPTI's names.
  std::vector<std::string> requested;      ///< The metrics that the user named.
  std::string why_no_counters;
  std::vector<Finding> findings;  ///< The weightiest first.
};

}  // namespace launchtune
