#include "cli/setup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/console.h"
#include "protocol/worker_client.h"
#include "report/formats.h"

namespace launchtune {

Spec load_selected(const SweepOptions& options) {
  Spec spec = load_spec(options.configs, {options.database, options.library});
  select_kernels(spec, options.kernels);
  return spec;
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

std::unique_ptr<Device> start_gpu_worker(bool with_counters, const Toolkit& toolkit) {
  Command command{{helper_program("launchtune-worker")}, {}, toolkit.environment()};
  if (with_counters) command.arguments.emplace_back("--counters");
  return start_worker(command);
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
