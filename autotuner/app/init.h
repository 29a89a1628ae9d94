#pragma once

#include "app/project_source.h"

namespace launchtune {

struct InitOptions {
  fs::path source;
  fs::path out;  ///< Empty for beside the source, and "-" to write no file.
  bool force = false;
  std::vector<std::string> kernels;
  std::string arch = "sm_90";
  ProjectOptions project;
};

struct DraftedConfig {
  std::string text;
  std::string contents;   ///< Such as "3 kernels".
  bool is_large = false;  ///< Too large to compile whole, just to test it.
  fs::path file;          ///< Empty if none was written.
};

/// Writes a config for the kernels of a source, or from a T1 file.
DraftedConfig draft_config(const InitOptions& options, const Feedback& feedback);

}  // namespace launchtune
