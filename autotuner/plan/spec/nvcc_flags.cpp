#include "plan/spec/nvcc_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"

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
    if (!rest.empty() && (name == "-D" || name == "-I" || name == "-U")) return rest;
    if (!rest.empty()) continue;
    if (next_ == words_.size())
      throw InputError(word().where, fmt::format("{} has no value", name), "Add one after it.");
    return words_[next_++].text;
  }
  return std::nullopt;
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
  const std::string listed = replace_all(std::string(options), " ", ",");
  for (const std::string_view part : split(listed, ',')) {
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
