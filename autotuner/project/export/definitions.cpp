#include "project/export/definitions.h"

#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "plan/compile/declarations.h"
#include "plan/compile/names.h"
#include "plan/compile/source_scan.h"
#include "plan/compile/written_caps.h"
#include "project/export/instances.h"

namespace launchtune {
namespace {

/// Each with the hash that it had in the run, or "" if the run did not read it.
std::map<fs::path, std::string> files_to_search(const Subject& subject) {
  std::map<fs::path, std::string> files;
  std::error_code ignored;
  if (is_compiled(subject.source)) {
    const fs::path source = subject.config_folder / subject.spec->defined_in;
    if (!fs::is_regular_file(source, ignored)) return {};
    for (const SourceScan::File& file : scan_source(source, {}, {}).files)
      files[fs::weakly_canonical(file.path)] = "";
  } else if (const std::optional<Origin>& origin = subject.sizes[0]->origin) {
    for (const auto& file : origin->files) {
      const fs::path path = subject.config_folder / file.first;
      if (fs::is_regular_file(path, ignored)) files[fs::weakly_canonical(path)] = file.second;
    }
  }
  return files;
}

std::string signature_of(const WrittenKernel& kernel) {
  std::string signature = kernel.name;
  for (const WrittenParameter& parameter : kernel.parameters) signature += "," + parameter.type;
  return signature;
}

}  // namespace

std::vector<Definition> definitions_of(const Subject& subject, const std::string& entry) {
  const std::string name = source_name(entry);
  const std::string wanted = name.substr(0, name.find('<'));
  std::vector<std::pair<WrittenKernel, Definition>> found;
  bool is_contested = false;
  for (const auto& [file, hash] : files_to_search(subject)) {
    const std::string text = read_input(file, {});
    const bool was_uncapped = Hasher().add(without_maxnreg(text)).finish() == hash;
    Declarations written;
    read_declarations(text, written);
    for (const WrittenKernel& kernel : written.kernels) {
      if (function_name(kernel.name) != function_name(wanted)) continue;
      found.emplace_back(kernel, Definition{file, kernel.start, kernel.name_start,
                                            !kernel.template_parameters.empty(), was_uncapped,
                                            kernel.end, instance_after(kernel, name, file, text),
                                            !contains(wanted + kernel.name, "::")});
    }
    is_contested = is_contested || rules_out_instances(text, function_name(wanted));
  }
  // decltype cannot choose among overloads, which may differ in an enable_if alone.
  for (auto& each : found) {
    if (is_contested || found.size() > 1) each.second.instance.clear();
  }
  const auto prefer = [&](const auto& fits) {
    if (std::ranges::any_of(found, [&](const auto& each) { return fits(each.first); }))
      std::erase_if(found, [&](const auto& each) { return !fits(each.first); });
  };
  prefer([&](const WrittenKernel& kernel) { return kernel.name == wanted; });
  prefer([&](const WrittenKernel& kernel) {
    return kernel.template_parameters.empty() == (name == wanted);
  });
  prefer([&](const WrittenKernel& kernel) {
    return kernel.parameters.size() == subject.spec->arguments.size();
  });
  std::set<std::string> signatures;
  std::vector<Definition> definitions;
  for (const auto& [kernel, definition] : found) {
    signatures.insert(signature_of(kernel));
    definitions.push_back(definition);
  }
  if (signatures.size() > 1) return {};
  return definitions;
}

}  // namespace launchtune
