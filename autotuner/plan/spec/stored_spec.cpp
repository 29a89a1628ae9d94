// The config that a run has stored. It was validated when it was typed, and is JSON, so none of the
// checks and limits for hand-typed YAML apply.

#include <nlohmann/json.hpp>

#include "plan/spec/sections.h"

namespace launchtune {
namespace {

Node node_of(const nlohmann::ordered_json& json, const Location& where) {
  Node node{.where = where};
  if (json.is_structured()) {
    node.kind = json.is_object() ? Node::Kind::map : Node::Kind::list;
    for (const auto& entry : json.items()) {
      if (json.is_object()) node.keys.push_back({Node::Kind::scalar, where, entry.key(), true});
      node.items.push_back(node_of(entry.value(), where));
    }
  } else if (!json.is_null()) {
    node = {Node::Kind::scalar, where, json.is_string() ? json.get<std::string>() : json.dump(),
            json.is_string()};
  }
  return node;
}

/// The rows have the values, so only the names are read. Their order then does not matter.
KernelSpec stored_kernel(const Node& node) {
  node.expect_map("a kernel");
  KernelSpec kernel;
  kernel.name = node.require("name", "saxpy").as_text("name");
  kernel.where =
      Location::of_file(node.require("config_file", "saxpy.yaml").as_text("config_file"));
  kernel.launch.source = node.require("source", "saxpy.cu").as_text("source");

  if (const Node* problem = node.find("problem");
      problem != nullptr && !problem->as_list().empty()) {
    for (const Node& name : problem->as_list()[0]->keys)
      declare_name(name, kFromProblem, kernel.scope);
  }
  if (const Node* parameters = node.require("sweep", "{}").find("parameters")) {
    for (const Node& name : parameters->keys)
      kernel.sweep.parameters.push_back(
          {name.text, declare_name(name, kFromParameters, kernel.scope)});
  }
  parse_launch(node, kernel.scope, kernel.launch);
  return kernel;
}

}  // namespace

Spec stored_spec(const std::string& config_json, const Location& where) {
  const Node top = node_of(nlohmann::ordered_json::parse(config_json), where);
  top.expect_map("the run's config");
  Spec spec;
  for (const Node* kernel : top.require("kernels", "[]").as_list())
    spec.kernels.push_back(stored_kernel(*kernel));
  return spec;
}

}  // namespace launchtune
