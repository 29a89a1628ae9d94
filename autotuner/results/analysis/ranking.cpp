#include "results/analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "results/analysis/clearance.h"
#include "results/analysis/knee.h"

namespace launchtune {
namespace {

/// The baseline's own variant at the thread count that CUDA's occupancy API picks. Of several shapes, the fastest.
std::optional<std::size_t> occupancy_api_row(const Sweep& sweep) {
  const Row& baseline = sweep.rows[sweep.baseline];
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < sweep.rows.size(); ++i) {
    const Row& row = sweep.rows[i];
    if (volume(row.block) != sweep.occupancy_api_threads || row.limit() != baseline.limit() ||
        row.parameters != baseline.parameters) {
      continue;
    }
    const auto time_of = [](const Row& other) { return other.time ? other.time->median : HUGE_VAL; };
    if (!found || time_of(row) < time_of(sweep.rows[*found])) found = i;
  }
  return found;
}

}  // namespace

bool ties_with(const Timing& fastest, const Timing& other) {
  // The medians' errors are independent, so the bound on their difference is the root of the sum of the squares.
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
  return sweep.rows[one].same_as.value_or(one) == sweep.rows[other].same_as.value_or(other);
}

std::vector<std::size_t> distinct_ok_rows(const Sweep& sweep, const std::vector<std::size_t>& rows) {
  std::vector<std::size_t> kept;
  for (const std::size_t row : rows) {
    const auto is_twin = [&](std::size_t earlier) { return are_twins(sweep, earlier, row); };
    if (sweep.rows[row].status == Status::ok && std::ranges::none_of(kept, is_twin)) kept.push_back(row);
  }
  return kept;
}

void assign_ranks(Sweep& sweep) {
  for (Row& row : sweep.rows) row.rank.reset();
  const Timing* fastest = nullptr;
  int rank = 0;
  for (const std::size_t index : rows_by_time(sweep)) {
    Row& row = sweep.rows[index];
    if (fastest == nullptr || !ties_with(*fastest, *row.time)) {
      fastest = &*row.time;
      ++rank;
    }
    row.rank = rank;
  }
}

std::size_t recommend(const Sweep& sweep) {
  std::vector<std::size_t> tie = rows_by_time(sweep);
  std::erase_if(tie, [&](std::size_t i) { return !may_recommend(sweep, i); });
  const Timing& fastest = *sweep.rows[tie.at(0)].time;
  tie.erase(std::ranges::find_if(tie, [&](std::size_t i) { return !ties_with(fastest, *sweep.rows[i].time); }),
            tie.end());
  const Row& baseline = sweep.rows[sweep.baseline];
  const auto preference = [&](std::size_t index) {
    const Row& row = sweep.rows[index];
    // A row at the tie's edge may fall outside it in the next run, so it wins only by needing no cap.
    // Its median could be lucky, so it takes the whole interval to be clear of the edge.
    const bool at_edge = row.time->median > fastest.median && row.time->high > fastest.median * (1 + kTieMargin / 2);
    return std::make_tuple(index != sweep.baseline, row.is_limited(), at_edge, row.resources->cap_ignored,
                           row.maxrregcount.has_value(),  // bounds touch no other kernel of the file

                           row.parameters != baseline.parameters, row.resources->spill_store_bytes,
                           std::abs(volume(row.block) - volume(baseline.block)), -row.maxrregcount.value_or(0),
                           row.min_blocks, -row.block[0], -row.block[1], -row.block[2], std::cref(row.parameters));
  };
  return std::ranges::min(tie, {}, preference);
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
