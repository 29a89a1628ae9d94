#include "project/export/instances.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/compile/source_scan.h"
#include "plan/compile/tokens.h"
#include "plan/compile/written_caps.h"

namespace launchtune {
namespace {

/// A word of the language, or one of CUDA's types such as __half and float4.
bool is_always_declared(std::string_view word) {
  if (is_digit(word[0]) || word.starts_with("__")) return true;
  if (is_digit(word.back())) word.remove_suffix(1);
  return is_one_of(word,
                   "bool char short int long float double void signed unsigned const volatile true "
                   "false uchar ushort uint ulong longlong ulonglong");
}

/// The words of the file up to `end`, and of the headers that it includes.
std::set<std::string> words_before(std::size_t end, const fs::path& file, std::string_view code) {
  std::set<std::string> words;
  for (const SourceScan::File& each : scan_source(file, {}, {}).files) {
    const std::string text = is_same_file(each.path, file) ? std::string(code.substr(0, end))
                                                           : read_input(each.path, {});
    for (const std::string_view token : tokens_of(text)) words.emplace(token);
  }
  return words;
}

/// A lambda and a type within a function have no name outside it.
bool can_be_written(std::string_view arguments, const std::set<std::string>& declared) {
  if (contains(arguments, ")::") || contains(arguments, "main::")) return false;
  const auto is_plain = [](char c) {
    return is_word_character(c) || contains("<>(),:*- ", {&c, 1});
  };
  return std::ranges::all_of(arguments, is_plain) &&
         std::ranges::all_of(tokens_of(arguments), [&](std::string_view token) {
           return !is_word_character(token[0]) || is_always_declared(token) ||
                  declared.contains(std::string(token));
         });
}

}  // namespace

std::string instance_after(const WrittenKernel& kernel, const std::string& name,
                           const fs::path& file, std::string_view code) {
  const std::string_view head = code.substr(kernel.start, kernel.name_start - kernel.start);
  if (kernel.template_parameters.empty() || !contains(name, "<") || contains(head, "__maxnreg__"))
    return "";
  const std::string arguments = name.substr(name.find('<'));
  if (!can_be_written(arguments, words_before(kernel.end, file, code))) return "";
  const std::string_view rest = code.substr(kernel.name_start);
  const auto name_end =
      std::ranges::find_if_not(rest, [](char c) { return is_word_character(c) || c == ':'; });
  return std::string(rest.begin(), name_end) + arguments;
}

bool rules_out_instances(std::string_view code, const std::string& function) {
  const std::string own = without_maxnreg(code);
  const std::vector<std::string_view> tokens = tokens_of(own);
  bool is_explicit = false;
  bool is_host_template = false;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at] == "template") {
      is_explicit = tokens[at + 1] != "<" || tokens[at + 2] == ">";
      is_host_template = true;
    }
    if (tokens[at] == "__global__") is_host_template = false;
    if (is_one_of(tokens[at], "; {")) is_explicit = is_host_template = false;
    if (tokens[at] == function && (is_explicit || (is_host_template && tokens[at + 1] == "(")))
      return true;
  }
  return false;
}

}  // namespace launchtune
