#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "spec/paths.h"
#include "spec/sections.h"

namespace launchtune {
namespace {

struct Word {
  std::string text;
  Location where;
};

std::vector<Word> words_of(const Node& flags) {
  std::vector<Word> words;
  for (const Node* item : flags.as_list()) {
    const std::string_view text = trim(item->as_text("a flag"));
    // A macro's value or a folder may hold spaces. Any other entry may be several flags.
    if ((text.starts_with("-D") || text.starts_with("-I")) && !contains(text, " -") && text.find(' ') != 2) {
      words.push_back({std::string(text), item->where});
      continue;
    }
    for (const std::string_view word : split(text, ' ')) {
      if (!word.empty()) words.push_back({std::string(word), item->where});
    }
  }
  return words;
}

/// Sorts the user's flags into macros, include folders, the cap and the rest.
class CompileParser {
 public:
  explicit CompileParser(const KernelSpec& kernel) : kernel_(kernel) {}

  CompileSpec take() { return std::move(spec_); }

  void add_include(const std::string& written, const Location& where) {
    const fs::path folder = config_relative(where, written);
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      throw InputError(where, fmt::format("the include folder {} does not exist", folder.string()),
                       "Check the path. It is relative to the config file.");
    }
    spec_.includes.push_back(folder.empty() ? "." : folder);
  }

  void add_define(const std::string& name, const std::string& value, const Location& where) {
    if (!is_identifier(name)) {
      throw InputError(where, fmt::format("{} cannot be a macro's name", quote(name)),
                       "Use letters, digits and underscores.");
    }
    const Name* swept = kernel_.scope.find(name);
    const bool repeated = std::ranges::any_of(spec_.defines, [&](const auto& define) { return define.first == name; });
    if (repeated || (swept != nullptr && swept->source == kFromParameters)) {
      throw InputError(
          where, fmt::format("the macro {} is set twice", name),
          repeated ? "Keep one of them." : "It is swept, so give the value that you ship under `baseline.parameters`.");
    }
    spec_.defines.emplace_back(name, TextTemplate(value, where, kernel_.scope, kPerCandidate));
  }

  /// NAME or NAME=VALUE.
  void add_assignment(const std::string& text, const Location& where) {
    const std::size_t equals = text.find('=');
    add_define(text.substr(0, equals), equals == std::string::npos ? "1" : text.substr(equals + 1), where);
  }

  void add_flags(std::vector<Word> words) {
    words_ = std::move(words);
    for (next_ = 0; next_ < words_.size();) {
      const Word word = words_[next_++];
      if (const auto macro = option(word, "-D", "--define-macro")) {
        add_assignment(*macro, word.where);
      } else if (const auto folder = option(word, "-I", "--include-path")) {
        add_include(*folder, word.where);
      } else if (const auto cap = option(word, "-maxrregcount", "--maxrregcount")) {
        set_cap(*cap, word.where);
      } else if (const auto for_ptxas = option(word, "-Xptxas", "--ptxas-options")) {
        add_ptxas_options(*for_ptxas, word.where);
      } else {
        add_plain(word);
      }
    }
  }

 private:
  /// The option's value, if this word is that option. The value may be the next word.
  std::optional<std::string> option(const Word& word, std::string_view brief, std::string_view full) {
    for (const std::string_view name : {brief, full}) {
      if (!word.text.starts_with(name)) continue;
      const std::string rest = word.text.substr(name.size());
      if (rest.starts_with('=')) return rest.substr(1);
      if (!rest.empty() && name.size() == 2) return rest;
      if (!rest.empty()) continue;
      if (next_ == words_.size())
        throw InputError(word.where, fmt::format("{} has no value", name), "Add one after it.");
      return words_[next_++].text;
    }
    return std::nullopt;
  }

  void set_cap(const std::string& value, const Location& where) { spec_.cap.emplace(value, where, kernel_.scope, 0); }

