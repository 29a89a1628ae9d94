#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

struct ReportFlags {
  fs::path run;
  std::string format = "text";
  std::size_t top = 10;
};

int report_command(const ReportFlags& flags) {
  const Run run = load_run(flags.run);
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

}  // namespace

void add_report_command(CommandLine& line) {
  auto [command, flags] =
      line.add("report", "Print a stored run or plan; needs no GPU", report_command);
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
