#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/analysis/diagnosis.h"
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
  View view;
};

int report_run(Run run, const ReportFlags& flags) {
  if (flags.format == "t4" && run.kind == RunKind::plan)
    throw InputError(Location::of_file(flags.run), "this is a plan, and T4 holds measurements",
                     "Give a run.");

  if (flags.format == "csv" || flags.format == "t4") {
    print_result(flags.format == "csv" ? to_csv(run) : to_t4(run));
    print_warnings(run, false);
  } else if (flags.format == "html") {
    print_result(to_html(explained_afresh(std::move(run))));
  } else if (flags.format == "md") {
    print_result(to_markdown(explained_afresh(std::move(run)), View{true, flags.view.top}.rows()));
  } else {
    print_report(explained_afresh(std::move(run)), flags.view);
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
  Run run = has_sweeps ? with_choices(tuning, load_run(folder / kSweepsFolder)) : Run();
  if (flags.format != "html") return report_run(std::move(run), flags);
  print_result(to_html(tuning, explained_afresh(std::move(run))));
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
  add_view_options(command, flags.view);
  command.footer("Example: launchtune report first-run --format csv > rows.csv");
}

}  // namespace launchtune