  void add_ptxas_options(const std::string& options, const Location& where) {
    for (const std::string_view part : split(options, ',')) {
      if (!contains(part, "-maxrregcount")) {
        add_plain({fmt::format("-Xptxas={}", part), where});
        continue;
      }
      throw InputError(where,
                       "a cap given to ptxas alone can yield other code than -maxrregcount, which the sweep uses",
                       "Write -maxrregcount=N, here and in your build.");
    }
  }

  void add_plain(const Word& word) {
    const std::string name = word.text.substr(0, word.text.find('='));
    const auto among = [&](std::string_view names) { return std::ranges::count(split(names, ' '), name) > 0; };
    if (among("-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
      throw InputError(word.where, fmt::format("{} sets the architecture, which comes from the GPU", name),
                       "Remove it. For a variant such as sm_90a, use `compile.arch`.");
    }
    const bool off = word.text.ends_with("=false");
    if (!off && among("-rdc --relocatable-device-code -dc --device-c -dlto --dlink-time-opt")) {
      throw InputError(word.where,
                       fmt::format("{} needs a device link, which can change registers after the cap", name),
                       "Remove it, and include the device functions that the kernel calls in its source file.");
    }
    if (among("-o --output-file -c --compile -E -M -ptx --ptx -cubin --cubin -fatbin --fatbin -run --run -optf "
              "--options-file -odir --output-directory -include --pre-include -isystem --system-include")) {
      throw InputError(word.where, fmt::format("the flag {} cannot be used here", name),
                       "Remove it: launchtune chooses the outputs. Name include folders under `compile.include`, and "
                       "#include headers in the source.");
    }
    // nvcc hands its flags to a shell.
    const auto is_safe = [](char c) { return is_word_character(c) || contains("-=+.,:/", std::string_view(&c, 1)); };
    if (!std::ranges::all_of(word.text, is_safe)) {
      throw InputError(word.where,
                       fmt::format("the flag {} holds characters that nvcc would pass to a shell", quote(word.text)),
                       "Use only letters, digits and _-=+.,:/ in flags. Macros go under `compile.define`.");
    }
    spec_.flags.push_back(word.text);
  }

  const KernelSpec& kernel_;
  CompileSpec spec_;
  std::vector<Word> words_;
  std::size_t next_ = 0;
};

void add_defines(const Node& node, CompileParser& parser) {
  for (const Node* item : node.as_list()) {
    if (!item->is_map()) {
      parser.add_assignment(item->as_text("a macro"), item->where);
      continue;
    }
    item->expect_map("compile.define");
    for (std::size_t i = 0; i < item->keys.size(); ++i) {
      const Node& value = item->items[i];
      std::string text = value.kind == Node::Kind::null ? "1" : value.as_text("a macro's value");
      // The compiler would read 064 as octal and stop at 1_000.
      if (!text.empty() && is_digit(text[0]) && text.find_first_not_of("0123456789_") == std::string::npos) {
        text = fmt::format("{{{}}}", text);
      }
      parser.add_define(item->keys[i].text, text, value.where);
    }
  }
}

}  // namespace

CompileSpec parse_compile(const Node& node, const KernelSpec& kernel) {
  node.expect_keys("compile", {"compiler", "arch", "flags", "include", "define"});
  CompileParser parser(kernel);
  if (const Node* folders = node.find("include")) {
    for (const Node* item : folders->as_list()) parser.add_include(item->as_text("an include folder"), item->where);
  }
  if (const Node* defines = node.find("define")) add_defines(*defines, parser);
  if (const Node* flags = node.find("flags")) parser.add_flags(words_of(*flags));

  CompileSpec spec = parser.take();
  if (const Node* compiler = node.find("compiler")) {
    spec.compiler = static_cast<CompilerChoice>(compiler->as_choice("compile.compiler", {"auto", "nvrtc", "nvcc"}));
  }
  if (const Node* arch = node.find("arch"); arch != nullptr && !arch->is_word("auto")) {
    spec.arch = arch->as_text("compile.arch");
    spec.arch_where = arch->where;
  }
  return spec;
}

}  // namespace launchtune
