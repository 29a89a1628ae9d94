#include "plan/compile/user_text.h"

#include <fmt/core.h>

#include "base/text.h"
#include "plan/compile/tokens.h"

namespace launchtune {

std::string one_line(const std::string& text, const Location& where) {
  // An open comment or raw string would swallow the next line, but "data/*.bin" is only text.
  const std::string lines = text + "\nnext";
  const std::vector<std::string_view> tokens = tokens_of(lines);
  const bool hides_next = tokens.empty() || tokens.back().data() != &lines[text.size() + 1];
  if (text.find_first_of(std::string("\n\r\0", 3)) != std::string::npos ||
      trim(text).ends_with('\\') || hides_next) {
    throw InputError(
        where,
        fmt::format("{} holds a line break, a final backslash or an open comment", quote(text)),
        "Keep it to plain code on one line, or move it into a header.");
  }
  return text;
}

std::string entry_name(const std::string& text, const Location& where) {
  std::string entry(trim(one_line(text, where)));
  if (entry.empty() || entry.find_first_of(";#{}\"\\") != std::string::npos ||
      contains(entry, "//")) {
    throw InputError(where, fmt::format("{} is not the name of a kernel", quote(entry)),
                     "Set `entry` to a name such as saxpy or ns::scale<float, 4>.");
  }
  return entry;
}

void check_includable(const fs::path& source, const Location& where) {
  const std::string path = fs::absolute(source);
  if (printable(path) != path || (contains(path, "\"") && contains(path, ">"))) {
    throw InputError(where, fmt::format("the path {} cannot be used in an #include", quote(path)),
                     "Rename it.");
  }
}

}  // namespace launchtune
