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

/// "256", "(256)" or "256u".
bool is_number(std::string_view text, std::int64_t wanted) {
  if (text.starts_with('(') && text.ends_with(')')) text = trim(text.substr(1, text.size() - 2));
  return text.substr(0, text.find_last_not_of("uUlL") + 1) == std::to_string(wanted);
}

/// The macros that have this value, by the build's flags or else by the source.
std::vector<std::string> macros_with(std::int64_t value, const Unit& unit,
                                     const SourceNames& names) {
  std::vector<std::string> found;
  const auto add = [&](const std::string& name, const std::string& text) {
    if (is_number(text, value) && std::ranges::count(found, name) == 0) found.push_back(name);
  };
  for (const auto& [name, text] : unit.defines) add(name, text);
  for (const WrittenMacro& macro : names.macros) add(macro.name, macro.value);
  std::ranges::stable_partition(found, [](const std::string& name) {
    const std::string lower = lower_case(name);
    return contains(lower, "block") || contains(lower, "thread") || contains(lower, "tile");
  });
  found.resize(std::min(found.size(), kMostFollowers));
  return found;
}

void add_template_arguments(const LaunchRule& rule, const Draft& draft,
                            std::vector<LaunchRule>& rules) {
  const std::string& entry = draft.source->entry;
  const std::vector<std::string> own = template_arguments(entry);
  const Dim3& block = draft.snapshot.launch.block;
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (std::size_t axis = 0; axis < dimensions_of(block); ++axis) {
      if (block.at(axis) == 1 || !is_number(own[i], block.at(axis))) continue;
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
  if (!draft.source || draft.source->is_ptx) return {};
  const Unit& unit = draft.source->unit;
  const SourceNames names = names_in(*unit.scan);
  const Dim3& block = draft.snapshot.launch.block;
  std::vector<LaunchRule> rules;
  const auto add = [&](const std::vector<std::pair<std::string, const char*>>& macros) {
    LaunchRule& made = rules.emplace_back(rule);
    for (const auto& [name, side] : macros) {
      made.macros.push_back(fmt::format("{}={{{}}}", name, side));
      made.description += fmt::format(", and {} is {}", name, side);
    }
  };
  const bool is_flat = dimensions_of(block) == 1;
  const std::vector<std::string> for_x = macros_with(block[0], unit, names);
  const std::vector<std::string> for_y =
      is_flat ? std::vector<std::string>() : macros_with(block[1], unit, names);
  for (const std::string& x : for_x) {
    for (const std::string& y : for_y) {
      if (x != y && rules.size() < kMostFollowers) add({{x, "block.x"}, {y, "block.y"}});
    }
  }
  for (const std::string& name : for_x) add({{name, "block.x"}});
  for (const std::string& name : for_y) add({{name, "block.y"}});
  for (const std::string& name :
       is_flat ? std::vector<std::string>() : macros_with(volume(block), unit, names))
    add({{name, "block.threads"}});
  add_template_arguments(rule, draft, rules);
  return rules;
}

}  // namespace launchtune
