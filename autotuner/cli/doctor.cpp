#include <fmt/core.h>

#include "app/doctor.h"
#include "cli/commands.h"
#include "cli/console.h"

namespace launchtune {
namespace {

struct DoctorFlags {
  bool require_gpu = false;
};

int doctor_command(const DoctorFlags& flags) {
  const MachineState machine = examine_machine([](std::string_view topic, std::string_view text) {
    print_result(fmt::format("{:<10} {}\n", topic, text));
  });
  return machine.can_compile && (machine.has_gpu || !flags.require_gpu) ? kFine : kBadEnvironment;
}

}  // namespace

void add_doctor_command(CommandLine& line) {
  auto [command, flags] = line.add(
      "doctor", "Show the compilers, the GPU's limits and whether its counters can be read",
      doctor_command);
  command.add_flag("--require-gpu", flags.require_gpu, "Exit 3 if there is no usable GPU");
  command.footer("Each problem comes with a way to fix it. Exits 3 if no compiler works.");
}

}  // namespace launchtune
