#include <algorithm>
#include <set>

#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

struct FolderSearch {
  std::vector<fs::path> found;
  std::set<fs::path> seen;  ///< Links may lead to one run twice, or in a circle.
  std::vector<std::string>& unreadable;

  bool is_new(const fs::path& path) {
    std::error_code ignored;
    return seen.insert(fs::weakly_canonical(path, ignored)).second;
  }

  void look_in(const fs::path& folder, bool top) {
    if (!is_new(folder)) return;
    std::error_code error;
    std::vector<fs::path> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      entries.push_back(entry->path());
    if (error) unreadable.push_back(printable(folder.string() + ": " + error.message()));
    // Links come last, so that a run goes by its own name.
    std::ranges::sort(entries);
    std::stable_partition(entries.begin(), entries.end(),
                          [&](const fs::path& path) { return !fs::is_symlink(path, error); });
    const bool is_run = !top && std::ranges::count(entries, folder / "run.json") > 0;
    for (const fs::path& path : entries) {
      if (fs::is_directory(path, error)) {
        if (!is_run && path.filename() != "run.journal") look_in(path, false);
      } else if (is_run ? path.filename() == "run.json" : top && path.extension() == ".json") {
        if (fs::is_regular_file(path, error) && is_new(path)) found.push_back(path);
      }
    }
  }
};

}  // namespace

std::vector<fs::path> find_runs(const fs::path& folder, std::vector<std::string>& unreadable) {
  FolderSearch search{.unreadable = unreadable};
  search.look_in(folder, true);
  return std::move(search.found);
}

}  // namespace launchtune
