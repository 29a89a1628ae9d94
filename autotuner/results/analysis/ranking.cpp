#include "results/analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "results/analysis/clearance.h"
#include "results/analysis/knee.h"

namespace launchtune {
namespace {

/// -maxrregcount reaches every kernel of its file, so it must gain this much on a row without it.
constexpr double kWorthAFlag = 1.01;

/// The baseline's own variant at the thread count that CUDA's occupancy API picks. Of several
/// shapes, the fastest.
std::optional<std::size_t> occupancy_api_row(const Sweep& sweep) {
  const Row& baseline = sweep.rows[sweep.baseline];
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (volume(row.configuration.block) != sweep.occupancy_api_threads ||
        row.configuration != baseline.configuration.with_block(row.configuration.block)) {
      continue;
    }
    const auto time_of = [](const Row& other) {
      return other.time ? other.time->median : HUGE_VAL;
    };
    if (!found || time_of(row) < time_of(sweep.rows[*found])) found = i;
  }
  return found;
}

/// What decides among tied rows, the weightiest first. Less is better.
struct Preference {
  bool is_not_baseline;
  bool missed_final;  ///< It may tie only because so little is known of it.
  bool limits_registers;
  bool sets_attribute;
  bool is_at_edge;  ///< Of the tie, which it may fall out of in the next run.
  bool cap_ignored;
  bool has_cap;  ///< The other limits touch no other kernel of the file.
  bool changes_parameters;
  std::int64_t spill_store_bytes;
  std::int64_t threads_from_baseline;
  int negated_cap;
  std::optional<int> min_blocks;
  Dim3 negated_block;
  Settings parameters;

  auto operator<=>(const Preference&) const = default;
};

Preference preference_for(const Sweep& sweep, std::size_t index, const Timing& fastest) {
  const Row& row = sweep.rows[index];
  const Configuration& own = row.configuration;
  const Configuration& baseline = sweep.rows[sweep.baseline].configuration;
  // A median could be lucky, so it takes the whole interval to be clear of the edge.
  const bool is_at_edge =
      row.time->median > fastest.median && row.time->high > fastest.median * (1 + kTieMargin / 2);
  return {.is_not_baseline = index != sweep.baseline,
          .missed_final = fastest.finalist && !row.time->finalist,
          .limits_registers = own.limits_registers(),
          .sets_attribute = own.sets_attribute(),
          .is_at_edge = is_at_edge,
          .cap_ignored = row.resources->cap_ignored,
          .has_cap = own.maxrregcount.has_value(),
          .changes_parameters = own.parameters != baseline.parameters,
          .spill_store_bytes = row.resources->spill_store_bytes,
          .threads_from_baseline = std::abs(volume(own.block) - volume(baseline.block)),
          .negated_cap = -own.maxnreg.value_or(own.maxrregcount.value_or(0)),
          .min_blocks = own.min_blocks,
          .negated_block = {-own.block[0], -own.block[1], -own.block[2]},
          .parameters = own.parameters};
}

/// Of these rows, fastest first, those that share the first one's rank. One outlier can widen its
/// interval over rows that are far behind, so each must also tie with a typical row before it: the
/// one with the median upper bound. The least bound would often part rows that are equal.
std::span<const std::size_t> leading_tie(const Sweep& sweep, std::span<const std::size_t> rows) {
  const auto time_of = [&](std::size_t row) -> const Timing& { return *sweep.rows[row].time; };
  const auto key_of = [&](std::size_t row) {  // the same for twins, which count once
    return std::pair(time_of(row).high, sweep.measured_row(row));
  };
  std::vector<std::size_t> by_bound{rows.front()};
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const Timing& typical = time_of(by_bound[(by_bound.size() - 1) / 2]);
    if (!ties_with(time_of(rows.front()), time_of(rows[i])) ||
        !ties_with(typical, time_of(rows[i])))
      return rows.first(i);
    const auto twin = std::ranges::equal_range(by_bound, key_of(rows[i]), {}, key_of);
    if (twin.empty()) by_bound.insert(twin.begin(), rows[i]);
  }
  return rows;
}

