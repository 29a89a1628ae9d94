#pragma once

// What only the text of a source says: the names of parameters and members, and kernels that
// nothing instantiates. It is a reading of tokens, not of C++, so the types come from the compiler.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace launchtune {

struct WrittenParameter {
  std::string name;  ///< Empty if it has none.
  std::string type;
  std::string default_value;
};

struct WrittenKernel {
  std::string name;       ///< With its namespaces.
  std::size_t start = 0;  ///< The offset of its declaration in the file.
  std::size_t name_start = 0;
  std::size_t end = 0;  ///< Just past its body.
  std::vector<WrittenParameter> template_parameters;
  std::vector<WrittenParameter> parameters;
  std::set<std::string> words;  ///< In its attributes and its body.
  std::size_t dimensions = 1;   ///< By the block and thread indexes that its body reads.
  bool has_dynamic_shared = false;
};

struct WrittenStruct {
  std::vector<WrittenParameter> members;
  /// False with a base class, a union, a bit field or a member that is private or aligned, whose
  /// layout is not evident.
  bool is_plain = true;
};

struct Declarations {
  std::vector<WrittenKernel> kernels;            ///< Those with a body.
  std::map<std::string, WrittenStruct> structs;  ///< By their own name, without namespaces.
  std::set<std::string> enums;
};

void read_declarations(std::string_view code, Declarations& found);

}  // namespace launchtune
