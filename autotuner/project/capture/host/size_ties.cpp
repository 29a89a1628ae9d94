#include "project/capture/host/size_ties.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/word_list.h"
#include "project/capture/host/followers.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostTiesTried = 6;
/// Products are looked for among so many of the arguments.
constexpr std::size_t kMostFactors = 32;

using Factors = std::vector<IntegerField>;

/// One argument, or the product of two, that gives the grid along an axis in every launch.
std::vector<Factors> possible_sizes(const LaunchRule& rule, std::size_t axis, const Draft& draft) {
  const Snapshot& snapshot = draft.snapshot;
  Factors fields = integer_fields(draft.arguments);
  std::erase_if(fields, [&](const IntegerField& field) {
    const auto set = rule.arguments.find(field.place);
    return field.value_in(snapshot.launch) < 2 ||
           (set != rule.arguments.end() && !is_identifier(set->second));
  });
  std::vector<Factors> found;
  const auto consider = [&](const Factors& factors) {
    const auto gives_grid = [&](const SeenLaunch& launch) {
      double size = 1;
      for (const IntegerField& field : factors) size *= static_cast<double>(field.value_in(launch));
      const auto divisor = static_cast<double>(divisor_for(rule.divisors.at(axis), launch.block));
      return std::ceil(size / divisor) == static_cast<double>(launch.grid.at(axis));
    };
    if (found.size() < kMostTiesTried && holds_for_all(snapshot, gives_grid))
      found.push_back(factors);
  };
  for (const IntegerField& field : fields) consider({field});
  for (std::size_t i = 0; i < std::min(fields.size(), kMostFactors); ++i) {
    for (std::size_t j = 0; j <= i; ++j) consider({fields[j], fields[i]});
  }
  return found;
}

std::string add_problem(std::string name, std::int64_t value, LaunchRule& rule) {
  std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
  while (is_one_of(lower_case(name),
                   "and or not if else block grid device i index true false null none nan inf") ||
         std::ranges::any_of(rule.problem, [&](const auto& each) { return each.first == name; }))
    name += '_';
  rule.problem.emplace_back(name, value);
  return name;
}

LaunchRule tied_to(const Factors& factors, std::size_t axis, LaunchRule rule,
                   const SeenLaunch& launch) {
  std::vector<std::string> names;
  for (const IntegerField& field : factors) {
    if (!rule.arguments.contains(field.place))
      rule.arguments[field.place] = add_problem(field.name, field.value_in(launch), rule);
    names.push_back(rule.arguments[field.place]);
  }
  rule.sizes.at(axis) = join(names, " * ");
  return rule;
}

/// An argument may equal the size by chance. If it is the size, then once it is halved, the smaller
/// grid does all that the whole one does.
bool bounds_the_work(LaunchRule rule, const IntegerField& field, Experiments& experiments) {
  const Launch own = experiments.captured();
  for (auto& [name, value] : rule.problem) value /= name == rule.arguments.at(field.place) ? 2 : 1;
  const std::optional<Launch> fitted = experiments.launches_under(rule, {own.block})[0];
  if (!fitted || fitted->grid == own.grid) return false;
  Launch whole = *fitted;
  whole.grid = own.grid;
  return experiments.agree(whole, *fitted);
}

}  // namespace

LaunchRule with_sizes(LaunchRule rule, const Draft& draft, const std::vector<Dim3>& passed,
                      Experiments& experiments) {
  const SeenLaunch& launch = draft.snapshot.launch;
  const auto passes = [&](const std::optional<Launch>& each) {
    return each && experiments.passes(*each);
  };
  const bool can_tell = rule.is_shown || !rule.why_one_block.empty();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (launch.grid.at(axis) == 1 && axis > 0) continue;
    const std::string untied = rule.sizes.at(axis);
    for (const Factors& factors :
         can_tell ? possible_sizes(rule, axis, draft) : std::vector<Factors>()) {
      const LaunchRule tied = tied_to(factors, axis, rule, launch);
      const auto bounds = [&](const IntegerField& field) {
        return bounds_the_work(tied, field, experiments);
      };
      if (!std::ranges::all_of(factors, bounds) ||
          (!passed.empty() &&
           !std::ranges::all_of(experiments.launches_under(tied, passed), passes)))
        continue;
      rule = tied;
      break;
    }
    if (rule.sizes.at(axis) != untied || (axis == 0 && rule.takes_any_grid)) continue;
    const std::string& divisor = rule.divisors.at(axis);
    const char* what = divisor.empty()                 ? "blocks"
                       : divisor.back() == "xyz"[axis] ? "threads"
                                                       : "items";
    rule.sizes.at(axis) = add_problem(
        dimensions_of(launch.grid) == 1 ? what : fmt::format("{}_{}", what, "xyz"[axis]),
        std::stoll(untied), rule);
  }
  return rule;
}

}  // namespace launchtune
