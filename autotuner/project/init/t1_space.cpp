#include "project/init/t1_space.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/spec/limits.h"
#include "plan/spec/spec.h"
#include "project/init/python_text.h"
#include "project/init/yaml_text.h"

namespace launchtune {
namespace {

const std::string kUnknownText(kPlaceholder);

bool is_side(const Datum& datum) {
  return std::holds_alternative<std::int64_t>(datum) && std::get<std::int64_t>(datum) > 0;
}

/// As in Python, 4.0 is 4 and True is 1.
bool is_spelled(const Datum& value, const std::string& text) {
  if (const auto* word = std::get_if<std::string>(&value))
    return text == *word || text == "'" + *word + "'" || text == '"' + *word + '"';
  const std::string lower = lower_case(text);
  const std::string digits = lower == "true" ? "1" : lower == "false" ? "0" : text;
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  return !digits.empty() && *end == '\0' && number == std::strtod(to_text(value).c_str(), nullptr);
}

std::string values_text(const std::vector<Datum>& values) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [](const Datum& value) { return to_text(value); });
  return texts.empty() ? kUnknownText : yaml_list(texts);
}

Factor factor_of(std::size_t slot, const std::vector<Datum>& values) {
  Factor factor{{slot}, std::vector<Value>(values.size())};
  std::ranges::transform(values, factor.values.begin(), value_in);
  return factor;
}

double product_of(const std::vector<Factor>& factors) {
  double product = 1;
  for (const Factor& factor : factors) product *= static_cast<double>(factor.size());
  return product;
}

std::vector<std::size_t> choices_at(std::size_t place, const std::vector<Factor>& factors) {
  std::vector<std::size_t> choices(factors.size());
  for (std::size_t i = factors.size(); i-- > 0; place /= factors[i].size())
    choices[i] = place % factors[i].size();
  return choices;
}

}  // namespace

T1Space::T1Space(T1File& file, const T1File::Json& kernel) : file_(file) {
  const T1File::Json& space = file.take(file.top(), "ConfigurationSpace");
  if (!space.is_object()) file.fail("it has no ConfigurationSpace");
  for (const T1File::Json& parameter : file.list(space, "TuningParameters"))
    read_parameter(parameter);
  const T1File::Json& block = file.take(kernel, "LocalSize");
  const std::array sides{file.required_text(block, "X"), file.text(block, "Y"),
                         file.text(block, "Z")};
  name_parameters(sides);
  read_problem_sizes(kernel);
  for (const T1File::Json& condition : file.list(space, "Conditions")) {
    file.take(condition, "Parameters");
    conditions_.push_back(expression(file.required_text(condition, "Expression"), "the condition"));
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (std::ranges::count(parameters_, axis, &Parameter::side) == 0)
      derive_side(axis, sides.at(axis).empty() ? "1" : sides.at(axis));
  }
  choose_baseline();
}

void T1Space::read_parameter(const T1File::Json& json) {
  Parameter parameter{file_.required_text(json, "Name")};
  if (!is_identifier(parameter.name) ||
      std::ranges::count(parameters_, parameter.name, &Parameter::name) > 0)
    file_.fail(fmt::format("{} cannot be a macro's name, or is used twice", quote(parameter.name)));
  file_.take(json, "Type");
  const T1File::Json& values = file_.take(json, "Values");
  const std::string python = values.is_string() ? values.get<std::string>() : json_text(values);
  try {
    std::set<Datum> seen;
    parameter.values = python_values(python);
    std::erase_if(parameter.values, [&](const Datum& value) { return !seen.insert(value).second; });
    if (parameter.values.empty()) throw InputError({}, "there are none", "");
  } catch (const InputError& error) {
    file_.lose(
        fmt::format("the values of {}, {}: {}", parameter.name, quote(python), error.what()));
  }
  const std::string usual = file_.text(json, "Default");
  const auto chosen = std::ranges::find_if(
      parameter.values, [&](const Datum& value) { return is_spelled(value, usual); });
  if (chosen != parameter.values.end()) {
    parameter.chosen = chosen - parameter.values.begin();
  } else if (!usual.empty() && !parameter.values.empty()) {
    file_.lose(fmt::format("the default of {}, {}, which is not among its values", parameter.name,
                           quote(usual)));
  }
  if (parameter.name.starts_with("loop_unroll_factor")) {
    file_.lose(
        fmt::format("Kernel Tuner's rewriting of `#pragma unroll {0}`: here {0} is a plain macro",
                    parameter.name));
  }
  parameters_.push_back(std::move(parameter));
}

