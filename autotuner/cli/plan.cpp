#include "app/plan.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "results/json/run_json.h"
#include "results/report/formats.h"

namespace launchtune {
namespace {

struct PlanFlags : PlanOptions {
  bool json = false;
  std::size_t top = 0;
};

int plan_command(const PlanFlags& flags) {
  const Run plan = plan_kernels(flags, Console(flags.sweep.quiet).feedback());
  print_result(flags.json ? to_json(plan) : to_text_report(plan, rows_to_show(flags.top)));
  print_warnings(plan, !flags.json);
  return exit_status_for(plan);
}

}  // namespace

void add_plan_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "plan", "Compile, and list each configuration's registers and occupancy; needs no GPU",
      plan_command);
  add_sweep_options(command, flags.sweep);
  command.add_option(
      "--arch", flags.arch,
      "The architecture, such as sm_90 (default: this machine's GPU, or sm_90 if it has none)");
  command.add_option("--device-sms", flags.device_sms, "The value of device.sms in expressions")
      ->check(CLI::Range(1, 100'000));
  add_budget_option(command, flags.sweep);
  command.add_flag("--json", flags.json, "Print the plan in the format of run.json");
  CLI::Option* out =
      command.add_option("-o,--out", flags.out, "Also save the plan in this folder, like a run")
          ->type_name("DIR");
  command.add_flag("--force", flags.force, "Replace a run that is already in the folder")
      ->needs(out);
  add_shard_option(command, flags.shard);
  add_top_option(command, flags.top);
  command.footer("Example: launchtune plan configs/quickstart.yaml --arch sm_86");
}

}  // namespace launchtune
