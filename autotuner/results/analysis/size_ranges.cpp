#include "results/analysis/size_ranges.h"

#include <algorithm>
#include <cmath>

#include "results/analysis/clearance.h"

namespace launchtune {
namespace {

const Datum* setting_of(const Sweep& sweep, const std::string& name) {
  const auto found = std::ranges::find(sweep.problem, name, &Settings::value_type::first);
  return found != sweep.problem.end() ? &found->second : nullptr;
}

/// 0 unless it is a positive integer.
std::int64_t size_along(const Sweep& sweep, const std::string& axis) {
  const std::int64_t* size = std::get_if<std::int64_t>(setting_of(sweep, axis));
  return size != nullptr ? std::max<std::int64_t>(*size, 0) : 0;
}

std::optional<std::string> only_varied_name(const std::vector<SizedRow>& sizes) {
  std::vector<std::string> varied;
  for (const auto& setting : sizes[0].sweep->problem) {
    const auto agrees = [&](const SizedRow& size) {
      const Datum* own = setting_of(*size.sweep, setting.first);
      return own != nullptr && *own == setting.second;
    };
    if (!std::ranges::all_of(sizes, agrees)) varied.push_back(setting.first);
  }
  const auto has_size = [&](const SizedRow& size) {
    return size_along(*size.sweep, varied[0]) > 0;
  };
  if (varied.size() != 1 || !std::ranges::all_of(sizes, has_size)) return std::nullopt;
  return varied[0];
}

/// The valid row at this size that is launched as `like` is, or null.
const Row* counterpart(const SizedRow& size, const Row& like) {
  const Configuration wanted = like.configuration.without_register_limit();
  const auto found = std::ranges::find_if(size.sweep->rows, [&](const Row& row) {
    return row.status == Status::ok && is_same_build(row, *size.row) &&
           row.configuration.without_register_limit() == wanted;
  });
  return found != size.sweep->rows.end() ? &*found : nullptr;
}

/// Whether it has more threads along an axis than another valid row, and so has some to spare. A
/// grid that stays as the block grows shows nothing: there the threads share the work out.
bool has_spare_threads(const Sweep& sweep, const Row& row, std::size_t axis) {
  const auto threads = [&](const Row& each) {
    return static_cast<double>(each.grid[axis]) *
           static_cast<double>(each.configuration.block[axis]);
  };
  return std::ranges::any_of(sweep.rows, [&](const Row& other) {
    return other.status == Status::ok && !other.configuration.waves &&
           other.grid[axis] > row.grid[axis] && threads(other) < threads(row);
  });
}

/// A kernel with no guard is right wherever its block divides the size. So along each axis a block
/// must divide the baseline's, or have been right with threads to spare.
bool is_right_between(const std::vector<SizedRow>& sizes, const Row& row) {
  if (!std::ranges::all_of(sizes,
                           [&](const SizedRow& size) { return counterpart(size, row) != nullptr; }))
    return false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t extent = row.configuration.block[axis];
    const auto divides = [&](const SizedRow& size) {
      return extent > 0 &&
             size.sweep->rows[size.sweep->baseline].configuration.block[axis] % extent == 0;
    };
    const auto was_guarded = [&](const SizedRow& size) {
      return !has_weak_check(*size.sweep) &&
             has_spare_threads(*size.sweep, *counterpart(size, row), axis);
    };
    if (!std::ranges::all_of(sizes, divides) && std::ranges::none_of(sizes, was_guarded))
      return false;
  }
  return true;
}

/// The shipped row if it will do, and else the fastest that will. Null if none will.
const Row* launch_near(const std::vector<SizedRow>& sizes, const SizedRow& size) {
  if (is_right_between(sizes, *size.row)) return size.row;
  for (const std::size_t index : cleared_rows(*size.sweep)) {
    const Row& row = size.sweep->rows[index];
    if (is_same_build(row, *size.row) && is_right_between(sizes, row)) return &row;
  }
  return nullptr;
}

/// Each size reaches halfway to its neighbours, by ratio.
std::vector<SizeRange> ranges_of(const std::vector<SizedRow>& sizes, const std::string& axis) {
  std::vector<SizeRange> ranges;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Row* row = launch_near(sizes, sizes[i]);
    if (row == nullptr) return {};
    const std::int64_t own = size_along(*sizes[i].sweep, axis);
    std::int64_t to = own;
    if (i + 1 < sizes.size()) {
      const std::int64_t next = size_along(*sizes[i + 1].sweep, axis);
      if (next == own) return {};
      const long double middle = std::sqrt(static_cast<long double>(own) * next);
      to = std::clamp(static_cast<std::int64_t>(middle), own, next - 1);
    }
    if (!ranges.empty() &&
        counterpart(sizes[i], *ranges.back().launch.row) == counterpart(sizes[i], *row)) {
      ranges.back().to = to;
    } else {
      ranges.push_back({ranges.empty() ? own : ranges.back().to + 1, to, {sizes[i].sweep, row}});
    }
  }
  return ranges;
}

/// Nothing if the other sizes give no rule. The ratio is infinite if their rule fails here.
std::optional<LeftOut> try_without(std::vector<SizedRow> sizes, std::size_t index,
                                   const std::string& axis) {
  const SizedRow left = sizes[index];
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(index));
  const std::vector<SizeRange> ranges = ranges_of(sizes, axis);
  const auto range =
      std::ranges::lower_bound(ranges, size_along(*left.sweep, axis), {}, &SizeRange::to);
  if (range == ranges.end()) return std::nullopt;
  const Row* given = counterpart(left, *range->launch.row);
  if (given == nullptr) return LeftOut{left.sweep, HUGE_VAL};
  double fastest = given->time->median;
  for (const Row& row : left.sweep->rows) {
    if (row.status == Status::ok && is_same_build(row, *left.row))
      fastest = std::min(fastest, row.time->median);
  }
  return LeftOut{left.sweep, given->time->median / fastest};
}

}  // namespace

bool is_same_build(const Row& row, const Row& shipped) {
  return row.resources->code_hash == shipped.resources->code_hash &&
         row.configuration.parameters == shipped.configuration.parameters;
}

std::optional<RangeRule> find_range_rule(std::vector<SizedRow> shipped) {
  const std::optional<std::string> axis = only_varied_name(shipped);
  if (!axis) return std::nullopt;
  std::ranges::sort(shipped, {},
                    [&](const SizedRow& size) { return size_along(*size.sweep, *axis); });
  RangeRule rule{*axis, ranges_of(shipped, *axis)};
  if (rule.ranges.empty()) return std::nullopt;
  for (std::size_t i = 1; i + 1 < shipped.size(); ++i) {
    const std::optional<LeftOut> tried = try_without(shipped, i, *axis);
    // What goes wrong at a measured size may go wrong between them.
    if (tried && std::isinf(tried->ratio)) return std::nullopt;
    if (tried && (!rule.worst || tried->ratio > rule.worst->ratio)) rule.worst = tried;
  }
  return rule;
}

}  // namespace launchtune