void T1Space::name_parameters(const std::array<std::string, 3>& sides) {
  for (Parameter& parameter : parameters_) {
    const auto axis =
        static_cast<std::size_t>(std::ranges::find(sides, parameter.name) - sides.begin());
    if (axis < 3 && std::ranges::all_of(parameter.values, is_side)) {
      parameter.side = axis;
      parameter.slot = kSlotBlock + axis;
      spellings_[parameter.name] = fmt::format("block.{}", "xyz"[axis]);
    } else {
      parameter.slot = scope_.add(parameter.name, kFromParameters);
    }
    if (parameter.values.empty()) continue;
    spellings_[fmt::format("min({})", parameter.name)] =
        to_text(std::ranges::min(parameter.values));
    spellings_[fmt::format("max({})", parameter.name)] =
        to_text(std::ranges::max(parameter.values));
  }
  bindings_.resize(scope_.size());
}

void T1Space::read_problem_sizes(const T1File::Json& kernel) {
  const T1File::Json& sizes = file_.take(kernel, "ProblemSize");
  for (const T1File::Json& size : sizes) {  // a lone value counts as a list of one
    const std::size_t axis = problem_sizes_.size();
    const std::string name = fmt::format("problem_size_{}", axis);
    if (size.is_number_integer()) {
      problem_.push_back(fmt::format("{}: {}", name, json_text(size)));
      scope_.add(name, kFromProblem);
      bindings_.emplace_back(size.get<std::int64_t>());
      problem_sizes_.push_back(name);
    } else {
      problem_sizes_.push_back(fmt::format(
          "({})", expression(size.is_string() ? size.get<std::string>() : json_text(size),
                             "the problem size")));
    }
    spellings_[fmt::format("ProblemSize[{}]", axis)] = problem_sizes_.back();
  }
}

std::string T1Space::expression(const std::string& python, const std::string& what) {
  try {
    std::string text = python_to_expression(python, spellings_);
    static_cast<void>(Expression(text, {}, scope_, kPerCandidate));
    return text;
  } catch (const InputError& error) {
    file_.lose(fmt::format("{} {}: {}", what, quote(python), error.what()));
    return kUnknownText;
  }
}

/// The side gets every value that its expression can take, and a condition ties the two together.
void T1Space::derive_side(std::size_t axis, const std::string& python) {
  const std::string text = expression(python, "the block's side");
  std::set<Datum> values;
  if (text != kUnknownText) {
    const Expression side(text, {}, scope_, kPerCandidate);
    std::vector<Factor> used = factors();
    std::erase_if(used, [&](const Factor& factor) { return !side.uses_slot(factor.slots[0]); });
    const double product = product_of(used);
    for (std::size_t place = 0; product <= kMostCandidates && static_cast<double>(place) < product;
         ++place) {
      Bindings bindings = bindings_;
      const std::vector<std::size_t> choices = choices_at(place, used);
      for (std::size_t i = 0; i < used.size(); ++i)
        bindings[used[i].slots[0]] = used[i].values[choices[i]];
      try {
        values.insert(side.integer(bindings, "a side", 1, 1 << 20));
      } catch (const InputError&) {
        continue;  // no block has it
      }
    }
    if (!used.empty()) conditions_.push_back(fmt::format("block.{} == ({})", "xyz"[axis], text));
    if (values.empty())
      file_.lose(
          fmt::format("the block's side {}, whose values could not be listed", quote(python)));
  }
  parameters_.push_back(
      {"", {values.begin(), values.end()}, std::nullopt, axis, kSlotBlock + axis});
}

