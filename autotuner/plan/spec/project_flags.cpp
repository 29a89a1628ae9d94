#include "plan/spec/project_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/export_marks.h"
#include "base/text.h"
#include "plan/spec/nvcc_flags.h"
#include "results/configuration.h"

namespace launchtune {
namespace {

// Neither kind can change a kernel's code.
constexpr std::string_view kIdleOptions =
    "-o --output-file -odir --output-directory -MF --dependency-output -MT "
    "--dependency-target-name -x --x -t --threads -keep-dir --keep-dir -Werror --Werror -Xfatbin "
    "-Xlinker --linker-options -Xnvlink --nvlink-options -compress-mode --compress-mode -time "
    "--time";
constexpr std::string_view kIdleFlags =
    "-c --compile -MD -MMD -MP --generate-dependencies-with-compile "
    "--generate-nonsystem-dependencies-with-compile -keep --keep -save-temps --save-temps -cubin "
    "--cubin -fatbin --fatbin -ptx --ptx -v --verbose -res-usage --resource-usage";

class CommandSorter {
 public:
  CommandSorter(const BuildCommand& command, const Location& where)
      : command_(command), where_(where), reader_(words_after_nvcc()) {}

  ProjectFlags sort() {
    while (reader_.advance()) {
      if (reader_.word().text.starts_with(fmt::format("-D{}=", kExportBeginMacro))) {
        skip_exported();
      } else if (!take_macros() && !take_paths(reader_) && !take_for_tool()) {
        take_other();
      }
    }
    return std::move(flags_);
  }

 private:
  /// A launcher such as ccache may stand in front.
  std::vector<Word> words_after_nvcc() {
    const std::vector<std::string>& all = command_.words;
    const auto nvcc = std::ranges::find_if(all, [](const std::string& word) {
      return !word.starts_with('-') && fs::path(word).filename().string().starts_with("nvcc");
    });
    if (nvcc == all.end()) {
      throw InputError(
          where_,
          fmt::format("the build compiles {} with {}, not with nvcc",
                      command_.source.filename().string(), quote(all.empty() ? "" : all[0])),
          "Only nvcc's code can be tuned. Configure a build with CMAKE_CUDA_COMPILER=nvcc.");
    }
    if (fs::path(*nvcc).filename() == "nvcc" && contains(*nvcc, "/"))
      flags_.nvcc = command_.folder / *nvcc;
    std::vector<Word> words;
    for (auto word = nvcc + 1; word != all.end(); ++word) words.push_back({*word, where_});
    return words;
  }

  void skip_exported() {
    while (reader_.word().text != fmt::format("-D{}", kExportEndMacro)) {
      if (reader_.advance()) continue;
      throw InputError(
          where_, "the build has only the first part of the flags that `launchtune export` wrote",
          "Export again, and leave the CMake file as it is written.");
    }
  }

  void undefine(const std::string& name) {
    std::erase_if(flags_.defines, [&](const auto& define) { return define.first == name; });
  }

  void define(const std::string& macro) {
    const std::size_t sign = macro.find('=');
    undefine(macro.substr(0, sign));
    flags_.defines.emplace_back(macro.substr(0, sign),
                                sign == std::string::npos ? "1" : macro.substr(sign + 1));
  }

  bool take_macros() {
    if (const auto macros = reader_.option("-D --define-macro")) {
      for (const std::string& macro : listed_values(*macros)) define(macro);
    } else if (const auto names = reader_.option("-U --undefine-macro")) {
      for (const std::string& name : listed_values(*names)) {
        undefine(name);
        if (name.starts_with('_')) keep("-U" + name);  // perhaps one of the compiler's own
      }
    } else {
      return false;
    }
    return true;
  }

