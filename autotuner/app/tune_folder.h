#pragma once

#include <optional>

#include "app/folder_lock.h"
#include "results/json/tuning_json.h"

namespace launchtune {

/// The folder of one `launchtune tune`, locked against others.
class TuneFolder {
 public:
  /// An empty `path` makes a new dated folder. Throws InputError unless the folder is empty or,
  /// with `replace`, holds an earlier tuning.
  TuneFolder(fs::path path, bool replace);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path configs() const { return path_ / "kernels"; }
  [[nodiscard]] fs::path sweeps() const { return path_ / kSweepsFolder; }
  /// For the configs and the runs of the second launches.
  [[nodiscard]] fs::path checks() const { return path_ / "checks"; }
  [[nodiscard]] fs::path exported() const { return path_ / "export"; }
  [[nodiscard]] fs::path report() const { return path_ / "report.html"; }

  /// An incomplete tuning marks the folder as one that --force may empty.
  void save(const Tuning& tuning) const;

 private:
  fs::path path_;
  std::optional<FolderLock> lock_;
};

}  // namespace launchtune
