#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace launchtune {

struct Usage {
  int registers = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t stack_bytes = 0;
  std::int64_t spill_store_bytes = 0;  ///< With those of the functions that the kernel calls.
  std::int64_t spill_load_bytes = 0;
};

/// Reads one kernel's figures from the output of `ptxas -v`. Throws UnreadableBinary if they are
/// not there.
Usage parse_usage(std::string_view log, std::string_view symbol);

/// The static shared memory of the first kernel in that output that has more than `limit`.
std::optional<std::int64_t> first_shared_bytes_over(std::string_view log, std::int64_t limit);

}  // namespace launchtune
