// The command lines of the commands for nightly runs and clusters.

#include "cli/options.h"
#include "results/run.h"

namespace launchtune {
namespace {

/// Makes a command's options, which live as long as the parser.
template <class Options>
Options& options_for(CLI::App& command, int (*run)(const Options&), std::function<int()>& chosen) {
  const auto options = std::make_shared<Options>();
  command.callback([options, run, &chosen] { chosen = [options, run] { return run(*options); }; });
  return *options;
}

void add_threshold_option(CLI::App& command, std::vector<std::string>& thresholds) {
  add_repeated(command, "--threshold", thresholds, "[KERNEL=]PERCENT",
               "The slowdown to tolerate, such as 5% or flux=8%; may be repeated (default: the config's, or 3%)");
}

void add_bench(CLI::App& app, std::function<int()>& chosen) {
  CLI::App& command = *app.add_subcommand("bench", "Time the shipped configurations again, through Google Benchmark");
  BenchOptions& options = options_for(command, bench_command, chosen);
  add_sweep_options(command, options.sweep);
  command.get_option("CONFIG")->description(
      "YAML files, for their baselines; or a stored run, for its winners; or both");
  command.add_option("--winners", options.winners, "The stored run whose winners are shipped")->type_name("RUN");
  add_folder_options(command, options.out, options.force);
  command.add_option("--workers", options.workers, "Processes to measure in")
      ->capture_default_str()
      ->check(CLI::Range(static_cast<int>(kFewestWorkers), 32));
  command.allow_extras()->parse_complete_callback([&] { options.flags = command.remaining(); });
  command.footer(
      "Example: launchtune bench tuning --out tonight --benchmark_min_time=0.1s\n"
      "Every --benchmark_NAME=VALUE flag goes to Google Benchmark. Exits 1 if a configuration is wrong or crashes.");
}

void add_compare(CLI::App& app, std::function<int()>& chosen) {
  CLI::App& command = *app.add_subcommand("compare", "Fail if a run or a plan is worse than its base; needs no GPU");
  CompareCommand& options = options_for(command, compare_command, chosen);
  command.add_option("BASE", options.base, "A stored bench, run or plan")->required()->type_name("PATH");
  command.add_option("NEW", options.next, "The one to judge")->required()->type_name("PATH");
  command.add_option("--format", options.format, "Markdown suits a pull request")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "md", "json", "junit"}));
  add_threshold_option(command, options.thresholds);
  add_kernel_option(command, options.kernels);
  CLI::Option* winners =
      command.add_option("--winners", options.winners, "Of plans and runs, judge the rows that this stored run ships")
          ->type_name("RUN");
  command.add_option("--shipped", options.only, "Of two runs, judge only this row (default: both)")
      ->check(CLI::IsMember({"baseline", "winner"}))
      ->excludes(winners);
  add_repeated(command, "--allow", options.allowed, "TEXT", "Let this differ between the two; may be repeated")
      ->check(CLI::IsMember({"gpu", "cache", "outputs"}));
  command.add_flag("--strict", options.strict, "Also fail on a slowdown that may be noise, and on a disturbed GPU");
  command.footer(
      "Example: launchtune compare last-good tonight --threshold flux=8% --format md\n"
      "Exits 1 if anything shipped is slower, wrong, broken or gone or, in plans, spills more or has lost occupancy.");
}

void add_history(CLI::App& app, std::function<int()>& chosen) {
  CLI::App& command =
      *app.add_subcommand("history", "Find steps and creep in a folder of runs, and chart them; needs no GPU");
  HistoryOptions& options = options_for(command, history_command, chosen);
  command.add_option("DIR", options.folder, "It is searched for runs")->required()->type_name("");
  command.add_option("--baseline", options.baseline, "The pinned run to measure creep against (default: the first)")
      ->type_name("RUN");
  command.add_option("--format", options.format, "What to print")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "html", "json"}));
  command.add_option("-o,--out", options.page, "Also write the HTML page with the charts")->type_name("FILE");
  add_threshold_option(command, options.thresholds);
  command.footer(
      "Example: launchtune history nightly/runs --baseline nightly/pinned --out history.html\n"
      "Exits 1 if the latest runs have fallen behind --baseline.");
}

void add_merge(CLI::App& app, std::function<int()>& chosen) {
  CLI::App& command = *app.add_subcommand("merge", "Join the shards of a run or a plan; needs no GPU");
  MergeOptions& options = options_for(command, merge_command, chosen);
  command.add_option("SHARD", options.shards, "Shards, or a folder that holds them")->required()->type_name("PATH");
  add_folder_options(command, options.out, options.force);
  add_top_option(command, options.top);
  command.footer("Example: launchtune merge part-1 part-2 --out whole\nExits 2 if a shard is missing or duplicated.");
}

void add_submit(CLI::App& app, const std::vector<std::string>& after_dashes, std::function<int()>& chosen) {
  CLI::App& command = *app.add_subcommand("submit", "Run shards as a Slurm job array, and then merge them");
  SubmitOptions& options = options_for(command, submit_command, chosen);
  options.sbatch = after_dashes;
  add_sweep_options(command, options.run.sweep);
  CLI::Option* out = command
                         .add_option("-o,--out", options.run.out,
                                     "Folder that every node can write to (default: a new one in launchtune-runs/)")
                         ->type_name("DIR");
  command.add_option("--shards", options.shards, "Tasks in the array (default: one for each kernel)")
      ->check(CLI::Range(1, 1000));
  command.add_option("--at-once", options.at_once, "The most tasks that run at the same time")
      ->check(CLI::Range(1, 1000));
  command.add_flag("--resume", options.run.resume, "Submit again the shards in --out that have not finished")
      ->needs(out);
  command.add_flag("--wait", options.wait, "Wait for the merge, and exit with its status");
  command.add_flag("--dry-run", options.dry_run, "Only print the two sbatch commands");
  add_repeated(command, "--merge-option", options.merge_options, "OPTION",
               "For the merge job alone, as in --merge-option=--partition=cpu; may be repeated");
  add_measure_options(command, options.run);
  CLI::Option* plan = command.add_flag("--plan", options.plan, "Plan in place of running, with no GPU");
  for (const char* name : {"--counters", "--ladder", "--metric", "--no-diagnosis", "--devices", "--strategy", "--seed"})
    plan->excludes(name);
  command.add_option("--arch", options.arch, "As for plan")->needs(plan);
  command.add_option("--device-sms", options.device_sms, "As for plan")->check(CLI::Range(1, 100'000))->needs(plan);
  command.footer(
      "Example: launchtune submit tune.yaml --shards 8 --out tuning -- --partition=gpu --time=2:00:00\n"
      "All that follows -- goes to sbatch.");
}

}  // namespace

void add_nightly_commands(CLI::App& app, const std::vector<std::string>& after_dashes, std::function<int()>& chosen) {
  add_bench(app, chosen);
  add_compare(app, chosen);
  add_history(app, chosen);
  add_submit(app, after_dashes, chosen);
  add_merge(app, chosen);
}

}  // namespace launchtune
