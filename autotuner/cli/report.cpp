#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/analysis/tuned_run.h"
#include "results/json/run_json.h"
#include "results/json/tuning_json.h"
#include "results/report/formats.h"
#include "results/report/tuning.h"

namespace launchtune {
namespace {

struct ReportFlags {
  fs::path run;
  std::string format = "text";
  std::size_t top = 10;
};

int report_run(const Run& run, const ReportFlags& flags) {
  if (flags.format == "t4" && run.kind == RunKind::plan)
    throw InputError(Location::of_file(flags.run), "this is a plan, and T4 holds measurements",
                     "Give a run.");

  if (flags.format == "csv" || flags.format == "t4") {
    print_result(flags.format == "csv" ? to_csv(run) : to_t4(run));
    print_warnings(run, false);
  } else if (flags.format == "html") {
    print_result(to_html(run));
  } else {
    const std::size_t rows = rows_to_show(flags.top);
    print_result(flags.format == "md" ? to_markdown(run, rows) : to_text_report(run, rows));
  }
  return kFine;
}

/// As text or HTML it is the program's report, and otherwise that of its sweeps.
int report_tuning(const fs::path& folder, const ReportFlags& flags) {
  const Tuning tuning = load_finished_tuning(folder);
  if (flags.format == "text") {
    print_result(to_text_report(tuning, folder.string()));
    return kFine;
  }
  const bool has_sweeps = std::ranges::any_of(
      tuning.kernels, [](const TunedKernel& kernel) { return !kernel.sweep.empty(); });
  const Run run = has_sweeps ? with_choices(tuning, load_run(folder / kSweepsFolder)) : Run();
  if (flags.format != "html") return report_run(run, flags);
  print_result(to_html(tuning, run));
  return kFine;
}

int report_command(const ReportFlags& flags) {
  const std::optional<fs::path> tuned = tuning_folder(flags.run);
  return tuned ? report_tuning(*tuned, flags) : report_run(load_run(flags.run), flags);
}

}  // namespace

void add_report_command(CommandLine& line) {
  auto [command, flags] =
      line.add("report", "Print a stored run, plan or tuning; needs no GPU", report_command);
  command.add_option("RUN", flags.run, "A run's folder, or its run.json")
      ->required()
      ->type_name("PATH");
  command
      .add_option("--format", flags.format,
                  "The output format. CSV, HTML and T4 always have every row")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "md", "csv", "html", "t4"}));
  add_top_option(command, flags.top);
  command.footer("Example: launchtune report first-run --format csv > rows.csv");
}

}  // namespace launchtune
