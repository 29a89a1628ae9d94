#include <nlohmann/json.hpp>

#include "base/text.h"
#include "spec/sections.h"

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

Json node_json(const Node& node) {
  if (node.is_null()) return nullptr;
  if (node.is_scalar()) return scalar_json(node);
  Json json = node.is_map() ? Json::object() : Json::array();
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    if (node.is_map()) {
      json[node.keys[i].text] = node_json(node.items[i]);
    } else {
      json.push_back(node_json(node.items[i]));
    }
  }
  return json;
}

}  // namespace

std::string resolve_to_json(const Node& node, const KernelSpec& kernel) {
  Json json = node_json(node);
  json["name"] = kernel.name;
  json["config_file"] = *kernel.where.file;
  json.emplace("entry", kernel.name);
  json["sweep"].emplace("block", "auto");
  json["sweep"].emplace("maxrregcount", "auto");
  json["compile"].emplace("compiler", "auto");
  Json& measure = json["measure"];
  measure["cache"] = kernel.measure.cold ? "cold" : "warm";
  measure["timeout"] = kernel.measure.timeout_s;
  measure["knee_tolerance"] = kernel.measure.knee_tolerance;
  measure["min_samples"] = kernel.measure.min_samples;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string resolved_json(const Spec& spec) {
  std::vector<std::string> kernels;
  kernels.reserve(spec.kernels.size());
  for (const KernelSpec& kernel : spec.kernels) kernels.push_back(kernel.resolved_json);
  return R"({"version":1,"kernels":[)" + join(kernels, ",") + "]}";
}

}  // namespace launchtune
