#pragma once

// The options that several commands take.

#include <CLI/CLI.hpp>

#include "app/project_source.h"
#include "app/run.h"
#include "cli/console.h"
#include "results/analysis/comparison.h"

namespace launchtune {

/// An option that takes one value each time, and may be repeated.
template <class Values>
CLI::Option* add_repeated(CLI::App& command, const char* name, Values& values, const char* type,
                          const char* help) {
  return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

/// The user's program, which follows `--`.
void add_program(CLI::App& command, std::vector<std::string>& program,
                 const std::vector<std::string>& after_dashes);
void add_device_options(CLI::App& command, std::string& devices, bool& allow_mps);
void add_kernel_option(CLI::App& command, std::vector<std::string>& kernels);
void add_sweep_options(CLI::App& command, SweepOptions& options);
void add_budget_option(CLI::App& command, SweepOptions& options);
void add_project_options(CLI::App& command, ProjectOptions& options);
void add_top_option(CLI::App& command, std::size_t& top);
void add_view_options(CLI::App& command, View& view);
/// Returns --force.
CLI::Option* add_folder_options(CLI::App& command, std::filesystem::path& out, bool& force);
/// What `run` measures, and where.
void add_measure_options(CLI::App& command, RunOptions& options);

void add_shard_option(CLI::App& command, std::string& shard);
/// --allow and --strict. Returns them.
std::array<CLI::Option*, 2> add_gate_options(CLI::App& command, CompareOptions& rules);
CLI::Option* add_threshold_option(CLI::App& command, std::vector<std::string>& thresholds);

}  // namespace launchtune
