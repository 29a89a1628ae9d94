// A unit's steps, flags and identity.

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "plan/compile/compiler.h"

namespace launchtune {

void Unit::add_project(const ProjectFlags& project) {
  flags.insert(flags.end(), project.flags.begin(), project.flags.end());
  includes.insert(includes.end(), project.includes.begin(), project.includes.end());
  defines.insert(defines.end(), project.defines.begin(), project.defines.end());
  std::ranges::copy(project.system_includes, std::back_inserter(system_includes));
  std::ranges::copy(project.pre_includes, std::back_inserter(pre_includes));
}

Unit Unit::front_end() const {
  Unit first = *this;
  first.assembly.reset();
  first.ends_at_ptx = true;
  first.ends_at_object = false;
  first.links = first.project_objects = {};
  first.compiler = CompilerChoice::nvcc;
  return first;
}

Unit Unit::as_shipped() const {
  Unit shipped = *this;
  shipped.compiler = CompilerChoice::nvcc;
  // The instance's marker can only be taken out between the front end and ptxas.
  if (!assembly && !instance.empty()) shipped.assembly = {instance};
  if (shipped.assembly) shipped.assembly->is_whole_file = true;
  return shipped;
}

std::vector<Unit> Unit::earlier_steps() const {
  if (!is_linked()) return assembly ? std::vector{front_end()} : std::vector<Unit>();
  Unit own = *this;
  own.ends_at_object = true;
  own.compiler = CompilerChoice::nvcc;
  own.links = own.project_objects = {};
  std::vector<Unit> steps{own};

  // What is swept for this source does not reach the others.
  Unit other{.compiler = CompilerChoice::nvcc,
             .arch = arch,
             .flags = flags,
             .includes = includes,
             .defines = defines,
             .system_includes = system_includes,
             .pre_includes = pre_includes,
             .ends_at_object = true};
  std::erase_if(other.defines,
                [&](const auto& define) { return std::ranges::count(swept, define.first) > 0; });
  for (const fs::path& file : links) {
    if (is_built(file) || is_same_file(file, source)) continue;
    other.source = file;
    other.scan = std::make_shared<const SourceScan>(scan_source(file, includes, {}, pre_includes));
    other.assembly = is_ptx(file) ? std::optional(Assembly{.is_whole_file = true}) : std::nullopt;
    steps.push_back(other);
  }
  return steps;
}

std::vector<std::string> Unit::user_flags() const {
  std::vector<std::string> all{"-arch=" + arch};
  all.insert(all.end(), flags.begin(), flags.end());
  for (const fs::path& folder : includes) all.push_back("-I" + folder.string());
  for (const fs::path& folder : system_includes) all.push_back("-isystem=" + folder.string());
  for (const fs::path& header : pre_includes) all.push_back("-include=" + header.string());
  for (const auto& [name, value] : defines) all.push_back(fmt::format("-D{}={}", name, value));
  if (cap) all.push_back(fmt::format("-maxrregcount={}", *cap));
  return all;
}

std::string Unit::key() const {
  Hasher hasher;
  hasher.add(fs::absolute(source).string())
      .add(scan->hash)
      .add(instance)
      .add(static_cast<int>(compiler));
  for (const std::string& flag : user_flags()) hasher.add(flag);
  for (const std::string& name : swept) hasher.add(name);
  hasher.add(epilogue).add(static_cast<int>(ends_at_ptx)).add(static_cast<int>(ends_at_object));
  for (const std::string& name : patched) hasher.add(name);
  for (const std::vector<fs::path>* files : {&links, &project_objects}) {
    for (const fs::path& file : *files) hasher.add(fs::absolute(file).string()).add(stamp_of(file));
  }
  if (assembly) {
    hasher.add(assembly->entry)
        .add(assembly->maxnreg.value_or(0))
        .add(static_cast<int>(assembly->is_whole_file));
  }
  for (const fs::path& folder : includes) hasher.add(fs::absolute(folder).string());
  return hasher.finish();
}

}  // namespace launchtune
