#include "plan/variant.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/user_text.h"
#include "plan/signature.h"
#include "plan/space/architecture.h"
#include "plan/spec/sections.h"
#include "plan/swept_macros.h"

namespace launchtune {
namespace {

/// Gives the module's variable the config's name for it. A buffer may fill only the front of its
/// variable.
void claim_variable(Variant& variant, const std::string& name, std::uint64_t bytes, bool exact,
                    const Location& where) {
  const std::vector<Variable>& all = variant.binary->variables;
  const auto found = std::ranges::find_if(
      all, [&](const Variable& each) { return each.name == name || each.symbol == name; });
  if (found == all.end()) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Variable& each : all) names.push_back(each.name);
    throw InputError(where,
                     fmt::format("{} has no __constant__ or __device__ variable {}",
                                 variant.unit.source.string(), quote(name)),
                     suggest(name, names));
  }
  if (exact ? bytes != found->size : bytes > found->size) {
    throw InputError(
        where,
        fmt::format("{} takes {} bytes here, but {} in the source", name, bytes, found->size),
        "Correct its type, and give an array its count.");
  }
  variant.variables[found - all.begin()].config_name = name;
}

/// A reference kernel from another file needs only the symbols that it has, and those that are
/// outputs.
void claim_variables(Variant& variant, const KernelSpec& kernel, const BufferSet& buffer_set) {
  const std::vector<Variable>& all = variant.binary->variables;
  variant.variables.clear();
  for (const Variable& each : all)
    variant.variables.push_back({each.symbol, "", each.constant, each.name});
  const auto needed = [&](const std::string& name) {
    return variant.unit.source == kernel.launch.source ||
           std::ranges::find(all, name, &Variable::name) != all.end();
  };
  for (const ValueSpec& symbol : kernel.symbols) {
    if (needed(symbol.name)) claim_variable(variant, symbol.name, symbol.size, true, symbol.where);
  }
  for (std::size_t i = 0; i < buffer_set.buffers.size(); ++i) {
    const Buffer& buffer = buffer_set.buffers[i];
    if (buffer.is_symbol && (needed(buffer.name) || buffer.is_checked_output())) {
      claim_variable(variant, buffer.name, buffer.bytes(), false, kernel.buffers[i].where);
    }
  }
}

/// The config's architecture, else the one whose code this GPU takes from the project's build, else
/// the GPU's own.
std::string arch_for(const CompileSpec& compile, const GpuLimits& gpu, const std::string& own) {
  if (!compile.arch.empty()) return normal_architecture_name(compile.arch);
  const std::optional<CodeTarget> built =
      compile.project && own == architecture_name(gpu)
          ? compile.project->flags.target_for(gpu.architecture())
          : std::nullopt;
  return built ? built->name() : own;
}

/// Where `maxnreg` is swept, the rows without it share the front end too.
bool goes_through_ptx(const KernelSpec& kernel, const Candidate& candidate, const Unit& unit) {
  if (candidate.maxnreg && unit.compiler == CompilerChoice::nvrtc) {
    throw InputError(
        kernel.sweep.maxnreg.empty() ? kernel.baseline.where : kernel.sweep.maxnreg[0].where,
        "`maxnreg` needs nvcc, and `compile.compiler` is nvrtc", "Remove `compile.compiler`.");
  }
  if (is_compiled(unit.source)) return is_ptx(unit.source);
  if (candidate.maxnreg) return true;
  const bool is_swept = std::ranges::any_of(kernel.sweep.maxnreg, [](const SeriesItem& item) {
    return item.kind != SeriesItem::Kind::none;
  });
  return is_swept && unit.compiler != CompilerChoice::nvrtc;
}

}  // namespace

