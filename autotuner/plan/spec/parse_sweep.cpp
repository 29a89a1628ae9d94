// The sections that say which configurations exist: problem, sweep and baseline.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

using Kind = SeriesItem::Kind;

const std::vector<std::string> kDimensions{"x", "y", "z"};

bool is_unset(const Node& node) {
  return node.is_null() || node.is_word("none") || node.is_word("null");
}

bool is_range(const Node& node) {
  return node.is_map() && std::ranges::any_of(node.keys, [](const Node& key) {
           return key.text == "from" || key.text == "to" || key.text == "step" ||
                  key.text == "times";
         });
}

SeriesItem parse_item(const Node& node, std::string_view what, const Scope& scope) {
  if (!node.is_map())
    return {Kind::value, node.where, {parse_expression(node, what, scope, kPerSweep)}};
  node.expect_keys("a range", {"from", "to", "step", "times"});
  const Node* step = node.find("step");
  const Node* times = node.find("times");
  if (step != nullptr && times != nullptr) {
    throw InputError(times->where, "a range has both `step` and `times`",
                     "Keep `step` to add, or `times` to multiply.");
  }
  const auto number = [&](const Node& part) {
    return parse_expression(part, "a part of a range", scope, kPerSweep);
  };
  const Node* stride = times != nullptr ? times : step;
  return {times != nullptr ? Kind::multiples : Kind::steps,
          node.where,
          {number(node.require("from", "32")), number(node.require("to", "1024")),
           stride != nullptr ? number(*stride) : Expression("1", node.where, scope, 0)}};
}

std::vector<const Node*> non_empty_list(const Node& node, std::string_view what) {
  if (node.is_list() && node.items.empty()) {
    throw InputError(node.where, fmt::format("{} has no values", what),
                     "List at least one, or remove it.");
  }
  return node.as_list();
}

Series parse_series(const Node& node, std::string_view what, const Scope& scope) {
  Series series;
  for (const Node* item : non_empty_list(node, what))
    series.push_back(parse_item(*item, what, scope));
  return series;
}

/// A macro's value may be any text, such as a type. It is a number if it reads as one.
SeriesItem parse_macro_value(const Node& node, std::string_view name, const Scope& scope) {
  if (node.is_map()) return parse_item(node, name, scope);
  if (node.is_null()) {
    throw InputError(node.where, fmt::format("{} cannot be null or None", name),
                     "Give the macro a value. To pass the word itself, quote it.");
  }
  const std::string& text = node.as_text(name);
  try {
    SeriesItem item = parse_item(node, name, scope);
    // 0.5f and 1u are numbers to a condition, but the compiler must still see their suffix.
    const bool suffixed = text.size() > 1 && is_digit(text[0]) && !text.starts_with("0x") &&
                          text.find_first_not_of("0123456789.eE+-fFuUlL") == std::string::npos &&
                          text.find_first_of("fFuUlL") != std::string::npos;
    if (suffixed) item.text = text;
    if (node.is_word("true") || node.is_word("false")) item.text = lower_case(text);
    return item;
  } catch (const InputError&) {
    return {Kind::text, node.where, {}, text};
  }
}

/// The parts of 16x16 or 8x8x4, or nothing for any other text.
std::vector<std::string_view> written_shape(const Node& node) {
  std::vector<std::string_view> parts = split(node.text, 'x');
  const auto is_size = [](std::string_view part) {
    return !trim(part).empty() && std::ranges::all_of(trim(part), is_digit);
  };
  if (parts.size() < 2 || parts[0] == "0" || !std::ranges::all_of(parts, is_size)) parts.clear();
  return parts;
}

BlockGroup parse_block_group(const Node& node, const Scope& scope) {
  BlockGroup group;
  if (is_range(node)) {
    group[0] = {parse_item(node, "block", scope)};
  } else if (node.is_map()) {
    node.expect_keys("a block", kDimensions);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (const Node* sizes = node.find(kDimensions[axis]))
        group.at(axis) = parse_series(*sizes, "block." + kDimensions[axis], scope);
    }
  } else {
    const std::vector<Expression> shape = parse_shape(node, "a block", scope, kPerSweep);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      group.at(axis) = {{Kind::value, node.where, {shape[axis]}}};
  }
  return group;
}

/// The values of an integer axis, among which `none` and `auto` may stand.
Series parse_axis_values(const Node& node, std::string_view what, const Scope& scope) {
  Series caps;
  for (const Node* item : non_empty_list(node, what)) {
    if (is_unset(*item) || item->is_word("auto")) {
      caps.push_back({is_unset(*item) ? Kind::none : Kind::automatic, item->where});
    } else {
      caps.push_back(parse_item(*item, what, scope));
    }
  }
  return caps;
}

