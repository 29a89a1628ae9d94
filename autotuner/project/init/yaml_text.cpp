#include "project/init/yaml_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/spec/nvcc_flags.h"
#include "results/configuration.h"

namespace launchtune {

std::string yaml_text(const std::string& text) {
  const bool plain = !text.empty() && is_safe_flag(text) &&
                     text.find_first_of(",:") == std::string::npos && text[0] != '-' &&
                     lower_case(text) != "null" && text != "None";
  if (plain) return text;
  std::string quoted = "\"";
  for (const char c : text) {
    const bool special =
        c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    quoted += special ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string yaml_list(std::vector<std::string> items) {
  for (std::string& item : items) item = yaml_text(item);
  return fmt::format("[{}]", join(items, ", "));
}

std::string without_expressions(const std::string& text) {
  return replace_all(replace_all(text, "{", "{{"), "}", "}}");
}

std::string yaml_line(const std::string& code, const std::string& comment) {
  return comment.empty() ? code + "\n" : fmt::format("{:<44}  # {}\n", code, printable(comment));
}

std::string compile_section(const ConfigHead& head, const std::filesystem::path& config) {
  std::string text = head.needs_nvcc ? "  compiler: nvcc\n" : "";
  if (!head.arch.empty()) text += fmt::format("  arch: {}\n", yaml_text(head.arch));
  if (!head.database.empty())
    text += fmt::format("  database: {}\n", yaml_text(path_from_config(head.database, config)));
  if (!head.target.empty()) text += fmt::format("  target: {}\n", yaml_text(head.target));
  std::vector<std::string> includes;
  includes.reserve(head.includes.size());
  for (const auto& folder : head.includes) includes.push_back(path_from_config(folder, config));
  if (!includes.empty()) text += fmt::format("  include: {}\n", yaml_list(includes));
  std::vector<std::string> flags = head.flags;
  for (const auto& folder : head.system_includes)
    flags.push_back("-isystem=" + path_from_config(folder, config));
  // A header with a relative name is one that the include folders hold.
  for (const auto& header : head.pre_includes)
    flags.push_back("-include=" +
                    (header.is_absolute() ? path_from_config(header, config) : header.string()));
  if (!flags.empty()) text += fmt::format("  flags: {}\n", yaml_list(flags));
  std::vector<std::string> defines = head.defines;
  for (std::string& define : defines) define = without_expressions(define);
  defines.insert(defines.end(), head.swept_defines.begin(), head.swept_defines.end());
  if (!defines.empty()) text += fmt::format("  define: {}\n", yaml_list(defines));
  std::vector<std::string> links;
  links.reserve(head.links.size());
  for (const auto& file : head.links) links.push_back(path_from_config(file, config));
  if (!links.empty()) text += fmt::format("  link: {}\n", yaml_list(links));
  return text.empty() ? "" : "compile:\n" + text;
}

const char* cap_axis_for(bool file_has_other_kernels, bool has_launch_bounds) {
  return file_has_other_kernels && !has_launch_bounds ? kMaxnregAxis.key : kCapAxis.key;
}

std::string cap_lines(const std::string& axis, bool has_source) {
  const bool is_own = axis == kMaxnregAxis.key;
  std::string swept = yaml_line("  " + axis + ": auto",
                                fmt::format("no cap, and each cap at which occupancy steps; for {}",
                                            is_own ? "one kernel" : "the file"));
  if (!is_own || !has_source) return swept;
  return swept + yaml_line("  # maxrregcount: auto",
                           "the file's flag gives other code, which may be faster");
}

std::string path_from_config(const std::filesystem::path& path,
                             const std::filesystem::path& config) {
  using std::filesystem::absolute;
  return path.empty()
             ? ""
             : std::filesystem::proximate(absolute(path), absolute(config).parent_path()).string();
}

}  // namespace launchtune
