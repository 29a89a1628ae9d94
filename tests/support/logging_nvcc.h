#pragma once

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/toolkit.h"
#include "support/project.h"

namespace launchtune::test {

/// Gives a project an empty cache, and an nvcc that notes each time that it compiles.
class LoggingNvcc {
 public:
  explicit LoggingNvcc(Project& project) {
    const fs::path wrapper = folder_.path() / "nvcc";
    write_file(log_, "");
    write_file(wrapper, fmt::format("#!/bin/sh\necho \"$*\" >> '{}'\nexec '{}' \"$@\"\n",
                                    log_.string(), find_toolkit().nvcc.string()));
    fs::permissions(wrapper, fs::perms::owner_all);
    project.environment = {"CUDACXX=" + wrapper.string(),
                           "LAUNCHTUNE_CACHE_DIR=" + (folder_.path() / "cache").string()};
  }

  /// How often it was given a variant's file with this extension.
  [[nodiscard]] std::ptrdiff_t runs_on(const std::string& extension) const {
    const std::string log = read_file(log_);
    return std::ranges::count_if(split(log, '\n'), [&](std::string_view line) {
      return contains(line, "launchtune_variant" + extension);
    });
  }

 private:
  TempDir folder_;
  fs::path log_ = folder_.path() / "log";
};

}  // namespace launchtune::test