void parse_attributes(const Node& sweep, KernelSpec& kernel) {
  for (const IntegerAxis& axis : launch_attributes()) {
    const Node* values = sweep.find(axis.key);
    if (values == nullptr) continue;
    Series& series = kernel.sweep.attributes[axis.key] =
        parse_axis_values(*values, axis.key, kernel.scope);
    const bool has_automatic = axis.value == kWavesAxis.value;
    if (has_automatic || std::ranges::count(series, Kind::automatic, &SeriesItem::kind) == 0)
      continue;
    throw InputError(values->where, fmt::format("{} has no `auto`", axis.key),
                     fmt::format("List values from {} to {}, or `none`. {}", axis.least, axis.most,
                                 axis.advice));
  }
}

/// The keys of the built-in axes, and then these.
std::vector<std::string> axis_keys_and(const std::vector<std::string>& others) {
  std::vector<std::string> keys{"block"};
  for (const IntegerAxis& axis : kIntegerAxes) keys.emplace_back(axis.key);
  keys.insert(keys.end(), others.begin(), others.end());
  return keys;
}

/// A cap among the compiler's flags is the baseline's, so the two must not differ.
void take_cap_from_flags(const Node& node, const Expression& flag, BaselineSpec& baseline) {
  const Node* given = node.entry(kCapAxis.key);
  const auto [cap, is_new] = baseline.values.try_emplace(kCapAxis.key, flag);
  if (given == nullptr) return;
  if (!is_new && !cap->second.uses(kPerSweep) && cap->second.number({}) == flag.number({})) return;
  throw InputError(given->where,
                   fmt::format("the baseline's cap differs from the {} in the flags on line {}",
                               flag.number({}), flag.where().line),
                   "Keep the one that you ship.");
}

void parse_parameters(const Node& node, KernelSpec& kernel) {
  node.expect_map("sweep.parameters");
  for (std::size_t i = 0; i < node.keys.size(); ++i) {
    Axis axis{.name = node.keys[i].text};
    for (const Node* item : non_empty_list(node.items[i], axis.name)) {
      axis.values.push_back(parse_macro_value(*item, axis.name, kernel.scope));
    }
    axis.slot = declare_name(node.keys[i], kFromParameters, kernel.scope);
    kernel.sweep.parameters.push_back(std::move(axis));
  }
}

/// The value that the project's own build gives a swept macro.
std::optional<SeriesItem> value_in_project(const KernelSpec& kernel, const std::string& name,
                                           const Location& where) {
  if (!kernel.compile.project) return std::nullopt;
  for (const auto& [macro, value] : kernel.compile.project->flags.defines) {
    if (macro == name)
      return parse_macro_value({Node::Kind::scalar, where, value, true}, name, kernel.scope);
  }
  return std::nullopt;
}

}  // namespace

std::size_t declare_name(const Node& key, Source source, Scope& scope) {
  const std::vector<std::string> reserved{"and",  "or",    "not",  "if",
                                          "else", "block", "grid", "device"};
  if (!is_identifier(key.text) || std::ranges::find(reserved, key.text) != reserved.end()) {
    throw InputError(
        key.where, fmt::format("{} cannot be a name", quote(key.text)),
        fmt::format("Use letters, digits and underscores, and none of: {}.", join(reserved, ", ")));
  }
  if (const Name* earlier = scope.find(key.text);
      earlier != nullptr && earlier->source == kFromProblem) {
    throw InputError(key.where, fmt::format("{} is both a problem name and a parameter", key.text),
                     "Rename one of them.");
  }
  return scope.add(key.text, source);
}

std::vector<Expression> parse_shape(const Node& node, std::string_view what, const Scope& scope,
                                    unsigned allowed) {
  std::vector<Expression> shape;
  if (node.is_map()) {
    node.expect_keys(what, kDimensions);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Node* size = node.find(kDimensions[axis]);
      if (size == nullptr) continue;
      shape.resize(axis, Expression("1", node.where, scope, 0));
      shape.push_back(parse_expression(*size, what, scope, allowed));
    }
  } else if (const std::vector<std::string_view> parts = written_shape(node); !parts.empty()) {
    for (const std::string_view part : parts) shape.emplace_back(part, node.where, scope, 0);
  } else {
    for (const Node* size : node.as_list())
      shape.push_back(parse_expression(*size, what, scope, allowed));
  }
  if (shape.empty() || shape.size() > 3) {
    throw InputError(node.where, fmt::format("{} has {}", what, counted(shape.size(), "dimension")),
                     "Give one, two or three.");
  }
  return shape;
}

