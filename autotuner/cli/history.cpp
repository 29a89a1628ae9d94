#include "app/history.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/json/run_json.h"
#include "results/report/history.h"

namespace launchtune {
namespace {

struct HistoryFlags : HistoryOptions {
  fs::path page;
  std::string format = "text";
};

int history_command(const HistoryFlags& flags) {
  if (std::error_code ignored;
      fs::is_regular_file(flags.page, ignored) && is_stored_run(fs::canonical(flags.page))) {
    throw InputError(Location::of_file(flags.page), "this is a stored run, so it is not replaced",
                     "Give --out the name of a page, such as history.html.");
  }
  const HistoryResult result = read_history(flags, Console().feedback());
  const History& history = result.history;
  if (!flags.page.empty()) write_file(flags.page, to_html(history));
  if (flags.format == "text") {
    print_result(to_text(history));
    if (flags.page.empty()) print_note("--out FILE.html also draws the charts");
  } else {
    print_result(flags.format == "html" ? to_html(history) : to_json(history));
  }
  return history.findings() > 0 ? kFinding : kFine;
}

}  // namespace

void add_history_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "history",
      "Find sudden and gradual slowdowns in a folder of runs, and chart them; needs no GPU",
      history_command);
  command.add_option("DIR", flags.folder, "The folder to search for runs")
      ->required()
      ->type_name("");
  command
      .add_option("--baseline", flags.baseline,
                  "The run to measure gradual slowdowns against (default: the first)")
      ->type_name("RUN");
  command.add_option("--format", flags.format, "The output format")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "html", "json"}));
  command.add_option("-o,--out", flags.page, "Also write the HTML page with the charts")
      ->type_name("FILE");
  add_threshold_option(command, flags.thresholds);
  command.footer(
      "Example: launchtune history nightly/runs --baseline nightly/pinned --out history.html\n"
      "Exits 1 if the latest runs are slower than --baseline, broken, or all stopped.");
}

}  // namespace launchtune
