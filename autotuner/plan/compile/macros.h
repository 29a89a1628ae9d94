// The macros that a source defines, read from its text.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "plan/compile/source_scan.h"

namespace launchtune {

/// `#define NAME VALUE`, on one line and with no parameters.
struct WrittenMacro {
  std::string name;
  std::string value;
  std::size_t value_start = 0;
  bool is_guarded = false;  ///< An #if around it tests the macro itself, so a flag can set it.
};

std::vector<WrittenMacro> macros_in(std::string_view code);

/// The text with other values in the unguarded definitions of these macros. Every line end stays.
std::string with_macro_values(std::string_view code,
                              const std::map<std::string, std::string>& values);

/// The hash of a file without what an export's patch may change: caps, and these macros' values.
std::string hash_beside_patch(std::string_view code, const std::vector<std::string>& macros);

/// How a source and its headers use names.
struct SourceNames {
  std::set<std::string> words;
  std::set<std::string> in_directives;
  std::set<std::string> variables;  ///< Declared with a number type, as in `int blocks`.
  /// Defined with no guard, and never undefined. A flag cannot set these, but an edit can.
  std::set<std::string> unguarded;
  std::vector<WrittenMacro> macros;
  bool pastes = false;  ///< A name may be put together with ##, and so be in none of these.
};

SourceNames names_in(const SourceScan& scan);

}  // namespace launchtune
