// The config that a run has stored. It was validated when it was typed, and is JSON, so none of the
// checks and limits for hand-typed YAML apply.

#include <nlohmann/json.hpp>

#include "plan/spec/sections.h"

#include "base/json_text.h"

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
    node = {Node::Kind::scalar, where, json.is_string() ? json.get<std::string>() : json_text(json),
            json.is_string()};
  }
  return node;
}

/// Only their expressions, and not their places or types.
void add_numbers(const Node& node, const Scope& scope, ValueSpec& argument) {
  if (const Node* fields = node.find("fields")) {
    for (const Node* field : fields->as_list()) add_numbers(*field, scope, argument);
  }
  const Node* value = node.find("value");
  if (value != nullptr && value->is_scalar() && value->quoted)
    argument.numbers.push_back(
        {0, Scalar::u8, parse_expression(*value, "value", scope, kPerLaunch)});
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
  if (const Node* conditions = node.require("sweep", "{}").find("where")) {
    for (const Node* item : conditions->as_list())
      kernel.sweep.conditions.push_back(
          parse_expression(*item, "a condition", kernel.scope, kPerCandidate));
  }
  parse_launch(node, kernel.scope, kernel.launch);
  if (const Node* file = node.find("defined_in")) kernel.defined_in = file->as_text("defined_in");
  if (const Node* arguments = node.find("args")) {
    for (const Node* argument : arguments->as_list())
      add_numbers(*argument, kernel.scope,
                  kernel.arguments.emplace_back(ValueSpec{argument->require("name", "n").text}));
  }
  return kernel;
}

}  // namespace

Spec stored_spec(const std::string& config_json, const Location& where) {
  const Node top = node_of(parse_json<nlohmann::ordered_json>(config_json), where);
  top.expect_map("the run's config");
  Spec spec;
  for (const Node* kernel : top.require("kernels", "[]").as_list())
    spec.kernels.push_back(stored_kernel(*kernel));
  return spec;
}

}  // namespace launchtune
