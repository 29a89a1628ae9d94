#include <fmt/core.h>

#include "plan/spec/paths.h"
#include "plan/spec/sections.h"

namespace launchtune {

RegistrationSpec parse_registration(const Node& kernel_node, const KernelSpec& kernel,
                                    const fs::path& library) {
  for (const auto& [key, call] :
       {std::pair("args", "launch.arguments()"), std::pair("expected", "state.check()")}) {
    if (const Node* given = kernel_node.find(key)) {
      throw InputError(given->where, fmt::format("a kernel with a `registration` has no `{}`", key),
                       fmt::format("Remove it, and call {} in the registration.", call));
    }
  }
  const Node& node = *kernel_node.find("registration");
  RegistrationSpec spec{.name = kernel.name, .where = node.where, .library = library};
  if (node.is_scalar()) {
    spec.name = node.text;
    if (spec.name.ends_with(".so")) {
      throw InputError(node.where, "a single value is the registration's name, not its library",
                       "Write `registration: {library: build/libtuning.so, name: set_up}`.");
    }
    return spec;
  }
  node.expect_keys("registration", {"name", "library", "options"});
  if (const Node* name = node.find("name")) spec.name = name->as_text("registration.name");
  if (const Node* own = node.find("library"); own != nullptr && library.empty())
    spec.library = config_relative(own->where, own->as_text("registration.library"));
  if (const Node* options = node.find("options")) {
    options->expect_map("registration.options");
    for (std::size_t i = 0; i < options->keys.size(); ++i) {
      spec.options.emplace_back(
          options->keys[i].text,
          parse_template(options->items[i], "an option", kernel.scope, kPerSweep));
    }
  }
  return spec;
}

}  // namespace launchtune
