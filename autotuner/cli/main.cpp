#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/error.h"
#include "base/signals.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace launchtune {
namespace {

constexpr const char* kExitStatuses =
    "Exit status: 0 fine; 1 a kernel has no valid configuration; 2 bad input; 3 the environment (no GPU, no\n"
    "compiler, a full disk); 128 plus the signal when interrupted.";

void add_sweep_options(CLI::App& command, SweepOptions& options) {
  command.add_option("CONFIG", options.configs, "YAML files that describe the kernels")->required()->type_name("FILE");
  command.add_option("--kernel", options.kernels, "Only this kernel; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command.add_option("-j,--jobs", options.jobs, "Compilers to run at once (default: all allowed cores)")
      ->check(CLI::Range(1, 1024));
  command.add_flag("--no-cache", options.no_cache, "Neither read nor write the compile cache");
  command.add_flag("-q,--quiet", options.quiet, "Show no progress");
}

void add_top_option(CLI::App& command, std::size_t& top) {
  command.add_option("--top", top, "Rows to show for each sweep; 0 for all")
      ->capture_default_str()
      ->check(CLI::Range(0, 1'000'000'000).description(""));
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Sweep on the GPU, check every output, and rank the configurations");
  add_sweep_options(*command, options.sweep);
  command
      ->add_option("-o,--out", options.out,
                   "Folder for run.json and the reports (default: a new one in launchtune-runs/)")
      ->type_name("DIR");
  command->add_flag("--force", options.force, "Replace a run that is already in the folder");
  command->add_option("--counters", options.counters, "Read achieved occupancy if possible, never, or fail without it")
      ->capture_default_str()
      ->check(CLI::IsMember({"auto", "off", "required"}));
  add_top_option(*command, options.top);
  command->footer(std::string("Example: launchtune run configs/quickstart.yaml --out first-run\n"
                              "The first GPU in CUDA_VISIBLE_DEVICES is used. Ctrl-C keeps the finished rows.\n") +
                  kExitStatuses);
  return command;
}

CLI::App* add_plan(CLI::App& app, PlanOptions& options) {
  CLI::App* command =
      app.add_subcommand("plan", "Compile, and list every candidate's registers and occupancy; needs no GPU");
  add_sweep_options(*command, options.sweep);
  command->add_option("--arch", options.arch, "Such as sm_90 (default: this machine's GPU, or sm_90 if it has none)");
  command->add_option("--device-sms", options.device_sms, "The value of device.sms in expressions")
      ->check(CLI::Range(1, 100'000));
  command->add_flag("--json", options.json, "Print the plan in the format of run.json");
  add_top_option(*command, options.top);
  command->footer("Example: launchtune plan configs/quickstart.yaml --arch sm_86");
  return command;
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* command = app.add_subcommand("report", "Print a stored run or plan; needs no GPU");
  command->add_option("RUN", options.run, "A run's folder, or its run.json")->required()->type_name("PATH");
  command->add_option("--format", options.format, "CSV always has every row")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "md", "csv"}));
  add_top_option(*command, options.top);
  command->footer("Example: launchtune report first-run --format csv > rows.csv");
  return command;
}

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
  CLI::App* command =
      app.add_subcommand("doctor", "Show the compilers, the GPU's limits and whether counters can be read");
  command->add_flag("--require-gpu", options.require_gpu, "Exit 3 if there is no usable GPU");
  command->footer("Each problem comes with its remedy. Exits 3 if no compiler works.");
  return command;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Finds the best block size and register cap for CUDA kernels, and where occupancy stops helping.",
               "launchtune");
  app.set_version_flag("--version", "launchtune " LAUNCHTUNE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(kExitStatuses);
  RunOptions run;
  PlanOptions plan;
  ReportOptions report;
  DoctorOptions doctor;
  const CLI::App* is_run = add_run(app, run);
  const CLI::App* is_plan = add_plan(app, plan);
  const CLI::App* is_report = add_report(app, report);
  const CLI::App* is_doctor = add_doctor(app, doctor);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }

  if (*is_report) return report_command(report);

  if (*is_run) return run_command(run);
  if (*is_plan) return plan_command(plan);
  if (*is_doctor) return doctor_command(doctor);
  std::fputs(app.help().c_str(), stderr);
  return kBadInput;
}

}  // namespace
}  // namespace launchtune

int main(int argc, char** argv) {
  using namespace launchtune;
  try {
    return dispatch(argc, argv);
  } catch (const Interrupted&) {
    print_note("interrupted");
    return kSignalled + stop_signal();
  } catch (const InputError& error) {
    print_error(error);
    return kBadInput;
  } catch (const Error& error) {
    print_error(error);
    return kBadEnvironment;
  } catch (const std::exception& error) {
    print_error({error.what(), "Check the disk, the memory and the permissions; `launchtune doctor` checks the rest."});
    return kBadEnvironment;
  }
}
