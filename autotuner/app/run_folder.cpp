#include "app/run_folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"
#include "measure/journal.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

constexpr std::array kFiles{"run.json", "report.md", "results.csv", "report.html"};
constexpr const char* kJournal = "run.journal";
constexpr std::size_t kMarkdownRows = 50;

[[noreturn]] void cannot_write(const fs::path& folder, const std::string& cause) {
  throw EnvironmentError(fmt::format("cannot write to {}: {}", folder.string(), cause),
                         "Name a folder that you can write to with --out.");
}

fs::path newest_unfinished() {
  fs::path newest;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(kDefaultRunsFolder, ignored)) {
    if (holds_journal(entry.path() / kJournal)) newest = std::max(newest, entry.path());
  }
  if (!newest.empty()) return newest;
  throw InputError(Location::of_file("--resume"),
                   fmt::format("there is no unfinished run in {}/", kDefaultRunsFolder),
                   "Name the run's folder with --out.");
}

/// Nothing if the folder has no run that can be read.
std::optional<bool> is_complete(const fs::path& folder) {
  try {
    return load_run(folder / kFiles[0]).complete;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

SavedRun save_run(Run run, const RunFolder& folder, std::exception_ptr failure) {
  SavedRun result{std::move(run), {}, std::move(failure)};
  try {
    result.saved_in = folder.save(result.run);
  } catch (const EnvironmentError&) {
    result.failure = std::current_exception();
  }
  return result;
}

InputError already_there(const fs::path& file) {
  return {Location::of_file(file), "this file is already there",
          "Choose another --out, or add --force to replace it."};
}

bool holds_finished_run(const fs::path& folder) { return is_complete(folder) == true; }

fs::path make_dated_folder(const fs::path& parent, std::string_view prefix) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%F_%H-%M-%S", localtime_r(&now, &local));
  std::error_code error;
  fs::create_directories(parent, error);
  for (int attempt = 1;; ++attempt) {
    fs::path folder = parent / fmt::format("{}{}{}", prefix, date.data(),
                                           attempt == 1 ? "" : fmt::format("_{}", attempt));
    if (fs::create_directory(folder, error)) return folder;
    if (error) cannot_write(parent, error.message());
  }
}

RunFolder::RunFolder(fs::path path, Existing existing)
    : path_(std::move(path)), existing_(existing) {
  if (path_.empty() && existing == Existing::resume) path_ = newest_unfinished();
  const bool dated = path_.empty();
  if (dated) path_ = kDefaultRunsFolder;
  std::error_code error;
  for (fs::path each = path_; !each.empty() && !fs::exists(each, error); each = each.parent_path())
    first_made_ = each;
  if (dated) {
    path_ = make_dated_folder(path_);
    if (first_made_.empty()) first_made_ = path_;
  } else if (first_made_.empty() && !fs::is_directory(path_, error)) {
    throw InputError(Location::of_file(path_), "--out names a file", "Give a folder.");
  } else if (fs::create_directories(path_, error); error) {
    cannot_write(path_, error.message());
  }
  if (access(path_.c_str(), W_OK) != 0) cannot_write(path_, last_system_error());
  lock_.emplace(path_);
  check_contents();
}

void RunFolder::check_contents() {
  const bool resumable = holds_journal(path_ / kJournal);
  finished_ = existing_ == Existing::resume && !resumable && holds_finished_run(path_);
  if (existing_ == Existing::replace || finished_ || (existing_ == Existing::resume && resumable))
    return;
  for (const char* name : kFiles) {
    if (std::error_code ignored; !fs::exists(path_ / name, ignored)) continue;
    const Location where = Location::of_file(path_ / name);
    if (resumable)
      throw InputError(where, "this run is unfinished",
                       "Add --resume to finish it, or --force to replace it.");
    if (existing_ == Existing::refuse) throw already_there(path_ / name);
    throw InputError(where, "there is no journal to resume this from",
                     "Start again with --force in place of --resume.");
  }
}

RunFolder::~RunFolder() {
  lock_.reset();
  for (fs::path each = path_; !first_made_.empty(); each = each.parent_path()) {
    if ((rmdir(each.c_str()) != 0 && errno != ENOENT) || each == first_made_) break;
  }
}

/// Removes the half-written files that a killed run has left.
void RunFolder::tidy() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename();
    const auto is_its = [&](const char* file) {
      return name.starts_with(file) && name.ends_with(".partial");
    };
    if (std::ranges::any_of(kFiles, is_its)) fs::remove(entry.path(), ignored);
  }
}

fs::path RunFolder::claim_journal(const Feedback& feedback) {
  fs::path journal = path_ / kJournal;
  journaled_ = true;
  if (!holds_journal(journal)) return journal;
  tidy();
  if (existing_ == Existing::replace) remove_journal(journal);
  if (existing_ == Existing::resume)
    feedback.notice(printable("resuming the run in " + path_.string()));
  if (existing_ != Existing::refuse) return journal;
  const fs::path aside = make_dated_folder(path_, "incomplete-");
  fs::rename(journal, aside / kJournal);
  feedback.notice(printable(fmt::format(
      "a killed run's journal is now in {0}; `--resume --out {0}` finishes it", aside.string())));
  return journal;
}

fs::path RunFolder::save(const Run& run) const {
  std::error_code ignored;
  fs::create_directories(path_, ignored);
  const bool may_replace =
      run.complete || (existing_ == Existing::resume && is_complete(path_) == false);
  fs::path folder = !may_replace && fs::exists(path_ / kFiles[0], ignored)
                        ? make_dated_folder(path_, "incomplete-")
                        : path_;
  write_file(folder / kFiles[0], to_json(run), Durability::lasting);
  write_file(folder / kFiles[1], to_markdown(run, kMarkdownRows));
  write_file(folder / kFiles[2], to_csv(run));
  write_file(folder / kFiles[3], to_html(run));
  if (run.complete && journaled_) remove_journal(path_ / kJournal);
  return folder;
}

}  // namespace launchtune
