#pragma once

#include <string>

#include "base/files.h"

namespace launchtune {

/// A path as written in the config at `where`.
inline fs::path config_relative(const Location& where, const std::string& path) {
  return fs::path(*where.file).parent_path() / path;
}

}  // namespace launchtune
