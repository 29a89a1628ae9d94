#include "plan/spec/typing_mistakes.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace launchtune {
namespace {

InputError not_text(const Location& where) {
  return {where, "this is not a text file: it holds control characters",
          "Give a YAML file saved as UTF-8."};
}

void refuse_look_alikes(std::string_view text, const Location& where) {
  if (contains(text, "\u00a0"))
    throw InputError(where, "this line holds a non-breaking space",
                     "Replace it with an ordinary space.");
  if (contains(text, "\u201c") || contains(text, "\u201d"))
    throw InputError(where, "this line holds curly quotes",
                     "Replace them with straight quotes (\").");
}

}  // namespace

void check_typed_lines(std::string_view bytes, const Location& file) {
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    if (bytes[at] == 0 && bytes[at + 1] == 0) throw not_text(file);  // in neither UTF-8 nor UTF-16
  }

  int number = 0;
  for (const std::string_view line : split(bytes, '\n')) {
    const Location where = file.at(++number);
    const std::string_view code = line.substr(0, line.find('#'));
    if (trim(code).empty()) continue;
    if (contains(code.substr(0, code.find_first_not_of(" \t")), "\t"))
      throw InputError(where, "this line is indented with a tab, which YAML forbids",
                       "Indent with spaces.");
    if (code.starts_with("```"))
      throw InputError(where, "this line is a Markdown code fence",
                       "Remove it, and the one that closes it.");
    refuse_look_alikes(code, where);
  }
}

void check_typed_value(const std::string& text, bool quoted, const Location& where) {
  if (!quoted) {
    const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; };
    if (std::ranges::any_of(text, is_control)) throw not_text(where);
    refuse_look_alikes(text, where);
  }
  try {
    static_cast<void>(nlohmann::json(text).dump());  // as run.json will have to
  } catch (const nlohmann::json::type_error&) {
    throw InputError(where, "this line is not valid UTF-8", "Save the file as UTF-8.");
  }
}

}  // namespace launchtune
