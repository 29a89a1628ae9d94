// The two files that change how the user's sources are compiled.

#include <fmt/core.h>

#include <set>

#include "base/export_marks.h"
#include "base/text.h"
#include "plan/compile/wrapper.h"
#include "project/export/files.h"

namespace launchtune {

extern const std::string_view kApplyTemplate;

namespace {

/// CMake takes a bracket argument as it stands.
std::string bracketed(const std::string& text) {
  std::string signs = "=";
  while (contains(text + "]", "]" + signs + "]")) signs += '=';
  return fmt::format("[{0}[{1}]{0}]", signs, text);
}

/// Calls `visit` with each architecture's sources, and with the number by which both files know
/// that pair.
template <class Visit>
void for_each_source(const Shipment& shipment, Visit visit) {
  int number = 0;
  for (const auto& [arch, sources] : shipment.builds) {
    for (const auto& [source, flags] : sources) {
      if (!flags.words().empty()) visit(arch, source, flags, ++number);
    }
  }
}

std::string alike_pairs(const Shipment& shipment) {
  std::vector<std::string> pairs;
  for (const auto& build : shipment.builds) {
    for (const int other : shipment.built_alike(build.first)) {
      if (other > build.first) pairs.push_back(fmt::format("{}[+]{}", build.first, other));
    }
  }
  return pairs.empty() ? "none" : join(pairs, "|");
}

}  // namespace

std::string to_cmake(const Export& what) {
  std::string text = fmt::format(R"(#{0}; a later export replaces it.
#
#   include(path/to/{1}.cmake)
#   launchtune_apply_{1}(my_target...)
#
# That adds the measured flags to the tuned sources, and lets the targets include {1}.h.
cmake_policy(PUSH)
cmake_policy(VERSION 3.19...3.31)

# A later run passes over the flags from BEGIN to END, so that it repeats the same experiment.
function(_launchtune_{1}_flags target arch)
)",
                                 kGeneratedMark.substr(2), what.name);
  for_each_source(
      what.shipment, [&](int arch, const fs::path& source, const BuildFlags& flags, int number) {
        std::vector<std::string> words = flags.options;
        bool needs_header = false;
        for (const auto& [name, value] : flags.macros) {
          if (belongs_on_command_line(name, value)) {
            words.push_back(fmt::format("-D{}={}", name, value));
          } else {
            text += fmt::format("  # {}_macros.h defines {} as {}\n", what.name, name,
                                printable(value));
            needs_header = true;
          }
        }
        if (needs_header) words.push_back(fmt::format("--pre-include={}_macros.h", what.name));
        text += fmt::format(R"(  if(arch EQUAL {0})
    _launchtune_{1}_source(${{target}} {0} {2}
      -D{3}={4}
      {5}
      -D{6})
  endif()
)",
                            arch, what.name, bracketed(source.lexically_relative(what.folder)),
                            kExportBeginMacro, number, join(words, "\n      "), kExportEndMacro);
      });

  std::vector<std::string> archs;
  archs.reserve(what.shipment.builds.size());
  for (const auto& build : what.shipment.builds) archs.push_back(std::to_string(build.first));
  std::set<std::string> codes;
  for (const Shipped& kernel : what.shipment.kernels)
    codes.insert(fmt::format("{}:{}", kernel.subject->arch, kernel.subject->code_arch()));
  std::string functions(kApplyTemplate);
  for (const auto& [slot, value] :
       std::map<std::string, std::string>{{"@name@", what.name},
                                          {"@arch_macro@", what.arch_macro()},
                                          {"@newest@", archs.empty() ? "0" : archs.back()},
                                          {"@archs@", join(archs, " ")},
                                          {"@codes@", join({codes.begin(), codes.end()}, " ")},
                                          {"@alike@", alike_pairs(what.shipment)}}) {
    functions = replace_all(std::move(functions), slot, value);
  }
  return text + "endfunction()\n" + functions;
}

std::string to_macros_header(const Export& what) {
  std::string text = fmt::format(
      "{}; a later export replaces it.\n// {}.cmake has nvcc include it, since nvcc would split a "
      "macro's value at commas and pass it to a shell.\n",
      kGeneratedMark, what.name);
  for_each_source(what.shipment, [&](int arch, const fs::path& source, const BuildFlags& flags,
                                     int number) {
    if (flags.macros.empty()) return;
    text += fmt::format("\n// {} for sm_{}\n#if {} == {}\n",
                        cpp_literal(source.filename().string()), arch, kExportBeginMacro, number);
    for (const auto& [name, value] : flags.macros)
      text += fmt::format("#undef {0}\n#define {0} {1}\n", name, value);
    text += "#endif\n";
  });
  return text;
}

}  // namespace launchtune
