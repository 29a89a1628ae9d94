#include "project/export/build_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/compile/user_text.h"
#include "plan/spec/nvcc_flags.h"

namespace launchtune {

std::vector<std::string> BuildFlags::words() const {
  std::vector<std::string> all = options;
  for (const auto& [name, value] : macros) all.push_back(fmt::format("-D{}={}", name, value));
  return all;
}

BuildFlags added_flags(const Sweep& sweep, const Row& row) {
  BuildFlags added;
  std::vector<std::string> own =
      sweep.origin ? sweep.origin->project_flags : std::vector<std::string>();
  for (const std::string& flag : row.flags) {
    if (flag.starts_with("-arch=") || flag.starts_with("-I") || flag.starts_with("-isystem=") ||
        flag.starts_with("-include="))
      continue;
    if (const auto known = std::ranges::find(own, flag); known != own.end()) {
      own.erase(known);
    } else if (flag.starts_with("-D")) {
      const std::size_t sign = std::min(flag.find('='), flag.size() - 1);
      added.macros[flag.substr(2, sign - 2)] = flag.substr(sign + 1);
    } else {
      added.options.push_back(flag);
    }
  }
  return added;
}

void check_exportable(const BuildFlags& flags, const std::string& kernel) {
  const Location where = Location::of_file(printable(kernel));
  const auto refuse = [&](const std::string& text) {
    throw InputError(where,
                     fmt::format("its run has the flag {}, which no config can give", quote(text)),
                     "Give the run.json that `launchtune run` wrote, unedited.");
  };
  for (const std::string& option : flags.options) {
    if (!is_safe_flag(option)) refuse(option);
  }
  for (const auto& [name, value] : flags.macros) {
    if (!is_identifier(name)) refuse("-D" + name);
    one_line(value, where);
  }
}

}  // namespace launchtune
