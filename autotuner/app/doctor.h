#pragma once

#include <functional>
#include <string_view>

namespace launchtune {

struct MachineState {
  bool can_compile = false;
  bool has_gpu = false;
};

/// Hears one line of a finding. The topic is empty for a line that continues the last.
using ShowFinding = std::function<void(std::string_view topic, std::string_view text)>;

/// Tries the compilers, the cache, the GPU and its counters, and shows each finding as it is made.
MachineState examine_machine(const ShowFinding& show);

}  // namespace launchtune
