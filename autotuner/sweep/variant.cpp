#include "sweep/variant.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "compile/user_text.h"
#include "space/architecture.h"
#include "sweep/signature.h"

namespace launchtune {
namespace {

/// Gives the module's variable the config's name for it. A buffer may fill only the front of its variable.
void claim_variable(Variant& variant, const std::string& name, std::uint64_t bytes, bool exact, const Location& where) {
  const std::vector<Variable>& all = variant.binary->variables;
  const auto found =
      std::ranges::find_if(all, [&](const Variable& each) { return each.name == name || each.symbol == name; });
  if (found == all.end()) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Variable& each : all) names.push_back(each.name);
    throw InputError(
        where,
        fmt::format("{} has no __constant__ or __device__ variable {}", variant.unit.source.string(), quote(name)),
        suggest(name, names));
  }
  if (exact ? bytes != found->size : bytes > found->size) {
    throw InputError(where, fmt::format("{} takes {} bytes here, but {} in the source", name, bytes, found->size),
                     "Correct its `type`, and give an array its `count`.");
  }
  variant.variables[found - all.begin()].config_name = name;
}

/// A reference kernel from another file needs only the symbols that it has, and those that are outputs.
void claim_variables(Variant& variant, const KernelSpec& kernel, const Problem& problem) {
  const std::vector<Variable>& all = variant.binary->variables;
  variant.variables.clear();
  for (const Variable& each : all) variant.variables.push_back({each.symbol, "", each.constant});
  const auto needed = [&](const std::string& name) {
    return variant.unit.source == kernel.launch.source || std::ranges::find(all, name, &Variable::name) != all.end();
  };
  for (const ValueSpec& symbol : kernel.symbols) {
    if (needed(symbol.name)) claim_variable(variant, symbol.name, symbol.size, true, symbol.where);
  }
  for (std::size_t i = 0; i < problem.buffers.size(); ++i) {
    const Buffer& buffer = problem.buffers[i];
    if (buffer.is_symbol && (needed(buffer.name) || buffer.is_checked_output())) {
      claim_variable(variant, buffer.name, buffer.bytes(), false, kernel.buffers[i].where);
    }
  }
}

}  // namespace

std::shared_ptr<const SourceScan> VariantMaker::scan(const LaunchSpec& launch, const std::vector<fs::path>& includes) {
  std::shared_ptr<const SourceScan>& known = scans_[{launch.source, includes}];
  if (known) return known;
  check_includable(launch.source, launch.source_where);
  known = std::make_shared<const SourceScan>(scan_source(launch.source, includes, launch.source_where));
  return known;
}

Variant VariantMaker::make(const Space& space, const Candidate& candidate, const LaunchSpec& launch) {
  const KernelSpec& kernel = *space.kernel;
  const CompileSpec& compile = kernel.compile;
  const Bindings bindings = space.bind(candidate);
  // Not one nested initialiser: GCC 12 destroys the inner aggregate twice if a later member throws.
  Variant variant{.entry = entry_name(launch.entry.render(bindings), launch.entry.where())};
  Unit& unit = variant.unit;
  unit = {.source = launch.source,
          .scan = scan(launch, compile.includes),
          .compiler = compile.compiler,
          .arch = compile.arch.empty() ? arch_ : normal_architecture_name(compile.arch),
          .flags = compile.flags,
          .includes = compile.includes,
          .cap = candidate.cap};
  if (!runs_on(unit.arch, gpu_, compile.arch_where)) {
    throw InputError(compile.arch_where,
                     fmt::format("code for {} does not run on {}", unit.arch, architecture_name(gpu_)),
                     "Remove `compile.arch`, or use a GPU of that architecture.");
  }
  if (contains(variant.entry, "<")) unit.instance = variant.entry;

  for (const auto& [name, value] : compile.defines)
    unit.defines.emplace_back(name, one_line(value.render(bindings), value.where()));
  const std::vector<const Choice*> chosen = space.choices(candidate);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Axis& axis = kernel.sweep.parameters[i];
    // As a macro it would wreck `template <int TILE>`, which is what `k<{TILE}>` is there to fill.
    const bool template_argument =
        kernel.launch.entry.uses_slot(axis.slot) && unit.scan->template_parameters.contains(axis.name);
    if (template_argument || std::holds_alternative<std::monostate>(chosen[i]->value)) continue;
    unit.defines.emplace_back(axis.name, one_line(chosen[i]->text, axis.values[0].where));
  }
  return variant;
}

KernelNeeds needs_of(const Binary& binary) {
  return {binary.resources.registers, binary.resources.static_shared_bytes, binary.facts.barriers,
          binary.facts.max_threads};
}

bool compiles_per_block(const KernelSpec& kernel) {
  return kernel.launch.entry.uses(kFromBlock) ||
         std::ranges::any_of(kernel.compile.defines, [](const auto& define) { return define.second.uses(kFromBlock); });
}

void resolve(Variant& variant, const KernelSpec& kernel, const LaunchSpec& launch, const Problem& problem) {
  const Compiled& compiled = variant.build.get();
  if (compiled.cubin.empty()) {
    const bool unset = std::ranges::any_of(kernel.baseline.parameters, [](const auto& value) { return !value; });
    std::string remedy = "Mend the source, or give its include folders, macros and flags under `compile`.";
    if (unset) remedy += " A swept macro is not set for the baseline unless `baseline.parameters` gives its value.";
    if (compiled.compiler == "nvrtc") remedy += " Host code and standard headers need `compiler: auto` or `nvcc`.";
    throw compile_failure(compiled, variant.unit, launch, remedy);
  }
  variant.binary = describe_kernel(compiled, variant.unit, variant.entry, launch.entry.where());
  check_arguments(*variant.binary, kernel);
  claim_variables(variant, kernel, problem);
}

}  // namespace launchtune
