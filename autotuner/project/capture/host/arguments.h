#pragma once

#include "project/capture/host/snapshot.h"
#include "project/init/inspection.h"

namespace launchtune {

/// Numbers of one type, or a pointer, within a parameter.
struct ArgumentField {
  std::string name;
  std::size_t offset = 0;
  Scalar scalar = Scalar::u8;
  std::size_t length = 1;
  bool is_pointer = false;
  std::string target;  ///< The C++ type that it points to, if that is known.
  bool to_const = false;

  [[nodiscard]] std::size_t end() const { return offset + length * size_of(scalar); }
};

/// A parameter. A struct's fields are flattened, and may leave gaps.
struct Argument {
  std::string name;
  std::string declared;
  std::string bytes;
  std::vector<ArgumentField> fields;

  [[nodiscard]] bool is_struct() const { return fields.size() != 1 || !fields[0].name.empty(); }
  [[nodiscard]] std::string name_of(const ArgumentField& field) const {
    return field.name.empty() ? name : name + "." + field.name;
  }
};

/// Splits each parameter into fields, and gives each region a name and a type. What the source has
/// said, if anything, comes first, then what the symbol says. The rest are plain words.
std::vector<Argument> describe_arguments(const FoundKernel& source, Snapshot& snapshot);

}  // namespace launchtune
