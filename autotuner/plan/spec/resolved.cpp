#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/spec/sections.h"
#include "results/run.h"

namespace launchtune {
namespace {

using Json = nlohmann::ordered_json;

Json scalar_json(const Node& node) {
  if (node.is_word("true") || node.is_word("false")) return node.is_word("true");
  if (node.text.empty() || !is_digit(node.text[0])) return node.text;
  try {
    std::string_view rest = node.text;
    const Value number = take_number(rest);
    if (!rest.empty() || std::holds_alternative<std::uint64_t>(number)) return node.text;
    return as_whole(number) ? Json(*as_whole(number)) : Json(as_double(number));
  } catch (const ValueError&) {
    return node.text;
  }
}

/// Among macros, a stored null stands for an empty value, which defines the macro. One that is
/// spelled out leaves it undefined, and so is left out.
Json node_json(const Node& node, bool are_macros = false) {
  if (node.is_null()) return nullptr;
  if (node.is_scalar()) return scalar_json(node);
  Json json = node.is_map() ? Json::object() : Json::array();
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    if (are_macros && node.items[i].is_null() && !node.items[i].text.empty()) continue;
    if (node.is_map()) {
      json[node.keys[i].text] = node_json(node.items[i], node.keys[i].text == "define");
    } else {
      json.push_back(node_json(node.items[i]));
    }
  }
  return json;
}

/// The command line can change these after the config is read.
Json measure_json(const MeasureSpec& spec) {
  Json measure;
  measure["cache"] = name_of(spec.cache);
  measure["timeout"] = spec.timeout_s;
  measure["knee_tolerance"] = spec.knee_tolerance;
  if (spec.regression_threshold) measure["regression_threshold"] = *spec.regression_threshold;
  measure["min_samples"] = spec.min_samples;
  measure["ladder"] = name_of(spec.ladder);
  measure["diagnosis"] = spec.diagnosis;
  measure["metrics"] = Json::array();
  for (const MetricSpec& metric : spec.metrics) measure["metrics"].push_back(metric.name);
  return measure;
}

}  // namespace

std::string_view name_of(LadderMode mode) {
  constexpr std::array kNames{"auto", "full", "off"};
  return kNames.at(static_cast<std::size_t>(mode));
}

std::string resolve_to_json(const Node& node, const KernelSpec& kernel) {
  Json json = node_json(node);
  json["name"] = kernel.name;
  json["config_file"] = *kernel.where.file;
  json.emplace("entry", kernel.name);
  json["sweep"].emplace("block", "auto");
  const bool sweeps_caps = kernel.sweep.min_blocks.empty() && kernel.sweep.maxnreg.empty() &&
                           !is_compiled(kernel.launch.source);
  json["sweep"].emplace("maxrregcount", sweeps_caps ? "auto" : "none");
  json["compile"].emplace("compiler", "auto");
  return json_text<Json>(json);
}

std::string resolved_json(const Spec& spec) {
  std::vector<std::string> kernels;
  kernels.reserve(spec.kernels.size());
  for (const KernelSpec& kernel : spec.kernels) {
    Json json = parse_json<Json>(kernel.resolved_json);
    json["measure"] = measure_json(kernel.measure);
    const SearchSpec& search = kernel.sweep.search;
    const Json searching{
        {"budget", search.budget.text()}, {"strategy", search.strategy()}, {"seed", search.seed}};
    for (const auto& entry : searching.items()) json["sweep"].erase(entry.key());
    if (search.budget.is_set()) json["sweep"].update(searching);
    kernels.push_back(json_text<Json>(json));
  }
  return R"({"version":1,"kernels":[)" + join(kernels, ",") + "]}";
}

}  // namespace launchtune
