#include "plan/spec/encoding.h"

#include <algorithm>

#include "base/text.h"

namespace launchtune {
namespace {

constexpr const char* kSaveAsUtf8 = "Save the file as UTF-8.";

void append_utf8(std::string& text, unsigned code) {
  const unsigned tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = tail == 0 ? 0 : 0xff80U >> tail;
  text += static_cast<char>(lead | code >> 6 * tail);
  for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

std::string from_utf16(std::string_view bytes, bool big_endian, const Location& file) {
  if (bytes.size() % 2 != 0) throw InputError(file, "this UTF-16 file is cut short", kSaveAsUtf8);
  const auto unit_at = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    unsigned code = unit_at(at);
    if ((code & 0xfc00) == 0xd800 && at + 2 < bytes.size() && (unit_at(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at) & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    if (lead < 0xc2 || lead > 0xf4) return false;
    for (int tail = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3; tail > 0; --tail) {
      if (at == text.size() || (static_cast<unsigned char>(text[at++]) & 0xc0) != 0x80) return false;
    }
  }
  return true;
}

void check_line(std::string_view line, const Location& where) {
  if (std::ranges::any_of(line, [](char c) { return c >= 0 && c < ' ' && c != '\t'; })) {
    throw InputError(where, "this is not a text file: it holds control characters", "Give a YAML file saved as UTF-8.");
  }
  const std::string_view code = line.substr(0, line.find('#'));
  if (!is_utf8(code)) throw InputError(where, "this line is not valid UTF-8", kSaveAsUtf8);
  if (trim(code).empty()) return;
  if (contains(code.substr(0, code.find_first_not_of(" \t")), "\t")) {
    throw InputError(where, "this line is indented with a tab, which YAML forbids", "Indent with spaces.");
  }
  if (code.starts_with("```"))
    throw InputError(where, "this line is a Markdown code fence", "Remove it, and its partner.");
  if (contains(code, "\u00a0")) {
    throw InputError(where, "this line holds a non-breaking space", "Replace it with an ordinary space.");
  }
  if (contains(code, "\u201c") || contains(code, "\u201d")) {
    throw InputError(where, "this line holds curly quotes", "Replace them with straight quotes (\").");
  }
}

}  // namespace

std::string clean_text(std::string_view bytes, const Location& file) {
  // Without a BOM, UTF-16 shows in the zero byte beside the first character.
  const bool little = bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0);
  const bool big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
  const std::string utf8 = little || big ? from_utf16(bytes, big, file) : std::string(bytes);

  std::string text;
  for (std::size_t at = utf8.starts_with("\ufeff") ? 3 : 0; at < utf8.size(); ++at) {
    if (utf8[at] != '\r') {
      text += utf8[at];
    } else if (at + 1 == utf8.size() || utf8[at + 1] != '\n') {
      text += '\n';
    }
  }
  int number = 0;
  for (const std::string_view line : split(text, '\n')) check_line(line, file.at(++number));
  return text;
}

}  // namespace launchtune
