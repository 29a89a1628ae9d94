// Which machine code a GPU takes from a program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

/// An architecture that code is built for, such as sm_90 or sm_100f.
struct CodeTarget {
  int number = 0;
  char suffix = 0;  ///< 'a' for code that only this very architecture runs, or 'f'.

  /// Nothing unless it is spelled as nvcc spells it.
  static std::optional<CodeTarget> parse(std::string_view name);

  [[nodiscard]] std::string name() const;
  /// Whether a GPU of an architecture such as 103 can run it.
  [[nodiscard]] bool runs_on(int architecture) const;
  bool operator==(const CodeTarget&) const = default;
};

/// The one that the driver loads: the newest that the GPU can run, and of those the most specific.
std::optional<CodeTarget> best_for(const std::vector<CodeTarget>& targets, int architecture);

}  // namespace launchtune
