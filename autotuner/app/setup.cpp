#include "app/setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/console.h"
#include "gpu/protocol/worker_client.h"
#include "results/report/formats.h"
#include "project/export/winners.h"

namespace launchtune {
namespace {

Command worker_command(const Toolkit& toolkit, const std::string& gpu) {
  Command command{{helper_program("launchtune-worker")}, {}, toolkit.environment()};
  if (!gpu.empty()) command.environment.push_back("CUDA_VISIBLE_DEVICES=" + gpu);
  return command;
}

}  // namespace

Spec load_selected(const SweepOptions& options) {
  Spec spec = load_spec(options.configs, {options.database, options.library});
  select_kernels(spec, options.kernels);
  override_search(spec, {options.budget, options.strategy, options.seed});
  return spec;
}

Spec load_for_run(const RunOptions& options) {
  if (!options.metrics.empty() && options.counters == "off") {
    throw InputError(Location::of_file("--metric"), "no metric is read under --counters off",
                     "Leave one of the two out.");
  }
  MeasureOverrides overrides{.no_diagnosis = options.no_diagnosis, .metrics = options.metrics};
  if (options.ladder == "auto") overrides.ladder = LadderMode::automatic;
  if (options.ladder == "full") overrides.ladder = LadderMode::full;
  if (options.ladder == "off") overrides.ladder = LadderMode::off;
  Spec spec = load_selected(options.sweep);
  override_measure(spec, overrides);
  return spec;
}

void save_and_show(const Run& run, const RunFolder& folder, std::size_t top) {
  const auto show = [&] {
    print_result(to_text_report(run, rows_to_show(top)));
    print_warnings(run, true);
  };
  fs::path saved;
  try {
    saved = folder.save(run);
  } catch (const EnvironmentError&) {
    show();
    throw;
  }
  show();
  print_note(fmt::format("saved run.json, report.html, report.md and results.csv in {}", saved.string()));
}

std::optional<Shard> parse_shard(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::vector<std::string_view> parts = split(text, '/');
  const Shard shard{parse_count(parts[0]).value_or(0), parse_count(parts.back()).value_or(0)};
  if (parts.size() == 2 && shard.number >= 1 && shard.number <= shard.count) return shard;
  throw InputError(Location::of_file("--shard"), fmt::format("{} is no shard", quote(text)),
                   "Give I/N with I from 1 to N, such as 2/4.");
}

Thresholds parse_thresholds(const std::vector<std::string>& texts) {
  Thresholds thresholds;
  for (const std::string& text : texts) {
    const std::size_t sign = text.rfind('=');
    const double fraction = parse_threshold(text.substr(sign + 1), Location::of_file("--threshold"));
    (sign == std::string::npos ? thresholds.all.emplace() : thresholds.by_kernel[text.substr(0, sign)]) = fraction;
  }
  return thresholds;
}

std::optional<Run> load_winners(const fs::path& path) {
  if (path.empty()) return std::nullopt;
  std::vector<std::string> notes;
  Run winners = winners_of(path, notes);
  for (const std::string& note : notes) print_note(printable(note));
  return winners;
}

Toolkit toolkit_for(const Spec& spec) {
  const KernelSpec* first = nullptr;
  for (const KernelSpec& kernel : spec.kernels) {
    if (!kernel.compile.project) continue;
    if (first == nullptr) first = &kernel;
    if (kernel.compile.project->flags.nvcc == first->compile.project->flags.nvcc) continue;
    throw InputError(kernel.where, fmt::format("{} is built with another nvcc than {}", kernel.name, first->name),
                     "Tune them in separate runs, with --kernel.");
  }
  const fs::path wanted = first != nullptr ? first->compile.project->flags.nvcc : fs::path();
  Toolkit toolkit = find_toolkit(wanted);
  std::error_code ignored;
  if (!wanted.empty() && !toolkit.nvcc.empty() && !fs::equivalent(wanted, toolkit.nvcc, ignored)) {
    print_note(fmt::format("the build's compiler is {}, but {} is used, so the code may differ from what you ship",
                           wanted.string(), toolkit.nvcc.string()));
  }
  return toolkit;
}

BuildQueue make_build_queue(const SweepOptions& options, const Toolkit& toolkit) {
  return {find_toolchain(toolkit), options.no_cache ? fs::path() : CompileCache::default_folder(),
          options.jobs > 0 ? options.jobs : allowed_cores()};
}

std::unique_ptr<Device> start_gpu_worker(bool with_counters, const Toolkit& toolkit, const std::string& gpu) {
  Command command = worker_command(toolkit, gpu);
  if (with_counters) command.arguments.emplace_back("--counters");
  return start_worker(command);
}

std::unique_ptr<Device> start_sanitized_worker(const std::vector<std::string>& options, const Toolkit& toolkit,
                                               const std::string& gpu) {
  Command command = worker_command(toolkit, gpu);
  command.arguments.insert(command.arguments.begin(), options.begin(), options.end());
  command.arguments.insert(command.arguments.begin(), toolkit.sanitizer());
  return start_worker(command, true);
}

std::string commit_of(const fs::path& config) {
  const std::optional<fs::path> git = find_in_path("git");
  if (!git) return "";
  try {
    const Finished finished =
        run_to_end({{*git, "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"},
                    fs::absolute(config).parent_path()});
    return finished.status == 0 ? std::string(split(trim(finished.output), '\n').back()) : "";
  } catch (const std::runtime_error&) {
    return "";  // a run is saved without it, also after a signal
  }
}

int exit_status_for(const Run& run, Status valid) {
  const auto has_valid_row = [&](const Sweep& sweep) {
    return std::ranges::find(sweep.rows, valid, &Row::status) != sweep.rows.end();
  };
  return std::ranges::all_of(run.sweeps, has_valid_row) ? kFine : kFinding;
}

std::size_t rows_to_show(std::size_t top) { return top == 0 ? kAllRows : top; }

}  // namespace launchtune
