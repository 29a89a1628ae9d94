#pragma once

#include "project/capture/host/config_text.h"

namespace launchtune {

/// A capture's config and, beside it, its folder. Until `keep`, all is in a private folder that
/// goes with this object.
class Destination {
 public:
  /// An empty `config` is named after the kernel. Throws InputError if it may not be replaced.
  Destination(fs::path config, bool replace);

  /// Throws InputError as the constructor does.
  void name_after(const std::string& kernel);
  [[nodiscard]] fs::path staging() const { return scratch_.path() / "data"; }
  [[nodiscard]] const fs::path& config() const { return config_; }
  [[nodiscard]] fs::path folder() const { return fs::path(config_).replace_extension(".capture"); }

  /// Seals the files that the draft uses, and puts them and its config in place. Returns their
  /// size.
  std::uint64_t keep(Draft draft);

 private:
  void check_free() const;

  fs::path config_;
  bool replace_;
  TempDir scratch_;
};

}  // namespace launchtune
