#include "cli/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "record/run_json.h"
#include "report/formats.h"

namespace launchtune {
namespace {

constexpr std::array kFiles{"run.json", "report.md", "results.csv", "report.html"};
constexpr std::size_t kMarkdownRows = 50;

[[noreturn]] void cannot_write(const fs::path& folder, const std::string& cause) {
  throw EnvironmentError(fmt::format("cannot write to {}: {}", folder.string(), cause),
                         "Name a folder that you can write to with --out.");
}

/// A folder that no other run has, named for the time.
fs::path make_dated_folder(const fs::path& parent, std::string_view prefix) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%F_%H-%M-%S", localtime_r(&now, &local));
  std::error_code error;
  fs::create_directories(parent, error);
  for (int attempt = 1;; ++attempt) {
    fs::path folder =
        parent / fmt::format("{}{}{}", prefix, date.data(), attempt == 1 ? "" : fmt::format("_{}", attempt));
    if (fs::create_directory(folder, error)) return folder;
    if (error) cannot_write(parent, error.message());
  }
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool force) : path_(std::move(path)) {
  const bool dated = path_.empty();
  if (dated) path_ = "launchtune-runs";
  std::error_code error;
  for (fs::path each = path_; !each.empty() && !fs::exists(each, error); each = each.parent_path()) first_made_ = each;
  if (dated) {
    path_ = make_dated_folder(path_, "");
    if (first_made_.empty()) first_made_ = path_;
  } else if (first_made_.empty() && !fs::is_directory(path_, error)) {
    throw InputError(Location::of_file(path_), "--out names a file", "Give a folder.");
  } else if (fs::create_directories(path_, error); error) {
    cannot_write(path_, error.message());
  }

  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock_.get() < 0 || access(path_.c_str(), W_OK) != 0) cannot_write(path_, last_system_error());
  // Some network file systems have no locks, and the run goes on without one.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(Location::of_file(path_), "another run is writing to this folder",
                     "Wait for it, or choose another --out.");
  }
  for (const char* name : kFiles) {
    if (force || !fs::exists(path_ / name, error)) continue;
    throw InputError(Location::of_file(path_ / name), "this file is already there",
                     "Choose another --out, or add --force to replace it.");
  }
}

RunFolder::~RunFolder() {
  for (fs::path each = path_; !first_made_.empty(); each = each.parent_path()) {
    if ((rmdir(each.c_str()) != 0 && errno != ENOENT) || each == first_made_) break;
  }
}

fs::path RunFolder::save(const Run& run) const {
  std::error_code ignored;
  fs::create_directories(path_, ignored);
  fs::path folder =
      !run.complete && fs::exists(path_ / kFiles[0], ignored) ? make_dated_folder(path_, "incomplete-") : path_;
  write_file(folder / kFiles[0], to_json(run), Durability::lasting);
  write_file(folder / kFiles[1], to_markdown(run, kMarkdownRows));
  write_file(folder / kFiles[2], to_csv(run));
  write_file(folder / kFiles[3], to_html(run));
  return folder;
}

}  // namespace launchtune
