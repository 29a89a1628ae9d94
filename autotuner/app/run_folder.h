#pragma once

#include <optional>

#include "app/folder_lock.h"
#include "base/feedback.h"
#include "results/run.h"

namespace launchtune {

/// What becomes of a run that is already in the folder.
enum class Existing { refuse, replace, resume };

/// The folder that one run writes to. It is locked against other runs, and removed again if this
/// one made it and saved nothing.
class RunFolder {
 public:
  /// An empty `path` makes a new dated folder or, to resume, finds the newest that can be. Throws
  /// InputError if the folder holds a run that it may not touch.
  RunFolder(fs::path path, Existing existing);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// Whether it is to be resumed, and has a finished run and nothing to resume.
  [[nodiscard]] bool is_finished() const { return finished_; }
  /// The journal's place. Unless this run resumes it, one that is there is removed under `replace`,
  /// or else set aside.
  fs::path claim_journal(const Feedback& feedback);

  /// Writes run.json, report.html, report.md and results.csv, and returns where. An incomplete run
  /// never replaces an earlier one, other than the one that it resumes: it goes into a folder
  /// beside that run's files. A complete run ends its journal.
  fs::path save(const Run& run) const;

 private:
  void check_contents();
  void tidy();

  fs::path path_;
  Existing existing_;
  fs::path first_made_;  ///< The outermost folder that did not exist before.
  std::optional<FolderLock> lock_;
  bool finished_ = false;
  bool journaled_ = false;
};

/// A run that a workflow has made. It holds what was finished, even if the workflow then failed.
struct SavedRun {
  Run run;
  fs::path saved_in;           ///< Empty if it could not be saved.
  std::exception_ptr failure;  ///< What stopped the run, or its saving.
};

/// Saves a run. If the disk refuses it, that becomes the failure, so that the answer is not lost.
SavedRun save_run(Run run, const RunFolder& folder, std::exception_ptr failure = nullptr);

inline Existing replace_if(bool force) { return force ? Existing::replace : Existing::refuse; }
InputError already_there(const fs::path& file);

/// Whether the folder has a run.json that says that it is complete.
bool holds_finished_run(const fs::path& folder);

/// A folder under `parent` that no other run has, named for the time.
fs::path make_dated_folder(const fs::path& parent, std::string_view prefix = "");

constexpr const char* kDefaultRunsFolder = "launchtune-runs";

}  // namespace launchtune
