#include <fmt/core.h>

#include "app/export.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

int show_checks(const std::vector<CheckResult>& checks) {
  constexpr std::array kWords{"ok", "note", "FAILED"};
  for (const CheckResult& check : checks)
    print_result(fmt::format("{:<6}  {}: {}\n", kWords.at(static_cast<std::size_t>(check.kind)),
                             check.kernel, check.text));
  return std::ranges::count(checks, CheckResult::Kind::failed, &CheckResult::kind) == 0 ? kFine
                                                                                        : kFinding;
}

int export_command(const ExportOptions& flags) {
  const ExportResult result = export_winners(flags, Console().feedback());
  if (!result.findings.empty()) {
    for (const std::string& finding : result.findings) print_result(finding + "\n");
    print_note(flags.binaries.empty() ? "nothing was written" : "nothing was checked");
    return kFinding;
  }
  if (!flags.binaries.empty()) return show_checks(result.checks);

  print_result(result.summary);
  for (const fs::path& source : result.missing_sources) {
    print_note(printable(fmt::format(
        "{} is not there, so CMake will not find it; name the config's folder with --config-dir",
        source.string())));
  }
  print_note(
      fmt::format("wrote {0}.h, {0}_macros.h, {0}.cmake and {0}.json in {1}; in CMake, include "
                  "{0}.cmake and call launchtune_apply_{0}(TARGET)",
                  flags.name, result.folder.string()));
  return kFine;
}

}  // namespace

void add_export_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "export", "Write the winners for your build, or check that a build has them; needs no GPU",
      export_command);
  command.add_option("RUN", flags.runs, "Stored runs, such as one for each architecture")
      ->required()
      ->type_name("PATH");
  command
      .add_option("-o,--out", flags.out,
                  "The folder for the header, the CMake file and the JSON (default: NAME)")
      ->type_name("DIR");
  command
      .add_option("--name", flags.name,
                  "The name of the files, the namespace and the CMake function")
      ->type_name("NAME")
      ->capture_default_str();
  add_kernel_option(command, flags.kernels);
  command
      .add_option("--config-dir", flags.config_folder,
                  "The folder that holds the config now, if the project has moved")
      ->type_name("DIR");
  command.add_flag(
      "--compromise", flags.compromise,
      "If kernels of one file are best with different caps, use the cap that costs them least");
  command.add_flag(
      "--ranges", flags.ranges,
      "Give a size between the measured ones the launch of the nearest, and not the fallback");
  CLI::Option* check = add_repeated(
      command, "--check", flags.binaries, "BINARY",
      "Write nothing, and check that this program or library has the winners; may be repeated");
  command
      .add_flag("--baseline", flags.baseline,
                "Export only the baselines, also from a plan: to add the header to a build, or to "
                "undo tuning")
      ->excludes(check);
  command.footer(
      "Example: launchtune export tuning --out tuned\n"
      "Then build, and: launchtune export tuning --check build/app\n"
      "Exits 1 if kernels of one file need different flags, or if a check fails.");
}

}  // namespace launchtune
