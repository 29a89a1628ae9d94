#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "plan/compile/build_queue.h"

namespace launchtune {

/// Asks the compiler what a type such as `decltype(Mesh::cells)` is, at the end of a source file.
class TypeProbe {
 public:
  struct Answer {
    std::string type;  ///< As the demangler spells it: `float const*`.
    std::size_t size = 0;
    std::size_t alignment = 0;
  };

  TypeProbe(Unit unit, BuildQueue& queue) : unit_(std::move(unit)), queue_(queue) {}

  /// Nothing if the question does not compile, or if it has not been answered yet.
  std::optional<Answer> ask(const std::string& type);
  /// Answers the open questions, all in one compilation if it can. Returns whether there were any.
  bool answer();

 private:
  bool compile_for(const std::set<std::string>& types);

  Unit unit_;
  BuildQueue& queue_;
  std::set<std::string> open_;
  std::map<std::string, std::optional<Answer>> answers_;
};

}  // namespace launchtune
