// libFuzzer's entry points. LAUNCHTUNE_FUZZ names the target, and the last argument is the folder
// that gets its corpus. With no name, it lists them.

#include <iostream>

#include "fuzz/targets.h"

namespace {

const launchtune::test::FuzzTarget* target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace launchtune;
  for (const test::FuzzTarget& each : test::fuzz_targets()) {
    if (each.name == environment_variable("LAUNCHTUNE_FUZZ")) target = &each;
  }
  if (target == nullptr) {
    for (const test::FuzzTarget& each : test::fuzz_targets()) std::cout << each.name << "\n";
    std::exit(environment_variable("LAUNCHTUNE_FUZZ").empty() ? kFine : kBadInput);
  }
  const fs::path folder = (*argv)[*argc - 1];
  if (!fs::is_directory(folder)) return 0;
  int number = 0;
  for (const fs::path& file : target->corpus())
    write_file(folder / ("seed-" + std::to_string(++number)), read_file(file));
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  (*target)({bytes, size});
  return 0;
}
