#pragma once

// The pieces of a generated config.

#include <filesystem>
#include <string>
#include <vector>

namespace launchtune {

/// How the source was compiled. Its paths are as the config should give them.
struct ConfigHead {
  std::string source;
  std::string database;
  std::string target;
  std::vector<std::string> includes;
  std::vector<std::string> defines;
  bool needs_nvcc = false;
};

/// Plain where YAML surely reads it back as this text.
std::string yaml_text(const std::string& text);
std::string yaml_list(std::vector<std::string> items);
/// For a key in which braces would start an expression.
std::string without_expressions(const std::string& text);
/// With its line ending.
std::string yaml_line(const std::string& code, const std::string& comment = "");
/// The top-level `compile`, or "" if it would be empty.
std::string compile_section(const ConfigHead& head);

/// A path as the config at `config` names it. An empty one stays empty.
std::string path_from_config(const std::filesystem::path& path,
                             const std::filesystem::path& config);

}  // namespace launchtune
