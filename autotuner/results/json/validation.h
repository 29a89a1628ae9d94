// What must hold of a run that was read, so that no report can stumble over a damaged file.
#pragma once

#include "results/run.h"

namespace launchtune {

/// A stored file is not what launchtune writes.
struct Damaged {
  std::string path;   ///< Of the value, such as "sweeps[0].baseline".
  std::string fault;  ///< Continues a sentence that begins with the path.
  int line = 0;       ///< Only for a fault of JSON's syntax, which is a whole sentence.

  /// Puts a key or an index in front of the path.
  void lies_in(const std::string& outer) {
    path = outer + (path.empty() || path[0] == '[' ? "" : ".") + path;
  }
};

/// Throws Damaged unless the value at `path` is as `expected` says.
inline void expect(bool holds, const char* path, const char* expected) {
  if (!holds) throw Damaged{path, std::string("should be ") + expected};
}

void validate(const Timing& time);
void validate(const Row& row);
void validate(const Step& step);
void validate(const Ladder& ladder);
void validate(const Sweep& sweep);
void validate(const Run& run);

}  // namespace launchtune
