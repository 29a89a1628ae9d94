#include "project/program/swap_rule.h"

#include <algorithm>
#include <climits>
#include <cstring>

#include "base/text.h"
#include "plan/space/occupancy.h"
#include "plan/space/space.h"
#include "project/capture/host/followers.h"

namespace launchtune {
namespace {

/// Far more than any grid covers. It keeps the arithmetic from overflowing.
constexpr double kLargestSize = 1e15;

std::int64_t value_for(const std::string& expression, const LaunchShape& shape) {
  const Scope scope;
  Bindings bindings(scope.size());
  bind_block(shape.block, bindings);
  std::ranges::copy(shape.grid, bindings.begin() + kSlotGrid);
  return Expression(expression, {}, scope, kFromBlock | kFromGrid)
      .integer(bindings, "a launch rule", 0, LLONG_MAX);
}

std::int64_t divisor_of(const SwapRule::Axis& axis, const Dim3& block) {
  return axis.divisor.empty() ? 1 : std::max<std::int64_t>(value_for(axis.divisor, {{}, block}), 1);
}

std::int64_t size_along(const SwapRule& rule, std::size_t index, const SeenCall& call) {
  const SwapRule::Axis& axis = rule.axes.at(index);
  if (axis.factors.empty()) return call.shape.grid.at(index) * divisor_of(axis, call.shape.block);
  double size = 1;
  for (const std::size_t field : axis.factors) size *= static_cast<double>(call.fields.at(field));
  return static_cast<std::int64_t>(std::min(size, kLargestSize));
}

/// The call as the rule gives it for a block. Nothing if a value does not fit its argument.
std::optional<SeenCall> under_rule(const SwapRule& rule, const SeenCall& call, const Dim3& block,
                                   std::optional<std::int64_t> grid_x = std::nullopt) {
  SeenCall made = call;
  made.shape.block = block;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t divisor = divisor_of(rule.axes.at(axis), block);
    made.shape.grid.at(axis) = (size_along(rule, axis, call) + divisor - 1) / divisor;
  }
  made.shape.grid[0] = grid_x.value_or(made.shape.grid[0]);
  made.shape.shared_bytes = value_for(rule.shared_bytes, made.shape);
  for (std::size_t i = 0; i < rule.fields.size(); ++i) {
    const SwapRule::Field& field = rule.fields[i];
    if (field.follows.empty()) continue;
    made.fields.at(i) = value_for(field.follows, made.shape);
    if (made.fields[i] >> (CHAR_BIT * field.place.bytes - 1) != 0) return std::nullopt;
  }
  return made;
}

/// Whether the program itself made this call by the rule.
bool is_by_rule(const SwapRule& rule, const SeenCall& call) {
  return call.shape.block == rule.block && under_rule(rule, call, rule.block) == call;
}

/// At a grid that was not verified, threads may be added only where an argument is known to bound
/// the work. And an axis along which every verified grid had one block has shown no rule.
bool holds_along(const SwapRule& rule, std::size_t index, const SeenCall& call, const Dim3& block) {
  const SwapRule::Axis& axis = rule.axes.at(index);
  const bool is_shown =
      call.shape.grid.at(index) == 1 ||
      std::ranges::any_of(rule.grids, [&](const Dim3& grid) { return grid.at(index) > 1; });
  return is_shown &&
         (!axis.factors.empty() || size_along(rule, index, call) % divisor_of(axis, block) == 0);
}

bool is_verified(const SwapRule& rule, const SeenCall& call) {
  return call.shape.block == rule.block && std::ranges::count(rule.grids, call.shape.grid) > 0;
}

bool covers(const SwapRule& rule, const KernelChange& change, const SeenCall& call) {
  if (!is_by_rule(rule, call)) return false;
  if (is_verified(rule, call)) return true;
  for (std::size_t axis = change.grid_x ? 1 : 0; axis < 3; ++axis) {
    if (!holds_along(rule, axis, call, change.block)) return false;
  }
  return rule.covers_other_grids;
}

ParameterField place_of(const IntegerField& field) {
  return {field.place.first, field.offset, size_of(field.scalar)};
}

SeenCall call_of(const SeenLaunch& launch, const SwapRule& rule) {
  SeenCall call{launch.shape()};
  for (const auto& [place, follows] : rule.fields) {
    std::memcpy(&call.fields.emplace_back(),
                &launch.parameters.at(place.parameter).at(place.offset), place.bytes);
  }
  return call;
}

}  // namespace

SwapRule swap_rule_of(const Draft& draft) {
  const LaunchRule& found = draft.rule;
  const SeenLaunch& launch = draft.snapshot.launch;
  SwapRule rule{
      .block = launch.block, .grids = {launch.grid}, .covers_other_grids = found.is_shown};
  if (!found.shared_bytes.empty()) rule.shared_bytes = found.shared_bytes;

  std::map<std::string, std::size_t, std::less<>> sizes;
  for (const IntegerField& field : integer_fields(draft.arguments)) {
    const auto set = found.arguments.find(field.place);
    if (set == found.arguments.end()) continue;
    const bool is_size = is_identifier(set->second);
    if (is_size) sizes[set->second] = rule.fields.size();
    rule.fields.push_back({place_of(field), is_size ? "" : set->second});
  }
  for (std::size_t index = 0; index < 3; ++index) {
    SwapRule::Axis& axis = rule.axes.emplace_back(SwapRule::Axis{found.divisors.at(index)});
    for (const std::string_view factor : split(found.sizes.at(index), '*')) {
      if (const auto field = sizes.find(trim(factor)); field != sizes.end())
        axis.factors.push_back(field->second);
    }
    if (axis.factors.empty() && launch.grid.at(index) > 1) rule.covers_other_grids = false;
  }
  return rule;
}

bool carry_over(const LaunchRule& found, const SwapRule& rule, Draft& other) {
  const SeenCall call = call_of(other.snapshot.launch, rule);
  if (!is_by_rule(rule, call)) return false;
  LaunchRule carried{.divisors = found.divisors,
                     .shared_bytes = found.shared_bytes,
                     .description = found.description,
                     .is_shown = found.is_shown};
  for (std::size_t axis = 0; axis < 3; ++axis)
    carried.sizes.at(axis) = std::to_string(size_along(rule, axis, call));
  const std::vector<IntegerField> own = integer_fields(other.arguments);
  for (const auto& [place, follows] : rule.fields) {
    if (follows.empty()) continue;
    const auto field = std::ranges::find(own, place, place_of);
    if (field == own.end()) return false;
    carried.arguments[field->place] = follows;
  }
  other.rule = std::move(carried);
  return true;
}

bool reshapes(const SwapRule& rule, const KernelChange& change) {
  return change.block != rule.block || change.grid_x;
}

Replacement replacement_for(const SwapRule& rule, const KernelChange& change,
                            const SeenCall& call) {
  // Other code may hold fewer blocks than such a launch needs at once.
  if (call.is_grouped && !is_verified(rule, call)) return {call};
  Replacement made{call, change.entry, change.replaces.empty() ? change.cubin : "",
                   change.carveout_percent.value_or(-1)};
  if (reshapes(rule, change)) {
    const std::optional<SeenCall> other = covers(rule, change, call)
                                              ? under_rule(rule, call, change.block, change.grid_x)
                                              : std::nullopt;
    if (!other || shape_obstacle(other->shape.block, other->shape.grid)) return made;
    made.call = *other;
  }
  LaunchShape& shape = made.call.shape;
  if (shape.block == change.block)
    shape.shared_bytes = std::max(shape.shared_bytes, change.least_shared_bytes);
  return made;
}

}  // namespace launchtune
