#include "cli/console.h"
#include "app/setup.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"

namespace launchtune {

int report_command(const ReportOptions& options) {
  const Run run = load_run(options.run);
  if (options.format == "csv") {
    print_result(to_csv(run));
    print_warnings(run, false);
  } else if (options.format == "t4") {
    if (run.kind == RunKind::plan)
      throw InputError(Location::of_file(options.run), "this is a plan, and T4 holds measurements", "Give a run.");
    print_result(to_t4(run));
    print_warnings(run, false);
  } else if (options.format == "html") {
    print_result(to_html(run));
  } else {
    const std::size_t rows = rows_to_show(options.top);
    print_result(options.format == "md" ? to_markdown(run, rows) : to_text_report(run, rows));
  }
  return kFine;
}

}  // namespace launchtune
