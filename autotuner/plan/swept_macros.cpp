#include "plan/swept_macros.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/user_text.h"

namespace launchtune {
namespace {

bool config_uses(const KernelSpec& kernel, std::size_t slot) {
  const auto uses = [&](const auto& expression) { return expression.uses_slot(slot); };
  const auto in_value = [&](const ValueSpec& value) {
    return std::ranges::any_of(value.numbers, uses, &ValueSpec::Number::value);
  };
  const LaunchSpec& launch = kernel.launch;
  return std::ranges::any_of(launch.extent, uses) || std::ranges::any_of(launch.cluster, uses) ||
         (launch.shared_bytes && uses(*launch.shared_bytes)) ||
         std::ranges::any_of(kernel.arguments, in_value) ||
         std::ranges::any_of(kernel.symbols, in_value) ||
         std::ranges::any_of(kernel.compile.swept_flags, uses);
}

/// The config has a use for it, and the source has none, or has a variable of that name.
bool is_only_for_launch(const KernelSpec& kernel, const Axis& axis, const SourceNames& names,
                        const Unit& unit) {
  const auto mentions_it = [&](const auto& define) { return contains(define.second, axis.name); };
  if (!config_uses(kernel, axis.slot) || names.in_directives.contains(axis.name) ||
      std::ranges::any_of(unit.defines, mentions_it))
    return false;
  const bool all_is_seen =
      !names.pastes && !unit.scan->has_computed_include && unit.system_includes.empty();
  return names.variables.contains(axis.name) || (all_is_seen && !names.words.contains(axis.name));
}

}  // namespace

bool sweeps_macros(const KernelSpec& kernel) {
  return !is_compiled(kernel.launch.source) &&
         (!kernel.sweep.parameters.empty() ||
          std::ranges::any_of(kernel.compile.defines,
                              [](const auto& define) { return define.second.uses(kFromBlock); }));
}

void add_macros(const Space& space, const Candidate& candidate, const SourceNames& names,
                Unit& unit) {
  const KernelSpec& kernel = *space.kernel;
  const Bindings bindings = space.bind(candidate);
  for (const auto& [name, value] : kernel.compile.defines) {
    if (candidate.min_blocks && name == kernel.bounds_macro) continue;
    unit.defines.emplace_back(name, one_line(value.render(bindings), value.where()));
    if (value.uses(kFromBlock | kFromParameters)) unit.swept.push_back(name);
  }
  const std::vector<const Choice*> chosen = space.choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Axis& axis = kernel.sweep.parameters[i];
    // As a macro it would wreck `template <int TILE>`, which is what `k<{TILE}>` is there to fill.
    const bool template_argument = kernel.launch.entry.uses_slot(axis.slot) &&
                                   unit.scan->template_parameters.contains(axis.name);
    if (template_argument || is_only_for_launch(kernel, axis, names, unit) ||
        std::holds_alternative<std::monostate>(chosen[i]->value))
      continue;
    unit.defines.emplace_back(axis.name, one_line(chosen[i]->text, axis.values[0].where));
    unit.swept.push_back(axis.name);
  }
  std::ranges::copy_if(unit.swept, std::back_inserter(unit.patched),
                       [&](const std::string& name) { return names.unguarded.contains(name); });
  if (!candidate.min_blocks) return;
  unit.defines.emplace_back(
      kernel.bounds_macro,
      fmt::format("__launch_bounds__({},{})", volume(candidate.block), *candidate.min_blocks));
  unit.swept.push_back(kernel.bounds_macro);
}

std::string remedy_for_clash(const KernelSpec& kernel, const Unit& unit) {
  if (!sweeps_macros(kernel)) return "";
  const SourceNames names = names_in(*unit.scan);
  for (const Axis& axis : kernel.sweep.parameters) {
    if (std::ranges::count(unit.swept, axis.name) == 0 || !names.variables.contains(axis.name))
      continue;
    return fmt::format(
        "The parameter {} is given to the compiler as a macro, and the source has a variable of "
        "that "
        "name. Rename the parameter.",
        axis.name);
  }
  return "";
}

}  // namespace launchtune