std::shared_ptr<const SourceScan> VariantMaker::scan(const Unit& unit, const Location& where) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const SourceScan>& known =
      scans_[{unit.source, unit.includes, unit.pre_includes}];
  if (known) return known;
  check_includable(unit.source, where);
  for (const fs::path& header : unit.pre_includes) check_includable(header, where);
  known = std::make_shared<const SourceScan>(
      scan_source(unit.source, unit.includes, where, unit.pre_includes));
  return known;
}

const SourceNames& VariantMaker::names(const SourceScan& scan) {
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(&scan)) names_[&scan] = names_in(scan);
  return names_[&scan];
}

void VariantMaker::check_cubin(const SourceScan& scan, const Location& where) {
  if (const std::scoped_lock lock(mutex_); !sound_cubins_.insert(&scan).second) return;
  const fs::path& path = scan.files.at(0).path;
  try {
    const std::string arch = architecture_of(Elf(read_input(path, where)));
    if (runs_on(arch, gpu_, where)) return;
    throw InputError(where,
                     fmt::format("{} holds code for {}, which does not run on {}", path.string(),
                                 arch, architecture_name(gpu_)),
                     "Use a GPU of that architecture, or name the .cu file under `source`.");
  } catch (const UnreadableBinary& error) {
    throw InputError(where,
                     fmt::format("{} is not a complete cubin: {}", path.string(), error.what()),
                     "Copy or build it again.");
  }
}

Variant VariantMaker::make(const Space& space, const Candidate& candidate,
                           const LaunchSpec& launch) {
  const CompileSpec& compile = space.kernel->compile;
  // Not one nested initialiser: GCC 12 destroys the inner aggregate twice if a later member throws.
  Variant variant{.entry =
                      entry_name(launch.entry.render(space.bind(candidate)), launch.entry.where())};
  Unit& unit = variant.unit;
  unit = {.source = launch.source,
          .compiler = compile.compiler,
          .arch = arch_for(compile, gpu_, arch_),
          .flags = compile.flags,
          .includes = compile.includes,
          .cap = candidate.maxrregcount,
          .system_includes = compile.system_includes,
          .pre_includes = compile.pre_includes,
          .links = compile.links};
  if (compile.project) unit.project_objects = compile.project->objects;
  std::ranges::move(swept_flags_for(compile, space.bind(candidate), space.spell(candidate)),
                    std::back_inserter(unit.flags));
  if (space.needs_nvcc && unit.compiler == CompilerChoice::automatic)
    unit.compiler = CompilerChoice::nvcc;
  unit.scan = scan(unit, launch.source_where);
  if (!runs_on(unit.arch, gpu_, compile.arch_where)) {
    throw InputError(
        compile.arch_where,
        fmt::format("code for {} does not run on {}", unit.arch, architecture_name(gpu_)),
        "Remove `compile.arch`, or use a GPU of that architecture.");
  }
  if (is_cubin(unit.source)) {
    check_cubin(*unit.scan, launch.source_where);
  } else if (contains(variant.entry, "<") && !is_ptx(unit.source)) {
    unit.instance = variant.entry;
  }
  if (goes_through_ptx(*space.kernel, candidate, unit))
    unit.assembly = {variant.entry, candidate.maxnreg};
  if (candidate.over_bounds && !overrides_bounds(unit.flags))
    unit.flags.emplace_back(kOverrideFlag);
  if (candidate.min_blocks) variant.bound_threads = volume(candidate.block);
  const SourceNames none;
  add_macros(space, candidate, sweeps_macros(*space.kernel) ? names(*unit.scan) : none, unit);
  return variant;
}

InputError missing_bounds_macro(const KernelSpec& kernel) {
  const Series& swept = kernel.sweep.min_blocks;
  return {
      swept.empty() ? kernel.baseline.where : swept[0].where,
      fmt::format("`min_blocks` defines {}, which is not on the kernel", kernel.bounds_macro),
      fmt::format(
          "Write `__global__ void {0} name(...)`, in place of any __launch_bounds__, and above it "
          "give {0} an empty default with #ifndef. For a macro of your own, set `bounds_macro`.",
          kernel.bounds_macro)};
}

