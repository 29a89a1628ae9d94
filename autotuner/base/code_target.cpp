#include "base/code_target.h"

#include <tuple>

#include "base/text.h"

namespace launchtune {

std::optional<CodeTarget> CodeTarget::parse(std::string_view name) {
  if (!name.starts_with("sm_")) return std::nullopt;
  name.remove_prefix(3);
  const char suffix = name.ends_with('a') || name.ends_with('f') ? name.back() : '\0';
  const std::optional<std::size_t> number =
      parse_count(name.substr(0, name.size() - (suffix != 0 ? 1 : 0)));
  if (!number) return std::nullopt;
  return CodeTarget{static_cast<int>(*number), suffix};
}

std::string CodeTarget::name() const {
  return "sm_" + std::to_string(number) + std::string(suffix != 0 ? 1 : 0, suffix);
}

bool CodeTarget::runs_on(int architecture) const {
  // Orin, sm_87, takes no other GPU's machine code.
  constexpr int kOrin = 87;
  if (suffix == 'a' || number == kOrin || architecture == kOrin) return number == architecture;
  return number / 10 == architecture / 10 && number <= architecture;
}

std::optional<CodeTarget> best_for(const std::vector<CodeTarget>& targets, int architecture) {
  const auto merit = [](const CodeTarget& each) {
    return std::tuple(each.number, each.suffix == 'a', each.suffix == 'f');
  };
  std::optional<CodeTarget> best;
  for (const CodeTarget& target : targets) {
    if (target.runs_on(architecture) && (!best || merit(target) > merit(*best))) best = target;
  }
  return best;
}

}  // namespace launchtune
