#include "app/submit.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

int submit_command(const SubmitOptions& flags) { return submit_jobs(flags, print_result); }

}  // namespace

void add_submit_command(CommandLine& line) {
  auto [command, flags] =
      line.add("submit", "Run shards as a Slurm job array, and then merge them", submit_command);
  flags.sbatch = line.after_dashes;
  add_sweep_options(command, flags.run.sweep);
  CLI::Option* out =
      command
          .add_option(
              "-o,--out", flags.run.out,
              "A folder that every node can write to (default: a new one in launchtune-runs/)")
          ->type_name("DIR");
  command
      .add_option("--shards", flags.shards,
                  "The number of tasks in the array (default: one for each kernel)")
      ->check(CLI::Range(1, 1000));
  command.add_option("--at-once", flags.at_once, "The most tasks that run at the same time")
      ->check(CLI::Range(1, 1000));
  command
      .add_flag("--resume", flags.run.resume,
                "Submit again the shards in --out that have not finished")
      ->needs(out);
  command.add_flag("--wait", flags.wait, "Wait for the merge, and exit with its status");
  command.add_flag("--dry-run", flags.dry_run, "Only print the two sbatch commands");
  add_repeated(command, "--merge-option", flags.merge_options, "OPTION",
               "An sbatch option for the merge job alone, as in --merge-option=--partition=cpu; "
               "may be repeated");
  add_measure_options(command, flags.run);

  CLI::Option* plan =
      command.add_flag("--plan", flags.plan, "Make a plan instead of a run, with no GPU");
  for (const char* name : {"--counters", "--ladder", "--metric", "--no-diagnosis", "--devices",
                           "--strategy", "--seed", "--allow-mps"})
    plan->excludes(name);
  command.add_option("--arch", flags.arch, "As for `launchtune plan`")->needs(plan);
  command.add_option("--device-sms", flags.device_sms, "As for `launchtune plan`")
      ->check(CLI::Range(1, 100'000))
      ->needs(plan);
  command.footer(
      "Example: launchtune submit tune.yaml --shards 8 --out tuning -- --partition=gpu "
      "--time=2:00:00\n"
      "All that follows -- goes to sbatch.");
}

}  // namespace launchtune
