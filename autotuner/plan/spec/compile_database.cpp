#include "plan/spec/compile_database.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "base/json_text.h"
#include "base/text.h"
#include "plan/spec/limits.h"

namespace launchtune {
namespace {

constexpr const char* kMakeDatabase =
    "Configure the project with `cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or record its build "
    "with `bear -- make`.";

/// The response files that the word at `at` names, which may take the next word too.
std::optional<std::string> response_files(const std::vector<std::string>& words, std::size_t& at) {
  const std::string& word = words[at];
  if (word.starts_with('@')) return word.substr(1);
  for (const std::string name : {"--options-file", "-optf"}) {
    if (word.starts_with(name + "=")) return word.substr(name.size() + 1);
    if (word == name && at + 1 < words.size()) return words[++at];
  }
  return std::nullopt;
}

void write_out(const std::vector<std::string>& words, const Location& where, int depth,
               BuildCommand& command) {
  constexpr int kDeepestResponse = 8;
  constexpr std::size_t kMostWords = 100'000;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (depth > kDeepestResponse || command.words.size() > kMostWords) {
      throw InputError(where, "the build's response files include each other in a loop",
                       "Configure the project again.");
    }
    const std::optional<std::string> files = response_files(words, at);
    if (!files) {
      command.words.push_back(words[at]);
      continue;
    }
    for (const std::string_view name : split(*files, ',')) {
      const fs::path file = command.folder / name;
      std::error_code ignored;
      if (!fs::is_regular_file(file, ignored)) {
        throw InputError(
            where, fmt::format("the build's response file {} is missing", printable(file.string())),
            "Configure and build the project again on this machine.");
      }
      write_out(split_command(read_input(file, where, kLargestSmallFile), Location::of_file(file)),
                where, depth + 1, command);
    }
  }
}

/// CMake's unity build compiles a file that includes the user's, and lists that file alone.
std::vector<fs::path> files_joined_in(const fs::path& source, const Location& where) {
  std::error_code ignored;
  if (source.extension() != ".cu" || source.parent_path().filename() != "Unity" ||
      !fs::is_regular_file(source, ignored))
    return {};
  std::vector<fs::path> files;
  const std::string text = read_input(source, where, kLargestSmallFile);
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> parts = split(line, '"');
    if (parts.size() == 3 && trim(parts[0]) == "#include")
      files.push_back(source.parent_path() / parts[1]);
  }
  return files;
}

}  // namespace

std::vector<std::string> split_command(std::string_view command, const Location& where) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote_mark = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    if (quote_mark == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes =
        c == '\\' && at + 1 < command.size() &&
        (quote_mark == 0 || (quote_mark == '"' && contains("\"\\$`", command.substr(at + 1, 1))));
    if (escapes) {
      words.back() += command[++at];
    } else if (quote_mark == 0 ? c == '"' || c == '\'' : c == quote_mark) {
      quote_mark = quote_mark == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote_mark != 0)
    throw InputError(where, "a quote in the build's command is not closed", kMakeDatabase);
  return words;
}

std::vector<CompileDatabases::Entry> CompileDatabases::read(const fs::path& file,
                                                            const Location& where) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) {
    throw InputError(where, fmt::format("the compile database {} does not exist", file.string()),
                     kMakeDatabase);
  }
  const std::string text = read_input(file, where, kLargestDatabase);
  std::vector<Entry> entries;
  try {
    const auto json = parse_json(text);
    for (const auto& item : json.get_ref<const nlohmann::json::array_t&>()) {
      Entry& entry = entries.emplace_back();
      entry.command.folder =
          fs::absolute(file).parent_path() / item.at("directory").get<std::string>();
      entry.command.source = entry.command.folder / item.at("file").get<std::string>();
      entry.files = files_joined_in(entry.command.source, where);
      entry.files.push_back(entry.command.source);
      if (item.contains("arguments")) {
        item.at("arguments").get_to(entry.command.words);
      } else {
        item.at("command").get_to(entry.unsplit);
      }
    }
  } catch (const nlohmann::json::parse_error& error) {
    const auto line =
        1 + std::ranges::count(std::string_view(text).substr(0, error.byte - 1), '\n');
    throw InputError(Location::of_file(file).at(static_cast<int>(line)), "this is not valid JSON",
                     kMakeDatabase);
  } catch (const nlohmann::json::exception&) {
    throw InputError(Location::of_file(file),
                     "this is not a compile database: it must list entries with `directory`, "
                     "`file` and `command`",
                     kMakeDatabase);
  }
  return entries;
}

fs::path CompileDatabases::load(const fs::path& database, const Location& where) {
  std::error_code ignored;
  fs::path file =
      fs::is_directory(database, ignored) ? database / "compile_commands.json" : database;
  if (!entries_.contains(file)) entries_.emplace(file, read(file, where));
  return file;
}

bool CompileDatabases::has_command_for(const fs::path& database, const fs::path& source,
                                       const Location& where) {
  return std::ranges::any_of(entries_.at(load(database, where)), [&](const Entry& entry) {
    return std::ranges::any_of(entry.files, [&](const fs::path& file) {
      return file.filename() == source.filename() && is_same_file(file, source);
    });
  });
}

std::vector<fs::path> CompileDatabases::sources_in(const fs::path& database,
                                                   const Location& where) {
  std::set<fs::path> sources;
  for (const Entry& entry : entries_.at(load(database, where))) {
    const std::size_t users_own = std::max<std::size_t>(entry.files.size() - 1, 1);
    for (std::size_t i = 0; i < users_own; ++i) sources.insert(entry.files[i].lexically_normal());
  }
  return {sources.begin(), sources.end()};
}

std::vector<BuildCommand> CompileDatabases::all_commands(const fs::path& database,
                                                         const Location& where) {
  std::vector<BuildCommand> commands;
  for (const Entry& entry : entries_.at(load(database, where))) {
    commands.push_back(entry.command);
    if (!entry.unsplit.empty()) commands.back().words = split_command(entry.unsplit, where);
  }
  return commands;
}

std::vector<BuildCommand> CompileDatabases::commands_for(const fs::path& database,
                                                         const fs::path& source,
                                                         const Location& where) {
  const fs::path file = load(database, where);

  std::vector<BuildCommand> commands;
  std::string remedy =
      "Name the .cu file that the build compiles, also where the kernel is in one of its headers. "
      "If the file is new, configure the project again.";
  for (const Entry& entry : entries_.at(file)) {
    for (const fs::path& compiled : entry.files) {
      if (compiled.filename() != source.filename()) continue;
      if (!is_same_file(compiled, source)) {
        remedy = fmt::format(
            "It has {}, which is another file. If the project has moved, configure it again.",
            printable(compiled.string()));
        continue;
      }
      commands.push_back({entry.command.source, entry.command.folder, {}});
      write_out(entry.unsplit.empty() ? entry.command.words : split_command(entry.unsplit, where),
                where, 0, commands.back());
    }
  }
  if (!commands.empty()) return commands;
  throw InputError(where, fmt::format("{} has no command for {}", file.string(), source.string()),
                   remedy);
}

}  // namespace launchtune
