#include "results/report/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "app/archive.h"
#include "cli/console.h"
#include "app/setup.h"
#include "results/json/run_json.h"

namespace launchtune {
namespace {

void check_names(const History& history, const HistoryOptions& options, const Thresholds& thresholds) {
  std::vector<std::string> kernels;
  for (const Trend& trend : history.trends) {
    if (std::ranges::count(kernels, trend.any().sweep->kernel) == 0) kernels.push_back(trend.any().sweep->kernel);
  }
  for (const auto& each : thresholds.by_kernel) {
    if (std::ranges::count(kernels, each.first) > 0) continue;
    throw InputError(Location::of_file("--threshold"), fmt::format("no run has a kernel {}", quote(each.first)),
                     suggest(each.first, kernels));
  }
  if (history.pinned == nullptr ||
      std::ranges::any_of(history.trends, [](const Trend& each) { return each.pinned && each.current; }))
    return;
  throw InputError(Location::of_file(options.baseline), "this baseline has no time for anything in the newest run",
                   "Pin a run of the same command, kernels, GPU model and cache policy.");
}

}  // namespace

int history_command(const HistoryOptions& options) {
  const Location where = Location::of_file(options.folder);
  if (std::error_code ignored; !fs::is_directory(options.folder, ignored))
    throw InputError(where, "this is not a folder", "Give the folder that holds the runs.");
  const Thresholds thresholds = parse_thresholds(options.thresholds);
  std::optional<DatedRun> pinned;
  if (!options.baseline.empty()) pinned = {options.baseline, load_run(options.baseline)};

  std::vector<std::string> skipped;
  const std::deque<DatedRun> runs = read_archive(options.folder, skipped);
  for (const std::string& each : skipped) print_note("skipped " + each);
  if (runs.empty())
    throw InputError(where, "there is no finished run in this folder",
                     "Give the folder above those that `bench` writes.");
  History history = trace_history(runs, pinned ? &*pinned : nullptr, thresholds);
  history.skipped = std::move(skipped);
  check_names(history, options, thresholds);

  if (!options.page.empty()) write_file(options.page, to_html(history));
  print_result(options.format == "html"   ? to_html(history)
               : options.format == "json" ? to_json(history)
                                          : to_text(history));
  if (options.format == "text" && options.page.empty()) print_note("--out FILE.html also draws the charts");
  return history.findings() > 0 ? kFinding : kFine;
}

}  // namespace launchtune
