#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

bool names_file(const std::string& text) {
  return is_one_of(lower_case(fs::path(text).extension().string()),
                   ".npy .npz .bin .raw .dat .csv .tsv .txt");
}

std::vector<Expression> numbers_of(const Node& node, const Scope& scope) {
  std::vector<Expression> numbers;
  for (const Node* item : node.as_list())
    numbers.push_back(parse_expression(*item, "a fill value", scope, kPerSweep));
  return numbers;
}

FillSpec from_expression(const Node& node, const Scope& scope) {
  const Expression value = parse_expression(node, "fill", scope, kPerSweep | kFromIndex);
  return {.kind = value.uses(kFromIndex) ? FillSpec::Kind::index : FillSpec::Kind::constant,
          .where = node.where,
          .numbers = {value}};
}

FillSpec from_file(const Node& node, const Scope& scope) {
  return {.kind = FillSpec::Kind::file,
          .where = node.where,
          .file = parse_template(node, "a file name", scope, kPerSweep)};
}

FillSpec from_distribution(FillSpec::Kind kind, const Node& node, const Scope& scope) {
  FillSpec fill{.kind = kind, .where = node.where, .numbers = numbers_of(node, scope)};
  if (fill.numbers.size() != 2) {
    throw InputError(node.where,
                     fmt::format("a distribution takes two numbers, not {}", fill.numbers.size()),
                     "Write `uniform: [low, high]` or `normal: [mean, deviation]`.");
  }
  return fill;
}

FillSpec from_map(const Node& node, const Scope& scope) {
  node.expect_keys("fill",
                   {"uniform", "normal", "constant", "expression", "values", "file", "seed"});
  std::vector<FillSpec> fills;
  if (const Node* range = node.find("uniform"))
    fills.push_back(from_distribution(FillSpec::Kind::uniform, *range, scope));
  if (const Node* moments = node.find("normal"))
    fills.push_back(from_distribution(FillSpec::Kind::normal, *moments, scope));
  if (const Node* value = node.find("constant")) fills.push_back(from_expression(*value, scope));
  if (const Node* value = node.find("expression")) fills.push_back(from_expression(*value, scope));
  if (const Node* values = node.find("values"))
    fills.push_back({FillSpec::Kind::values, values->where, numbers_of(*values, scope)});
  if (const Node* file = node.find("file")) fills.push_back(from_file(*file, scope));
  if (fills.size() > 1)
    throw InputError(node.where, "this fill is of more than one kind", "Keep one of them.");

  FillSpec fill = fills.empty() ? FillSpec{.where = node.where} : std::move(fills[0]);
  if (const Node* seed = node.find("seed")) {
    if (fill.kind != FillSpec::Kind::uniform && fill.kind != FillSpec::Kind::normal) {
      throw InputError(seed->where, "only a random fill has a seed", "Remove `seed`.");
    }
    fill.seed = parse_expression(*seed, "seed", scope, kPerSweep);
  }
  return fill;
}

}  // namespace

FillSpec parse_fill(const Node& node, const Scope& scope) {
  if (node.is_map()) return from_map(node, scope);
  if (node.is_list()) return {FillSpec::Kind::values, node.where, numbers_of(node, scope)};
  if (node.is_word("random")) return {.where = node.where};
  return names_file(node.text) ? from_file(node, scope) : from_expression(node, scope);
}

}  // namespace launchtune
