#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

Budget parse_budget(const Node& node) {
  if (node.is_null() || node.is_word("none")) return {};
  const std::string_view text = trim(node.as_text("a budget"));
  const auto refuse = [&] {
    return InputError(
        node.where, fmt::format("{} is no budget", quote(text)),
        "Give a time such as 60s, 5min or 2h, a number of evaluations such as 200, or `none`.");
  };
  const std::string_view unit =
      text.substr(text.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
  Value amount;
  try {
    amount =
        Expression(text.substr(0, text.size() - unit.size()), node.where, Scope(), 0).number({});
  } catch (const InputError&) {
    throw refuse();
  }
  if (unit.empty() && as_whole(amount) > 0)
    return {.evaluations = static_cast<std::size_t>(*as_whole(amount))};
  const double seconds = as_double(amount) * (unit == "s"     ? 1
                                              : unit == "min" ? 60
                                              : unit == "h"   ? 3600
                                                              : 0);
  if (seconds <= 0 || seconds > 1e9) throw refuse();
  return {seconds};
}

void read_search(const Node* budget, const Node* strategy, const Node* seed, SearchSpec& search) {
  if (budget != nullptr) search.budget = parse_budget(*budget);
  if (strategy != nullptr)
    search.random = strategy->as_choice("the strategy", {"model", "random"}) == 1;
  if (seed != nullptr)
    search.seed = parse_expression(*seed, "seed", Scope(), 0)
                      .integer({}, "seed", 0, std::numeric_limits<std::int64_t>::max());
}

}  // namespace

std::string Budget::text() const {
  return seconds > 0       ? fmt::format("{}s", seconds)
         : evaluations > 0 ? std::to_string(evaluations)
                           : "none";
}

Budget parse_budget_option(const std::string& text) {
  return parse_budget({Node::Kind::scalar, Location::of_file("--budget"), text});
}

SearchSpec parse_search(const Node& sweep) {
  SearchSpec search;
  read_search(sweep.find("budget"), sweep.find("strategy"), sweep.find("seed"), search);
  return search;
}

void override_search(Spec& spec, const SearchOverrides& overrides) {
  const Node budget{Node::Kind::scalar, Location::of_file("--budget"), overrides.budget};
  const Node strategy{Node::Kind::scalar, Location::of_file("--strategy"), overrides.strategy};
  const Node seed{Node::Kind::scalar, Location::of_file("--seed"), overrides.seed};
  const auto given = [](const Node& node) { return node.text.empty() ? nullptr : &node; };
  for (KernelSpec& kernel : spec.kernels) {
    read_search(given(budget), given(strategy), given(seed), kernel.sweep.search);
    kernel.sweep.search.budget.for_whole_run = given(budget) != nullptr;
  }
  const bool any = std::ranges::any_of(
      spec.kernels, [](const KernelSpec& each) { return each.sweep.search.budget.is_set(); });
  if (any || (given(strategy) == nullptr && given(seed) == nullptr)) return;
  throw InputError((given(strategy) != nullptr ? strategy : seed).where,
                   "without a budget, every configuration is measured",
                   "Add --budget, such as --budget 60s.");
}

}  // namespace launchtune