std::vector<Factor> T1Space::factors() const {
  std::vector<Factor> all;
  all.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_)
    all.push_back(factor_of(parameter.slot, parameter.values));
  return all;
}

/// The legal point with the most default values, so that the baseline adds no point to the space.
void T1Space::choose_baseline() {
  const std::vector<Factor> all = factors();
  if (product_of(all) == 0 || product_of(all) > kLargestProduct ||
      std::ranges::count(conditions_, kUnknownText) > 0)
    return;
  std::vector<Expression> conditions;
  std::vector<std::size_t> points;
  try {
    for (const std::string& text : conditions_)
      conditions.emplace_back(text, Location(), scope_, kPerCandidate);
    points = legal_points(all, conditions, bindings_, kMostCandidates);
  } catch (const InputError& error) {
    return file_.lose(
        fmt::format("a baseline, since the conditions cannot be evaluated: {}", error.what()));
  }
  if (points.size() <= kMostCandidates) size_ = points.size();
  if (points.empty() || !size_) return;
  const std::vector<std::size_t> best =
      choices_at(std::ranges::max(points, {},
                                  [&](std::size_t place) {
                                    const std::vector<std::size_t> choices = choices_at(place, all);
                                    int defaults = 0;
                                    for (std::size_t i = 0; i < choices.size(); ++i)
                                      defaults += parameters_[i].chosen == choices[i] ? 1 : 0;
                                    return defaults;
                                  }),
                 all);
  for (std::size_t i = 0; i < best.size(); ++i) parameters_[i].chosen = best[i];
}

std::vector<std::string> T1Space::block_macros() const {
  std::vector<std::string> macros;
  for (const Parameter& parameter : parameters_) {
    if (parameter.side && !parameter.name.empty())
      macros.push_back(fmt::format("{}={{block.{}}}", parameter.name, "xyz"[*parameter.side]));
  }
  return macros;
}

std::string T1Space::text() const {
  std::vector<std::string> block(3);
  std::vector<std::string> blocks(3);
  std::vector<std::string> baseline;
  std::string swept;
  for (const Parameter& each : parameters_) {
    const std::optional<std::size_t> place = each.values.size() == 1 ? 0 : each.chosen;
    const std::string chosen = place ? yaml_text(to_text(each.values[*place])) : kUnknownText;
    if (each.side) {
      block[*each.side] = chosen;
      blocks[*each.side] =
          fmt::format("        {}: {}\n", "xyz"[*each.side], values_text(each.values));
    } else {
      baseline.push_back(fmt::format("{}: {}", yaml_text(each.name), chosen));
      swept += fmt::format("        {}: {}\n", yaml_text(each.name), values_text(each.values));
    }
  }
  std::string text =
      problem_.empty() ? "" : fmt::format("    problem: {{{}}}\n", join(problem_, ", "));
  text += yaml_line("    baseline:",
                    "check: it should be what you ship, and must give the right output");
  text += fmt::format("      block: [{}]\n", join(block, ", "));
  if (!baseline.empty()) text += fmt::format("      parameters: {{{}}}\n", join(baseline, ", "));
  text += "    sweep:\n      block:\n" + join(blocks, "") +
          yaml_line("      maxrregcount: none", "`auto` adds register caps");
  if (!swept.empty()) text += "      parameters:\n" + swept;
  if (!conditions_.empty()) text += "      where:\n";
  for (const std::string& condition : conditions_)
    text += fmt::format("        - {}\n", yaml_text(condition));
  return text;
}

}  // namespace launchtune