void parse_problem(const Node& node, KernelSpec& kernel) {
  const std::vector<const Node*> maps = non_empty_list(node, "problem");
  std::vector<std::string> names;
  maps[0]->expect_map("problem");
  for (const Node& key : maps[0]->keys) names.push_back(key.text);
  for (const Node* map : maps) map->expect_keys("problem", names);

  // A name is declared after its values are read, so each may use those above it.
  kernel.problems.assign(maps.size(), {});
  for (const Node& key : maps[0]->keys) {
    for (std::size_t i = 0; i < maps.size(); ++i) {
      kernel.problems[i].push_back(
          {key.text, kernel.scope.size(),
           parse_series(maps[i]->require(key.text, "1024"), key.text, kernel.scope)});
    }
    declare_name(key, kFromProblem, kernel.scope);
  }
}

void parse_sweep(const Node& node, KernelSpec& kernel) {
  node.expect_keys("sweep", axis_keys_and({"override_bounds", "parameters", "where", "budget",
                                           "strategy", "seed"}));
  SweepSpec& sweep = kernel.sweep;
  sweep.where = node.where;
  sweep.search = parse_search(node);
  if (const Node* parameters = node.find("parameters")) parse_parameters(*parameters, kernel);

  const Node* blocks = node.find("block");
  sweep.automatic_blocks = blocks == nullptr;
  for (const Node* item :
       blocks != nullptr ? non_empty_list(*blocks, "block") : std::vector<const Node*>()) {
    if (item->is_word("auto")) {
      sweep.automatic_blocks = true;
    } else {
      sweep.blocks.push_back(parse_block_group(*item, kernel.scope));
    }
  }

  if (const Node* bounds = node.find("min_blocks"))
    sweep.min_blocks = parse_axis_values(*bounds, "min_blocks", kernel.scope);
  if (const Node* own_caps = node.entry("maxnreg"))
    sweep.maxnreg = parse_axis_values(*own_caps, "maxnreg", kernel.scope);
  // Both are chosen to keep a cap off the file, so beside them no cap is swept unless it is asked
  // for.
  if (const Node* caps = node.entry("maxrregcount")) {
    sweep.caps = parse_axis_values(*caps, "maxrregcount", kernel.scope);
  } else if (sweep.maxnreg.empty()) {
    sweep.caps = {{sweep.min_blocks.empty() ? Kind::automatic : Kind::none, node.where}};
  }
  parse_attributes(node, kernel);
  if (const Node* wins = node.find("override_bounds"))
    sweep.override_bounds = wins->as_flag("sweep.override_bounds");

  if (const Node* conditions = node.find("where")) {
    for (const Node* item : conditions->as_list()) {
      sweep.conditions.push_back(
          parse_expression(*item, "a condition", kernel.scope, kPerCandidate));
    }
  }
}

BaselineSpec parse_baseline(const Node& node, const KernelSpec& kernel) {
  node.expect_keys("baseline", axis_keys_and({"parameters"}));
  BaselineSpec baseline{.where = node.where};
  baseline.block =
      parse_shape(node.require("block", "256"), "the baseline's block", kernel.scope, kPerSweep);
  for (const IntegerAxis& axis : kIntegerAxes) {
    const Node* value = node.find(axis.key);
    if (value != nullptr && !is_unset(*value))
      baseline.values.emplace(axis.key,
                              parse_expression(*value, axis.key, kernel.scope, kPerSweep));
  }
  if (kernel.compile.cap) take_cap_from_flags(node, *kernel.compile.cap, baseline);

  const std::vector<Axis>& axes = kernel.sweep.parameters;
  for (const Axis& axis : axes)
    baseline.parameters.push_back(value_in_project(kernel, axis.name, node.where));
  if (const Node* given = node.find("parameters")) {
    std::vector<std::string> names;
    names.reserve(axes.size());
    for (const Axis& axis : axes) names.push_back(axis.name);
    if (names.empty() && !given->keys.empty()) {
      throw InputError(given->where, "the baseline has parameters, but none is swept",
                       "List them under `sweep.parameters`, or move them to `compile.define`.");
    }
    given->expect_keys("the baseline's parameters", names);
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Node* value = given->find(names[i]);
      if (value == nullptr) continue;
      static_cast<void>(value->as_text("the baseline's " + names[i]));
      baseline.parameters[i] = parse_macro_value(*value, names[i], kernel.scope);
    }
  }
  return baseline;
}

}  // namespace launchtune
