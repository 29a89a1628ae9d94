// Where the user's source defines a kernel.
#pragma once

#include <string>
#include <vector>

#include "project/export/subject.h"

namespace launchtune {

struct Definition {
  fs::path file;
  std::size_t start = 0;  ///< The offset of the declaration.
  std::size_t name_start = 0;
  bool is_template = false;
  bool was_uncapped = false;  ///< The run saw this very text, without any `__maxnreg__`.
  std::size_t end = 0;        ///< Just past its body.
  std::string instance;       ///< For an explicit instantiation there, or "" if it cannot have one.
  bool is_global = false;     ///< In no named namespace.
};

/// There are several if the branches of an #if each have one. There is none if the source is
/// missing, if a macro writes the kernel's head, or if overloads cannot be told apart.
std::vector<Definition> definitions_of(const Subject& subject, const std::string& entry);

}  // namespace launchtune
