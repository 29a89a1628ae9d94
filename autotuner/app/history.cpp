#include "app/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "app/archive.h"
#include "base/text.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

void check_names(const History& history, const HistoryOptions& options,
                 const Thresholds& thresholds) {
  std::vector<std::string> kernels;
  for (const Trend& trend : history.trends) {
    if (std::ranges::count(kernels, trend.any().sweep->kernel) == 0)
      kernels.push_back(trend.any().sweep->kernel);
  }
  for (const auto& each : thresholds.by_kernel) {
    if (std::ranges::count(kernels, each.first) > 0) continue;
    throw InputError(Location::of_file("--threshold"),
                     fmt::format("no run has a kernel {}", quote(each.first)),
                     suggest(each.first, kernels));
  }
  if (history.pinned == nullptr || std::ranges::any_of(history.trends, [](const Trend& each) {
        return each.pinned && each.current;
      }))
    return;
  throw InputError(Location::of_file(options.baseline),
                   "this baseline has no time for anything in the newest run",
                   "Pin a run of the same command, kernels, GPU model and cache policy.");
}

}  // namespace

HistoryResult read_history(const HistoryOptions& options, const Feedback& feedback) {
  const Location where = Location::of_file(options.folder);
  if (std::error_code ignored; !fs::is_directory(options.folder, ignored))
    throw InputError(where, "this is not a folder", "Give the folder that holds the runs.");
  const Thresholds thresholds = parse_thresholds(options.thresholds);
  std::unique_ptr<const DatedRun> pinned;
  if (!options.baseline.empty())
    pinned =
        std::make_unique<const DatedRun>(DatedRun{options.baseline, load_run(options.baseline)});

  Archive archive = read_archive(options.folder);
  auto runs = std::make_unique<const std::deque<DatedRun>>(std::move(archive.runs));
  for (const std::string& each : archive.skipped) feedback.notice("skipped " + each);
  if (runs->empty())
    throw InputError(where, "there is no finished run in this folder",
                     "Give the folder above those that `bench` writes.");
  History history = trace_history(*runs, pinned.get(), thresholds);
  history.skipped = std::move(archive.skipped);
  history.all_since_stopped = pinned && archive.last_stopped > pinned->run.started &&
                              runs->back().run.started <= pinned->run.started;
  check_names(history, options, thresholds);

  return {std::move(runs), std::move(pinned), std::move(history)};
}

}  // namespace launchtune
