// The types in a config, and where C++ puts the members of a struct.
#pragma once

#include "plan/spec/document.h"
#include "plan/spec/spec.h"

namespace launchtune {

inline std::size_t round_up(std::size_t size, std::size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

/// An argument's `type` as it might be pasted from a signature: `const float* __restrict__` is
/// float.
ElementType element_type(const Node& argument);

/// A struct's `align`, or 1.
std::size_t asked_alignment(const Node& node);

/// The struct that a buffer holds. The members of inner structs are among its own.
struct StructLayout {
  std::vector<MemberSpec> members;
  std::size_t size = 0;
  std::size_t alignment = 1;
  bool has_fills = false;

  [[nodiscard]] bool is_mixed() const;
  /// So many of its members' one type. A mixed struct is plain words, and must match bit for bit.
  [[nodiscard]] ElementType element() const;
};

StructLayout lay_out_members(const Node& node, const Scope& scope);

}  // namespace launchtune
