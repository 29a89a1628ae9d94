#include <fmt/core.h>

#include "app/bench.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

int bench_command(const BenchOptions& flags) {
  const std::optional<SavedRun> result = run_bench(flags, Console(flags.sweep.quiet).feedback());
  if (!result) return kFine;
  print_warnings(result->run, false);
  print_note(printable("saved run.json and the reports in " + result->saved_in.string()));
  if (result->failure) std::rethrow_exception(result->failure);

  int status = kFine;
  for (const Sweep& sweep : result->run.sweeps) {
    const Row& row = sweep.rows[sweep.shipped->row];
    if (row.status == Status::ok) continue;
    print_note(printable(
        fmt::format("{} has no time: {}: {}", label_of(sweep), name_of(row.status), row.reason)));
    status = kFinding;
  }
  return status;
}

}  // namespace

void add_bench_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "bench", "Time the configurations that you ship, through Google Benchmark", bench_command);
  add_sweep_options(command, flags.sweep);
  command.get_option("CONFIG")->description(
      "YAML files, to time their baselines; or a stored run, to time its winners; or both");
  command.add_option("--winners", flags.winners, "The stored run whose winners you ship")
      ->type_name("RUN");
  add_folder_options(command, flags.out, flags.force);
  command
      .add_option("--workers", flags.workers, "How many processes to measure in, one after another")
      ->capture_default_str()
      ->check(CLI::Range(static_cast<int>(kFewestWorkers), 32));
  command.allow_extras()->parse_complete_callback(
      [parser = &command, rest = &flags.flags] { *rest = parser->remaining(); });
  command.footer(
      "Example: launchtune bench tuning --out tonight --benchmark_min_time=0.1s\n"
      "Every --benchmark_NAME=VALUE flag goes to Google Benchmark.\n"
      "Exits 1 if a configuration gives a wrong result or crashes.");
}

}  // namespace launchtune
