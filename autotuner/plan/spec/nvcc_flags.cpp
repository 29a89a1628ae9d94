#include "plan/spec/nvcc_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/spec/compile_database.h"

namespace launchtune {

bool FlagReader::advance() {
  at_ = next_++;
  return at_ < words_.size();
}

bool FlagReader::is_among(std::string_view names) const {
  const std::string_view text = word().text;
  return is_one_of(text.substr(0, text.find('=')), names);
}

std::optional<std::string> FlagReader::option(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    if (!word().text.starts_with(name)) continue;
    std::string rest = word().text.substr(name.size());
    if (rest.starts_with('=')) return rest.substr(1);
    if (!rest.empty() && is_one_of(name, "-D -I -U -isystem -iquote -idirafter")) return rest;
    if (!rest.empty()) continue;
    if (next_ == words_.size())
      throw InputError(word().where, fmt::format("{} has no value", name), "Add one after it.");
    return words_[next_++].text;
  }
  return std::nullopt;
}

std::vector<std::string> listed_values(std::string_view text) {
  std::vector<std::string> values(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\\,")) {
      values.back() += text[++at];
    } else if (text[at] == ',' && !quoted) {
      values.emplace_back();
    } else {
      values.back() += text[at];
      if (text[at] == '"') quoted = !quoted;
    }
  }
  std::erase(values, "");
  return values;
}

std::vector<std::string> words_for_tool(std::string_view options, const Location& where) {
  std::vector<std::string> words;
  for (const std::string& value : listed_values(options)) {
    for (const std::string& word : split_command(value, where)) {
      // A comma cannot be passed on, and such a list means the same an item at a time.
      const std::size_t sign =
          word.starts_with("-f") || word.starts_with("--") ? word.find('=') + 1 : 0;
      for (const std::string_view item : sign > 0 ? split(std::string_view(word).substr(sign), ',')
                                                  : std::vector{std::string_view(word)})
        words.push_back(word.substr(0, sign).append(item));
    }
  }
  return words;
}

bool is_safe_flag(std::string_view flag) {
  return std::ranges::all_of(flag, [](char c) {
    return is_word_character(c) || contains("-=+.,:/", std::string_view(&c, 1));
  });
}

std::optional<std::string> take_relocation_flag(FlagReader& reader) {
  if (reader.is_among("-dlto --dlink-time-opt")) {
    throw InputError(reader.word().where,
                     "-dlto leaves code generation to the device link, so a cap cannot be tuned",
                     "Tune a build without link-time optimisation.");
  }
  if (reader.is_among("-dc --device-c")) return std::string(kRelocatableFlag);
  const std::optional<std::string> value = reader.option("-rdc --relocatable-device-code");
  if (!value) return std::nullopt;
  return *value == "false" ? "-rdc=false" : std::string(kRelocatableFlag);
}

std::vector<std::string> ptxas_flags(std::string_view options, const Location& where) {
  std::vector<std::string> flags;
  for (const std::string& part : words_for_tool(options, where)) {
    if (contains(part, "-maxrregcount")) {
      throw InputError(where,
                       "a cap given to ptxas alone can yield other code than -maxrregcount, which "
                       "the sweep uses",
                       "Write -maxrregcount=N, here and in your build.");
    }
    if (!part.empty()) flags.push_back(fmt::format("-Xptxas={}", part));
  }
  return flags;
}

}  // namespace launchtune
