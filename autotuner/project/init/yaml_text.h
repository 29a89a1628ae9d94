#pragma once

// The pieces of a generated config.

#include <filesystem>
#include <string>
#include <vector>

namespace launchtune {

/// How the source was compiled. Its paths are as the user gave them.
struct ConfigHead {
  std::string source;
  std::string database;
  std::string target;
  std::vector<std::filesystem::path> includes;
  std::vector<std::string> defines;
  std::vector<std::string> flags;
  std::vector<std::filesystem::path> system_includes;
  std::vector<std::filesystem::path> pre_includes;
  std::string arch;  ///< Only if it is not the GPU's plain one, as sm_90a is not.
  bool needs_nvcc = false;
  std::vector<std::filesystem::path> links;
  std::vector<std::string> swept_defines;  ///< Such as "TILE={block.x}".
};

/// Plain where YAML surely reads it back as this text.
std::string yaml_text(const std::string& text);
std::string yaml_list(std::vector<std::string> items);
/// For a key in which braces would start an expression.
std::string without_expressions(const std::string& text);
/// With its line ending.
std::string yaml_line(const std::string& code, const std::string& comment = "");
/// The top-level `compile` of the config at `config`, or "" if it would be empty.
std::string compile_section(const ConfigHead& head, const std::filesystem::path& config);
/// The key to sweep caps with: the kernel's own where the file's would reach others.
const char* cap_axis_for(bool file_has_other_kernels, bool has_launch_bounds);
/// The lines of `sweep` for that key.
std::string cap_lines(const std::string& axis, bool has_source);

/// A path as the config at `config` names it. An empty one stays empty.
std::string path_from_config(const std::filesystem::path& path,
                             const std::filesystem::path& config);

}  // namespace launchtune