KernelNeeds needs_of(const Binary& binary) {
  return {binary.resources.registers, binary.resources.static_shared_bytes, binary.facts.barriers,
          binary.facts.max_threads, binary.facts.required_block};
}

std::optional<Unit> shipped_unit(const Variant& variant) {
  if (!variant.binary) return std::nullopt;
  const Unit& unit = variant.unit;
  if (unit.is_linked() || (unit.assembly && unit.assembly->is_whole_file)) return std::nullopt;
  // Without the other kernels, ptxas may lay out the functions and the data that they share anew.
  const bool is_alone =
      !is_ptx(unit.source) && unit.scan->kernels.size() == 1 && unit.instance.empty();
  const bool may_differ = variant.binary->resources.compiler == "nvrtc" ||
                          variant.binary->is_moved_by_marker || (unit.assembly && !is_alone);
  return may_differ ? std::optional(unit.as_shipped()) : std::nullopt;
}

bool compiles_per_block(const KernelSpec& kernel) {
  const auto follows_block = [](const TextTemplate& text) { return text.uses(kFromBlock); };
  return follows_block(kernel.launch.entry) ||
         std::ranges::any_of(kernel.compile.swept_flags, follows_block) ||
         std::ranges::any_of(kernel.compile.defines,
                             [](const auto& define) { return define.second.uses(kFromBlock); });
}

void resolve(Variant& variant, const KernelSpec& kernel, const LaunchSpec& launch,
             const BufferSet& buffer_set, const Proposal* proposal) {
  const Compiled& compiled = variant.build.get();
  if (compiled.cubin.empty()) {
    const bool unset =
        std::ranges::any_of(kernel.baseline.parameters, [](const auto& value) { return !value; });
    std::string remedy =
        kernel.compile.project
            ? "Build the project once, so that its generated headers exist, or fix the source."
            : "Fix the source, or give its include folders, macros and flags under `compile`.";
    if (unset)
      remedy +=
          " A swept macro is not set for the baseline unless `baseline.parameters` gives its "
          "value.";
    if (compiled.compiler == "nvrtc")
      remedy += " Host code and standard headers need `compiler: auto` or `nvcc`.";
    if (contains(compiled.log, "Undefined reference"))
      remedy =
          "Build the project once, so that its other objects exist, or list the files that define "
          "these under `compile.link`.";
    if (contains(compiled.log, "Unresolved extern"))
      remedy = "List the files that define it under `compile.link`.";
    if (std::string clash = remedy_for_clash(kernel, variant.unit); !clash.empty())
      remedy = std::move(clash);
    throw compile_failure(compiled, variant.unit, launch, remedy);
  }
  variant.binary = describe_kernel(compiled, variant.unit, variant.entry, launch.entry.where());
  if (variant.bound_threads) {
    if (const std::string found = redefinition_of(kernel.bounds_macro, compiled, variant.unit);
        !found.empty())
      throw InputError({}, found, kGuardTheDefault);
    // ptxas passes over bounds that no SM can meet, with a warning.
    const bool dropped = contains(compiled.log, ".minnctapersm will be ignored");
    const bool too_large = *variant.bound_threads > kMostThreadsPerBlock;
    if (variant.binary->facts.max_threads != variant.bound_threads && !too_large)
      throw missing_bounds_macro(kernel);
    if (!variant.unit.cap) variant.binary->resources.cap_ignored = dropped;
  }
  if (!kernel.registration) check_arguments(*variant.binary, kernel);
  claim_variables(variant, kernel, buffer_set);
  if (proposal == nullptr) return;
  check_arguments(*variant.binary, *proposal, *kernel.registration);
  for (const Bytes& symbol : proposal->symbols)
    claim_variable(variant, symbol.name, symbol.data.size(), false, kernel.registration->where);
}

}  // namespace launchtune
