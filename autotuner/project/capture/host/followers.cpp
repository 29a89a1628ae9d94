#include "project/capture/host/followers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/scalar_bits.h"
#include "base/text.h"
#include "plan/compile/macros.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

constexpr std::size_t kMostFollowers = 8;

/// The expressions that give a field its value in every launch that was seen.
std::vector<std::string> readings_of(const IntegerField& field, const LaunchRule& rule,
                                     const Snapshot& snapshot) {
  const SeenLaunch& own = snapshot.launch;
  std::vector<std::string> found;
  const auto consider = [&](const std::string& expression, const auto& value_of) {
    if (holds_for_all(snapshot, [&](const SeenLaunch& each) {
          return field.value_in(each) == value_of(each);
        }))
      found.push_back(expression);
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (own.block.at(axis) > 1)
      consider(fmt::format("block.{}", "xyz"[axis]),
               [&](const SeenLaunch& each) { return each.block.at(axis); });
    if (!rule.divisors.at(axis).empty())
      consider(fmt::format("grid.{}", "xyz"[axis]),
               [&](const SeenLaunch& each) { return each.grid.at(axis); });
  }
  if (dimensions_of(own.block) > 1)
    consider("block.threads", [](const SeenLaunch& each) { return volume(each.block); });
  if (rule.divisors[0].empty())
    consider("grid.x * block.x",
             [](const SeenLaunch& each) { return each.grid[0] * each.block[0]; });
  return found;
}

/// The value of "256", "(256)" or "256u", and 0 of anything else.
std::int64_t number_in(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  return static_cast<std::int64_t>(
      parse_count(text.substr(0, text.find_last_not_of("uUlL") + 1)).value_or(0));
}

struct FollowingMacro {
  std::string name;
  std::string expression;
};

/// The macros that have a side's value, by the build's flags or else by the source. If there is
/// none, those that are named like a block and are a multiple, as where a thread takes 8 rows.
std::vector<FollowingMacro> macros_with(std::int64_t value, const std::string& side,
                                        const Unit& unit, const SourceNames& names) {
  constexpr std::int64_t kMostItemsPerThread = 16;
  std::vector<FollowingMacro> equal;
  std::vector<FollowingMacro> multiples;
  const auto is_likely = [](const FollowingMacro& macro) {
    const std::string lower = lower_case(macro.name);
    return contains(lower, "block") || contains(lower, "thread") || contains(lower, "tile");
  };
  const auto add = [&](const std::string& name, const std::string& text) {
    const std::int64_t times = number_in(text) / value;
    std::vector<FollowingMacro>& found = times == 1 ? equal : multiples;
    if (times >= 1 && times <= kMostItemsPerThread && number_in(text) % value == 0 &&
        std::ranges::count(found, name, &FollowingMacro::name) == 0)
      found.push_back({name, times == 1 ? side : fmt::format("{} * {}", times, side)});
  };
  for (const auto& [name, text] : unit.defines) add(name, text);
  for (const WrittenMacro& macro : names.macros) add(macro.name, macro.value);
  std::ranges::stable_partition(equal, is_likely);
  if (equal.empty()) std::ranges::copy_if(multiples, std::back_inserter(equal), is_likely);
  equal.resize(std::min(equal.size(), kMostFollowers));
  return equal;
}

void add_template_arguments(const LaunchRule& rule, const Draft& draft,
                            std::vector<LaunchRule>& rules) {
  const std::string& entry = draft.source->entry;
  const std::vector<std::string> own = template_arguments(entry);
  const Dim3& block = draft.snapshot.launch.block;
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (std::size_t axis = 0; axis < dimensions_of(block); ++axis) {
      if (block.at(axis) == 1 || number_in(own[i]) != block.at(axis)) continue;
      std::vector<std::string> changed = own;
      std::ranges::transform(changed, changed.begin(), without_expressions);
      changed[i] = fmt::format("{{block.{}}}", "xyz"[axis]);
      LaunchRule& made = rules.emplace_back(rule);
      made.entry = fmt::format("{}<{}>", entry.substr(0, entry.find('<')), join(changed, ", "));
      made.description += fmt::format(", and template argument {} is block.{}", i + 1, "xyz"[axis]);
    }
  }
}

}  // namespace