/// Of these rows, fastest first.
std::size_t preferred_in_tie(const Sweep& sweep, const std::vector<std::size_t>& rows) {
  const Timing& fastest = *sweep.rows[rows.at(0)].time;
  return std::ranges::min(leading_tie(sweep, rows), {},
                          [&](std::size_t row) { return preference_for(sweep, row, fastest); });
}

}  // namespace

bool ties_with(const Timing& fastest, const Timing& other) {
  // The medians' errors are independent, so the bound on their difference is the root of the sum of
  // the squares.
  const double margin = std::hypot(fastest.high - fastest.median, other.median - other.low);
  return other.median - margin < fastest.median * (1 + kTieMargin) || other.low <= fastest.high;
}

std::vector<std::size_t> rows_by_time(const Sweep& sweep) {
  // Sorting the times themselves stays in cache, where reaching into the rows would not.
  std::vector<std::pair<double, std::size_t>> timed;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    if (sweep.rows[i].status == Status::ok) timed.emplace_back(sweep.rows[i].time->median, i);
  }
  std::ranges::sort(timed);
  std::vector<std::size_t> order;
  order.reserve(timed.size());
  for (const auto& each : timed) order.push_back(each.second);
  return order;
}

bool are_twins(const Sweep& sweep, std::size_t one, std::size_t other) {
  return sweep.measured_row(one) == sweep.measured_row(other);
}

std::vector<std::size_t> distinct_ok_rows(const Sweep& sweep,
                                          const std::vector<std::size_t>& rows) {
  std::vector<std::size_t> kept;
  for (const std::size_t row : rows) {
    const auto is_twin = [&](std::size_t earlier) { return are_twins(sweep, earlier, row); };
    if (sweep.rows[row].status == Status::ok && std::ranges::none_of(kept, is_twin))
      kept.push_back(row);
  }
  return kept;
}

void assign_ranks(Sweep& sweep) {
  for (Row& row : sweep.rows) row.rank.reset();
  const std::vector<std::size_t> order = rows_by_time(sweep);
  std::span<const std::size_t> left = order;
  for (int rank = 1; !left.empty(); ++rank) {
    const std::span<const std::size_t> tie = leading_tie(sweep, left);
    for (const std::size_t row : tie) sweep.rows[row].rank = rank;
    left = left.subspan(tie.size());
  }
}

std::size_t recommend(const Sweep& sweep) {
  std::vector<std::size_t> rows = rows_by_time(sweep);
  std::erase_if(rows, [&](std::size_t i) { return !may_recommend(sweep, i); });
  const std::size_t chosen = preferred_in_tie(sweep, rows);
  const auto adds_flag = [&](std::size_t i) {
    const std::optional<int> cap = sweep.rows[i].configuration.maxrregcount;
    return cap && cap != sweep.rows[sweep.baseline].configuration.maxrregcount;
  };
  if (!adds_flag(chosen)) return chosen;
  std::erase_if(rows, adds_flag);
  const bool is_worth_it = rows.empty() || sweep.rows[rows[0]].time->median >
                                               sweep.rows[chosen].time->median * kWorthAFlag;
  return is_worth_it ? chosen : preferred_in_tie(sweep, rows);
}

void judge(Sweep& sweep) {
  assign_ranks(sweep);
  sweep.verdict.reset();
  const std::vector<std::size_t> order = rows_by_time(sweep);
  if (order.empty()) return;

  Verdict verdict;
  verdict.fastest = order.front();
  verdict.best = recommend(sweep);
  if (const std::optional<Timing>& baseline = sweep.rows[sweep.baseline].time) {
    verdict.speedup = baseline->median / sweep.rows[verdict.best].time->median;
  }
  const Knee knee = find_knee(sweep);
  verdict.knee_occupancy = knee.occupancy;
  verdict.knee_is_lowest = knee.is_lowest;
  verdict.above_knee = knee.above;
  verdict.borderline = knee.borderline;
  verdict.occupancy_api_row = occupancy_api_row(sweep);
  sweep.verdict = verdict;
}

}  // namespace launchtune
