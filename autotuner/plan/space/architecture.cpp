#include "plan/space/architecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/code_target.h"
#include "base/text.h"

namespace launchtune {
namespace {

struct Architecture {
  int number;
  int threads_per_sm;
  int shared_kib_per_sm;
};

// Every architecture that CUDA 13.0 compiles for. A newer GPU's limits come from its driver.
constexpr std::array<Architecture, 12> kArchitectures{{{75, 1024, 64},
                                                       {80, 2048, 164},
                                                       {86, 1536, 100},
                                                       {87, 1536, 164},
                                                       {88, 1536, 100},
                                                       {89, 1536, 100},
                                                       {90, 2048, 228},
                                                       {100, 2048, 228},
                                                       {103, 2048, 228},
                                                       {110, 1536, 228},
                                                       {120, 1536, 100},
                                                       {121, 1536, 100}}};

}  // namespace

std::string normal_architecture_name(std::string_view name) {
  std::string digits = lower_case(name);
  for (const char* part : {"compute", "sm", "_", "."}) digits = replace_all(digits, part, "");
  return "sm_" + digits;
}

GpuLimits limits_of_architecture(std::string_view name, const Location& where) {
  const std::string normal = normal_architecture_name(name);
  std::vector<std::string> known;
  for (const auto& [number, threads_per_sm, shared_kib] : kArchitectures) {
    const std::string plain = fmt::format("sm_{}", number);
    if (normal == plain || (number >= 90 && normal == plain + "a") ||
        (number >= 100 && normal == plain + "f")) {
      const int reserved = number >= 80 ? 1024 : 0;
      return {
          number / 10, number % 10, threads_per_sm, shared_kib << 10, (shared_kib << 10) - reserved,
          reserved};
    }
    known.push_back(plain);
  }
  throw InputError(where, fmt::format("unknown architecture {}", quote(name)),
                   fmt::format("Choose from: {}.", join(known, ", ")));
}

std::string architecture_name(const GpuLimits& limits) {
  return fmt::format("sm_{}{}", limits.major, limits.minor);
}

bool is_in_table(const GpuLimits& gpu) {
  return std::ranges::count(kArchitectures, gpu.architecture(), &Architecture::number) > 0;
}

bool runs_on(std::string_view name, const GpuLimits& gpu, const Location& where) {
  const std::optional<CodeTarget> target = CodeTarget::parse(name);
  if (!target || target->number != gpu.architecture() || is_in_table(gpu))
    limits_of_architecture(name, where);  // it refuses a name that it does not know
  return target && target->runs_on(gpu.architecture());
}

}  // namespace launchtune
