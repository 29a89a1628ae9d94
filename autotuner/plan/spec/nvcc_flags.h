#pragma once

// What the config's flags and a build's flags have in common.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace launchtune {

struct Word {
  std::string text;
  Location where;
};

/// Walks along a command line.
class FlagReader {
 public:
  explicit FlagReader(std::vector<Word> words) : words_(std::move(words)) {}

  /// Moves to the next word, and returns false at the end.
  bool advance();
  [[nodiscard]] const Word& word() const { return words_[at_]; }
  /// Whether the word, up to any `=`, is one of these names, which spaces separate.
  [[nodiscard]] bool is_among(std::string_view names) const;
  /// The value, if the word is one of these options. The value may be the next word, which is then
  /// used up.
  std::optional<std::string> option(std::string_view names);

 private:
  std::vector<Word> words_;
  std::size_t at_ = 0;
  std::size_t next_ = 0;
};

/// nvcc splits a value at each comma that is neither escaped nor in double quotes.
std::vector<std::string> listed_values(std::string_view text);

/// The words that a tool gets from the value of an option such as -Xcompiler. nvcc pastes the value
/// into a shell command, so it may hold spaces and quotes.
std::vector<std::string> words_for_tool(std::string_view options, const Location& where);

/// Whether nvcc, which hands its flags to a shell, can be given this one.
bool is_safe_flag(std::string_view flag);

/// The one spelling of relocatable device code that is kept.
constexpr std::string_view kRelocatableFlag = "-rdc=true";

/// If the word is about relocatable device code, uses up its value, and returns the flag to keep.
/// Throws InputError for link-time optimisation.
std::optional<std::string> take_relocation_flag(FlagReader& reader);

/// The value of -Xptxas as one flag for each option. Throws InputError for a cap among them.
std::vector<std::string> ptxas_flags(std::string_view options, const Location& where);

}  // namespace launchtune
