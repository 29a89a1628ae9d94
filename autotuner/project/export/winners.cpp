#include "project/export/winners.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "project/export/variants.h"
#include "results/json/run_json.h"
#include "results/report/words.h"

namespace launchtune {
namespace {

Sweep only(const Pick& pick) {
  Sweep sweep{.kernel = pick.sweep->kernel, .problem = pick.sweep->problem, .rows = {*pick.row}};
  sweep.rows[0].dynamic_shared_bytes = pick.shared_bytes();
  sweep.shipped.emplace();
  if (!pick.step) return sweep;
  sweep.shipped->carveout_percent = pick.carveout_percent();
  sweep.rows[0].residency->occupancy = pick.sweep->step_at(*pick.step).occupancy;
  return sweep;
}

}  // namespace

Run winners_of(const fs::path& path, std::vector<std::string>& notes) {
  std::deque<NamedRun> runs;
  runs.push_back({path, load_run(path)});
  Run& run = runs[0].run;
  if (run.kind == RunKind::bench) return std::move(run);
  if (run.kind == RunKind::plan) {
    throw InputError(Location::of_file(path), "this is a plan, so it has no winner",
                     "Give a run, or leave it out to use the config's baselines.");
  }
  const std::vector<Subject> subjects = gather_subjects(runs, {}, notes);
  std::map<const Sweep*, Pick> exported;
  try {
    for (const Shipped& kernel : choose_shipment(subjects, true).kernels) {
      for (const Pick& pick : kernel.picks) exported[pick.sweep] = pick;
    }
  } catch (const InputError&) {
    // An export cannot carry these flags, so the recommended rows are shipped by other means.
  }
  Run winners{.kind = RunKind::bench, .environment = run.environment};
  for (const Sweep& sweep : run.sweeps) {
    if (!sweep.verdict) continue;
    const Pick best = recommended_pick(sweep);
    const Pick& pick = exported.try_emplace(&sweep, best).first->second;
    if (pick.row != best.row) {
      notes.push_back(
          fmt::format("{}: an export ships {}, to suit its other sizes or its file's other kernels",
                      printable(label_of(sweep)), describe_row(*pick.row)));
    }
    winners.sweeps.push_back(only(pick));
  }
  return winners;
}

StoredSuite locate_suite(const fs::path& path) {
  std::deque<NamedRun> runs;
  runs.push_back({path, load_run(path)});
  std::vector<std::string> notes;
  const std::vector<Subject> subjects = gather_subjects(runs, {.baseline = true}, notes);
  StoredSuite suite;
  for (const Sweep& sweep : runs[0].run.sweeps) {
    const auto subject = std::ranges::find(subjects, sweep.kernel, &Subject::name);
    if (subject == subjects.end() || std::ranges::count(suite.kernels, sweep.kernel) > 0) continue;
    suite.kernels.push_back(sweep.kernel);
    const fs::path typed = *subject->spec->where.file;
    const fs::path config = fs::proximate(subject->config_folder) / typed.filename();
    if (std::error_code ignored; !fs::exists(config, ignored)) {
      throw InputError(Location::of_file(path),
                       fmt::format("its config, {}, is not there", printable(typed.string())),
                       "Name the config as well as the run.");
    }
    if (std::ranges::count(suite.configs, config.lexically_normal()) == 0)
      suite.configs.push_back(config.lexically_normal());
  }
  return suite;
}

}  // namespace launchtune