  bool take_folders(FlagReader& reader, std::string_view options, std::vector<fs::path>& folders) {
    const auto names = reader.option(options);
    for (const std::string& name : listed_values(names.value_or(""))) {
      std::error_code missing;  // which a compiler passes over too
      const fs::path folder = fs::canonical(command_.folder / name, missing);
      if (!missing && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    return names.has_value();
  }

  /// The variants are compiled in another folder, so no relative path may stay in a flag.
  bool take_paths(FlagReader& reader) {
    if (take_folders(reader, "-I --include-path -iquote", flags_.includes)) return true;
    if (take_folders(reader, "-isystem --system-include -idirafter", flags_.system_includes))
      return true;
    const auto headers = reader.option("-include --pre-include");
    for (const std::string& name : listed_values(headers.value_or(""))) {
      // What is not in the build's folder is left to the include folders.
      std::error_code ignored;
      flags_.pre_includes.push_back(
          fs::exists(command_.folder / name, ignored) ? command_.folder / name : fs::path(name));
    }
    return headers.has_value();
  }

  /// An option's value may come in the next -Xcompiler, so the option waits for it.
  void take_for_host(const std::string& options) {
    for (const std::string& word : words_for_tool(options, where_)) {
      const bool is_list = word.starts_with("-Wp,");
      for (const std::string& part : is_list ? listed_values(word.substr(4)) : std::vector{word})
        host_words_.push_back({part, where_});
    }
    if (host_words_.empty() ||
        is_one_of(host_words_.back().text, "-D -I -iquote -isystem -idirafter -include"))
      return;
    for (FlagReader reader(std::exchange(host_words_, {})); reader.advance();) {
      if (reader.word().text == "-Wp" || take_paths(reader)) continue;
      const std::optional<std::string> macro = reader.option("-D");
      if (macro && (!is_safe_flag(*macro) || contains(*macro, ","))) {
        define(*macro);
      } else {
        keep_for_host("-Xcompiler=", macro ? "-D" + *macro : reader.word().text);
      }
    }
  }

  bool take_for_tool() {
    if (const auto options = reader_.option("-Xptxas --ptxas-options")) {
      for (const std::string& flag : ptxas_flags(*options, where_)) keep(flag);
    } else if (const auto for_host = reader_.option("-Xcompiler --compiler-options")) {
      take_for_host(*for_host);
    } else if (const auto for_front_end = reader_.option("-Xcudafe")) {
      for (const std::string& word : words_for_tool(*for_front_end, where_))
        keep("-Xcudafe=" + word);
    } else if (const auto host = reader_.option("-ccbin --compiler-bindir")) {
      set_host_compiler(*host);
    } else {
      return false;
    }
    return true;
  }

  void set_host_compiler(const std::string& written) {
    const fs::path path = contains(written, "/") ? command_.folder / written : fs::path(written);
    std::error_code ignored;
    if (is_safe_flag(path.string()) && (path.is_relative() || fs::exists(path, ignored))) {
      flags_.flags.push_back("-ccbin=" + path.string());
    } else {
      flags_.warnings.push_back(
          fmt::format("The build's host compiler {} cannot be used here, so nvcc takes its own.",
                      quote(written)));
    }
  }

  /// The compiler takes 0 for no cap, raises one that is too low, and ignores one that is too high.
  void set_cap(const std::string& written) {
    flags_.cap = written;
    const std::optional<std::size_t> cap = parse_count(written);
    if (cap && std::cmp_less(*cap, kCapAxis.least)) flags_.cap = std::to_string(kCapAxis.least);
    if (cap && (*cap == 0 || std::cmp_greater(*cap, kCapAxis.most))) flags_.cap.reset();
  }

  void take_other() {
    const std::string text = reader_.word().text;
    if (const auto relocation = take_relocation_flag(reader_)) {
      keep(*relocation);
    } else if (const auto cap = reader_.option("-maxrregcount --maxrregcount")) {
      set_cap(*cap);
    } else if (const auto targets = reader_.option(
                   "-arch --gpu-architecture -code --gpu-code -gencode --generate-code")) {
      note_targets(*targets);
    } else if (reader_.option(kIdleOptions) || reader_.is_among(kIdleFlags) ||
               (!text.starts_with('-') && is_same_file(command_.folder / text, command_.source))) {
      return;
    } else if (!text.starts_with('-') &&
               is_one_of(fs::path(text).extension().string(), ".o .a .cu .ptx")) {
      flags_.links.push_back((command_.folder / text).lexically_normal());
    } else if (text.starts_with("-W") || (text.starts_with("-f") && !is_safe_flag(text))) {
      keep_for_host("", text);
    } else {
      if (text == "-G" || text == "--device-debug")
        flags_.warnings.emplace_back(
            "The build has -G, so debug code is timed. Tune with a Release build's database.");
      keep(text);
    }
  }

  void note_targets(std::string_view text) {
    if (text == "all-major") flags_.is_all_major = true;
    for (std::size_t at = text.find("sm_"); at != std::string::npos;
         at = text.find("sm_", at + 1)) {
      const std::string_view rest = text.substr(at);
      const auto length = std::ranges::find_if_not(rest, is_word_character) - rest.begin();
      if (const auto target = CodeTarget::parse(rest.substr(0, length)))
        flags_.targets.push_back(*target);
    }
  }

  /// The host compiler preprocesses device code too, so -fopenmp, say, can matter. Its warnings
  /// cannot.
  void keep_for_host(const std::string& prefix, const std::string& flag) {
    const bool warning = flag.starts_with("-W") && !flag.starts_with("-Wp,");
    if (warning || contains(flag, "prefix-map=")) return;
    keep(prefix + flag);
  }

  void keep(const std::string& flag) {
    if (!is_safe_flag(flag)) {
      throw InputError(
          where_,
          fmt::format("the build's flag {} holds characters that nvcc would pass to a shell",
                      quote(flag)),
          "Remove it from the build, or list the build's flags under `compile` in place of "
          "`database`.");
    }
    flags_.flags.push_back(flag);
  }

  const BuildCommand& command_;
  const Location& where_;
  ProjectFlags flags_;
  FlagReader reader_;
  std::vector<Word> host_words_;  ///< Not yet sorted.
};

/// The CMake target that a command belongs to, or else its output.
std::string target_of(const BuildCommand& command) {
  const auto flag = std::ranges::find(command.words, "-o");
  if (command.words.end() - flag < 2) return "";
  for (const fs::path& part : fs::path(flag[1])) {
    if (part.extension() == ".dir") return part.stem();
  }
  return flag[1];
}

}  // namespace

bool is_relocatable(const std::vector<std::string>& flags) {
  const auto last = std::find_if(flags.rbegin(), flags.rend(),
                                 [](const std::string& flag) { return flag.starts_with("-rdc="); });
  return last != flags.rend() && *last == kRelocatableFlag;
}

ProjectBuild find_project_build(CompileDatabases& databases, const fs::path& database,
                                const fs::path& source, const std::string& target,
                                const Location& where) {
  const std::vector<BuildCommand> own = databases.commands_for(database, source, where);
  ProjectBuild build = choose_build(own, target, where);
  if (!is_relocatable(build.flags.flags)) return build;

  std::vector<BuildCommand> others = databases.all_commands(database, where);
  std::ranges::stable_partition(
      others, [&](const BuildCommand& each) { return target_of(each) == build.target; });
  for (const BuildCommand& command : others) {
    const auto flag = std::ranges::find(command.words, "-o");
    if (command.source == own[0].source || command.source.extension() != own[0].source.extension())
      continue;
    build.objects.push_back(command.folder /
                            (command.words.end() - flag >= 2
                                 ? fs::path(flag[1])
                                 : command.source.filename().replace_extension(".o")));
  }
  return build;
}

ProjectBuild choose_build(const std::vector<BuildCommand>& commands, const std::string& target,
                          const Location& where) {
  std::vector<std::string> targets;
  std::vector<ProjectBuild> builds;
  for (const BuildCommand& command : commands) {
    targets.push_back(target_of(command));
    const bool chosen =
        target.empty() || targets.back() == target || std::ranges::count(command.words, target) > 0;
    if (chosen)
      builds.push_back({command.folder, CommandSorter(command, where).sort(), targets.back()});
  }
  const std::string source = commands.at(0).source.filename();
  if (builds.empty()) {
    throw InputError(where, fmt::format("the target {} does not compile {}", quote(target), source),
                     suggest(target, targets));
  }
  if (std::ranges::all_of(builds,
                          [&](const ProjectBuild& each) { return each.flags == builds[0].flags; }))
    return builds[0];
  throw InputError(where, fmt::format("the build compiles {} in {} ways", source, builds.size()),
                   fmt::format("Set `compile.target` to the one that you ship ({}), or to its "
                               "object file as it follows -o.",
                               printable(join(targets, ", "))));
}

std::optional<CodeTarget> ProjectFlags::target_for(int architecture) const {
  std::vector<CodeTarget> all = targets;
  constexpr int kFirstWholeMajor = 80;  // before that, it is the toolkit's oldest
  if (is_all_major && architecture >= kFirstWholeMajor) all.push_back({architecture / 10 * 10});
  return best_for(all, architecture);
}

}  // namespace launchtune
