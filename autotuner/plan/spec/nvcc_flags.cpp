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

void refuse_device_link(const FlagReader& reader, const std::string& remedy) {
  const std::string& text = reader.word().text;
  if (text.ends_with("=false")) return;
  if (!reader.is_among("-rdc --relocatable-device-code -dc --device-c -dlto --dlink-time-opt"))
    return;
  throw InputError(reader.word().where,
                   fmt::format("{} needs a device link, which can change registers after the cap",
                               text.substr(0, text.find('='))),
                   remedy);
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
