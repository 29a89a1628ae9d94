#pragma once

// What crosses the Device interface for a kernel whose arguments the user's own code builds.

#include <cstdint>
#include <string>
#include <vector>

#include "base/buffer_kinds.h"
#include "base/scalar.h"

namespace launchtune {

struct Setting {
  std::string name;
  std::string text;
  std::string number;  ///< In decimal, or empty if the text is no number.

  auto operator<=>(const Setting&) const =
      default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it
};

/// A function of a registration library, at one problem size.
struct Registration {
  std::string library;  ///< Empty for a kernel that has none.
  std::string name;
  std::string config;  ///< With `line`, where its errors are reported.
  int line = 0;
  std::string config_folder;
  std::vector<Setting> problem;
  std::vector<Setting> options;

  bool operator==(const Registration&) const = default;
};

/// Device memory that the user's code owns.
struct Declaration {
  std::string name;
  std::uint64_t address = 0;  ///< It holds only in the worker that gave it.
  Scalar scalar = Scalar::u8;
  unsigned lanes = 1;
  unsigned scalars_each = 1;  ///< In one of the user's elements. A struct is so many bytes.
  std::uint64_t count = 0;    ///< Of scalars.
  Access access = Access::read;
  Check check = Check::elements;
  bool has_tolerance = false;
  Tolerance tolerance;

  [[nodiscard]] std::uint64_t bytes() const { return count * size_of(scalar); }
};

enum class ArgumentKind { other, integer, floating, pointer };

}  // namespace launchtune