std::int64_t IntegerField::value_in(const SeenLaunch& launch) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &launch.parameters.at(place.first).at(offset), size_of(scalar));
  return widen(scalar, bits);
}

std::vector<IntegerField> integer_fields(const std::vector<Argument>& arguments) {
  std::vector<IntegerField> found;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    for (std::size_t j = 0; j < arguments[i].fields.size(); ++j) {
      const ArgumentField& field = arguments[i].fields[j];
      if (!field.is_pointer && field.length == 1 && !is_floating(field.scalar) &&
          size_of(field.scalar) > 1)
        found.push_back({{i, j}, field.offset, field.scalar, arguments[i].name_of(field)});
    }
  }
  return found;
}

bool holds_for_all(const Snapshot& snapshot, const std::function<bool(const SeenLaunch&)>& holds) {
  const auto is_alike = [&](const SeenLaunch& other) {
    return std::ranges::equal(
        other.parameters, snapshot.launch.parameters,
        [](const auto& one, const auto& two) { return one.size() == two.size(); });
  };
  return holds(snapshot.launch) &&
         std::ranges::all_of(snapshot.other_launches, [&](const SeenLaunch& other) {
           return !is_alike(other) || holds(other);
         });
}

std::vector<LaunchRule> with_following_argument(const LaunchRule& rule, const Draft& draft) {
  const SeenLaunch& launch = draft.snapshot.launch;
  std::vector<LaunchRule> rules;
  std::vector<LaunchRule> guesses;
  const auto add = [&](const IntegerField& field, const std::string& expression,
                       std::vector<LaunchRule>& to) {
    LaunchRule& made = to.emplace_back(rule);
    made.arguments[field.place] = expression;
    made.description += fmt::format(", and {} is {}", field.name, expression);
  };
  for (const IntegerField& field : integer_fields(draft.arguments)) {
    const std::int64_t value = field.value_in(launch);
    if (value <= 1 || value > INT32_MAX / volume(launch.block)) continue;
    const std::vector<std::string> readings = readings_of(field, rule, draft.snapshot);
    for (const std::string& expression : readings) add(field, expression, rules);
    // Any number may be a count of tiles, or of items for each thread, over a size that no argument
    // has.
    if (readings.empty() && dimensions_of(launch.block) == 1)
      add(field, fmt::format("ceil_div({}, block.x)", value * launch.block[0]), guesses);
  }
  rules.insert(rules.end(), guesses.begin(), guesses.end());
  rules.resize(std::min(rules.size(), kMostFollowers));
  return rules;
}

std::vector<LaunchRule> with_following_macro(const LaunchRule& rule, const Draft& draft) {
  if (!draft.source || !draft.source->follows_macros) return {};
  const Unit& unit = draft.source->unit;
  const SourceNames names = names_in(*unit.scan);
  const Dim3& block = draft.snapshot.launch.block;
  std::vector<LaunchRule> rules;
  const auto add = [&](const std::vector<FollowingMacro>& macros) {
    LaunchRule& made = rules.emplace_back(rule);
    for (const auto& [name, expression] : macros) {
      made.macros.push_back(fmt::format("{}={{{}}}", name, expression));
      made.description += fmt::format(", and {} is {}", name, expression);
    }
  };
  const auto unless_flat = [&](std::int64_t value, const char* side) {
    return dimensions_of(block) == 1 ? std::vector<FollowingMacro>()
                                     : macros_with(value, side, unit, names);
  };
  const std::vector<FollowingMacro> for_x = macros_with(block[0], "block.x", unit, names);
  const std::vector<FollowingMacro> for_y = unless_flat(block[1], "block.y");
  for (const FollowingMacro& x : for_x) {
    for (const FollowingMacro& y : for_y) {
      if (x.name != y.name && rules.size() < kMostFollowers) add({x, y});
    }
  }
  for (const auto& macros : {for_x, for_y, unless_flat(volume(block), "block.threads")}) {
    for (const FollowingMacro& macro : macros) add({macro});
  }
  add_template_arguments(rule, draft, rules);
  return rules;
}

}  // namespace launchtune
