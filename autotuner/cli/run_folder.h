#pragma once

#include "base/files.h"
#include "record/run.h"

namespace launchtune {

/// The folder that one run writes to. It is locked against other runs, and removed again if this one made it and
/// saved nothing.
class RunFolder {
 public:
  /// An empty `path` makes a new dated folder. Throws InputError if it holds a run and `force` is not set.
  RunFolder(fs::path path, bool force);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  /// Writes run.json, report.html, report.md and results.csv, and returns where. An incomplete run never replaces an
  /// earlier one: it goes into a folder beside that run's files.
  fs::path save(const Run& run) const;

 private:
  fs::path path_;
  fs::path first_made_;  ///< The outermost folder that did not exist before.
  Descriptor lock_;
};

}  // namespace launchtune
