#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "plan/spec/nvcc_flags.h"
#include "plan/spec/paths.h"
#include "plan/spec/sections.h"

namespace launchtune {
namespace {

std::vector<Word> words_of(const Node& flags) {
  std::vector<Word> words;
  for (const Node* item : flags.as_list()) {
    const std::string_view text = trim(item->as_text("a flag"));
    // A macro's value or a folder may hold spaces. Any other entry may be several flags.
    const bool may_hold_spaces = text.starts_with("-D") || text.starts_with("-I") ||
                                 text.starts_with("-include=") || text.starts_with("-isystem=");
    if (may_hold_spaces && !contains(text, " -") && text.find(' ') != 2) {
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

  static fs::path include_folder(const std::string& written, const Location& where) {
    const fs::path folder = config_relative(where, written);
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      throw InputError(where, fmt::format("the include folder {} does not exist", folder.string()),
                       "Check the path. It is relative to the config file.");
    }
    return folder.empty() ? "." : folder;
  }

  void add_include(const std::string& written, const Location& where) {
    spec_.includes.push_back(include_folder(written, where));
  }

  /// What is not beside the config is left to the include folders.
  void add_pre_include(const std::string& written, const Location& where) {
    const fs::path header = config_relative(where, written);
    std::error_code ignored;
    spec_.pre_includes.push_back(
        fs::exists(header, ignored) ? fs::absolute(header).lexically_normal() : fs::path(written));
  }

  void add_define(const std::string& name, const std::string& value, const Location& where) {
    if (!is_identifier(name)) {
      throw InputError(where, fmt::format("{} cannot be a macro's name", quote(name)),
                       "Use letters, digits and underscores.");
    }
    const bool repeated = is_defined(name);
    if (repeated || is_swept(name)) {
      throw InputError(
          where, fmt::format("the macro {} is set twice", name),
          repeated ? "Keep one of them."
                   : "It is swept, so give the value that you ship under `baseline.parameters`.");
    }
    spec_.defines.emplace_back(name, TextTemplate(value, where, kernel_.scope, kPerCandidate));
  }

  /// NAME or NAME=VALUE.
  void add_assignment(const std::string& text, const Location& where) {
    const std::size_t equals = text.find('=');
    add_define(text.substr(0, equals), equals == std::string::npos ? "1" : text.substr(equals + 1),
               where);
  }

  void add_flags(std::vector<Word> words) {
    for (FlagReader reader(std::move(words)); reader.advance();) {
      const Location& where = reader.word().where;
      if (const auto macro = reader.option("-D --define-macro")) {
        add_assignment(*macro, where);
      } else if (const auto folder = reader.option("-I --include-path")) {
        add_include(*folder, where);
      } else if (const auto system = reader.option("-isystem --system-include")) {
        spec_.system_includes.push_back(include_folder(*system, where));
      } else if (const auto header = reader.option("-include --pre-include")) {
        add_pre_include(*header, where);
      } else if (const auto cap = reader.option("-maxrregcount --maxrregcount")) {
        sets_cap_ = true;
        spec_.cap.reset();
        if (*cap != "0") spec_.cap.emplace(*cap, where, kernel_.scope, 0);  // 0 is nvcc's no cap
      } else if (contains(reader.word().text, "{")) {
        spec_.swept_flags.emplace_back(reader.word().text, where, kernel_.scope, kPerCandidate);
      } else if (const auto relocation = take_relocation_flag(reader)) {
        add_plain(*relocation, where);
      } else if (const auto for_ptxas = reader.option("-Xptxas --ptxas-options")) {
        for (const std::string& flag : ptxas_flags(*for_ptxas, where)) add_plain(flag, where);
      } else {
        refuse_reserved(reader);
        add_plain(reader.word().text, where);
      }
    }
  }

  /// Puts the project's flags under the config's own. A macro that the config sets or sweeps keeps
  /// the config's value.
  void add_project(ProjectBuild project, const Location& where) {
    const ProjectFlags& own = project.flags;
    spec_.flags.insert(spec_.flags.begin(), own.flags.begin(), own.flags.end());
    spec_.includes.insert(spec_.includes.end(), own.includes.begin(), own.includes.end());
    spec_.system_includes.insert(spec_.system_includes.end(), own.system_includes.begin(),
                                 own.system_includes.end());
    spec_.pre_includes.insert(spec_.pre_includes.begin(), own.pre_includes.begin(),
                              own.pre_includes.end());
    if (own.cap && !sets_cap_) spec_.cap.emplace(*own.cap, where, kernel_.scope, 0);
    for (const auto& [name, value] : own.defines) {
      if (is_defined(name) || is_swept(name)) continue;
      const std::string text = replace_all(replace_all(value, "{", "{{"), "}", "}}");
      spec_.defines.emplace_back(name, TextTemplate(text, where, kernel_.scope, 0));
    }
    spec_.project = std::move(project);
  }

 private:
  [[nodiscard]] bool is_defined(const std::string& name) const {
    return std::ranges::any_of(spec_.defines,
                               [&](const auto& define) { return define.first == name; });
  }

  [[nodiscard]] bool is_swept(const std::string& name) const {
    const Name* found = kernel_.scope.find(name);
    return found != nullptr && found->source == kFromParameters;
  }

  static void refuse_reserved(const FlagReader& reader) {
    const Word& word = reader.word();
    const std::string name = word.text.substr(0, word.text.find('='));
    if (reader.is_among("-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
      throw InputError(word.where,
                       fmt::format("{} sets the architecture, which comes from the GPU", name),
                       "Remove it. For a variant such as sm_90a, use `compile.arch`.");
    }
    if (reader.is_among("-o --output-file -c --compile -E -M -ptx --ptx -cubin --cubin -fatbin "
                        "--fatbin -run --run -optf --options-file -odir --output-directory")) {
      throw InputError(word.where, fmt::format("the flag {} cannot be used here", name),
                       "Remove it: launchtune chooses the outputs. Or take your build's flags from "
                       "`compile.database`.");
    }
  }

  void add_plain(const std::string& flag, const Location& where) {
    if (!is_safe_flag(flag)) {
      throw InputError(
          where,
          fmt::format("the flag {} holds characters that nvcc would pass to a shell", quote(flag)),
          "Use only letters, digits and _-=+.,:/ in flags. Macros go under `compile.define`.");
    }
    spec_.flags.push_back(flag);
  }

  const KernelSpec& kernel_;
  CompileSpec spec_;
  bool sets_cap_ = false;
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
      if (value.is_null() && value.text == "NULL") {
        throw InputError(value.where, "YAML reads NULL as no value",
                         "Quote it for C's NULL, or write null to leave the macro undefined.");
      }
      if (value.is_null() && !value.text.empty()) continue;  // an empty value means 1, as -DX does
      std::string text = value.kind == Node::Kind::null ? "1" : value.as_text("a macro's value");
      // The compiler would read 064 as octal and stop at 1_000.
      if (!text.empty() && is_digit(text[0]) &&
          text.find_first_not_of("0123456789_") == std::string::npos) {
        text = fmt::format("{{{}}}", text);
      }
      parser.add_define(item->keys[i].text, text, value.where);
    }
  }
}

void add_links(const Node& node, CompileSpec& spec) {
  for (const Node* item : node.as_list()) {
    const fs::path& file =
        spec.links.emplace_back(config_relative(item->where, item->as_text("compile.link")));
    check_regular_file(file, item->where);
  }
  if (!is_relocatable(spec.flags)) spec.flags.emplace_back(kRelocatableFlag);
}

void add_database(const Node& node, const fs::path& source, fs::path database,
                  CompileDatabases& databases, CompileParser& parser) {
  const Node* named = node.find("database");
  const Node* target = node.find("target");
  const Location& where = named != nullptr ? named->where : node.where;
  if (database.empty() && named != nullptr)
    database = config_relative(where, named->as_text("compile.database"));
  if (database.empty() && target != nullptr) {
    throw InputError(target->where,
                     "`target` chooses among the commands of a database, and none is given",
                     "Add `database: build/compile_commands.json`.");
  }
  if (database.empty()) return;
  const std::string name = target != nullptr ? target->as_text("compile.target") : "";
  parser.add_project(find_project_build(databases, database, source, name, where), where);
}

}  // namespace

std::vector<std::string> swept_flags_for(const CompileSpec& compile, const Bindings& bindings,
                                         const SpelledValues& spellings) {
  std::vector<std::string> flags;
  const KernelSpec no_names;
  for (const TextTemplate& swept : compile.swept_flags) {
    const std::string text = swept.render(bindings, spellings);
    CompileParser parser(no_names);
    parser.add_flags(words_of({Node::Kind::scalar, swept.where(), text, true}));
    const CompileSpec made = parser.take();
    const bool is_plain = made.defines.empty() && !made.cap && made.includes.empty() &&
                          made.system_includes.empty() && made.pre_includes.empty() &&
                          made.swept_flags.empty() && !is_relocatable(made.flags);
    if (!is_plain) {
      throw InputError(
          swept.where(), fmt::format("{} cannot be a swept flag", quote(text)),
          "Sweep a macro as a parameter, and a cap as `maxrregcount`. Folders and -rdc "
          "are the same for all rows.");
    }
    flags.insert(flags.end(), made.flags.begin(), made.flags.end());
  }
  return flags;
}

CompileSpec parse_compile(const Node& node, const KernelSpec& kernel, const fs::path& database,
                          CompileDatabases& databases) {
  node.expect_keys(
      "compile", {"compiler", "arch", "flags", "include", "define", "database", "target", "link"});
  CompileParser parser(kernel);
  if (const Node* folders = node.find("include")) {
    for (const Node* item : folders->as_list())
      parser.add_include(item->as_text("an include folder"), item->where);
  }
  if (const Node* defines = node.find("define")) add_defines(*defines, parser);
  if (const Node* flags = node.find("flags")) parser.add_flags(words_of(*flags));
  add_database(node, kernel.launch.source, database, databases, parser);

  CompileSpec spec = parser.take();
  if (const Node* links = node.find("link")) add_links(*links, spec);
  if (const Node* compiler = node.find("compiler")) {
    spec.compiler = static_cast<CompilerChoice>(
        compiler->as_choice("compile.compiler", {"auto", "nvrtc", "nvcc"}));
  }
  if (is_relocatable(spec.flags) && spec.compiler == CompilerChoice::nvrtc) {
    throw InputError(node.find("compiler")->where, "relocatable device code needs nvcc",
                     "Remove `compile.compiler`.");
  }
  if ((spec.project || is_relocatable(spec.flags)) && spec.compiler == CompilerChoice::automatic)
    spec.compiler = CompilerChoice::nvcc;
  if (const Node* arch = node.find("arch"); arch != nullptr && !arch->is_word("auto")) {
    spec.arch = arch->as_text("compile.arch");
    spec.arch_where = arch->where;
  }
  return spec;
}

}  // namespace launchtune
