#include <fmt/core.h>

#include "app/bench.h"
#include "app/compare.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/report/comparison.h"

namespace launchtune {
namespace {

struct BenchFlags : BenchOptions {
  CompareInputs gate;
};

/// Prints the comparison with each base, and returns whether any fails.
bool fails_against_bases(const BenchFlags& flags, const fs::path& saved) {
  // Standard output must stay JSON or CSV if Google Benchmark was told to print that.
  const bool is_for_people = std::ranges::none_of(flags.flags, [](const std::string& flag) {
    return flag.starts_with("--benchmark_format=") && !flag.ends_with("=console");
  });
  bool fails = false;
  for (const fs::path& base : flags.bases) {
    CompareInputs inputs = flags.gate;
    inputs.base = base;
    inputs.next = saved;
    inputs.rules.kernels = flags.sweep.kernels;
    const CompareResult result = compare_stored(inputs, {});
    const std::string text = "\n" + to_text(result.comparison);
    is_for_people ? print_result(text) : fmt::print(stderr, "{}", text);
    fails = fails || result.comparison.failures() > 0;
  }
  return fails;
}

int bench_command(const BenchFlags& flags) {
  parse_thresholds(flags.gate.thresholds);  // a mistake in them should not cost a whole bench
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
  return fails_against_bases(flags, result->saved_in) ? kFinding : status;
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
  CLI::Option* against = add_repeated(
      command, "--against", flags.bases, "RUN",
      "Time this earlier bench's code too, in turns with today's, and compare the two; "
      "may be repeated");
  add_threshold_option(command, flags.gate.thresholds)->needs(against);
  for (CLI::Option* option : add_gate_options(command, flags.gate.rules)) option->needs(against);
  add_folder_options(command, flags.out, flags.force);
  command
      .add_option("--workers", flags.workers, "How many processes to measure in, one after another")
      ->capture_default_str()
      ->check(CLI::Range(static_cast<int>(kFewestWorkers), 32));
  command.allow_extras()->parse_complete_callback(
      [parser = &command, rest = &flags.flags] { *rest = parser->remaining(); });
  command.footer(
      "Example: launchtune bench tuning --out tonight --against last-good --threshold 1%\n"
      "Every --benchmark_NAME=VALUE flag goes to Google Benchmark.\n"
      "Exits 1 if a configuration gives a wrong result, crashes, or is worse than in --against.");
}

}  // namespace launchtune
