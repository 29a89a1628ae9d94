#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/signals.h"

#include "cli/completion.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {

extern const std::string_view kConfigSchema;

namespace {

constexpr const char* kExitStatuses =
    "Exit status: 0 fine; 1 a finding, such as a regression or a kernel with no valid configuration; 2 bad input;\n"
    "3 the environment (no GPU, no compiler, a full disk); 128 plus the signal when interrupted.";

void add_shard_option(CLI::App& command, std::string& shard) {
  command.add_option("--shard", shard, "Only every Nth sweep, from the Ith on; `merge` joins the shards")
      ->type_name("I/N");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Sweep on the GPU, check every output, and rank the configurations");
  add_sweep_options(*command, options.sweep);
  command->add_flag("--resume", options.resume, "Finish the run in --out, or the newest unfinished one")
      ->excludes(add_folder_options(*command, options.out, options.force));
  add_shard_option(*command, options.shard);
  add_measure_options(*command, options);
  add_top_option(*command, options.top);
  command->footer(std::string("Example: launchtune run configs/quickstart.yaml --out first-run\n"
                              "Ctrl-C keeps the finished rows, and --resume goes on from them.\n") +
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
  add_budget_option(*command, options.sweep);
  command->add_flag("--json", options.json, "Print the plan in the format of run.json");
  CLI::Option* out =
      command->add_option("-o,--out", options.out, "Also save it in this folder, like a run")->type_name("DIR");
  command->add_flag("--force", options.force, "Replace a run that is already in the folder")->needs(out);
  add_shard_option(*command, options.shard);
  add_top_option(*command, options.top);
  command->footer("Example: launchtune plan configs/quickstart.yaml --arch sm_86");
  return command;
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
  CLI::App* command = app.add_subcommand("report", "Print a stored run or plan; needs no GPU");
  command->add_option("RUN", options.run, "A run's folder, or its run.json")->required()->type_name("PATH");
  command->add_option("--format", options.format, "CSV, HTML and T4 always have every row")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "md", "csv", "html", "t4"}));
  add_top_option(*command, options.top);
  command->footer("Example: launchtune report first-run --format csv > rows.csv");
  return command;
}

