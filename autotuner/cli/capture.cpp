#include <fmt/core.h>

#include "app/capture.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

struct CaptureFlags : CaptureOptions {
  std::size_t top = 20;
};

void show_kernels(const KernelList& list) {
  if (!list.table.rows.empty()) print_result("\n" + to_text(list.table));
  if (list.table.left_out > 0)
    print_result(fmt::format("and {} more; --top 0 shows all\n", list.table.left_out));
  for (const std::string& note : list.notes) print_note(note);
  print_note(list.table.rows.empty() ? "the program launched no kernel"
                                     : "to tune one, add --kernel and its name");
}

void show_capture(const CapturedKernel& captured) {
  for (const std::string& warning : captured.warnings) print_note("warning: " + warning);
  print_note(printable(captured.code));
  print_note(
      printable(fmt::format("the replay reproduces the launch; {} holds {} of the program's data",
                            captured.data_folder.string(), describe_bytes(captured.data_bytes))));
  print_note(printable(fmt::format("next: launchtune run {}", captured.config.string())));
}

int capture_command(const CaptureFlags& flags) {
  Console console;
  if (!flags.kernel.empty()) {
    const CapturedKernel captured = capture_kernel(flags, console.feedback());
    return show_and_exit(captured.status, captured.failure, [&] { show_capture(captured); });
  }
  const KernelList list = list_kernels(flags, rows_to_show(flags.top), console.feedback());
  return show_and_exit(list.status, list.failure, [&] { show_kernels(list); });
}

/// The options that need --kernel.
void add_capturing_options(CLI::App& command, CaptureOptions& flags) {
  command
      .add_option(
          "--launch", flags.launch,
          "Which of the kernel's launches, from 1, or `costliest`, which runs the program twice")
      ->type_name("N")
      ->capture_default_str()
      ->check((CLI::IsMember({"costliest"}) | CLI::Range(1, 2'000'000'000)).description(""));
  command
      .add_option("-o,--out", flags.out,
                  "The config to write, with the data in a folder beside it (default: NAME.yaml)")
      ->type_name("FILE");
  command.add_flag("--force", flags.force, "Replace a capture that is already there");
  command
      .add_option("--source", flags.source,
                  "The kernel's .cu file, for its types and for export's patch (default: from a "
                  "compile database)")
      ->type_name("FILE");
  add_project_options(command, flags.project);
  command.add_option("--max-size", flags.max_size, "The most GPU memory to save (default: 8GiB)")
      ->type_name("BYTES")
      ->transform(CLI::AsSizeValue(false).description(""));
  command
      .add_option("--wait", flags.wait_s,
                  "How long to wait for the GPU to be idle, before and after the launch")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.01, 1e6));
  command.add_flag("--stop", flags.stop, "End the program once the launch is captured");
  command
      .add_option("--tolerance", flags.tolerance,
                  "The relative tolerance for floating-point outputs that vary from run to run")
      ->check(CLI::Range(0.0, 1.0));
  add_repeated(command, "--ignore", flags.ignored, "NAME", "Do not check this buffer");
}

}  // namespace

void add_capture_command(CommandLine& line) {
  auto [command, flags] =
      line.add("capture", "List a program's kernels, or write a config from one of its launches",
               capture_command);
  add_program(command, flags.program, line.after_dashes);
  CLI::Option* kernel =
      command
          .add_option("--kernel", flags.kernel,
                      "The kernel to capture; * stands for any text (default: list the kernels)")
          ->type_name("NAME");
  add_top_option(command, flags.top);

  const std::size_t for_listing = command.get_options().size();
  add_capturing_options(command, flags);
  const std::vector<CLI::Option*> all = command.get_options();
  for (std::size_t i = for_listing; i < all.size(); ++i) all[i]->needs(kernel);
  command.footer(
      "Example: launchtune capture --kernel flux -- ./solver mesh.dat && launchtune run flux.yaml\n"
      "A capture holds the program's data. If the program fails, launchtune exits with its "
      "status.");
}

}  // namespace launchtune
