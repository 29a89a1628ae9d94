#include "app/compare.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/report/comparison.h"

namespace launchtune {
namespace {

struct CompareFlags : CompareInputs {
  std::string format = "text";
  std::string only;
};

int compare_command(const CompareFlags& flags) {
  CompareInputs inputs = flags;
  if (!flags.only.empty())
    inputs.rules.only = flags.only == "baseline" ? Role::baseline : Role::winner;

  const CompareResult result = compare_stored(inputs, Console().feedback());
  const Comparison& comparison = result.comparison;
  if (flags.format == "json" || flags.format == "junit") {
    print_result(flags.format == "json" ? to_json(comparison) : to_junit(comparison));
    for (const std::string& warning : comparison.warnings) print_note("warning: " + warning);
  } else {
    print_result(flags.format == "md" ? to_markdown(comparison) : to_text(comparison));
  }
  return comparison.failures() > 0 ? kFinding : kFine;
}

}  // namespace

void add_compare_command(CommandLine& line) {
  auto [command, flags] =
      line.add("compare", "Fail if a run or a plan is worse than an earlier one; needs no GPU",
               compare_command);
  command.add_option("BASE", flags.base, "The earlier bench, run or plan")
      ->required()
      ->type_name("PATH");
  command.add_option("NEW", flags.next, "The one to judge")->required()->type_name("PATH");
  command.add_option("--format", flags.format, "The output format. Markdown suits a pull request")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "md", "json", "junit"}));
  add_threshold_option(command, flags.thresholds);
  add_kernel_option(command, flags.rules.kernels);
  CLI::Option* winners =
      command
          .add_option("--winners", flags.winners,
                      "In plans and runs, judge the configurations that won in this stored run")
          ->type_name("RUN");
  command
      .add_option("--shipped", flags.only,
                  "In two runs, judge only the baseline or only the winner (default: both)")
      ->check(CLI::IsMember({"baseline", "winner"}))
      ->excludes(winners);
  add_gate_options(command, flags.rules);
  command.footer(
      "Example: launchtune compare last-good tonight --threshold flux=8% --format md\n"
      "Exits 1 if a shipped configuration is slower, wrong, broken or missing.\n"
      "For plans, exits 1 if it spills more or has lower occupancy.");
}

}  // namespace launchtune
