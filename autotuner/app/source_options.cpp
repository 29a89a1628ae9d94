#include "app/source_options.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/user_text.h"

namespace launchtune {

void complete_unit(const std::vector<std::string>& defines, Unit& unit) {
  const Location where = Location::of_file(unit.source);
  check_includable(unit.source, where);
  unit.scan = std::make_shared<const SourceScan>(
      scan_source(unit.source, unit.includes, where, unit.pre_includes));
  for (const std::string& define : defines) {
    const std::size_t sign = define.find('=');
    const std::string name = define.substr(0, sign);
    if (!is_identifier(name)) {
      throw InputError(Location::of_file("-D"),
                       fmt::format("{} is not a macro's name", quote(name)),
                       "Write -D NAME or -D NAME=VALUE.");
    }
    unit.defines.emplace_back(name, sign == std::string::npos ? "1" : define.substr(sign + 1));
  }
  for (const auto& define : unit.defines) one_line(define.second, Location::of_file("-D"));
}

}  // namespace launchtune
