#include "app/occupancy_report.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"

namespace launchtune {
namespace {

struct OccupancyFlags : OccupancyOptions {
  bool json = false;
};

int occupancy_command(const OccupancyFlags& flags) {
  const std::vector<OccupancyAnswer> answers = calculate_occupancy(flags, Console().feedback());
  print_result(flags.json ? to_json(answers) : to_text(answers));
  const auto cannot_launch = [](const OccupancyAnswer& each) {
    return each.calculation.obstacle.has_value();
  };
  return std::ranges::any_of(answers, cannot_launch) ? kFinding : kFine;
}

}  // namespace

void add_occupancy_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "occupancy",
      "Calculate theoretical occupancy, what limits it, and what would raise it; needs no GPU",
      occupancy_command);
  CLI::Option* file =
      command.add_option("FILE", flags.file, "A .cu or .cubin file, instead of --registers")
          ->type_name("");
  command.add_option("--arch", flags.arch,
                     "The architecture, such as sm_86 (default: a cubin's own, or sm_90)");
  command.add_option("--registers", flags.registers, "Registers per thread")
      ->check(CLI::Range(1, 255))
      ->excludes(file);
  command
      .add_option("--block", flags.block,
                  "The block, such as 256 or 16x16 (default: what CUDA's occupancy API picks)")
      ->type_name("SHAPE");
  command
      .add_option(
          "--shared", flags.shared,
          "Shared memory per block, such as 4096 or 48KiB; with a file, only the dynamic part")
      ->type_name("BYTES");
  command.add_option("--grid", flags.grid, "The grid, to count its waves")->type_name("SHAPE");
  command
      .add_option("--device-sms", flags.device_sms, "The GPU's number of SMs, to count the waves")
      ->check(CLI::Range(1, 100'000));
  command
      .add_option("--kernel", flags.kernel, "Only this kernel of the file, such as 'scale<float>'")
      ->type_name("NAME")
      ->needs(file);
  command.add_option("--maxrregcount", flags.cap, "Compile with this register cap")
      ->check(CLI::Range(24, 255))
      ->needs(file);
  add_repeated(command, "-D", flags.defines, "NAME[=VALUE]", "Compile with this macro")
      ->needs(file);
  add_repeated(command, "-I", flags.includes, "DIR", "Compile with this include folder")
      ->needs(file);
  command.add_flag("--json", flags.json,
                   "Print JSON: one object with --registers, and a list of objects for a file");
  command.footer(
      "Example: launchtune occupancy --arch sm_90 --registers 80 --block 256 --grid 4096 "
      "--device-sms 132\n"
      "Exits 1 if the kernel cannot launch like this.");
}

}  // namespace launchtune
