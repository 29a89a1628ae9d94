#include "project/init/probe.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/cubin.h"
#include "plan/compile/names.h"

namespace launchtune {

std::optional<TypeProbe::Answer> TypeProbe::ask(const std::string& type) {
  if (answers_.contains(type)) return answers_.at(type);
  open_.insert(type);
  return std::nullopt;
}

bool TypeProbe::answer() {
  const std::set<std::string> types = std::exchange(open_, {});
  for (const std::string& type : types) answers_[type] = std::nullopt;
  if (types.empty()) return false;
  if (compile_for(types) || types.size() == 1) return true;
  for (const std::string& type : types) compile_for({type});
  return true;
}

/// Each answer comes back in the name of a kernel: `launchtune_probe<0, 8, 8, float const*>`.
bool TypeProbe::compile_for(const std::set<std::string>& types) {
  const std::vector<std::string> asked(types.begin(), types.end());
  std::string text = "template <int, int, int, class> __global__ void launchtune_probe() {}\n";
  for (std::size_t i = 0; i < asked.size(); ++i)
    text += fmt::format(
        "template __global__ void launchtune_probe<{0}, sizeof({1}), alignof({1}), {1}>();\n", i,
        asked[i]);
  Unit unit = unit_;
  unit.epilogue = text;
  const Build build = queue_.request(unit);
  if (build.get().cubin.empty()) return false;
  for (const std::string& symbol : kernel_symbols(Elf(build.get().cubin))) {
    const std::string name = source_name(symbol);
    if (!name.starts_with("launchtune_probe<")) continue;
    const std::vector<std::string> parts = template_arguments(name);
    answers_[asked.at(std::stoul(parts.at(0)))] =
        Answer{parts.at(3), std::stoul(parts.at(1)), std::stoul(parts.at(2))};
  }
  return true;
}

}  // namespace launchtune
