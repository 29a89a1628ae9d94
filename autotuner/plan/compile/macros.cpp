#include "plan/compile/macros.h"

#include <algorithm>
#include <span>

#include "base/hash.h"
#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/tokens.h"
#include "plan/compile/written_caps.h"

namespace launchtune {
namespace {

/// The tokens after a #.
using Directive = std::span<const std::string_view>;

std::vector<Directive> directives_in(const std::vector<std::string_view>& tokens) {
  const auto starts_line = [&](std::size_t at) {
    if (at == 0) return true;
    const std::string_view gap(tokens[at - 1].end(), tokens[at].begin());
    return contains(gap, "\n") && tokens[at - 1] != "\\";
  };
  std::vector<Directive> directives;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    // A byte order mark is three tokens.
    if (tokens[at] != "#" || !(starts_line(at) || (at == 3 && tokens[0] == "\xef"))) continue;
    const std::size_t first = at + 1;
    while (at + 1 < tokens.size() && !starts_line(at + 1)) ++at;
    if (first <= at) directives.push_back(Directive(tokens).subspan(first, at + 1 - first));
  }
  return directives;
}

}  // namespace

std::vector<WrittenMacro> macros_in(std::string_view code) {
  const std::vector<std::string_view> tokens = tokens_of(code);
  std::vector<WrittenMacro> macros;
  std::vector<std::set<std::string_view>> tested;  // by each #if that is open
  for (const Directive directive : directives_in(tokens)) {
    if (is_one_of(directive[0], "if ifdef ifndef")) tested.emplace_back();
    if (is_one_of(directive[0], "if ifdef ifndef elif") && !tested.empty())
      tested.back().insert(directive.begin(), directive.end());
    if (directive[0] == "endif" && !tested.empty()) tested.pop_back();
    if (directive[0] != "define" || directive.size() < 3) continue;
    const std::string_view name = directive[1];
    const std::string_view value(directive[2].begin(), directive.back().end());
    if (value.begin() == name.end() || contains(value, "\n")) continue;
    macros.push_back(
        {std::string(name), std::string(value),
         static_cast<std::size_t>(value.data() - code.data()),
         std::ranges::any_of(tested, [&](const auto& names) { return names.contains(name); })});
  }
  return macros;
}

std::string with_macro_values(std::string_view code,
                              const std::map<std::string, std::string>& values) {
  std::string edited(code);
  if (values.empty()) return edited;
  const std::vector<WrittenMacro> macros = macros_in(code);
  for (auto macro = macros.rbegin(); macro != macros.rend(); ++macro) {
    if (!macro->is_guarded && values.contains(macro->name))
      edited.replace(macro->value_start, macro->value.size(), values.at(macro->name));
  }
  return edited;
}

std::string hash_beside_patch(std::string_view code, const std::vector<std::string>& macros) {
  std::map<std::string, std::string> blanks;
  for (const std::string& name : macros) blanks[name] = "";
  return Hasher().add(without_maxnreg(with_macro_values(code, blanks))).finish();
}

SourceNames names_in(const SourceScan& scan) {
  SourceNames names;
  std::set<std::string> undefined;
  for (const SourceScan::File& file : scan.files) {
    if (file.exported) continue;
    const std::string code = read_input(file.path, {});
    const std::vector<std::string_view> tokens = tokens_of(code);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!is_identifier(tokens[at])) continue;
      names.words.emplace(tokens[at]);
      if (at > 0 && is_one_of(tokens[at - 1],
                              "int unsigned long short size_t auto float double bool dim3 uint "
                              "int32_t uint32_t int64_t uint64_t"))
        names.variables.emplace(tokens[at]);
    }
    for (const Directive directive : directives_in(tokens)) {
      for (const std::string_view word : directive) names.in_directives.emplace(word);
      if (directive[0] == "undef" && directive.size() > 1) undefined.emplace(directive[1]);
    }
    names.pastes = names.pastes || contains(code, "##");
    std::ranges::move(macros_in(code), std::back_inserter(names.macros));
  }
  for (const WrittenMacro& macro : names.macros) {
    if (!macro.is_guarded && !undefined.contains(macro.name)) names.unguarded.insert(macro.name);
  }
  return names;
}

}  // namespace launchtune