CLI::App* add_occupancy(CLI::App& app, OccupancyOptions& options) {
  CLI::App* command =
      app.add_subcommand("occupancy", "Calculate resident blocks, their limiter and the next steps; needs no GPU");
  CLI::Option* file =
      command->add_option("FILE", options.file, "A .cu or .cubin file, in place of --registers")->type_name("");
  command->add_option("--arch", options.arch, "Such as sm_86 (default: a cubin's own, or sm_90)");
  command->add_option("--registers", options.registers, "For each thread")->check(CLI::Range(1, 255))->excludes(file);
  command->add_option("--block", options.block, "Such as 256 or 16x16 (default: what CUDA's occupancy API picks)")
      ->type_name("SHAPE");
  command
      ->add_option("--shared", options.shared, "For each block, such as 4096 or 48KiB; with a file, the dynamic part")
      ->type_name("BYTES");
  command->add_option("--grid", options.grid, "Blocks, for the waves")->type_name("SHAPE");
  command->add_option("--device-sms", options.device_sms, "The GPU's SMs, for the waves")
      ->check(CLI::Range(1, 100'000));
  command->add_option("--kernel", options.kernel, "Only this kernel of the file, such as 'scale<float>'")
      ->type_name("NAME")
      ->needs(file);
  command->add_option("--maxrregcount", options.cap, "Compile with this cap")->check(CLI::Range(24, 255))->needs(file);
  add_repeated(*command, "-D", options.defines, "NAME[=VALUE]", "Compile with this macro")->needs(file);
  add_repeated(*command, "-I", options.includes, "DIR", "Compile with this include folder")->needs(file);
  command->add_flag("--json", options.json, "Print JSON: an object for numbers, and a list of them for a file");
  command->footer(
      "Example: launchtune occupancy --arch sm_90 --registers 80 --block 256 --grid 4096 --device-sms 132\n"
      "Exits 1 if the kernel cannot launch like this.");
  return command;
}

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
  CLI::App* command =
      app.add_subcommand("doctor", "Show the compilers, the GPU's limits and whether counters can be read");
  command->add_flag("--require-gpu", options.require_gpu, "Exit 3 if there is no usable GPU");
  command->footer("Each problem comes with its remedy. Exits 3 if no compiler works.");
  return command;
}

CLI::App* add_init(CLI::App& app, InitOptions& options) {
  CLI::App* command = app.add_subcommand("init", "Write a config from a source file or a T1 file; needs no GPU");
  command->add_option("FILE", options.source, "A .cu file, or a T1 input as .json")->required()->type_name("");
  command->add_option("-o,--out", options.out, "The config, or - to print it (default: beside the source)")
      ->type_name("FILE");
  command->add_flag("--force", options.force, "Replace a config that is already there");
  add_kernel_option(*command, options.kernels);
  command->add_option("--arch", options.arch, "What to compile for while reading the types")->capture_default_str();
  add_project_options(*command, options.project);
  command->footer("Example: launchtune init src/flux.cu --out tune.yaml");
  return command;
}

CLI::App* add_capture(CLI::App& app, CaptureOptions& options) {
  CLI::App* command =
      app.add_subcommand("capture", "List a program's kernels, or write a config from one of its launches");
  command->add_option("PROGRAM", options.program, "The program and its arguments, after --")
      ->type_name("")
      ->check([](const std::string&) { return "put -- in front of the program"; }, "");
  CLI::Option* kernel =
      command
          ->add_option("--kernel", options.kernel, "The kernel to capture; * stands for any text (default: list them)")
          ->type_name("NAME");
  add_top_option(*command, options.top);
  const std::size_t for_listing = command->get_options().size();
  command
      ->add_option("--launch", options.launch,
                   "Which of its launches, from 1, or `costliest`, which runs the program twice")
      ->type_name("N")
      ->capture_default_str()
      ->check((CLI::IsMember({"costliest"}) | CLI::Range(1, 2'000'000'000)).description(""));
  command->add_option("-o,--out", options.out, "The config, with the data in a folder beside it (default: NAME.yaml)")
      ->type_name("FILE");
  command->add_flag("--force", options.force, "Replace a capture that is already there");
  command->add_option("--source", options.source, "The .cu file, for register caps (default: from a compile database)")
      ->type_name("FILE");
  add_project_options(*command, options.project);
  command->add_option("--max-size", options.max_size, "The most memory that the launch may reach (default: 8GiB)")
      ->type_name("BYTES")
      ->transform(CLI::AsSizeValue(false).description(""));
  command->add_option("--wait", options.wait_s, "For the GPU to fall idle, before and after the launch")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.01, 1e6));
  command->add_flag("--stop", options.stop, "End the program once the launch is captured");
  command->add_option("--tolerance", options.tolerance, "Relative, for floating outputs that vary from run to run")
      ->check(CLI::Range(0.0, 1.0));
  add_repeated(*command, "--ignore", options.ignored, "NAME", "Do not check this buffer");
  const std::vector<CLI::Option*> all = command->get_options();
  for (std::size_t i = for_listing; i < all.size(); ++i) all[i]->needs(kernel);
  command->footer(
      "Example: launchtune capture --kernel flux -- ./solver mesh.dat && launchtune run flux.yaml\n"
      "A capture holds the program's data. If the program fails, its exit status is kept.");
  return command;
}

CLI::App* add_export(CLI::App& app, ExportOptions& options) {
  CLI::App* command =
      app.add_subcommand("export", "Write the winners for your build, or check that a build has them; needs no GPU");
  command->add_option("RUN", options.runs, "Runs, such as one for each architecture")->required()->type_name("PATH");
  command->add_option("-o,--out", options.out, "Folder for the header, the CMake file and the JSON (default: NAME)")
      ->type_name("DIR");
  command->add_option("--name", options.name, "Of the files, the namespace and the CMake function")
      ->type_name("NAME")
      ->capture_default_str();
  add_kernel_option(*command, options.kernels);
  command
      ->add_option("--config-dir", options.config_folder,
                   "The folder that holds the config now, if the project has moved")
      ->type_name("DIR");
  command->add_flag("--compromise", options.compromise,
                    "Give kernels of one file that need different caps the least costly one");
  CLI::Option* check = add_repeated(*command, "--check", options.binaries, "BINARY",
                                    "Write nothing, and check this program or library; may be repeated");
  command
      ->add_flag("--baseline", options.baseline,
                 "Only the baselines, also from a plan: to wire the header in, or to go back")
      ->excludes(check);
  command->footer(
      "Example: launchtune export tuning --out tuned && cmake --build build && launchtune export tuning --check "
      "build/app\n"
      "Exits 1 if kernels of one file need different flags, or if a check fails.");
  return command;
}

CLI::App* add_completion(CLI::App& app, std::string& shell) {
  CLI::App* command = app.add_subcommand("completion", "Print a shell's completion script");
  command->add_option("SHELL", shell, "The shell")->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command->footer("Example: source <(launchtune completion bash)");
  return command;
}

/// Cuts off what follows `--` in this command. It is for another program, and the parser must not read it.
std::vector<std::string> take_after_dashes(std::string_view command, int& argc, char** argv) {
  if (argc < 2 || argv[1] != command) return {};
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  argc = static_cast<int>(dashes - argv);
  return {dashes == end ? end : dashes + 1, end};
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
  OccupancyOptions occupancy;
  DoctorOptions doctor;
  InitOptions init;
  CaptureOptions capture{take_after_dashes("capture", argc, argv)};
  ExportOptions exporting;
  std::string shell;
  const CLI::App* is_init = add_init(app, init);
  const CLI::App* is_capture = add_capture(app, capture);
  const CLI::App* is_run = add_run(app, run);
  const CLI::App* is_plan = add_plan(app, plan);
  const CLI::App* is_report = add_report(app, report);
  const CLI::App* is_export = add_export(app, exporting);
  std::function<int()> nightly;
  add_nightly_commands(app, take_after_dashes("submit", argc, argv), nightly);
  const CLI::App* is_occupancy = add_occupancy(app, occupancy);
  const CLI::App* is_doctor = add_doctor(app, doctor);
  const CLI::App* is_schema = app.add_subcommand("schema", "Print the config's JSON Schema, for editors");
  const CLI::App* is_completion = add_completion(app, shell);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }

  if (nightly) return nightly();
  if (*is_report) return report_command(report);
  if (*is_occupancy) return occupancy_command(occupancy);
  if (*is_run) return run_command(run);
  if (*is_plan) return plan_command(plan);
  if (*is_doctor) return doctor_command(doctor);
  if (*is_init) return init_command(init);
  if (*is_capture) return capture_command(capture);
  if (*is_export) return export_command(exporting);
  if (*is_schema || *is_completion) {
    print_result(*is_schema ? std::string(kConfigSchema) : completion_script(app, shell));
    return kFine;
  }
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
